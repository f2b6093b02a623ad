"""The example project's Python materialization."""

import pytest
from support import REPOSITORY
from support.authoring import assert_passes_kit

FILE = "materializations/partition_tracked.py"
QUERY = "SELECT * FROM raw WHERE day >= @@@partition_start AND day < @@@partition_end"
TRACKED = "SELECT CAST(day AS TEXT) FROM partition_state ORDER BY 1"


def prepare(project):
    project.write(FILE, (REPOSITORY / "examples" / "shop" / FILE).read_text())
    project.sql(
        """CREATE TABLE raw AS
           SELECT DATE '2026-04-01' + n AS day, n AS id, 1 AS amount
           FROM (VALUES (0), (1), (2), (3)) AS numbers (n)"""
    )


def build(project, last_day, *flags, expect=0):
    header = f"""materialized partition_tracked,
        placeholders (partition_start "'2026-04-01'", partition_end "'2026-04-0{last_day + 1}'"),
        config (tracking_table partition_state, partition_column day),
        columns (id (audits [unique]), amount (audits [not_null]))"""
    project.model("made", QUERY, header)
    return project.build(*flags, expect=expect).model("made")


def amounts(project):
    return [amount for (amount,) in project.sql("SELECT amount FROM made ORDER BY day")]


def test_only_missing_days_are_built(any_project):
    prepare(any_project)
    assert build(any_project, 2)["rows_affected"] == 2
    any_project.sql("UPDATE raw SET amount = 2")
    assert build(any_project, 2).get("rows_affected", 0) == 0
    assert build(any_project, 3)["rows_affected"] == 1
    assert amounts(any_project) == [1, 1, 2]

    any_project.sql("DELETE FROM partition_state WHERE day = '2026-04-01'")
    build(any_project, 3)
    assert amounts(any_project) == [2, 1, 2]
    build(any_project, 3, "--full-refresh")
    assert amounts(any_project) == [2, 2, 2] and len(any_project.sql(TRACKED)) == 3


def test_no_day_is_applied_when_one_fails_its_audits_or_clashes_with_another(project):
    prepare(project)
    build(project, 2)
    for change, complaint in [("amount = NULL", "2026-04-04"), ("amount = 1, id = 0", "unique")]:
        project.sql(f"UPDATE raw SET {change} WHERE day = '2026-04-04'")
        assert complaint in build(project, 4, expect=1)["error"]["message"]
        assert amounts(project) == [1, 1]
        assert project.sql(TRACKED) == [("2026-04-01",), ("2026-04-02",)]


@pytest.mark.sweep
def test_it_passes_the_kit(project):
    prepare(project)
    assert_passes_kit(project, "partition_tracked")
