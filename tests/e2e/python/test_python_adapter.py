"""ctx.execute_sql, ctx.adapter, transactions and state, on every engine."""

from support.python import STAGE_AND_PROMOTE, custom_model

IMPORTS = "from datetime import *; from decimal import Decimal; from uuid import UUID"
VALUES = """
        india = timezone(timedelta(hours=5, minutes=30))
        cases = [
            ("BOOLEAN", True), ("BIGINT", -2**63), ("DOUBLE PRECISION", 0.1 + 0.2),
            ("DOUBLE PRECISION", float("-inf")),
            ("DECIMAL(30,4)", Decimal("-12345678901234567890.1234")),
            ("TEXT", "it's \\\\ a \\"é\\"; -- $1"), ("TEXT", ""), ("TEXT", None),
            ("BYTEA", b"\\0\\xffA'"), ("DATE", date(2026, 2, 28)), ("TIME", time(9, 30, 1, 500)),
            ("TIMESTAMP", datetime(2026, 2, 28, 9, 30, 1, 120000)),
            ("TIMESTAMPTZ", datetime(2026, 2, 28, 9, tzinfo=india)),
            ("INTERVAL", timedelta(days=-3, seconds=5, microseconds=7)), ("UUID", UUID(int=7)),
            ("JSON", {"a": [1, None]}), ("INTEGER[]", [1, None, 3]),
            ("TEXT[]", ["a b", "NULL", 'q"', "", "{,}"]), ("DATE[]", [date(2026, 1, 1)]),
        ]
"""


def test_values_are_pythons_own_in_both_directions(any_project):
    body = f"""{VALUES}
        for name, value in cases:
            literal = ctx.adapter.render_literal(value)
            sql = f"SELECT CAST($1 AS {{name}}), CAST({{literal}} AS {{name}})"
            row = ctx.execute_sql(sql, [value]).fetchone()
            assert row == (value, value) and type(row[0]) is type(value), (name, row)
        assert ctx.execute_sql("SELECT DATE 'infinity'").fetchone() == ("infinity",)
        assert ctx.execute_sql(f"SELECT 1-{{ctx.adapter.render_literal(-1)}}").fetchone() == (2,)
        {STAGE_AND_PROMOTE}
    """
    custom_model(any_project, body, imports=IMPORTS)
    assert any_project.build().model("made")["status"] == "success"


def test_a_cursor_reads_like_the_db_api(any_project):
    body = """
        assert ctx.execute_sql(f"CREATE TABLE {ctx.destination} (id INTEGER)").fetchall() == []
        inserted = ctx.execute_sql(f"INSERT INTO {ctx.destination} VALUES (1), (2), (3), (4)")
        assert inserted.rowcount == 4
        cursor = ctx.connection.execute(f'SELECT id AS "Id" FROM {ctx.destination} ORDER BY 1')
        assert cursor.description[0][0] == "Id" and cursor.rowcount == 4
        assert cursor.fetchone() == (1,) and cursor.fetchmany(1) == [(2,)]
        assert list(cursor) == [(3,), (4,)] and cursor.fetchone() is None
    """
    custom_model(any_project, body)
    assert any_project.build().model("made")["rows_affected"] == 4


def test_keyed_writes_match_by_name_and_on_null(any_project):
    body = """
        adapter, table = ctx.adapter, ctx.destination
        def rows():
            return ctx.execute_sql(f"SELECT * FROM {table} ORDER BY id NULLS FIRST, v").fetchall()
        adapter.create_table_as(destination=table, sql="SELECT 1 AS id, 10 AS v, 0 AS kept;")
        assert adapter.append(table, "SELECT 0 AS kept, 20 AS v, NULL::int AS id") == 1
        adapter.merge(destination=table, unique_key="id", exclude_columns=["kept"],
                      sql="SELECT * FROM (VALUES (NULL, 21, 9), (2, 30, 9)) AS t (id, v, kept)")
        assert rows() == [(None, 21, 0), (1, 10, 0), (2, 30, 9)]
        adapter.delete_insert(destination=table, unique_key=["id"],
                              sql="SELECT 2 AS id, unnest(ARRAY[31, 32]) AS v, 0 AS kept")
        adapter.delete_insert_cursor(destination=table, sql="SELECT 5 AS id, 15 AS v, 0 AS kept",
                                     cursor_column="V", cursor_start=10, cursor_end="31")
        adapter.append(destination=table, sql="SELECT 6 AS id, 1 AS v", columns=["id"])
    """
    custom_model(any_project, body)
    any_project.build()
    assert any_project.sql("SELECT * FROM made ORDER BY id, v") == [
        (2, 31, 0),
        (2, 32, 0),
        (5, 15, 0),
        (6, None, None),
    ]


def test_the_adapter_changes_relations_and_columns(any_project):
    body = """
        adapter, where = ctx.adapter, {"database": ctx.destination_database, "schema": "Side"}
        one, two, view = (ctx.qualify_name(name, schema="Side") for name in ("One", "two", "v"))
        dialect = adapter.sql_analysis_dialect(connection=None, statement_recorder=None)
        version = adapter.execute(sql="SELECT version()").fetchone()[0]
        assert dialect == ("postgres" if "PostgreSQL" in version else "duckdb")
        adapter.ensure_schema(**where)
        assert not adapter.relation_exists(**where, name="One")
        assert adapter.query_column_names(sql='SELECT 1 AS "A", 2 AS b') == ("A", "b")
        adapter.create_table_as(destination=one, sql="SELECT 1 AS id, 2 AS old")
        adapter.add_columns(destination=one, columns=[ColumnInfo("New", "TEXT")])
        adapter.drop_columns(destination=one, column_names=["old"])
        adapter.alter_column_types(destination=one, columns=[ColumnInfo("id", "BIGINT")])
        columns = adapter.get_columns(**where, name="One")
        assert [c.name for c in columns] == ["id", "New"] and columns[0].type.upper() == "BIGINT"
        adapter.rename(origin=one, destination="two")
        assert adapter.describe_relation(relation=two) == columns
        adapter.create_view_as(destination=view, sql=f"SELECT id FROM {two}")
        adapter.replace_table_from_relation(destination=ctx.destination, origin=view)
        adapter.drop_view(destination=view, if_exists=False)
        adapter.drop(destination=two)
        adapter.drop(destination=two, if_exists=True)
    """
    custom_model(any_project, body)
    any_project.build()
    assert any_project.sql("SELECT * FROM made") == [(1,)]
    left = "SELECT table_name FROM information_schema.tables WHERE table_schema = 'Side'"
    assert any_project.sql(left) == []


def test_a_swap_leaves_views_reading_the_name(any_project):
    body = """
        other = ctx.qualify_name("other")
        ctx.adapter.create_table_as(destination=other, sql=ctx.sql)
        ctx.adapter.swap(left=ctx.destination, right=other)
    """
    any_project.sql("CREATE TABLE made AS SELECT 0 AS id")
    custom_model(any_project, body, "SELECT 1 AS id")
    any_project.build("--adopt")
    assert any_project.sql("SELECT made.id, other.id FROM made, other") == [(1, 0)]

    any_project.sql("CREATE VIEW reader AS SELECT id FROM made")
    custom_model(any_project, body, "SELECT 2 AS id")
    any_project.build()
    assert any_project.sql("SELECT reader.id, other.id FROM reader, other") == [(2, 1)]


def test_a_table_made_by_hand_can_be_promoted(any_project):
    for number, kind in enumerate(["TABLE", "TABLE", "TEMPORARY TABLE"]):
        body = f'ctx.execute_sql("CREATE {kind} aside AS " + ctx.sql); ctx.promote("aside")'
        custom_model(any_project, body, f"SELECT {number} AS id")
        any_project.build()
        assert any_project.sql("SELECT id FROM made") == [(number,)]


def test_a_suffix_on_the_destination_names_another_table(any_project):
    any_project.sql("CREATE TABLE made AS SELECT 0 AS id")
    body = """
        ctx.adapter.create_table_as(destination=f"{ctx.destination}__old", sql=ctx.sql)
        ctx.execute_sql(f"/* it's */ DELETE FROM {ctx.destination}__old")
        text = f"{ctx.destination}__old"
        assert ctx.execute_sql(f"SELECT {ctx.adapter.render_literal(text)}").fetchone() == (text,)
    """
    custom_model(any_project, body)
    any_project.build("--adopt")
    assert any_project.sql("SELECT id, (SELECT count(*) FROM made__old) FROM made") == [(0, 0)]


def test_audits_see_rows_added_to_a_staged_table(any_project):
    body = """
        staged = ctx.stage(ctx.sql)
        ctx.adapter.append(destination=staged, sql="SELECT 2 AS id")
        results = ctx.run_audits(staged)
        ctx.promote(staged)
        return MaterializationResult(ctx.destination, audit_results=results)
    """
    custom_model(any_project, body, header="audits [row_count (min 2)]")
    assert any_project.build().model("made")["rows_affected"] == 2


def test_state_is_saved_only_with_its_commit(any_project):
    def build(body, expect=0):
        custom_model(any_project, body)
        return any_project.build(expect=expect)

    build(f"ctx.state['seen'] = {{'big': 2**70, 'list': [1.5, None]}}\n{STAGE_AND_PROMOTE}")
    build("ctx.state['lost'] = 1\nctx.stage(ctx.sql)\nraise KeyError", expect=1)
    build(
        """
        with ctx.transaction():
            ctx.state["seen"]["list"].append(True)
        ctx.state["lost"] = 2
        raise KeyError
        """,
        expect=1,
    )
    build("ctx.state['last'] = 'é'")
    expected = {"seen": {"big": 2**70, "list": [1.5, None, True]}, "last": "é"}
    assert build(f"assert ctx.state == {expected}, ctx.state").json["status"] == "success"


def test_an_inner_transaction_rolls_back_its_own_rows_and_state(project):
    project.sql("CREATE TABLE made (id int)")
    body = """
        state = ctx.state
        with ctx.transaction():
            state["outer"] = ctx.execute_sql("INSERT INTO made VALUES (1)").rowcount
            with suppress(IngotError), ctx.transaction():
                state["inner"] = ctx.execute_sql("INSERT INTO made VALUES (2)").rowcount
                ctx.execute_sql("SELECT 1 / 0")
            assert state == {"outer": 1}
    """
    custom_model(project, body, imports="from contextlib import suppress")
    assert project.build().model("made")["rows_affected"] == 1
    assert project.sql("SELECT id FROM made") == [(1,)]


def test_a_promotion_inside_a_transaction_rolls_back_with_it(any_project):
    any_project.sql("CREATE TABLE made AS SELECT 0 AS id")
    custom_model(
        any_project, f"with ctx.transaction():\n    {STAGE_AND_PROMOTE}\n    raise KeyError"
    )
    assert "KeyError" in any_project.build("--adopt", expect=1).model("made")["error"]["message"]
    assert any_project.sql("SELECT id FROM made") == [(0,)]
