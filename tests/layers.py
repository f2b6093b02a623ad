"""Fails if source files call each other in a circle, or if a folder holds too many files.

    python3 tests/layers.py BUILD_DIRECTORY

The include paths already keep a layer from using those above it. Calls between the files of one
program are read here from the symbols of their object files.
"""

import json
import subprocess
import sys
from collections import Counter, defaultdict
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parents[1]
FOLDERS = ("runtime", "plugins", "python", "tests/e2e")
MOST_FILES = 32


def program_of(source):
    """The host is one program, and so is each plugin."""
    return "/".join(source.parts[: 1 if source.parts[0] != "plugins" else 3])


def read_objects(build):
    """From the object file of each source of the product, to that source."""
    objects = {}
    for entry in json.loads((build / "compile_commands.json").read_text()):
        words = entry["command"].split()
        output = words[words.index("-o") + 1]
        if output.startswith(("runtime/", "plugins/", "python/")):
            source = Path(entry["file"])
            if source.is_relative_to(REPOSITORY) and not source.is_relative_to(build):
                objects[output] = source.relative_to(REPOSITORY)
    return objects


def read_calls(build):
    """For each source, the other sources that it uses, each with one symbol that shows it."""
    objects = read_objects(build)
    listing = subprocess.check_output(["nm", "-APg", *objects], cwd=build, text=True)
    defined, used = {}, []
    for line in listing.splitlines():
        output, symbol, kind = line.split()[:3]
        source = objects[output.removesuffix(":")]
        if kind == "U":
            used.append((source, symbol))
        else:
            defined[program_of(source), symbol] = source
    calls = defaultdict(dict)
    for source, symbol in used:
        if target := defined.get((program_of(source), symbol)):
            calls[source].setdefault(target, symbol)
    return calls


def find_circles(calls):
    """Describes circles, and takes one call out of each until none is left."""
    while True:
        try:
            TopologicalSorter(calls).prepare()
            return
        except CycleError as error:
            circle = error.args[1][::-1]
            steps = list(zip(circle, circle[1:], strict=False))
            yield "a circle:" + "".join(f"\n  {a} calls {calls[a][b]} of {b}" for a, b in steps)
            del calls[steps[-1][0]][steps[-1][1]]


def find_crowded_folders():
    files = (path for folder in FOLDERS for path in (REPOSITORY / folder).rglob("*"))
    counts = Counter(path.parent for path in files if path.suffix in {".c", ".h", ".cpp", ".py"})
    for folder, count in counts.items():
        if count > MOST_FILES:
            yield f"{folder.relative_to(REPOSITORY)} holds {count} files: split it"


if __name__ == "__main__":
    calls = read_calls(Path(sys.argv[1]).resolve())
    faults = [*find_circles(calls), *find_crowded_folders()]
    if not calls:
        faults.append("found no calls: build first")
    sys.exit("\n".join(faults) or 0)
