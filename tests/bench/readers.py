"""How long a promotion holds a reader."""

import statistics
import time

from harness import Row


def longest_read(bench, reader):
    """The slowest of the reads made, back to back, while one build runs."""
    build = bench.start("build", "--select", "m")
    longest = 0
    while build.poll() is None:
        started = time.perf_counter()
        reader.execute("SELECT id FROM ours.above LIMIT 1")
        longest = max(longest, time.perf_counter() - started)
        time.sleep(0.0005)
    build.finish()
    return longest


def readers(bench):
    reader = bench.connect()
    bench.model("above", 'SELECT * FROM __ref("m")', "materialized view")
    for count in (10, bench.scaled(1_000_000)):
        query = f"SELECT n AS id, md5(n::text) AS note FROM generate_series(1, {count}) AS n"
        bench.model("m", query, "indexes [(columns [id], unique true)]")
        bench.ingot("build")
        holds = [longest_read(bench, reader) for _ in range(bench.rounds * 3)]
        yield Row(f"Slowest read during a rebuild of {count:,} rows", statistics.median(holds))
