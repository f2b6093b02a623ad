"""A third party's plugin has flags and takes part in commands, as the built-ins do."""

import pytest
from support import plugin_folder

NUMBERS = "SELECT id FROM generate_series(1, 5) AS numbers (id)"


def add_plugin(project):
    project.configure(f'[settings]\nplugin_paths = ["{plugin_folder("capped")}"]')
    project.model("firsts", NUMBERS, "materialized capped")


def ids(project):
    return [number for (number,) in project.sql("SELECT id FROM firsts ORDER BY id")]


def test_a_plugin_is_given_its_flags_wherever_they_stand(project, tmp_path):
    add_plugin(project)
    project.build("--row-limit=2")
    assert ids(project) == [1, 2]

    words = ["--row-limit", "1", "build", "--stamp", "plan", "--project-dir", project.path]
    project.run(*words, cwd=tmp_path)
    assert project.sql("SELECT id, stamp FROM firsts") == [(1, "plan")]


def test_a_retry_repeats_only_the_flags_that_choose_rows(project):
    add_plugin(project)
    project.model("firsts", "SELECT id FROM arrivals", "materialized capped")
    project.build("--row-limit", "3", "--stamp", "once", expect=1)
    project.build("--retry", expect=1)
    project.sql(f"CREATE TABLE arrivals AS {NUMBERS}")
    project.build("--retry")
    assert project.sql("SELECT max(id), min(stamp) FROM firsts") == [(3, "none")]


def test_refresh_and_watermark_go_by_what_a_plugin_declares(project):
    add_plugin(project)
    project.model("other", NUMBERS)
    project.run("refresh", "--row-limit", "2")
    assert ids(project) == [1, 2]
    assert project.sql("SELECT to_regclass('other')") == [(None,)]

    project.run("watermark", "set", "firsts", "3")
    project.run("refresh")
    assert ids(project) == [4, 5]


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        ("build --row-limit 0", "--row-limit takes a whole number above 0"),
        ("build --row-limit", "--row-limit needs a value"),
        ("build --row-limt 2", 'did you mean "--row-limit"'),
        ("build --row 2", 'unknown flag "--row"'),
        ("refresh --stamp x", '"ingot refresh" does not take --stamp'),
        ("build --verify", '"ingot build" does not take --verify'),
    ],
)
def test_a_plugins_flag_is_checked_before_anything_runs(bare_project, words, complaint):
    add_plugin(bare_project)
    assert complaint in bare_project.run(*words.split(), expect=2).stderr


def test_an_unknown_flag_says_when_the_plugins_could_not_be_found(bare_project):
    add_plugin(bare_project)
    stderr = bare_project.run("build", "--row-limit", "2", "--target", "absent", expect=2).stderr
    assert "could not be read" in stderr and "absent" in stderr


def test_help_lists_the_flags_of_installed_plugins_and_loads_none_of_the_project(bare_project):
    add_plugin(bare_project)
    installed = {"INGOT_PLUGIN_PATH": plugin_folder("capped")}

    assert "--max-microbatches N" in bare_project.run("build", "--help").stdout
    assert "--row-limit" not in bare_project.run("build", "--help").stdout
    assert "--row-limit N" in bare_project.run("build", "--help", env=installed).stdout
    assert "--row-limit" not in bare_project.run("ls", "--help", env=installed).stdout
    assert "keep only the first rows" in bare_project.run("plugin", "describe", "capped").stdout
