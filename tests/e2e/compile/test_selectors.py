"""Selectors, and the formats of `ingot ls`."""

import pytest


@pytest.fixture
def graph(bare_project):
    """raw -> stg_a -> mid -> top, codes -> stg_b -> mid, and stg_b -> "odd, one+"."""
    bare_project.write("sources/s.yml", "sources: [{name: raw}]")
    bare_project.write("seeds/codes.csv", "a\n1\n")
    bare_project.model("staging/stg_a", "TABLE __source('raw')", "tags [daily]")
    bare_project.model("staging/stg_b", "TABLE __seed('codes')")
    bare_project.model("staging_old/odd, one+", "TABLE __ref('stg_b')")
    bare_project.model("mid", "SELECT * FROM __ref('stg_a'), __ref('stg_b')", "tags [daily]")
    bare_project.model("top", "TABLE __ref('mid')")
    bare_project.model("off", "SELECT 1", "enabled false")
    return bare_project


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["-s", "stg_a"], ["stg_a"]),
        (["-s", "stg_*"], ["stg_a", "stg_b"]),
        (["-s", "tag:daily"], ["stg_a", "mid"]),
        (["-s", "path:models/staging/"], ["stg_a", "stg_b"]),
        (["-s", "./models/top.sql"], ["top"]),
        (["-s", "source:raw+"], ["raw", "stg_a", "mid", "top"]),
        (["-s", "seed:*"], ["codes"]),
        (["-s", "+stg_a+"], ["raw", "stg_a", "mid", "top"]),
        (["-s", "stg_b~top"], ["stg_b", "mid", "top"]),
        (["-s", "top codes", "-s", "mid"], ["codes", "mid", "top"]),
        (["-s", "tag:daily,stg_b+"], ["mid"]),
        (["-s", "+mid", "--exclude", "+stg_b"], ["raw", "stg_a", "mid"]),
        (["-s", "odd, one+"], ["odd, one+"]),
    ],
)
def test_selector(graph, arguments, expected):
    assert graph.run("ls", *arguments).stdout.splitlines() == expected


@pytest.mark.parametrize(
    ("selector", "hint"),
    [
        ("tpo+", 'did you mean "top"?'),
        ("off", "is disabled"),
        ("source:mid", "matches nothing"),
        ("top~stg_a", "upstream to downstream"),
        ("mid,top", "a comma means"),
        ("", "matches nothing"),
    ],
)
def test_a_selector_that_matches_nothing_is_an_error(graph, selector, hint):
    assert hint in graph.run("ls", "-s", "top", f"--select={selector}", expect=2).stderr


def test_dot_draws_the_edges_within_the_selection(graph):
    graph.model('say "hi"', "TABLE __ref('top')")
    lines = graph.run("ls", "--format", "dot", "-s", "mid+").stdout.splitlines()
    assert [line.strip() for line in lines if "->" in line] == [
        '"mid" -> "top";',
        r'"top" -> "say \"hi\"";',
    ]


def test_a_selected_model_brings_the_audits_of_its_sources(project):
    project.sql("CREATE TABLE raw AS SELECT NULL::int AS id")
    project.write(
        "sources/s.yml", "sources: [{name: raw, columns: [{name: id, audits: not_null}]}]"
    )
    project.model("m", "SELECT * FROM __source('raw')")
    assert project.build("-s", "m", expect=1).model("m")["status"] == "skipped"
    assert project.build("-s", "m", "--exclude", "raw").model("m")["status"] == "success"
