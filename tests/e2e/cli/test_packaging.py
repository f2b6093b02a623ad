"""An installed Ingot: moved, unpacked from its .deb, and used by plugin authors."""

import os
import re
import shlex
from pathlib import Path

import pytest
from support import BUILD, REPOSITORY, Process, copy_example

pytestmark = pytest.mark.xdist_group("install")

FROZEN = REPOSITORY / "tests" / "frozen"


def tool(*command, env=None, **options):
    return Process(command, env, **options).finish().stdout


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    """Installed in one place, and then moved to another."""
    folder = tmp_path_factory.mktemp("install")
    tool("cmake", "--install", BUILD, "--prefix", folder / "first")
    return (folder / "first").rename(folder / "moved here")


def build_example_with(prefix, project):
    copy_example(project)
    project.program = prefix / "bin" / "ingot"
    project.build()
    assert project.sql("SELECT count(*) FROM shop.customers") == [(8,)]


def build_with_frozen_plugin(project, folder):
    project.model("kept", "SELECT 42 AS n", "materialized frozen, note hello")
    result = project.build(env={"INGOT_PLUGIN_PATH": folder})
    assert (result.model("kept")["note"], project.sql("SELECT n FROM kept")) == ("hello", [(42,)])


def test_a_moved_install_builds_the_example_from_its_own_files(prefix, project):
    build_example_with(prefix, project)
    plugins = project.run("plugin", "list", "--json").stdout
    assert f"{prefix}/lib/ingot/plugins/table.so" in plugins
    assert str(BUILD) not in plugins


def test_nothing_installed_leads_back_to_the_checkout_or_the_first_prefix(prefix):
    for file in (path for path in prefix.rglob("*") if path.is_file()):
        is_binary = file.suffix == ".so" or file.parent.name == "bin"
        content = tool("readelf", "-d", file).encode() if is_binary else file.read_bytes()
        for place in (REPOSITORY, BUILD, prefix.with_name("first")):
            assert os.fsencode(f"{place}/") not in content, file


@pytest.mark.parametrize("against", ["the install", "the build folder"])
def test_a_plugin_builds_with_cmake(prefix, project, against):
    prefix = prefix if against == "the install" else BUILD
    source = project.write(
        "plugin/CMakeLists.txt",
        f"""cmake_minimum_required(VERSION 3.21)
        project(frozen LANGUAGES C)
        find_package(Ingot 0.1 REQUIRED)
        ingot_add_plugin(frozen "{FROZEN / "plugin.c"}")""",
    ).parent
    tool("cmake", "-S", source, "-B", source / "build", f"-DCMAKE_PREFIX_PATH={prefix}")
    tool("cmake", "--build", source / "build")
    build_with_frozen_plugin(project, source / "build")


def test_a_plugin_builds_against_the_install_with_pkg_config(prefix, project, tmp_path):
    flags = tool(
        "pkg-config", "--cflags", "ingot", env={"PKG_CONFIG_PATH": prefix / "share/pkgconfig"}
    )
    tool("cc", "-shared", *shlex.split(flags), FROZEN / "plugin.c", "-o", tmp_path / "frozen.so")
    build_with_frozen_plugin(project, tmp_path)


def test_a_plugin_built_against_the_frozen_headers_loads(project, tmp_path):
    tool("cc", "-shared", "-fPIC", "-I", FROZEN, FROZEN / "plugin.c", "-o", tmp_path / "frozen.so")
    build_with_frozen_plugin(project, tmp_path)


def read_abi(headers, folder):
    """Each struct's fields as they are declared, and the compiler's constants and offsets."""
    text = "".join(header.read_text() for header in sorted(headers.glob("ingot/*.h")))
    text = re.sub(r"/\*.*?\*/", "", text, flags=re.S)
    structs = {}
    for struct, body in re.findall(r"struct (\w+) \{(.*?)\n\}", text, flags=re.S):
        members = [" ".join(member.split()) for member in body.split(";")[:-1]]
        names = [(re.search(r"\(\*(\w+)\)", m) or re.search(r"(\w+)$", m))[1] for m in members]
        structs[struct] = dict(zip(names, members, strict=True))
    facts = re.findall(r"\b(INGOT_\w+) = ", text) + [f"sizeof(struct {name})" for name in structs]
    facts += [f"offsetof(struct {name}, {field})" for name in structs for field in structs[name]]

    source = folder / "layout.c"
    lines = "".join(f'printf("%lld\\n", (long long)({fact}));\n' for fact in facts)
    includes = "".join(f"#include <ingot/{file.name}>\n" for file in headers.glob("ingot/*.h"))
    source.write_text(f"{includes}#include <stdio.h>\nint main(void) {{{lines}}}")
    tool("cc", "-I", headers, source, "-o", folder / "layout")
    return structs, dict(zip(facts, map(int, tool(folder / "layout").split()), strict=True))


def test_the_headers_keep_every_frozen_field_and_constant_where_it_was(tmp_path):
    frozen, then = read_abi(FROZEN, tmp_path)
    present, now = read_abi(REPOSITORY / "runtime" / "include", tmp_path)
    assert "run_audits" in frozen["ingot_ctx"]
    for struct, fields in frozen.items():
        assert {name: present[struct].get(name) for name in fields} == fields
        length = then.pop(f"sizeof(struct {struct})")
        for added in present[struct].keys() - fields.keys():
            # In the old padding, INGOT_HAS would find a field that an old plugin never set.
            assert "size" in fields and now[f"offsetof(struct {struct}, {added})"] >= length
    assert {fact: now.get(fact) for fact in then} == then


def test_the_manual_page_has_every_command_and_flag(prefix):
    page = prefix / "share/man/man1/ingot.1"
    shown = Process(["man", "--warnings", "--nh", "--nj", "-l", page], {"LC_ALL": "C"}).finish()
    assert shown.stderr == ""
    commands = re.findall(r"^  ([a-z]+) ", tool(prefix / "bin/ingot", "--help"), flags=re.M)
    assert "build" in commands
    for command in commands:
        assert f"   ingot {command} " in shown.stdout
        for flag in re.findall(r"--[a-z-]+", tool(prefix / "bin/ingot", command, "--help")):
            assert flag in shown.stdout


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("bu", ["build"]),
        ("--json build --full", ["--full-refresh"]),
        ("db st", ["start", "stop", "status"]),
        ("build -s ord", ["orders"]),
        ("build -s x", [r"x\$\(touch\ ran\)"]),
    ],
)
def test_bash_completes_commands_flags_actions_and_models(prefix, bare_project, line, expected):
    bare_project.model("staging/orders", "SELECT 1")
    bare_project.model("x$(touch ran)", "SELECT 1")
    script = """source "$1"; shift; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
        _ingot "$1" "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"; printf '%s\\n' "${COMPREPLY[@]}" """
    files = [prefix / "share/bash-completion/completions/ingot", prefix / "bin/ingot"]
    offered = tool("bash", "-c", script, "bash", *files, *line.split(), cwd=bare_project.path)
    assert offered.splitlines() == expected


def test_the_deb_depends_on_what_it_links_to_and_builds_the_example(project, tmp_path):
    uncompressed = ["-D", "CPACK_DEBIAN_COMPRESSION_TYPE=none"]
    tool("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", tmp_path, *uncompressed)
    (package,) = tmp_path.glob("ingot_*.deb")
    tool("dpkg-deb", "--extract", package, tmp_path / "root")
    prefix = tmp_path / "root" / "usr"

    libraries = set()
    for binary in [prefix / "bin/ingot", *prefix.rglob("*.so")]:
        libraries.update(re.findall(r"Shared library: \[(.*)\]", tool("readelf", "-d", binary)))
    owners = tool("dpkg-query", "--search", *(f"*/{library}" for library in libraries))
    depends = re.findall(r"(?:^|, )([^ ,\n]+)", tool("dpkg-deb", "--field", package, "Depends"))
    providers = [re.match(r"([^:]+).*: (.*)", line).groups() for line in owners.splitlines()]
    assert {Path(file).name for owner, file in providers if owner in depends} == libraries
    assert not [name for name in depends if "python" in name or name.endswith("-dev")]

    build_example_with(prefix, project)
