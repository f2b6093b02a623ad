"""Times Ingot beside plain SQL that leaves the same rows, and prints a Markdown table."""

import argparse
import tempfile
from contextlib import ExitStack, closing
from pathlib import Path

import chart
import citus
import graph
import readers
import refresh
import transfers
import writes
from harness import DEFAULT_SETTINGS, PROFILE_SETTINGS, Bench
from support import Server

WORKLOADS = {
    "graph": graph.graph,
    "wide": graph.wide,
    "remote": graph.remote,
    "python": graph.python,
    "compile": graph.compile_,
    "merge": writes.merge,
    "snapshot": writes.snapshot,
    "batches": writes.batches,
    "shapes": writes.shapes,
    "append": writes.wide_append,
    "refresh": refresh.refresh,
    "capture": refresh.capture,
    "seed": transfers.seed,
    "source": transfers.csv_source,
    "transfer": transfers.transfer,
    "readers": readers.readers,
    "citus": citus.citus,
}


def format_row(row):
    cells = [
        row.workload,
        f"{row.ours:.3g} s",
        f"{row.floor:.3g} s" if row.floor else "",
        f"{row.ratio:.2f}" if row.floor else "",
        f"{row.mebibytes:.0f} MiB" if row.mebibytes else "",
        row.remark,
    ]
    return f"| {' | '.join(cells)} |"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workloads", nargs="*", help=f"default: all of {', '.join(WORKLOADS)}")
    parser.add_argument("--rounds", type=int, default=5, help="runs of each side (default: 5)")
    parser.add_argument("--scale", type=float, default=1, help="multiplies models and rows")
    parser.add_argument("--chart", type=Path, help="also write the ratios to this SVG file")
    parser.add_argument(
        "--profile", action="store_true", help="show each run's costliest statements"
    )
    options = parser.parse_args()
    if unknown := set(options.workloads) - set(WORKLOADS):
        parser.error(f"unknown workload: {', '.join(sorted(unknown))}")

    rows = []
    print("| Workload | Ingot | Floor | Ratio | Peak memory | |\n|---|---|---|---|---|---|")
    with ExitStack() as cleanup:
        settings = DEFAULT_SETTINGS + (PROFILE_SETTINGS if options.profile else "")
        server = cleanup.enter_context(Server(settings))
        folder = Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix="ingot-bench-")))
        for name in options.workloads or WORKLOADS:
            bench = Bench(
                folder / name, server.address, options.rounds, options.scale, options.profile
            )
            with closing(bench):
                for row in WORKLOADS[name](bench):
                    rows.append(row)
                    print(format_row(row), flush=True)
    if options.chart:
        options.chart.write_text(chart.draw(rows))


if __name__ == "__main__":
    main()
