"""The PostgreSQL that Ingot runs for a project that names no connection."""

import os
import shutil
import signal
import stat
import subprocess
import tempfile
from contextlib import closing
from pathlib import Path

import psycopg
import pytest
from psycopg.conninfo import conninfo_to_dict
from support import BUILD, Project, wait_until
from support.postgres import hand_over, ordinary_user, program

SLEEP = "SELECT pg_sleep(60) /* sleeper */"


def data_of(project):
    return project.path / ".ingot" / "postgres" / "data"


def status(project):
    return project.run("db", "status", "--json").json


def value(project, query, **options):
    return project.run("query", "--format", "csv", query, **options).stdout.splitlines()[1]


def copy_of(project, path):
    shutil.copytree(project.path, path)
    return Project(path)


def start_sleeper(project):
    """Another Ingot process, once it is running a query."""
    sleeper = project.start("query", SLEEP)
    wait_until(lambda: status(project)["running"], "the server")
    with psycopg.connect(status(project)["url"], autocommit=True) as connection:
        sleeping = "SELECT 1 FROM pg_stat_activity WHERE wait_event = 'PgSleep'"
        wait_until(lambda: connection.execute(sleeping).fetchall(), "the query")
    return sleeper


def is_alive(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


@pytest.fixture(scope="module")
def built_once(tmp_path_factory):
    with closing(Project(tmp_path_factory.mktemp("private") / "project")) as project:
        project.model("answer", "SELECT 42 AS n")
        project.build()
        return project


@pytest.fixture
def built(built_once, bare_project):
    """A project whose server exists and is stopped. Under root, the copy is root's own."""
    shutil.copytree(built_once.path, bare_project.path, dirs_exist_ok=True)
    return bare_project


def test_the_server_is_created_on_first_use_and_stopped_afterwards(built_once):
    assert not (data_of(built_once) / "postmaster.pid").exists()
    assert status(built_once)["running"] is False
    assert value(built_once, "SELECT n FROM answer") == "42"
    assert not (data_of(built_once) / "postmaster.pid").exists()


def test_offline_commands_create_no_server(bare_project):
    bare_project.model("answer", "SELECT 42 AS n")
    for command in (["compile"], ["ls"], ["report"], ["db", "status"], ["db", "stop"]):
        bare_project.run(*command)
    assert not (bare_project.path / ".ingot" / "postgres").exists()


def test_a_started_server_outlives_builds_and_listens_only_on_a_closed_socket(built):
    pid = built.run("db", "start", "--json").json["pid"]
    built.build()
    assert built.run("db", "start", "--json").json["pid"] == pid

    with psycopg.connect(built.run("db", "url").stdout.strip()) as connection:
        settings = dict(connection.execute("SELECT name, setting FROM pg_settings").fetchall())
    folder = Path(settings["unix_socket_directories"])
    assert (settings["listen_addresses"], settings["fsync"]) == ("", "on")
    assert stat.S_IMODE(folder.stat().st_mode) == 0o700
    assert folder.stat().st_uid != 0

    assert built.run("db", "stop", "--json").json["running"] is False
    assert not is_alive(pid)
    assert not folder.exists()
    assert "not running" in built.run("db", "url").stderr


def test_the_server_runs_until_its_last_user_ends(built):
    sleeper = start_sleeper(built)
    assert value(built, "SELECT n FROM answer") == "42"
    assert "another Ingot process" in built.run("db", "stop").stderr
    pid = status(built)["pid"]
    sleeper.terminate()
    sleeper.finish(expect=143)
    wait_until(lambda: not is_alive(pid), "the server to stop")


def test_the_server_stops_when_its_last_user_is_killed(built):
    sleeper = start_sleeper(built)
    pid = status(built)["pid"]
    sleeper.kill()
    sleeper.finish(expect=-signal.SIGKILL)
    wait_until(lambda: not is_alive(pid), "the server to stop")
    assert value(built, "SELECT n FROM answer") == "42"


def test_first_uses_at_once_share_one_database_even_in_a_long_odd_path_in_a_closed_folder(tmp_path):
    (tmp_path / "closed").mkdir(mode=0o700)
    query = "SELECT system_identifier FROM pg_control_system()"
    with closing(Project(tmp_path / "closed" / ('it\'s a "long"; 100% naïve $1 ' * 6))) as project:
        runs = [project.start("query", "--format", "csv", query) for _ in range(4)]
        assert len({run.finish().stdout for run in runs}) == 1
        assert status(project)["running"] is False


def test_a_kill_while_the_database_is_being_created_needs_no_repair(bare_project):
    first = bare_project.start("db", "start")
    wait_until(data_of(bare_project).with_name("data.new").joinpath("PG_VERSION").exists)
    first.kill()
    assert value(bare_project, "SELECT 1") == "1"


def test_a_killed_server_recovers_with_its_rows(built):
    pid = built.run("db", "start", "--json").json["pid"]
    built.model("answer", "SELECT 43 AS n")
    built.build()
    os.kill(pid, signal.SIGKILL)
    assert value(built, "SELECT n FROM answer") == "43"
    assert status(built)["running"] is False


def test_after_a_reboot_the_old_pid_may_belong_to_another_process(built):
    started = built.run("db", "start", "--json").json
    pid_file = data_of(built) / "postmaster.pid"
    left_behind = pid_file.read_text()
    owner = data_of(built).stat().st_uid
    os.kill(started["pid"], signal.SIGQUIT)
    wait_until(lambda: not is_alive(started["pid"]))
    shutil.rmtree(conninfo_to_dict(started["url"])["host"])

    with subprocess.Popen(["sleep", "60"], user=owner) as stranger:
        pid_file.write_text(left_behind.replace(str(started["pid"]), str(stranger.pid), 1))
        assert status(built)["running"] is False
        assert value(built, "SELECT n FROM answer") == "42"
        assert stranger.poll() is None
        stranger.kill()


def test_a_copy_of_a_running_project_gets_a_server_of_its_own(built, tmp_path):
    pid = built.run("db", "start", "--json").json["pid"]
    with closing(copy_of(built, tmp_path / "copy")) as copy:
        copy.model("answer", "SELECT 43 AS n")
        copy.build()
        copy.run("db", "stop")
    assert status(built)["pid"] == pid
    assert value(built, "SELECT n FROM answer") == "42"


def test_a_deleted_socket_is_replaced(built):
    url = built.run("db", "start", "--json").json["url"]
    shutil.rmtree(conninfo_to_dict(url)["host"])
    assert value(built, "SELECT n FROM answer") == "42"
    assert status(built)["pinned"] is True


def test_a_socket_folder_planted_by_someone_else_is_not_used(built, tmp_path):
    planted = Path(conninfo_to_dict(built.run("db", "url").stdout.strip())["host"])
    planted.symlink_to(tmp_path)
    try:
        folder = Path(value(built, "SHOW unix_socket_directories"))
    finally:
        planted.unlink()
    assert folder != planted


def test_an_ordinary_user_can_build_before_and_after_root(built):
    with tempfile.TemporaryDirectory() as name:
        home = Path(name)
        for part in ("bin", "lib/ingot/plugins"):
            shutil.copytree(BUILD / part, home / "ingot" / part)
        with closing(copy_of(built, home / "project")) as project:
            project.program = home / "ingot" / "bin" / "ingot"
            project.env["LSAN_OPTIONS"] = None
            hand_over(home)
            project.build(**ordinary_user())
            assert value(project, "SELECT n FROM answer") == "42"
            assert value(project, "SELECT n FROM answer", **ordinary_user()) == "42"


def test_libpq_variables_do_not_lead_to_another_server(built, shared_server):
    elsewhere = shared_server.address
    env = {"PGHOST": elsewhere.host, "PGPORT": 1, "PGUSER": "postgres", "PGDATABASE": "template1"}
    env |= {"PGHOSTADDR": "not an address", "PGDATA": shared_server.data}
    assert value(built, "SELECT n FROM answer", env=env) == "42"


def test_the_shell_is_psql_with_the_server_running(built):
    shell = built.run("db", "shell", "--", "-XAt", input="SELECT n FROM answer;")
    assert shell.stdout == "42\n"
    built.run("db", "shell", "--", "-X", "-c", "SELECT nothing", expect=1)
    assert status(built)["running"] is False


def test_a_failed_statement_leaves_no_secret_in_the_server_log(built):
    built.model("answer", "SELECT CAST('${secret:vault/key}' AS integer) AS n")
    built.build(expect=1, env={"INGOT_SECRET_VAULT_KEY": "hunter2hunter2"})
    assert "hunter2" not in data_of(built).with_name("server.log").read_text()


def test_a_server_that_cannot_start_shows_its_log(built):
    with (data_of(built) / "postgresql.conf").open("a") as settings:
        settings.write("no_such_setting = 1\n")
    refusal = built.run("build", expect=2).stderr
    assert "the private server did not start" in refusal
    assert "no_such_setting" in refusal


def test_missing_server_programs_are_named(built, tmp_path):
    refusal = built.run("build", expect=2, env={"INGOT_POSTGRES_BIN": tmp_path}).stderr
    assert "INGOT_POSTGRES_BIN" in refusal
    (data_of(built) / "PG_VERSION").write_text("99\n")
    refusal = built.run("build", expect=2, env={"INGOT_POSTGRES_BIN": None, "PATH": tmp_path})
    assert "install the package postgresql-99" in refusal.stderr
    refusal = built.run("build", expect=2, env={"INGOT_POSTGRES_BIN": program("postgres").parent})
    assert "needs the programs of PostgreSQL 99" in refusal.stderr


def test_a_server_started_by_hand_is_left_alone(built):
    with tempfile.TemporaryDirectory() as name:
        home = Path(name)
        with closing(copy_of(built, home / "project")) as project:
            hand_over(home)
            data_of(project).chmod(0o700)
            command = [program("postgres"), "-D", data_of(project), "-k", home, "-h", ""]
            quiet = {"stderr": subprocess.DEVNULL, "cwd": "/"}
            with subprocess.Popen(command, **quiet, **ordinary_user()) as server:
                try:
                    wait_until(lambda: list(home.glob(".s.PGSQL.*[0-9]")), "the socket")
                    assert "did not start is using" in project.run("build", expect=2).stderr
                    assert (data_of(project) / "postmaster.pid").exists()
                finally:
                    server.send_signal(signal.SIGQUIT)


def test_db_refuses_a_project_that_names_a_connection(project):
    assert 'uses the connection "main"' in project.run("db", "start", expect=2).stderr
    assert not (project.path / ".ingot" / "postgres").exists()
