"""A type crosses engines as the type beneath it, whatever its name says."""

from decimal import Decimal

import pytest
from support.duckdb import DuckDB

TYPES = """
    CREATE DOMAIN cents AS bigint;
    CREATE DOMAIN small_count AS cents;
    CREATE DOMAIN big_flag AS smallint;
    CREATE DOMAIN real_rate AS double precision;
    CREATE DOMAIN "Price(9)" AS numeric(6,2);
    CREATE DOMAIN name_list AS text[];
    CREATE TYPE integer_like AS ENUM ('one');
    CREATE TABLE raw (a cents, b small_count, c big_flag, d real_rate, e "Price(9)",
                      f small_count[], g name_list, h integer_like);
    INSERT INTO raw VALUES (1999, 5000000000, 7, 1.5, 19.99, '{5000000000,NULL}', '{x}', 'one');
"""
ROW = (1999, 5000000000, 7, 1.5, Decimal("19.99"), [5000000000, None], ["x"], "one")


@pytest.fixture
def typed(project):
    project.sql(TYPES)
    project.configure('[targets.default]\nconnection = "main"')
    project.model("copy", "SELECT * FROM raw", "materialized sink, catalog other")
    return project


def test_domains_reach_duckdb_as_their_base_types(typed):
    typed.configure('[connections.other]\nadapter = "duckdb"\ndatabase = "other.duckdb"')
    typed.build()
    with DuckDB(typed.path / "other.duckdb") as database:
        assert database.sql("SELECT * FROM copy") == [ROW]


def test_domains_reach_a_database_that_lacks_them(typed, new_database):
    other = new_database()
    typed.settings["connections"]["other"] = other.options
    typed.configure("")
    typed.build()
    with other.connect() as connection:
        assert connection.execute("SELECT * FROM copy").fetchall() == [ROW]


def test_a_stored_domain_takes_the_values_of_its_base_type(project):
    project.sql("CREATE DOMAIN cents AS bigint")
    header = "materialized incremental, unique_key [id]"
    project.model("paid", "SELECT 1 AS id, CAST(5 AS cents) AS amount", header)
    project.build()
    project.model("paid", "SELECT 1 AS id, 6 AS amount", header)
    project.build()
    assert project.sql("SELECT amount, pg_typeof(amount)::text FROM paid") == [(6, "cents")]
