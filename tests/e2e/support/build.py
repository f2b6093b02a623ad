"""The build under test, and how its program is run."""

import json
import os
import re
import subprocess
import time
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parents[3]
BUILD = Path(os.environ.get("INGOT_BUILD_DIR", REPOSITORY / "build")).resolve()
INGOT = BUILD / "bin" / "ingot"

# Not a measure of speed: it only turns a hang into a failure.
PATIENCE_SECONDS = 480
SANITIZER_STATUS = 97
SANITIZER_REPORT = re.compile(r"(ERROR|WARNING): \w+Sanitizer|:\d+:\d+: runtime error: ")


def plugin_folder(name):
    """The folder of the plugin built from tests/plugins/<name>.c, for INGOT_PLUGIN_PATH."""
    return BUILD / "tests" / "plugins" / name


def wait_until(condition, what="the condition"):
    """Polls until `condition` returns something true, and returns that."""
    deadline = time.monotonic() + PATIENCE_SECONDS / 8
    while not (answer := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.02)
    return answer


def environment(changes=None):
    """The caller's environment, less what could point Ingot elsewhere. None unsets a name."""
    steering = ("PG", "INGOT_", "PYTHON", "VIRTUAL_ENV", "CONDA_PREFIX", "NO_COLOR")
    variables = {name: text for name, text in os.environ.items() if not name.startswith(steering)}
    variables["PATH"] = f"/usr/bin:{os.environ['PATH']}"
    if "INGOT_DUCKDB_LIBRARY" in os.environ:
        variables["INGOT_DUCKDB_LIBRARY"] = os.environ["INGOT_DUCKDB_LIBRARY"]
    if "INGOT_TEST_PG_BIN" in os.environ:
        variables["INGOT_POSTGRES_BIN"] = os.environ["INGOT_TEST_PG_BIN"]
    status = f"exitcode={SANITIZER_STATUS}"
    leaks = REPOSITORY / "tests" / "leaks.supp"
    # GCC 12's leak checker can misread the thread-local storage of a loaded library, and crash.
    variables["ASAN_OPTIONS"] = f"{status}:intercept_tls_get_addr=0"
    variables["TSAN_OPTIONS"] = f"{status}:suppressions='{leaks.with_name('races.supp')}'"
    variables["UBSAN_OPTIONS"] = f"{status}:print_stacktrace=1"
    variables["LSAN_OPTIONS"] = f"{status}:suppressions='{leaks}':print_suppressions=0"
    variables.update(changes or {})
    return {name: str(text) for name, text in variables.items() if text is not None}


@dataclass
class Result:
    """What one run of the program printed, and its exit status."""

    args: list
    code: int
    stdout: str
    stderr: str

    def __str__(self):
        command = " ".join(map(str, self.args))
        return f"{command} exited with {self.code}\n{self.stdout}\n{self.stderr}"

    @cached_property
    def json(self):
        return json.loads(self.stdout)

    def model(self, name):
        """The entry of a model, seed, source or function in the document of --json."""
        for group in ("models", "sources", "functions"):
            for entry in self.json.get(group, []):
                if entry["name"] == name:
                    return entry
        raise AssertionError(f"no result for {name}: {self}")

    def check(self, expect):
        """`expect` is an exit status, several, or None for any. A sanitizer's report fails."""
        __tracebackhide__ = True
        if self.code == SANITIZER_STATUS or SANITIZER_REPORT.search(self.stderr):
            raise AssertionError(f"a sanitizer found a fault: {self}")
        if expect is not None and self.code not in ([expect] if type(expect) is int else expect):
            raise AssertionError(f"expected status {expect}, but {self}")
        return self


class Process(subprocess.Popen):
    """A running program, with its output captured as text."""

    def __init__(self, command, env=None, **options):
        options.setdefault("stdin", subprocess.DEVNULL)
        options.setdefault("stdout", subprocess.PIPE)
        options.setdefault("stderr", subprocess.PIPE)
        super().__init__(
            [str(word) for word in command],
            env=environment(env),
            encoding="utf-8",
            errors="backslashreplace",
            **options,
        )

    def finish(self, expect=0, input=None):
        """Waits for the end, and returns the checked Result."""
        __tracebackhide__ = True
        try:
            stdout, stderr = self.communicate(input, timeout=PATIENCE_SECONDS)
        except subprocess.TimeoutExpired:
            self.kill()
            raise AssertionError(f"{self.args} hung: {self.communicate()}") from None
        return Result(self.args, self.returncode, stdout or "", stderr or "").check(expect)

    def abandon(self):
        """Ends it if it still runs, and closes its pipes."""
        self.kill()
        self.wait()
        for pipe in (self.stdin, self.stdout, self.stderr):
            if pipe is not None:
                pipe.close()
