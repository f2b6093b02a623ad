"""An offset as `settings.timezone` means the same on every engine."""

import pytest

HOURS_EAST = {
    "+02:00": 2,
    "UTC+2": 2,
    "gmt-3": -3,
    "-0500": -5,
    "+1000": 10,
    "+10": 10,
    "+00:00": 0,
    "Etc/GMT+2": -2,
}


def test_an_offset_is_east_of_greenwich(any_project):
    noon = "SELECT CAST(extract(hour FROM TIMESTAMPTZ '2026-01-01 12:00:00+00') AS INTEGER) AS hour"
    for zone, hours in HOURS_EAST.items():
        any_project.configure(f'[settings]\ntimezone = "{zone}"')
        assert any_project.run("query", "--json", noon).json == [{"hour": 12 + hours}], zone


@pytest.mark.parametrize("zone", ["+05:30", "UTC+5:45", "CET+1", "+15", "-13:00"])
def test_an_offset_that_no_zone_has_is_refused(bare_project, zone):
    bare_project.configure(f'[settings]\ntimezone = "{zone}"')
    assert f'time zone "{zone}"' in bare_project.run("compile", expect=2).stderr
