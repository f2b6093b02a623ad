"""Every built-in under seeded faults. INGOT_TEST_FAULT_ROUNDS asks for more rounds than CI runs.

Each round adds a generation of rows to the source and builds under one fault. Every destination
must then be wholly at the old generation or wholly at the new, and after one more build at the
new, with nothing left behind.
"""

import os
import random
import resource
import signal
import socket
import subprocess
import threading
import time
from contextlib import suppress

import pytest
from support.postgres import ordinary_user

ROUNDS_PER_TEST = 6
ROUNDS = int(os.environ.get("INGOT_TEST_FAULT_ROUNDS", "12"))
SEEDS = range(-(-ROUNDS // (2 * ROUNDS_PER_TEST)))
ROWS = 40

EVERY_ROW = 'SELECT id, step, generation FROM __source("raw")'
LATEST = f"""SELECT id % {ROWS} AS id, generation FROM __source("raw")
    WHERE generation = ${{generation}}"""
CURSOR = "materialized incremental, cursor step, cursor_type integer, incremental_strategy"

# Those that keep every generation, those that hold only the last, and those with a history.
GROWING = {
    "appended": f"{CURSOR} append",
    "windowed": f"{CURSOR} delete_insert",
    "batched": f"{CURSOR} delete_insert, incremental_mode microbatch, batch_size 1",
    "watermarked": "materialized sink, write_strategy (mode incremental_append, "
    "watermark_column id)",
    "partitioned": "materialized sink, write_strategy (mode delete_insert, partition_by [step])",
    "refreshed": "materialized materialized_view, refresh_policy auto",
}
CURRENT = {
    "viewed": "materialized view",
    "rebuilt": "materialized table, indexes [(columns [id], unique true)]",
    "merged": "materialized incremental, incremental_strategy merge, unique_key [id]",
    "refilled": "materialized sink, write_strategy truncate_insert",
}
HISTORIC = {
    "versioned": "materialized snapshot, unique_key [id], snapshot_strategy check, "
    "check_columns [*]",
    "tracked": "materialized sink, write_strategy (mode scd2, key_columns [id])",
}
MODELS = GROWING | CURRENT | HISTORIC


def write_project(project):
    project.sql("CREATE TABLE raw (id INT, step INT, generation INT)")
    project.write("sources/raw.yml", "sources: [{name: raw, change_capture: true}]")
    for name, header in MODELS.items():
        query = EVERY_ROW if name in GROWING else LATEST
        project.model(name, query, f"{header}, columns (id (audits [not_null]))")
    project.model("above", 'SELECT * FROM __ref("rebuilt")', "materialized view")


def add_generation(project, generation):
    project.sql(f"""
        INSERT INTO raw SELECT n, floor(n / {ROWS / 2}), {generation}
        FROM generate_series({generation * ROWS}, {(generation + 1) * ROWS - 1}) AS t (n)""")
    project.configure(f"[vars]\ngeneration = {generation}")


def summaries(project):
    """For each model, its generations with their counts of rows, keys and current versions."""
    current = {name: "valid_to IS NULL" if name in HISTORIC else "true" for name in MODELS}
    rows = project.sql(
        " UNION ALL ".join(
            f"""SELECT '{name}', generation, count(*), count(DISTINCT id),
                count(*) FILTER (WHERE {current[name]}) FROM {name} GROUP BY generation"""
            for name in MODELS
        )
    )
    return {name: sorted(row[1:] for row in rows if row[0] == name) for name in MODELS}


def expected(name, generation):
    first = generation if name in CURRENT else 0
    return [
        (past, ROWS, ROWS, ROWS if name not in HISTORIC or past == generation else 0)
        for past in range(first, generation + 1)
    ]


def require_whole(project, generation):
    for name, found in summaries(project).items():
        old = expected(name, generation - 1)
        allowed = [old, expected(name, generation)]
        if name == "batched":
            allowed.append([*old, (generation, *[ROWS // 2] * 3)])
        assert found in allowed, name


def require_built(project, generation):
    assert summaries(project) == {name: expected(name, generation) for name in MODELS}
    assert project.sql("SELECT DISTINCT generation FROM above") == [(generation,)]
    assert project.sql("SELECT * FROM _ingot.ingot_state WHERE kind = 'working'") == []
    tables = project.sql(
        f"SELECT table_name FROM information_schema.tables WHERE table_schema = '{project.schema}'"
    )
    assert {name for (name,) in tables} == {*MODELS, "above", "raw"}


def kill(project, chance, usual_seconds):
    build = project.start("build")
    time.sleep(chance.uniform(0, usual_seconds))
    build.send_signal(chance.choice([signal.SIGKILL, signal.SIGKILL, signal.SIGTERM]))
    build.finish(expect=(0, 143, -signal.SIGKILL, -signal.SIGTERM))


def crash_server(project, chance, usual_seconds):
    build = project.start("build")
    time.sleep(chance.uniform(0, usual_seconds))
    project.server.restart()
    build.finish(expect=(0, 1, 2))


def time_out(project, chance, _):
    project.configure(f'[settings]\nstatement_timeout = "{chance.randint(1, 6)}ms"')
    project.build(expect=(0, 1, 2))
    project.configure('[settings]\nstatement_timeout = "0s"')


def run_twice(project, chance, usual_seconds):
    first = project.start("build")
    time.sleep(chance.uniform(0, usual_seconds / 2))
    second = project.start("build")
    # A DuckDB file takes one process at a time, and the other is told so.
    codes = {build.finish(expect=(0, 2)).code for build in (first, second)}
    assert codes == {0} or (project.engine == "duckdb" and codes == {0, 2})


def limit_file_size(limit):
    def apply():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))

    return apply


def fill_disk(project, chance, _):
    """A limit on the size of files refuses writes as a full disk does, and needs no privileges."""
    if project.engine == "duckdb":
        project.run("build", expect=(0, 1, 2), preexec_fn=limit_file_size(chance.randint(0, 20000)))
        return
    [(written,)] = project.sql(
        "SELECT file_offset FROM pg_walfile_name_offset(pg_current_wal_insert_lsn())"
    )
    limit = written + chance.randint(0, 400_000)
    command = ["prlimit", f"--pid={project.server.process.pid}", f"--fsize={limit}"]
    subprocess.run(command, check=True, cwd="/", **ordinary_user())
    project.build(expect=(0, 1, 2))
    project.server.restart()


class CommitCutter:
    """A proxy that cuts a connection at the nth COMMIT, before or after the server has it."""

    def __init__(self, address, nth, after):
        self.server = f"{address.host}/.s.PGSQL.{address.port}"
        self.address = address.but(port=6543)
        self.path = f"{address.host}/.s.PGSQL.{self.address.port}"
        self.left, self.after = nth, after
        self.listener = socket.socket(socket.AF_UNIX)
        self.listener.bind(self.path)
        self.listener.listen()
        threading.Thread(target=self.accept, daemon=True).start()

    def accept(self):
        with suppress(OSError):
            while True:
                client, server = self.listener.accept()[0], socket.socket(socket.AF_UNIX)
                server.connect(self.server)
                for ends in [(client, server, True), (server, client, False)]:
                    threading.Thread(target=self.pump, args=ends, daemon=True).start()

    def pump(self, source, sink, from_client):
        with suppress(OSError):
            while data := source.recv(1 << 16):
                cut = from_client and b"COMMIT\0" in data and self.count_down()
                if cut:
                    source.shutdown(socket.SHUT_RDWR)
                if not cut or self.after:
                    sink.sendall(data)
        with suppress(OSError):
            sink.shutdown(socket.SHUT_WR)

    def count_down(self):
        self.left -= 1
        return self.left == 0

    def close(self):
        self.listener.shutdown(socket.SHUT_RDWR)
        self.listener.close()
        os.unlink(self.path)


def build_with_cut_commit(project, nth, after, expect):
    cutter = CommitCutter(project.address, nth, after)
    project.connect_through(cutter.address)
    try:
        return project.build(expect=expect)
    finally:
        cutter.close()
        project.connect_through(project.address)


def lose_commit(project, chance, _):
    build_with_cut_commit(project, chance.randint(1, 24), chance.random() < 0.5, (0, 1))


def endure(project, faults, seed):
    chance = random.Random(seed)
    write_project(project)
    add_generation(project, 0)
    usual_seconds = project.build().json["duration_ms"] / 1000 * 1.5
    for generation in range(1, ROUNDS_PER_TEST + 1):
        add_generation(project, generation)
        fault = faults[(seed * ROUNDS_PER_TEST + generation) % len(faults)]
        print(f"generation {generation}: {fault.__name__}")
        fault(project, chance, usual_seconds)
        require_whole(project, generation)
        project.build()
        require_built(project, generation)


@pytest.mark.parametrize("seed", SEEDS)
def test_faults_on_postgresql_leave_every_destination_whole(restartable_project, seed):
    faults = [kill, crash_server, lose_commit, fill_disk, time_out, run_twice]
    endure(restartable_project, faults, seed)


@pytest.mark.parametrize("seed", SEEDS)
def test_faults_on_duckdb_leave_every_destination_whole(duckdb_project, seed):
    endure(duckdb_project, [kill, fill_disk, time_out, run_twice], seed)


@pytest.mark.parametrize("reaches_server", [True, False])
def test_a_commit_without_an_answer_is_looked_up(project, reaches_server):
    project.model("m", "SELECT 1 AS id", "materialized sink, write_strategy append")
    project.build()
    result = build_with_cut_commit(project, 1, reaches_server, 0 if reaches_server else 1)

    assert "during a commit" in result.stderr
    assert project.sql("SELECT count(*) FROM m") == [(2 if reaches_server else 1,)]
