"""The graph: many small models, where a tool's own overhead is all that shows."""

import random
import shutil
from dataclasses import dataclass

import peers
from harness import Row, median_seconds
from proxy import DelayingProxy

LAYERS = 10
KINDS = ["view", "table", "view", "table", "merge"]
COLUMNS = ["customer", "amount", "status", "day"]
AUDITS = "columns (id (audits [not_null, unique]))"
HEADERS = {
    "view": "materialized view",
    "table": f"materialized table, {AUDITS}",
    "merge": f"materialized incremental, incremental_strategy merge, unique_key [id], {AUDITS}",
}
SOURCE = """
CREATE TABLE raw AS
SELECT n AS id, n % 50 AS customer, (n % 997)::bigint AS amount, 'status ' || n % 4 AS status,
       date '2026-01-01' + n % 365 AS day
FROM generate_series(1, 1000) AS n;
ANALYZE raw"""
PYTHON_TABLE = """
from ingot import MaterializationResult

def materialize(ctx):
    staged = ctx.stage(ctx.sql)
    results = ctx.run_audits(staged)
    if not any(result.blocking for result in results):
        ctx.promote(staged)
    return MaterializationResult(ctx.destination, audit_results=results)
"""


@dataclass
class Model:
    name: str
    kind: str
    inputs: list

    def query(self, refer):
        """`refer` turns a model's name, or None for the source, into SQL."""
        first, *others = [refer(name) for name in self.inputs or [None]]
        if not others:
            return f"SELECT id, customer, amount + 1 AS amount, status, day FROM {first}"
        return (
            "SELECT a.id, a.customer, (a.amount + b.amount) % 1000 AS amount, a.status, b.day\n"
            f"FROM {first} AS a JOIN {others[0]} AS b ON b.id = a.id"
        )


def make_models(count):
    chance = random.Random(1)
    width = count // LAYERS
    models = []
    for layer in range(LAYERS):
        above = [model.name for model in models[-width:]]
        for place in range(width):
            inputs = chance.sample(above, chance.randint(1, min(2, width))) if above else []
            models.append(Model(f"m{layer}_{place}", KINDS[(layer + place) % len(KINDS)], inputs))
    return models


def write_models(bench, models, headers=HEADERS):
    bench.sources("raw")
    for model in models:
        query = model.query(lambda name: f'__ref("{name}")' if name else '__source("raw")')
        bench.model(model.name, query, headers[model.kind])


def floor_statements(model, first):
    """Bare SQL, which stages nothing, repoints no view and audits after it has published."""
    name = f"floor.{model.name}"
    query = model.query(lambda name: f"floor.{name}" if name else "public.raw")
    if model.kind == "view":
        return f"CREATE VIEW {name} AS {query};\n" if first else ""
    if first:
        write = f"CREATE TABLE {name} AS {query};\n"
    elif model.kind == "table":
        write = rebuild_statement(name, query)
    else:
        write = merge_statement(name, f"({query})", COLUMNS) + ";\n"
    return write + check_statement(name)


def rebuild_statement(name, query):
    return f"BEGIN; TRUNCATE {name}; INSERT INTO {name} {query}; COMMIT;\n"


def check_statement(name):
    return f"SELECT count(*) - count(id), count(id) - count(DISTINCT id) FROM {name};\n"


def merge_statement(target, source, columns):
    old = ", ".join(f"t.{column}" for column in columns)
    new = ", ".join(f"s.{column}" for column in columns)
    return f"""
        MERGE INTO {target} AS t USING {source} AS s ON t.id = s.id
        WHEN MATCHED AND ({old}) IS DISTINCT FROM ({new})
            THEN UPDATE SET ({", ".join(columns)}) = ROW({new})
        WHEN NOT MATCHED THEN INSERT VALUES (s.id, {new})"""


def floor_script(models, first):
    return "".join(floor_statements(model, first) for model in models)


def start_afresh(bench):
    # One statement for each, since a large graph has more than one transaction could lock.
    listed = "SELECT oid::regclass::text FROM pg_class WHERE relkind = 'r' AND relnamespace = "
    with bench.connect() as connection:
        for schema in ("ours", "floor", "_ingot"):
            for (table,) in connection.execute(f"{listed} to_regnamespace('{schema}')"):
                connection.execute(f"DROP TABLE {table} CASCADE")
            connection.execute(f"DROP SCHEMA IF EXISTS {schema} CASCADE")
    bench.sql("CREATE SCHEMA floor")
    bench.sql("VACUUM ANALYZE")


def set_up(bench):
    models = make_models(bench.scaled(200))
    bench.sql(SOURCE)
    write_models(bench, models)
    return models


def race_builds(bench, models, title, first, *flags, address=None):
    script = floor_script(models, first)
    row = bench.race(
        title,
        lambda: bench.ingot("build", *flags),
        lambda: bench.psql(script, address),
        (lambda: start_afresh(bench)) if first else (lambda: bench.sql("VACUUM ANALYZE")),
    )
    for model in models:
        bench.require_equal(model.name)
    return row


def graph(bench):
    models = set_up(bench)
    title = f"Graph of {len(models)}"
    yield race_builds(bench, models, f"{title}, first build", True)
    second = race_builds(bench, models, f"{title}, second build", False)
    yield second

    middle = [model for model in models if model.kind == "table"]
    one = middle[len(middle) // 2]
    yield race_builds(bench, [one], "One model of the graph", False, "--select", one.name)
    checks = [bench.ingot("check") for _ in range(bench.rounds)]
    yield Row("Check of the graph", median_seconds(checks), second.ours, remark="floor: its build")

    with bench.connect() as connection:
        connection.execute("CREATE SCHEMA crowd")
        for number in range(5000):
            connection.execute(f"CREATE VIEW crowd.v{number} AS SELECT id + {number} FROM raw")
    yield race_builds(bench, [one], "One model, 5,000 unrelated views", False, "--select", one.name)
    yield from peers.race(bench, models, second.floor)


def wide(bench):
    """The graph's table, with ten times its columns and with a hundred times."""
    for width in (50, 500):
        columns = ", ".join(f"n + {number} AS c{number}" for number in range(width - 1))
        bench.sql(f"""DROP TABLE IF EXISTS raw, floor.m;
            CREATE TABLE raw AS SELECT n AS id, {columns} FROM generate_series(1, 1000) AS n;
            CREATE TABLE floor.m (LIKE raw)""")
        bench.sources("raw")
        bench.model("m", 'SELECT * FROM __source("raw")', HEADERS["table"])
        bench.ingot("build")
        script = rebuild_statement("floor.m", "TABLE raw") + check_statement("floor.m")
        yield bench.race(
            f"One model of {width} columns",
            lambda: bench.ingot("build"),
            lambda script=script: bench.psql(script),
        )
        bench.require_equal("m")


def remote(bench):
    models = set_up(bench)
    with DelayingProxy(bench.address, round_trip=0.020) as address:
        bench.connect_through(address)
        bench.rounds = 1
        for title, first in [("first", True), ("second", False)]:
            title = f"Graph at 20 ms of round trip, {title} build"
            yield race_builds(bench, models, title, first, address=address)


def python(bench):
    models = set_up(bench)
    bench.write("materializations/mine.py", PYTHON_TABLE)
    bench.configure('[targets.built_in]\nschema = "floor"')

    def build_as(materialization, target):
        header = f"materialized {materialization}, {AUDITS}"
        write_models(bench, models, dict.fromkeys(KINDS, header))
        return bench.ingot("build", "--target", target)

    sides = lambda: build_as("mine", "bench"), lambda: build_as("table", "built_in")
    for side in sides:
        side()
    row = bench.race(f"{len(models)} Python models", *sides)
    bench.require_equal(models[-1].name)
    row.remark = "floor: the built-in table"
    yield row


def compile_(bench):
    previous = None
    for count in (bench.scaled(2000), bench.scaled(20000)):
        shutil.rmtree(bench.path / "models", ignore_errors=True)
        write_models(bench, make_models(count))
        timings = []
        for _ in range(bench.rounds):
            shutil.rmtree(bench.path / "target", ignore_errors=True)
            timings.append(bench.ingot("compile"))
        remark = "floor: a tenth as many" if previous else ""
        seconds = median_seconds(timings)
        yield Row(f"Cold compile of {count:,}", seconds, previous, timings[0].mebibytes, remark)
        previous = seconds
