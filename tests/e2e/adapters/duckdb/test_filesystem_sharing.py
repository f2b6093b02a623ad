"""A sink's folder that other programs and other users have a part in."""

import json
import os
import stat
import struct
import subprocess

import pytest
from test_filesystem import BY_REGION, SINK, connect_files, contents, parts, read, regions, write

ACCESS_LIST = "system.posix_acl_access"
DEFAULT_LIST = "system.posix_acl_default"
# Only root can give a folder away.
OWNER = (65534, 65534) if os.geteuid() == 0 else (os.geteuid(), os.getegid())


@pytest.fixture
def files(duckdb_project):
    return connect_files(duckdb_project, "csv")


def list_for(user, rights):
    """An access control list, as Linux stores it, that admits the owner and one more user."""
    anyone = 0xFFFFFFFF
    entries = [(1, 7, anyone), (2, rights, user), (4, 0, anyone), (16, rights, anyone)]
    entries.append((32, 0, anyone))
    return struct.pack("<I", 2) + b"".join(struct.pack("<HHI", *entry) for entry in entries)


def access(path):
    status = path.stat()
    attributes = {name: os.getxattr(path, name) for name in os.listxattr(path)}
    return stat.S_IMODE(status.st_mode), status.st_uid, status.st_gid, attributes


def test_every_folder_keeps_who_may_use_it(files):
    write(files, regions("('eu', 1)", "('us', 2)"), BY_REGION)
    folders = [files.folder / name for name in ("", "region=eu", "region=us", "empty/inner")]
    folders[3].mkdir(parents=True, mode=0o711)
    os.chown(folders[0], *OWNER)
    folders[0].chmod(0o2750)
    folders[1].chmod(0o700)
    os.setxattr(folders[2], ACCESS_LIST, list_for(4321, 5))
    os.setxattr(folders[2], DEFAULT_LIST, list_for(4321, 4))
    os.setxattr(files.path / "out" / ".ingot", DEFAULT_LIST, list_for(9999, 7))
    before = [access(folder) for folder in folders]

    write(files, regions("('eu', 3)", "('us', 4)", "('za', 5)"), BY_REGION)

    assert read(files, "n", "csv") == [(3,), (4,), (5,)]
    assert [access(folder) for folder in folders] == before
    assert access(files.folder / "region=za") == before[0]
    assert access(files.folder / "region=za" / "part-00001.csv")[1:] == (*OWNER, {})
    assert access(files.folder / "region=za" / "part-00001.csv")[0] & 0o027 == 0
    assert access(folders[1] / "part-00001.csv")[0] == 0o600
    (folders[2] / "sample").touch()
    assert access(folders[2] / "part-00001.csv") == access(folders[2] / "sample")


def test_a_new_table_inherits_from_the_folder_of_its_schema(files):
    schema = files.folder.parent
    schema.mkdir(parents=True)
    os.setxattr(schema, DEFAULT_LIST, list_for(4321, 5))
    sample = files.write("out/mart/sample/part/file", "")

    write(files, regions("('eu', 1)"), BY_REGION)

    assert access(files.folder) == access(files.folder / "region=eu") == access(sample.parent)
    assert access(files.folder / "region=eu" / "part-00001.csv") == access(sample)


def test_a_private_file_is_replaced_by_a_private_one(files):
    write(files, "SELECT 1 AS n", "replace")
    (files.folder / "part-00001.csv").chmod(0o600)
    write(files, "SELECT 2 AS n", "replace")
    assert access(files.folder / "part-00001.csv")[0] == 0o600


def test_files_that_are_added_during_writes_are_kept(files):
    write(files, regions("('eu', 1)"), BY_REGION)
    added = []
    for _ in range(3):
        process = files.start("build")
        while process.poll() is None and len(added) < 6000:
            note = files.folder / ["", "region=eu"][len(added) % 2] / f"{len(added)}.txt"
            try:
                note.write_text(note.name)
                added.append(note)
            except FileNotFoundError:  # its folder was exchanged as it was being opened
                pass
            subprocess.run(["true"], check=True)
        process.finish()

    assert sorted(files.folder.rglob("*.txt*")) == sorted(added)
    assert all(note.read_text() == note.name for note in added)


def test_files_that_a_kill_left_aside_are_given_back(files):
    write(files, "SELECT 1 AS n", "append")
    files.write("out/mart/sales/log", "later")
    workspace = "out/.ingot/work-0123456789abcdef"
    files.write(f"{workspace}/journal", "/mart/sales")
    files.write(f"{workspace}/aside/log", "earlier")
    files.write(f"{workspace}/aside/notes/today", "mine")

    write(files, "SELECT 2 AS n", "append")

    names = ["log", "log.kept-1", "notes/today"]
    assert [(files.folder / name).read_text() for name in names] == ["later", "earlier", "mine"]
    assert not (files.path / workspace).exists()


@pytest.mark.parametrize("name", ["ledger.csv", "part-00002.csv", "part-00001.csv"])
@pytest.mark.parametrize(
    "query, strategy",
    [
        (regions("('eu', 2)"), "replace"),
        (regions("('eu', 2)"), BY_REGION),
        ("SELECT 'us' AS region, 2 AS n, 3 AS more", BY_REGION),
    ],
)
def test_a_data_file_of_another_program_is_neither_deleted_nor_rewritten(
    files, name, query, strategy
):
    write(files, regions("('eu', 1)"), BY_REGION)
    files.write(f"out/mart/sales/region=eu/{name}", "n\n007\n")
    before = contents(files)

    flags = ["--full-refresh"] if strategy == "replace" else []
    error = write(files, query, strategy, expect=1, flags=flags)["error"]

    assert f"region=eu/{name}" in error["message"] and "move it" in error["hint"]
    assert contents(files) == before


def test_such_a_file_stops_neither_other_partitions_nor_a_later_refusal(files):
    write(files, regions("('eu', 1)"), BY_REGION)
    ledger = files.write("out/mart/sales/region=eu/ledger.csv", "n\n7\n")
    write(files, regions("('us', 2)"), BY_REGION)
    (files.path / "models" / "sales.sql").unlink()
    files.model("other", "SELECT 1 AS n", SINK)

    assert "ledger.csv" in files.run("prune", "--yes", expect=(1, 2)).stderr

    assert read(files, "n", "csv") == [(1,), (2,), (7,)]
    ledger.rename(ledger.with_suffix(".old"))
    files.run("prune", "--yes")
    assert [file.name for file in files.folder.rglob("*")] == ["region=eu", "ledger.old"]


def test_a_new_format_takes_in_no_file_that_was_lying_there(files):
    write(files, "SELECT 1 AS n", "replace")
    files.write("out/mart/sales/settings.json", '{"n": 7}')
    connect_files(files, "json")
    assert "settings.json" in write(files, "SELECT 2 AS n", "replace", expect=1)["error"]["message"]


def test_a_file_that_appears_while_a_first_build_runs_is_not_replaced(files):
    files.folder.mkdir(parents=True)
    hook = f"""pre_hooks ["COPY (SELECT 7 AS n) TO '{files.folder}/late.csv'"]"""
    write(files, "SELECT 1 AS n", "replace", hook, expect=1)
    assert read(files, "n", "csv") == [(7,)]


def test_a_manifest_without_a_list_of_files_owns_the_numbered_parts(files):
    write(files, "SELECT 1 AS n", "append")
    write(files, "SELECT 2 AS n", "append")
    manifest = files.folder / ".ingot.manifest"
    fields = json.loads(manifest.read_text())
    del fields["files"]
    manifest.write_text(json.dumps(fields))
    ledger = files.write("out/mart/sales/ledger.csv", "n\n7\n")

    write(files, "SELECT 3 AS n", "replace", expect=1, flags=["--full-refresh"])
    ledger.unlink()
    write(files, "SELECT 3 AS n", "replace", flags=["--full-refresh"])

    assert (parts(files), read(files, "n", "csv")) == (["part-00001.csv"], [(3,)])


def test_files_that_were_there_first_are_replaced_only_on_adoption(files):
    ledger = files.write("out/mart/sales/ledger.csv", "n\n7\n")
    assert "1 row" in write(files, "SELECT 1 AS n", "replace", expect=1)["error"]["message"]
    write(files, "SELECT 2 AS n", "append")
    write(files, "SELECT 3 AS n, 4 AS more", "append", expect=1)
    write(files, "SELECT 5 AS n", "replace", expect=1)
    assert ledger.read_text() == "n\n7\n"

    files.build("--adopt")

    assert read(files, "n", "csv") == [(5,)]
