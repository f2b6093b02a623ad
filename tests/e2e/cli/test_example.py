"""The example project, as the manual takes a newcomer through it."""

import pytest
from support import copy_example

KEPT_BETWEEN_BUILDS = ["orders", "daily_traffic", "customer_history", "ledger", "customer_revenue"]


@pytest.fixture
def shop(project):
    copy_example(project)
    return project


def contents(project):
    relations = project.sql(
        """SELECT format('%I.%I', table_schema, table_name) FROM information_schema.tables
           WHERE table_schema IN ('shop', 'accounting')"""
    )
    return {name: project.sql(f"SELECT t::text FROM {name} t ORDER BY 1") for (name,) in relations}


def append(project, path, line):
    project.write(path, (project.path / path).read_text() + line + "\n")


def test_it_has_every_kind_of_model_and_its_second_build_changes_no_rows(shop):
    first = shop.build()
    assert first.stderr == ""
    assert {model["materialized"] for model in first.json["models"]} == set(
        "seed view table incremental snapshot sink materialized_view partition_tracked".split()
    )
    before = contents(shop)
    assert all(before.values())

    second = shop.build()
    assert contents(shop) == before
    assert [second.model(name)["rows_affected"] for name in KEPT_BETWEEN_BUILDS] == [0] * 5
    assert second.model("customer_revenue")["refresh"] == "none"
    assert second.model("daily_revenue")["log"] == ["every partition is built"]


def test_a_new_order_is_merged_and_refreshes_one_customer(shop):
    shop.build()
    append(shop, "seeds/raw_orders.csv", "1025,8,paid,4200,2026-04-05 09:00:00,2026-04-05 09:20:00")
    result = shop.build()
    assert result.model("orders")["rows_affected"] == 1
    assert result.model("ledger")["rows_affected"] == 1
    assert result.model("customer_revenue")["refresh"] == "incremental"
    assert shop.sql("SELECT orders, revenue FROM shop.customers WHERE customer_id = 8") == [(1, 42)]


def test_a_bad_order_is_stopped_by_its_audit(shop):
    shop.build()
    append(shop, "seeds/raw_orders.csv", "1026,8,paid,-500,2026-04-05 10:00:00,2026-04-05 10:20:00")
    result = shop.build(expect=1)
    assert result.model("orders")["status"] == "failed"
    assert result.model("customers")["status"] == "skipped"
    assert shop.sql("SELECT count(*) FROM shop.orders") == [(24,)]


def test_it_passes_check_and_plan_before_its_first_build(shop):
    shop.run("check")
    assert "orders" in shop.run("plan").stdout
    assert contents(shop) == {}
