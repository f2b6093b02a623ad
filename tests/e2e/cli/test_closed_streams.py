"""Starting the program without its standard streams."""

import os

import pytest


@pytest.mark.parametrize("closed", [(0, 1), (0, 1, 2), (1,), (2,)])
def test_what_is_printed_lands_in_no_file(duckdb_project, closed):
    duckdb_project.model("counted", "SELECT 1 AS n", "materialized sink")
    duckdb_project.build()

    duckdb_project.run("build", "--verbose", preexec_fn=lambda: [os.close(n) for n in closed])

    assert duckdb_project.sql("FROM counted") == [(1,), (1,)]
