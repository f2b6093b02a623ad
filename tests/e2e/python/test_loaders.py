"""Managed sources, filled by Python loaders."""

from datetime import date, datetime
from decimal import Decimal

import pytest
from support.python import place

FILE = "loaders/shop/events.py"


def loaded_source(project, body, entry="", decorator="@loader"):
    """The loader's body is on line 5 of its file."""
    project.write(
        FILE,
        "from datetime import *; from decimal import Decimal\n"
        f"from sqlbuild.loaders import loader\n{decorator}\ndef events(ctx):\n    {body}\n",
    )
    project.write("sources/raw.yml", f"sources:\n  - {{name: events, managed: true, {entry}}}\n")
    project.model("reader", 'SELECT * FROM __source("events")')


def test_a_loader_fills_its_source_before_the_readers(any_project):
    rows = """[
        {"id": 1, "Price": 2, "at": date(2026, 1, 2), "note": "it's", "exact": Decimal("0.10")},
        {"id": 2**40, "Price": 2.5, "at": datetime(2026, 1, 2, 3), "late": True, "raw": b"\\0A"}]"""
    loaded_source(any_project, f"return {rows}")
    assert any_project.build().model("events")["rows_affected"] == 2
    columns = 'id, "Price", "at", note, exact, late, octet_length(raw)'
    assert any_project.sql(f"SELECT {columns} FROM reader ORDER BY id") == [
        (1, 2.0, datetime(2026, 1, 2), "it's", Decimal("0.1"), None, None),
        (2**40, 2.5, datetime(2026, 1, 2, 3), None, None, True, 2),
    ]


def test_an_integer_of_another_library_is_loaded(project):
    body = """import numbers
    Whole = numbers.Integral.register(type("Whole", (), {"__int__": lambda _: 7}))
    Whole.__str__ = lambda _: "7"
    return [{"n": Whole()}]"""
    loaded_source(project, body)
    project.build()
    assert project.sql("SELECT n FROM reader") == [(7,)]


def test_a_generator_may_add_a_column_many_batches_in(any_project):
    loaded_source(any_project, "yield from ({'id': i} for i in range(2500)); yield {'tail': 7}")
    any_project.build()
    assert any_project.sql("SELECT count(*), count(id), max(tail) FROM reader") == [(2501, 2500, 7)]


@pytest.mark.parametrize(
    ("entry", "expected"),
    [
        ("write_strategy: table", [(2, 2), (3, 2)]),
        ("write_strategy: append", [(1, 1), (2, 1), (2, 2), (3, 2)]),
        ("write_strategy: merge, unique_key: id", [(1, 1), (2, 2), (3, 2)]),
        ("write_strategy: delete_insert, unique_key: [id]", [(1, 1), (2, 2), (3, 2)]),
        ("write_strategy: delete_insert, cursor_column: id", [(1, 1), (2, 2), (3, 2)]),
    ],
)
def test_each_strategy_writes_a_second_load(any_project, entry, expected):
    for load in (1, 2):
        loaded_source(any_project, f"return [dict(id={load} + i, n={load}) for i in (0, 1)]", entry)
        any_project.build()
    assert any_project.sql("SELECT id, n FROM reader ORDER BY id, n") == expected


def test_the_cursor_resumes_and_a_full_refresh_keeps_what_was_loaded(any_project):
    body = """day = (ctx.current_cursor_value or date(2026, 1, 1)) + timedelta(1)
    return [{"day": day, "n": 1.5 if day.day == 3 else 1}] if day.day < 5 else []"""
    loaded_source(any_project, body, "", "@loader(write_strategy='append', cursor_column='day')")
    for flags in ([], [], ["--full-refresh"], []):
        any_project.build(*flags)
    assert any_project.sql("SELECT day, n FROM reader ORDER BY day") == [
        (date(2026, 1, 2), 1),
        (date(2026, 1, 3), 1.5),
        (date(2026, 1, 4), 1),
    ]


def test_a_column_that_had_no_values_takes_the_type_of_its_first(any_project):
    def load(day, expect=0):
        loaded_source(any_project, f"return [dict(id=10**30, day={day})]", "write_strategy: append")
        return any_project.build(expect=expect)

    load("None")
    load("date(2026, 1, 2)")
    assert '"day"' in load("7", expect=1).model("events")["error"]["message"]
    assert any_project.sql("SELECT id, day FROM reader ORDER BY day NULLS FIRST") == [
        (10**30, None),
        (10**30, date(2026, 1, 2)),
    ]


def test_a_loader_may_write_its_table_itself(project):
    loaded_source(project, 'ctx.execute_sql(f"CREATE TABLE {ctx.destination} AS SELECT 4 AS id")')
    project.build()
    assert project.sql("SELECT id FROM reader") == [(4,)]


@pytest.mark.parametrize("strategy", ["table", "merge"])
def test_a_failed_load_leaves_the_source_as_it_was(project, strategy):
    entry = f"""write_strategy: {strategy}, unique_key: id,
        columns: [{{name: id, type: INTEGER}},
                  {{name: code, type: "VARCHAR(2)", audits: [not_null]}}]"""
    loaded_source(project, "return [{'id': 1, 'code': 'ab'}]", entry)
    project.build()
    for body, complaint in [
        ("yield from ({'id': i, 'code': 'x'} for i in range(1500)); raise OSError('gone')", "gone"),
        ("return [{'id': 1}]", "not_null"),
        ("return [{'id': 1, 'code': 'abc'}]", "too long"),
        ("return [{'id': 1.5, 'code': 'x'}]", "1.5"),
        ("return [{'id': 1, 'x': 1}, {'id': 2, 'x': 'a'}]", "both BIGINT and TEXT"),
        ("return [(1, 'x')]", "gave a tuple"),
        ("pass", "returned"),
    ]:
        loaded_source(project, body, entry)
        result = project.build(expect=1)
        assert complaint in result.model("events")["error"]["message"]
        assert place(result.model("events")["error"])[0] in (FILE, "sources/raw.yml")
        assert result.model("reader")["status"] == "skipped"
        assert project.sql("SELECT * FROM events") == [(1, "ab")]


def test_a_repeated_key_fails_even_the_first_merge(project):
    loaded_source(project, "return [{'id': 7}, {'id': 7}]", "write_strategy: merge, unique_key: id")
    assert "7" in str(project.build(expect=1).model("events")["error"])
    assert project.sql("SELECT to_regclass('events')") == [(None,)]


@pytest.mark.parametrize(
    ("decorator", "complaint", "where"),
    [
        ("", "has no loader", "sources/raw.yml:2"),
        ("@loader(depends_on=[print])", '"depends_on"', f"{FILE}:3"),
    ],
)
def test_a_loader_that_cannot_run_is_refused_at_once(bare_project, decorator, complaint, where):
    loaded_source(bare_project, "return []", "", decorator)
    stderr = bare_project.run("compile", expect=2).stderr
    assert complaint in stderr and where in stderr


@pytest.mark.parametrize("strategy", ["append", "delete_insert"])
def test_rows_without_a_finite_cursor_are_added_once_and_never_deleted(any_project, strategy):
    body = """at = (ctx.current_cursor_value or 0.0) + 1
    strays = [(-1, None), (-1, None), (-2, 1e999), (-3, -1e999), (-10 * int(at), None)]
    return [{"id": id, "at": value} for id, value in [(int(at), at), *strays]]"""
    loaded_source(any_project, body, f"write_strategy: {strategy}, cursor_column: at")
    for _ in range(3):
        any_project.build()
    ids = [number for (number,) in any_project.sql("SELECT id FROM reader ORDER BY id")]
    assert ids == [-30, -20, -10, -3, -2, -1, -1, 1, 2, 3]


@pytest.mark.parametrize("strategy", ["append", "delete_insert"])
def test_a_row_in_the_future_does_not_stop_a_loader(any_project, strategy):
    any_project.write("sources/events.yml", "sources: [{name: events, managed: true}]")
    for days in (1, 2, 3):
        any_project.write(
            "loaders/events.py",
            "from datetime import date\n"
            "from ingot import loader\n"
            f"@loader(write_strategy={strategy!r}, cursor_column='day')\n"
            "def events(ctx):\n"
            f"    days = [date(2020, 4, n + 1) for n in range({days})] + [date(2999, 4, 9)]\n"
            "    since = ctx.current_cursor_value or date.min\n"
            "    return [{'id': day.day, 'day': day} for day in days if day > since]\n",
        )
        any_project.build()
    assert any_project.sql("SELECT id FROM events ORDER BY 1") == [(1,), (2,), (3,), (9,)]
