"""The scaffolds, and the examples in the guides, work as they are written."""

import re

import pytest
from support import REPOSITORY, Process
from support.authoring import assert_passes_kit, build_plugin, install


def assert_filters(project, name):
    header = f'materialized {name}, row_filter "id > 1 -- the first is a test"'
    project.model("made", "SELECT generate_series(1, 3) AS id -- all", header)
    project.build()
    assert project.sql("SELECT id FROM made ORDER BY id") == [(2,), (3,)]
    assert_passes_kit(project, name)


@pytest.mark.sweep
def test_the_python_scaffold_builds_and_passes_the_kit(project):
    project.model("made", "SELECT * FROM __ref('missing')", "materialized fresh")
    written = project.run("plugin", "new", "fresh", "--lang", "python", "--json").json["files"]
    assert written == ["materializations/fresh.py"]
    assert_filters(project, "fresh")


@pytest.mark.sweep
def test_the_c_scaffold_builds_against_an_install_and_passes_the_kit(project, tmp_path):
    prefix = install(tmp_path / "prefix")
    project.program = prefix / "bin" / "ingot"
    project.run("plugin", "new", "test", "--lang", "c")
    source = project.path / "plugins" / "test"
    assert (build_plugin(source, source / "build", prefix) / "test.so").exists()
    project.configure('[settings]\nplugin_paths = ["plugins/test/build"]')
    assert_filters(project, "test")


@pytest.mark.parametrize(
    ("name", "language", "complaint"),
    [
        ("../outside", "python", "cannot name a plugin"),
        ("table", "python", "table.so"),
        ("mine", "python", "already exists"),
        ("mine", "c", "already exists"),
        ("other", "rust", "rust"),
    ],
)
def test_a_scaffold_overwrites_and_shadows_nothing(bare_project, name, language, complaint):
    mine = bare_project.write("materializations/mine.py", "# mine\n")
    before = sorted(bare_project.path.parent.rglob("*"))
    assert complaint in bare_project.run("plugin", "new", name, "--lang", language, expect=2).stderr
    assert sorted(bare_project.path.parent.rglob("*")) == before and mine.read_text() == "# mine\n"


def write_examples(project, guide):
    """Writes each block of the guide that has a title to the file of that name."""
    text = (REPOSITORY / "docs" / guide).read_text()
    for path, block in re.findall(r'^```\w+ title="(.*?)"\n(.*?)^```', text, flags=re.M | re.S):
        if path == "ingot.toml":
            project.configure(block)
        else:
            project.write(path, block)


def test_the_python_guides_examples_run(project):
    write_examples(project, "python.md")
    project.build()
    project.build()
    assert project.sql("SELECT n FROM last_numbers ORDER BY n") == [(8,), (9,), (10,)]
    assert project.sql("SELECT day::text, (SELECT count(*) FROM rates) FROM latest_rate") == [
        ("2026-04-03", 3)
    ]


def test_the_macro_guides_examples_run(project):
    write_examples(project, "macros.md")
    project.build()
    assert project.sql("SELECT euros::text, side FROM prices, sides ORDER BY 1") == [
        ("12.50", 2),
        ("3.99", 2),
    ]


def test_the_c_guides_example_runs(project):
    write_examples(project, "c-plugins.md")
    headers = REPOSITORY / "runtime" / "include"
    command = ["cc", "-shared", "-fPIC", "-I", headers, "journal.c", "-o", "journal.so"]
    Process(command, cwd=project.path / "plugins").finish()
    project.configure('[settings]\nplugin_paths = ["plugins"]')
    project.build()
    project.build()
    assert project.sql("SELECT build FROM table_counts ORDER BY 1") == [(1,), (2,)]
    project.build("--journal-number", "10")
    assert project.sql("SELECT max(build) FROM table_counts") == [(10,)]
