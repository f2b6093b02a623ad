"""Adds up the results that tests/run left in the given folders, and prints one closing line.

Results that are missing, as after a crash, count as a failure. With --strict, so does a test that
did not run, unless it needs a Citus cluster.
"""

import argparse
import re
import sys
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree


def count_unit_tests(log):
    closing = log.exists() and re.search(r"unit: (\d+) passed, (\d+) failed\n\Z", log.read_text())
    if not closing:
        print(f"the unit tests did not end cleanly: see {log}")
        return Counter(failed=1)
    return Counter(passed=int(closing[1]), failed=int(closing[2]))


def classify(case, strict):
    if case.find("failure") is not None or case.find("error") is not None:
        return "failed"
    skipped = case.find("skipped")
    if skipped is None:
        return "passed"
    if strict and "INGOT_TEST_CITUS_URL" not in skipped.get("message", ""):
        print(f"{case.get('name')} did not run: {skipped.get('message')}")
        return "failed"
    return "skipped"


def count_end_to_end_tests(report, strict):
    cases = list(ElementTree.parse(report).iter("testcase")) if report.exists() else []
    if not cases:
        print(f"no end-to-end test ran for {report.parent}")
        return Counter(failed=1)
    return Counter(classify(case, strict) for case in cases)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--strict", action="store_true")
    parser.add_argument("--failed-checks", type=int, default=0, help="other failures to count")
    arguments = parser.parse_args()

    total = Counter(failed=arguments.failed_checks)
    for folder in arguments.folders:
        total += count_unit_tests(folder / "unit.log")
        total += count_end_to_end_tests(folder / "e2e.xml", arguments.strict)
    skipped = f", {total['skipped']} skipped" if total["skipped"] else ""
    print(f"{total['passed']} passed, {total['failed']} failed{skipped}")
    return 1 if total["failed"] else 0


if __name__ == "__main__":
    sys.exit(main())
