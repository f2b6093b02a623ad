"""The scripts that set a machine up and add up the tests' results."""

import sys

import pytest
from support import REPOSITORY, Process

NEEDS = "bash has_program bash\nabsent-package has_program absent-program"


def install_needs(tmp_path, on_debian):
    """Runs the set-up with apt-get and sudo replaced by programs that only print."""
    for name, body in {"apt-get": 'echo apt-get "$@"', "sudo": '"$@"'}.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{body}\n")
        (tmp_path / name).chmod(0o755)
    script = f'source cmake/setup.sh; is_debian_12() {{ {on_debian}; }}; install_needs "{NEEDS}"'
    return Process(["bash", "-ec", script], {"PATH": f"{tmp_path}:/usr/bin:/bin"}, cwd=REPOSITORY)


def test_on_debian_only_what_is_missing_is_announced_and_installed(tmp_path):
    result = install_needs(tmp_path, "true").finish()
    assert result.stderr.strip().endswith("apt-get: absent-package")
    assert result.stdout.endswith("--no-install-recommends absent-package\n")


def test_elsewhere_what_is_missing_is_only_named(tmp_path):
    result = install_needs(tmp_path, "false").finish(expect=2)
    assert "by their Debian names: absent-package\n" in result.stderr
    assert result.stdout == ""


@pytest.mark.parametrize(
    ("unit_log", "outcome", "closing"),
    [
        ("unit: 2 passed, 0 failed\n", "", "3 passed, 0 failed"),
        ("unit: 2 passed, 0 failed\n", "<error/>", "2 passed, 1 failed"),
        ("unit: 2 passed, 0 failed\nERROR: a leak\n", "", "1 passed, 1 failed"),
        ("unit: 2 passed, 0 failed\n", '<skipped message="no engine"/>', "2 passed, 1 failed"),
        (
            "unit: 2 passed, 0 failed\n",
            '<skipped message="INGOT_TEST_CITUS_URL is unset"/>',
            "2 passed, 0 failed, 1 skipped",
        ),
    ],
)
def test_the_tally_counts_crashes_and_silent_skips_as_failures(
    tmp_path, unit_log, outcome, closing
):
    (tmp_path / "unit.log").write_text(unit_log)
    (tmp_path / "e2e.xml").write_text(f'<suite><testcase name="a">{outcome}</testcase></suite>')
    tally = Process([sys.executable, REPOSITORY / "tests/tally.py", "--strict", tmp_path])
    assert tally.finish(expect=int("1 failed" in closing)).stdout.splitlines()[-1] == closing
