"""A snapshot that version 0.1.0 took of a file goes on from the same file with no new version.

Each case has the values of a file's column, and the type and the values that 0.1.0 stored for them.
"""

import json
import re

SNAPSHOT = "materialized snapshot, unique_key id, snapshot_strategy check, check_columns [*]"

SEEDS = [
    (["2024/01/31"], "TEXT", None),
    (["yes", "no"], "TEXT", None),
    (["09:30:00"], "TEXT", None),
    (["31/12/2024"], "TEXT", None),
    (['""', "1"], "TEXT", ["", "1"]),
]
CSV = [
    (["2024/01/31"], "DATE", ["2024-01-31"]),
    (["yes", "no"], "BOOLEAN", None),
    (["T", "F"], "BOOLEAN", None),
    (["09:30:00.5"], "TIME", None),
    (["31/12/2024", "01/02/2024"], "DATE", ["2024-12-31", "2024-02-01"]),
    (["12/31/2024 10:00:00 PM"], "TIMESTAMP", ["2024-12-31 22:00:00"]),
    (["NaN", "1.5"], "DOUBLE", None),
    (["1e-300", "1.5"], "DOUBLE", None),
    (['""', "x"], "TEXT", [None, "x"]),
    ([" Bob"], "TEXT", None),
]
JSON = [
    (['"2024-01-01T10:00:00Z"'], "TIMESTAMP", ["2024-01-01 10:00:00"]),
    (['"2024-01-01T10:00:00-05:00"'], "TIMESTAMP", ["2024-01-01 15:00:00"]),
    (['{"x": 1.5}'], "STRUCT(x DOUBLE)", None),
    (["[1.5, 0.30000000000000004]"], "DOUBLE[]", None),
    (['{"a": null, "b": 1}'], "STRUCT(a JSON, b BIGINT)", ["{a: NULL, b: 1}"]),
    (["null"], "JSON", [None]),
]
# These could mean something else, so the error asks for the type.
DOUBTFUL_CSV = [
    (["NO", "NO"], "BOOLEAN", None),
    (["09:30"], "TIME", None),
    (["1e5"], "DOUBLE", None),
    (["2024-1-5"], "DATE", None),
    (["2024-01-01 10:00:00 UTC"], "TIMESTAMP", None),
    (['"1,234.5"'], "TEXT", ["1,234.5"]),
    (["3.9", "3.10"], "DOUBLE", None),
]
DOUBTFUL_JSON = [
    (['"31-12-2024"'], "DATE", ["2024-12-31"]),
    (['{"a": 1}'], "MAP(VARCHAR, BIGINT)", ["{a=1}"]),
    (["18446744073709551615"], "HUGEINT", None),
]


def take_snapshots(project, ending, cases):
    """Stores each case as 0.1.0 did, writes its file, and gives that by the snapshot's name."""
    files = {}
    for number, (written, type, stored) in enumerate(cases):
        name = f"{ending}_{number}"
        rows = [(id, "NULL" if v is None else f"'{v}'") for id, v in enumerate(stored or written)]
        selects = (f"SELECT CAST({id} AS BIGINT) AS id, CAST({v} AS {type}) AS v" for id, v in rows)
        project.model(name, " UNION ALL ".join(selects), SNAPSHOT)
        header = "id, v\n" if written[0][0] == " " else "id,v\n"
        form = '{{"id": {}, "v": {}}}\n' if ending == "json" else "{},{}\n"
        lines = "".join(form.format(*row) for row in enumerate(written))
        files[name] = f"data/raw_{name}.{ending}"
        project.write(files[name], lines if ending == "json" else header + lines)
    return files


def history(project, names):
    rows = "SELECT id, CAST(v AS VARCHAR), CAST(valid_to AS VARCHAR) FROM {} ORDER BY 1, 3"
    return {name: project.sql(rows.format(name)) for name in names}


def read_sources(project, files, columns):
    sources = [
        {"name": f"raw_{name}", "path": path, "columns": columns.get(name, [])}
        for name, path in files.items()
    ]
    project.write("sources/raw.yml", json.dumps({"sources": sources}))
    for name in files:
        project.model(name, f'FROM __source("raw_{name}")', SNAPSHOT)


def test_a_seed_is_read_as_before(any_project):
    files = take_snapshots(any_project, "csv", SEEDS)
    any_project.build()
    before = history(any_project, files)
    for name, path in files.items():
        any_project.write(f"seeds/raw_{name}.csv", (any_project.path / path).read_text())
        any_project.model(name, f'SELECT * FROM __seed("raw_{name}")', SNAPSHOT)
    any_project.build()
    assert history(any_project, files) == before


def test_a_source_is_read_as_before(duckdb_project):
    project = duckdb_project
    files = take_snapshots(project, "csv", CSV) | take_snapshots(project, "json", JSON)
    project.build()
    before = history(project, files)
    read_sources(project, files, {})
    project.build()
    assert history(project, files) == before


def test_the_declaration_that_an_error_names_goes_on_from_the_old_rows(duckdb_project):
    project = duckdb_project
    files = take_snapshots(project, "csv", DOUBTFUL_CSV)
    files |= take_snapshots(project, "json", DOUBTFUL_JSON)
    project.build()
    before = history(project, files)
    read_sources(project, files, {})
    failed = project.build(expect=1)
    columns = {}
    for name in files:
        step = re.search(r'add {name: "(.*)", type: "(.*)"}', failed.model(name)["error"]["hint"])
        columns[name] = [{"name": step[1], "type": step[2]}]
    read_sources(project, files, columns)
    project.build()
    assert history(project, files) == before
