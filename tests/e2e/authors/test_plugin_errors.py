"""Each faulty plugin gets an error that names its file and the remedy."""

import signal

import pytest
from support import plugin_folder


def refusal(project, folder):
    project.model("made", "SELECT 1 AS id")
    stderr = project.run("build", expect=2, env={"INGOT_PLUGIN_PATH": folder}).stderr
    assert "hint:" in stderr
    return stderr


def test_a_file_that_is_no_shared_object(bare_project):
    file = bare_project.write("extras/notes.so", "not a library\n")
    assert str(file) in refusal(bare_project, file.parent)


@pytest.mark.parametrize(
    ("name", "facts"),
    [
        ("faulty_symbol", ["ingot_plugin_descriptor"]),
        ("faulty_version", ["99.7", "1.1"]),
        (
            "faulty_gaps",
            ["hollow lacks: default_schema, name_limit, open,", "import_rows, capture"],
        ),
        ("faulty_option", ['sloppy has an option "colour"']),
        ("faulty_flag", ["--adopt, which is taken"]),
        ("faulty_twin", ['"table"', "plugins/table.so"]),
    ],
)
def test_a_shared_object_that_cannot_be_used(bare_project, name, facts):
    stderr = refusal(bare_project, plugin_folder(name))
    assert [fact for fact in [f"{name}.so", *facts] if fact not in stderr] == []


def test_a_python_materialization_cannot_take_a_built_ins_name(bare_project):
    bare_project.write("materializations/view.py", "def materialize(ctx): pass\n")
    stderr = refusal(bare_project, None)
    assert "materializations/view.py" in stderr and "view.so" in stderr


def test_a_failure_without_an_error_is_still_a_failure(project):
    project.env["INGOT_PLUGIN_PATH"] = plugin_folder("faulty_silence")
    for step, command, status in [
        ("validate", "build", 2),
        ("shape", "check", 1),
        ("materialize", "build", 1),
    ]:
        project.model("made", "SELECT 1 AS id", f"materialized silent, at {step}")
        stderr = project.run(command, expect=status).stderr
        assert "without saying why" in stderr and "models/made.sql:1" in stderr


def test_a_crash_names_the_plugin_and_the_model_and_leaves_the_destination_whole(project):
    project.model("ledger", "SELECT 1 AS id")
    project.build()
    project.model("ledger", "SELECT 2 AS id", "materialized crashing")

    env = {"INGOT_PLUGIN_PATH": plugin_folder("faulty_crash"), "ASAN_OPTIONS": "handle_segv=0"}
    stderr = project.run("build", expect=-signal.SIGSEGV, env=env).stderr

    assert "faulty_crash.so" in stderr and "ledger" in stderr
    assert project.sql("SELECT id FROM ledger") == [(1,)]
    project.model("ledger", "SELECT 3 AS id")
    project.build()
    assert project.sql("SELECT id FROM ledger") == [(3,)]
