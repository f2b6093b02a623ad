"""How long a promotion holds a reader."""

import statistics
import time

from harness import Row


def time_held(bench, reader, version):
    """Reads back to back during a build. The first to see the new rows is the one that waited."""
    build = bench.start("build", "--select", "m", "--vars", f'{{"version": {version}}}')
    seen = None
    while seen != (version,) and not build.poll():
        started = time.perf_counter()
        seen = reader.execute("SELECT version FROM ours.above LIMIT 1").fetchone()
        held = time.perf_counter() - started
    build.finish()
    return held


def readers(bench):
    reader = bench.connect()
    bench.configure("[vars]\nversion = 0")
    bench.model("above", 'SELECT * FROM __ref("m")', "materialized view")
    for count in (10, bench.scaled(1_000_000)):
        query = f"""SELECT n AS id, md5(n::text) AS note, ${{version}} AS version
            FROM generate_series(1, {count}) AS n"""
        bench.model("m", query, "indexes [(columns [id], unique true)]")
        bench.ingot("build")
        holds = [time_held(bench, reader, number + 1) for number in range(bench.rounds * 3)]
        yield Row(f"A reader's wait for a promotion of {count:,} rows", statistics.median(holds))
