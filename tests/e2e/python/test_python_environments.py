"""Which interpreter runs a project's Python, and what it can import."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from support import REPOSITORY
from support.authoring import install
from support.python import STAGE_AND_PROMOTE, custom_model

OTHER = os.environ.get("INGOT_TEST_OTHER_PYTHON")
NO_OTHER = "INGOT_TEST_OTHER_PYTHON names no second version of Python"
INTERPRETERS = [
    pytest.param("/usr/bin/python3", id="system"),
    pytest.param(OTHER, id="other", marks=pytest.mark.skipif(not OTHER, reason=NO_OTHER)),
]

# Not on the limited API, and linked to nothing: it loads only into the version that it was built
# for, and only if the host has made libpython's symbols global.
EXTENSION = """
#include <Python.h>
static struct PyModuleDef definition = {PyModuleDef_HEAD_INIT, "compiled", NULL, -1};
PyMODINIT_FUNC PyInit_compiled(void)
{
    PyObject *module = PyModule_Create(&definition);
    PyModule_AddIntConstant(module, "minor", PY_MINOR_VERSION);
    return module;
}
"""


def ask(python, expression):
    command = [python, "-c", f"import sys, sysconfig; print({expression})"]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout.strip()


def make_environment(folder, python="/usr/bin/python3"):
    """Returns its site-packages."""
    subprocess.run([python, "-m", "venv", "--without-pip", folder], check=True)
    return Path(ask(folder / "bin" / "python", "sysconfig.get_path('platlib')"))


def prefix_seen(project, **env):
    project.write("macros/where.py", "import sys\ndef prefix():\n    return repr(sys.prefix)\n")
    project.model("made", "SELECT @prefix()")
    project.run("compile", env=env)
    [compiled] = (project.path / "target" / "compiled").rglob("made.sql")
    return Path(compiled.read_text().split("'")[1])


@pytest.mark.parametrize("python", INTERPRETERS)
def test_a_virtual_environment_with_a_c_extension_is_honoured(project, python):
    packages = make_environment(project.path / ".venv", python)
    library = packages / ("compiled" + ask(python, "sysconfig.get_config_var('EXT_SUFFIX')"))
    headers = ask(python, "sysconfig.get_path('include')")
    command = ["cc", "-shared", "-fPIC", "-I", headers, "-x", "c", "-", "-o", library]
    subprocess.run(command, input=EXTENSION, text=True, check=True)
    body = """
        import compiled, ctypes, hashlib, sqlite3, ssl, sys, zlib
        ssl.create_default_context()
        assert ctx.execute_sql("SELECT now()").fetchone()[0].utcoffset() is not None
        ctx.promote(ctx.stage(f"SELECT {compiled.minor} AS built, {sys.version_info[1]} AS ran"))
    """
    custom_model(project, body)
    minor = int(ask(python, "sys.version_info[1]"))
    assert (minor == sys.version_info[1]) == (python != OTHER)

    for _ in ("asking the interpreter", "from the cache"):
        project.build()
        assert project.sql("SELECT * FROM made") == [(minor, minor)]


def test_the_interpreter_is_chosen_in_order(bare_project, tmp_path):
    active, local, named = tmp_path / "active é", bare_project.path / ".venv", tmp_path / "named"
    assert prefix_seen(bare_project) == Path("/usr")
    for folder in (active, local, named):
        make_environment(folder)
    assert prefix_seen(bare_project) == local
    assert prefix_seen(bare_project, VIRTUAL_ENV=active, LC_ALL="C") == active
    bare_project.configure(f'[settings]\npython = "{named}/bin/python"')
    assert prefix_seen(bare_project, VIRTUAL_ENV=active) == named


@pytest.mark.parametrize("python", INTERPRETERS)
def test_the_users_locale_changes_neither_paths_nor_the_hosts_letters(bare_project, python):
    make_environment(active := bare_project.path / "é", python)
    checks = "assert sys.prefix[-1] == 'é' and locale.setlocale(locale.LC_CTYPE) == 'C.UTF-8'"
    bare_project.write("macros/checks.py", f"import locale, sys\n{checks}\n")
    assert prefix_seen(bare_project, VIRTUAL_ENV=active, LC_ALL="C") == active


def test_a_damaged_cache_is_replaced(bare_project):
    prefix_seen(bare_project)
    cache = bare_project.path / ".ingot" / "python.json"
    sound = cache.read_text()
    for damaged in ("{", sound.replace("libpython", "libgone")):
        cache.write_text(damaged)
        assert prefix_seen(bare_project) == Path("/usr")
        assert cache.read_text() == sound


def test_no_python_is_needed_until_a_selected_model_needs_it(project):
    project.model("plain", "SELECT 1 AS id")
    custom_model(project, STAGE_AND_PROMOTE)
    nowhere = {"PATH": project.path / "empty"}
    assert project.build("--select", "plain", env=nowhere).json["status"] == "success"
    assert "none is on PATH" in project.build(expect=2, env=nowhere).stderr


def answering(prelude):
    """A launcher for the system's Python, which first runs `prelude`."""
    return f'#!/bin/sh\nexec /usr/bin/python3 -c "{prelude}\n$2"\n'


STATIC = """import sys, sysconfig
sysconfig.get_config_vars().update(LIBDIR='/nowhere/lib', INSTSONAME='libpython.a')"""


@pytest.mark.parametrize(
    ("script", "complaint"),
    [
        (None, "there is no Python interpreter"),
        ("#!/bin/sh\necho 'no such version' >&2; exit 1\n", "no such version"),
        (answering("import sys, json, sysconfig; sys.version_info = (3, 9, 0)"), "Python 3.9"),
        (answering(STATIC), "/nowhere/lib/libpython3"),
    ],
    ids=["missing", "broken", "old", "static"],
)
def test_an_interpreter_that_cannot_be_embedded_is_not_replaced(bare_project, script, complaint):
    if script is not None:
        bare_project.write("tools/python", script).chmod(0o755)
    bare_project.configure('[settings]\npython = "tools/python"')
    custom_model(bare_project, STAGE_AND_PROMOTE)
    stderr = bare_project.build(expect=2).stderr
    assert complaint in stderr and "tools/python" in stderr and "settings.python" in stderr


def test_an_ingot_without_the_bridge_says_how_to_get_it(bare_project, tmp_path):
    prefix = install(tmp_path / "prefix")
    assert list(prefix.glob("lib/ingot/python/ingot/__pycache__/_entry.*.pyc"))
    (prefix / "lib/ingot/python/python-bridge.so").unlink()
    bare_project.program = prefix / "bin" / "ingot"
    custom_model(bare_project, STAGE_AND_PROMOTE)
    assert "python3-dev" in bare_project.run("compile", expect=2).stderr


def test_a_wrong_python_home_is_refused(bare_project):
    prefix_seen(bare_project)
    stderr = bare_project.run("compile", expect=2, env={"PYTHONHOME": "/nowhere"}).stderr
    assert "unset PYTHONHOME" in stderr


def test_an_installed_sqlbuild_wins_over_the_lent_names(bare_project):
    package = make_environment(bare_project.path / ".venv") / "sqlbuild"
    package.mkdir()
    (package / "loaders.py").write_text("loader = 'installed'\n")
    bare_project.write(
        "macros/m.py", "from sqlbuild.loaders import loader\nassert loader == 'installed'\n"
    )
    assert prefix_seen(bare_project) == bare_project.path / ".venv"


def test_the_package_imports_outside_the_program():
    command = [sys.executable, "-B", "-c", "import ingot; print(ingot.AuditOutcome.PASS)"]
    result = subprocess.run(command, cwd=REPOSITORY / "python", capture_output=True, text=True)
    assert result.stdout == "pass\n", result.stderr
