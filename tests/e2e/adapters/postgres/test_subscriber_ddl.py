"""The DDL that a plan or a refusal gives is complete, and runs on a real subscriber."""

from contextlib import closing

import pytest
from support import Server
from support.postgres import create_database
from support.replication import PUBLISHER_SETTINGS, SUBSCRIBER_SETTINGS, PublishedProject

TEN = "SELECT {} FROM generate_series(1, 10) AS i"
MERGE = "materialized incremental, unique_key [id]"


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


def follow(project, ddl):
    project.catch_up()
    project.on_replica(ddl)
    project.build("--allow-published-ddl")
    project.check_subscriber()


def test_a_plan_lists_the_new_column_of_every_kind_of_model(published):
    headers = {
        "merged": MERGE,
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
