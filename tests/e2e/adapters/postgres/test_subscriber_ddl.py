"""The DDL that a plan or a refusal gives is complete, and runs on a real subscriber."""

from contextlib import closing

import pytest
from support import Server
from support.postgres import create_database
from support.replication import PUBLISHER_SETTINGS, SUBSCRIBER_SETTINGS, PublishedProject

TEN = "SELECT {} FROM generate_series(1, 10) AS i"
MERGE = "materialized incremental, unique_key [id]"
UNIQUE = "indexes [(columns [a], unique true)]"


@pytest.fixture(scope="module")
def servers():
    with Server(PUBLISHER_SETTINGS) as publisher, Server(SUBSCRIBER_SETTINGS) as subscriber:
        yield publisher, subscriber


@pytest.fixture
def published(tmp_path, servers):
    publisher, subscriber = servers
    addresses = create_database(publisher.address), create_database(subscriber.address)
    with closing(PublishedProject(tmp_path, *addresses, subscriber.log)) as project:
        yield project


def planned_ddl(project):
    models = project.run("plan", "--json", "--allow-published-ddl").json["models"]
    warnings = [warning for model in models for warning in model.get("warnings", [])]
    return "\n".join(w.split("need this DDL:\n")[1] for w in warnings if "need this DDL" in w)


def refused_ddl(project):
    errors = [model["error"] for model in project.build(expect=1).json["models"]]
    assert {error["code"] for error in errors} == {"published_ddl"}, errors
    return "\n".join(error["detail"].split("first:\n")[1] for error in errors)


def follow(project, ddl):
    project.catch_up()
    project.on_replica(ddl)
    project.build("--allow-published-ddl")
    project.check_subscriber()


def test_a_plan_lists_the_new_column_of_every_kind_of_model(published):
    headers = {
        "merged": MERGE,
        "hooked": 'pre_hooks ["SELECT 1"]',
        "fresh": "materialized materialized_view",
        "history": "materialized snapshot, unique_key [id], snapshot_strategy check, "
        "check_columns [*]",
        "appended": "materialized sink",
        "refilled": "materialized sink, write_strategy truncate_insert",
        "versions": "materialized sink, write_strategy (mode scd2, key_columns [id])",
    }
    published.model("first", TEN.format("i AS id"), MERGE)
    for name, header in headers.items():
        published.model(name, 'SELECT * FROM __ref("first")', header)
    published.build()
    published.subscribe()
    published.model("first", TEN.format("i AS id, i AS a"), MERGE)

    follow(published, planned_ddl(published))

    for name in headers:
        assert published.on_replica(f"SELECT sum(a) FROM marts.{name}") == [(55,)], name


@pytest.mark.parametrize("ask", [planned_ddl, refused_ddl])
def test_what_would_refuse_the_new_rows_is_dropped_there_first(published, ask):
    steps = {
        "indexed": (UNIQUE, "", "i AS id, i % 2 AS a"),
        "wider": (UNIQUE, "", "i AS id, i % 2 AS a, i AS b"),
        "merged": (f"{MERGE}, {UNIQUE}", MERGE, "i AS id, i AS a"),
        "merged_wider": (f"{MERGE}, {UNIQUE}", MERGE, "i AS id, i AS a, i AS b"),
        "checked": ("", "", "i + 1 AS id"),
        "rekeyed": ("", "", "i AS other, i AS a"),
        "unkeyed": ("", "", "i + 1 AS a"),
    }
    for name, (header, _, _) in steps.items():
        published.model(name, TEN.format("i AS id, i AS a"), header)
    published.build()
    published.sql("""ALTER TABLE marts.checked ADD PRIMARY KEY (id), ADD CHECK (a IS NOT NULL);
        ALTER TABLE marts.rekeyed ADD PRIMARY KEY (id);
        ALTER TABLE marts.unkeyed ADD PRIMARY KEY (id)""")
    published.subscribe()
    for name, (_, header, columns) in steps.items():
        published.model(name, TEN.format(columns), header)

    follow(published, ask(published))

    for name in ["merged", "merged_wider"]:
        published.sql(f"INSERT INTO marts.{name} (id, a) VALUES (11, 1)")
    published.check_subscriber()


@pytest.mark.parametrize("ask", [planned_ddl, refused_ddl])
def test_the_ddl_runs_whatever_values_views_and_old_columns_are_there(published, ask):
    steps = {
        "words": ("'x' || i AS a", "i AS a"),
        "days": ("i AS a", "DATE '2026-01-01' + i AS a"),
        "rounded": ("i / 10.0 AS a", "i AS a"),
        "viewed": ("i AS a", "i::bigint AS a"),
        "again": ("i AS id", "i AS id, 'x' || i AS a"),
    }
    for name, (columns, _) in steps.items():
        published.model(name, TEN.format(columns))
    published.model("again", TEN.format("i AS id, i AS a"))
    published.build()
    published.sql(f"""ALTER TABLE marts.rounded ADD PRIMARY KEY (a);
        SET ROLE {published.builder};
        CREATE VIEW marts.inner_view AS TABLE marts.viewed;
        CREATE VIEW marts.outer_view AS TABLE marts.inner_view;
        RESET ROLE""")
    published.subscribe()
    published.model("again", TEN.format("i AS id"))
    published.build()
    for name, (_, columns) in steps.items():
        published.model(name, TEN.format(columns))

    follow(published, ask(published))

    assert published.on_replica("SELECT count(*) FROM marts.outer_view") == [(10,)]


def test_a_serial_key_that_the_query_lacks_needs_no_ddl(published):
    published.model("t", TEN.format("i AS a"))
    published.build()
    published.sql("ALTER TABLE marts.t ADD id serial PRIMARY KEY")
    published.subscribe()

    assert planned_ddl(published) == ""


def test_a_plan_warns_where_it_cannot_tell_the_ddl(published):
    published.write(
        "materializations/own.py", "def materialize(ctx):\n    ctx.promote(ctx.stage(ctx.sql))\n"
    )
    published.model("t", TEN.format("i AS id"), "materialized own")
    published.build()
    published.subscribe()
    published.model("t", TEN.format("i AS id, i AS a"), "materialized own")

    assert "only its build can tell" in published.run("plan", "--allow-published-ddl").stderr
