"""Dates and times: their parts, and the formats in which they are written and read."""

from __future__ import annotations

import re
from itertools import groupby

from ingot._sql.call import Call, Untranslatable, quote

# A time zone's wall clock. Text may hold an offset, which a plain cast would drop.
WALL_CLOCK = "CAST(CAST({0} AS TIMESTAMPTZ) AS TIMESTAMP)"

# A format is read into DuckDB's codes. These are PostgreSQL's for the same fields.
_TO_CHAR = {
    "%Y": "YYYY", "%y": "YY", "%m": "MM", "%-m": "FMMM", "%B": "FMMonth", "%b": "Mon",
    "%d": "DD", "%-d": "FMDD", "%j": "DDD", "%A": "FMDay", "%a": "Dy", "%u": "ID",
    "%H": "HH24", "%-H": "FMHH24", "%I": "HH12", "%-I": "FMHH12", "%p": "AM",
    "%M": "MI", "%S": "SS", "%g": "MS", "%f": "US", "%G": "IYYY", "%V": "IW",
}  # fmt: skip
# PostgreSQL has no code for weeks that are counted from the year's first Monday or Sunday.
_WEEKS = {"%W": "7 - EXTRACT(ISODOW FROM {0})", "%U": "6 - EXTRACT(DOW FROM {0})"}
_FROM_SPARK = {
    "yyyy": "%Y", "yy": "%y", "MM": "%m", "M": "%-m", "MMMM": "%B", "MMM": "%b",
    "dd": "%d", "d": "%-d", "DDD": "%j", "EEEE": "%A", "EEE": "%a", "E": "%a",
    "HH": "%H", "H": "%-H", "hh": "%I", "h": "%-I", "a": "%p",
    "mm": "%M", "ss": "%S", "SSS": "%g", "SSSSSS": "%f",
}  # fmt: skip
# The fields that can be read, in the order of an ISO timestamp, with their digits and default.
_READABLE = {
    "%Y": ("[0-9][0-9][0-9][0-9]", ""),
    "%m": ("0[1-9]|1[0-2]", "01"),
    "%d": ("0[1-9]|[12][0-9]|3[01]", "01"),
    "%H": ("[01][0-9]|2[0-3]", "00"),
    "%M": ("[0-5][0-9]", "00"),
    "%S": ("[0-5][0-9]", "00"),
}
_PARTS = ("year", "quarter", "month", "week", "day", "hour", "minute", "second")
_SPARK_UNITS = {"yyyy": "year", "yy": "year", "mm": "month", "mon": "month", "dd": "day"}
_FIELDS = {"dayofmonth": "day", "dayofweek": "dow", "dayofyear": "doy", "weekofyear": "week"}


def _refuse(call: Call, piece: str) -> Untranslatable:
    return Untranslatable(f"`{piece}` in {call.name}()")


def _read_format(call: Call, text: str) -> list[str]:
    """Each piece is a code, or else a single character that stands for itself."""
    pieces: list[str] = []
    spark = r"'(?:[^']|'')*'|([A-Za-z])\1*|."
    for found in re.finditer(spark if call.source == "spark" else r"%-?.?|.", text, re.DOTALL):
        piece = found[0]
        if call.source != "spark":
            if piece[0] == "%" and piece not in (*_TO_CHAR, *_WEEKS, "%%"):
                raise _refuse(call, piece)
            pieces.append("%" if piece == "%%" else piece)
        elif len(piece) > 1 and piece[0] == "'":
            pieces.extend(piece[1:-1].replace("''", "'") or "'")
        elif piece in _FROM_SPARK or not (found[1] or piece in "'[]{}#"):
            pieces.append(_FROM_SPARK.get(piece, piece))
        else:
            raise _refuse(call, piece)
    return pieces


def _to_char(pieces: list[str]) -> str:
    """Quotes keep text from being read as a code, and two codes from being read as one."""
    parts = []
    for is_code, run in groupby(pieces, lambda piece: piece in _TO_CHAR):
        if is_code:
            parts.append('""'.join(_TO_CHAR[code] for code in run))
        else:
            parts.append('"' + re.sub(r'["\\]', r"\\\g<0>", "".join(run)) + '"')
    return quote("".join(parts))


def write(call: Call, time: str, text: str) -> str:
    """SQL for `time`, a TIMESTAMP, in the format `text`."""
    pieces = _read_format(call, text)
    if not pieces:
        raise Untranslatable(f"{call.name}() with an empty format")
    if call.target == "duckdb":
        return f"STRFTIME({time}, {quote(''.join('%%' if p == '%' else p for p in pieces))})"
    parts = []
    for is_week, run in groupby(pieces, lambda piece: piece in _WEEKS):
        if not is_week:
            parts.append(f"TO_CHAR({time}, {_to_char(list(run))})")
            continue
        for code in run:
            days = f"EXTRACT(DOY FROM {time}) + {_WEEKS[code].format(time)}"
            parts.append(f"TO_CHAR(DIV({days}, 7), 'FM00')")
    return " || ".join(parts)


def read(call: Call, text: str) -> str:
    """The engines' parsers take text that does not fit, so a pattern puts it into ISO's order."""
    pieces = _read_format(call, text)
    codes = [piece for piece in pieces if len(piece) > 1]
    for code in codes:
        if code not in _READABLE or codes.count(code) > 1 or "%Y" not in codes:
            raise Untranslatable(
                f"{call.name}() with the format '{text}'",
                "use a year of four digits, and two digits for each other field",
            )
    fields = (f"({_READABLE[p][0]})" if p in codes else re.escape(p) for p in pieces)
    pattern = quote(f"^{''.join(fields)}$")
    values = (f"\\{codes.index(c) + 1}" if c in codes else d for c, (_, d) in _READABLE.items())
    iso = "REGEXP_REPLACE({{0}}, {}, '{}-{}-{} {}:{}:{}')".format(pattern, *values)
    fits = call.pick(f"{{0}} ~ {pattern}", f"REGEXP_MATCHES({{0}}, {pattern})")
    # Spark gives NULL for other text, and DuckDB fails.
    otherwise = "NULL" if call.source == "spark" else quote(f"not {text}: ") + " || {0}"
    return f"CAST(CASE WHEN {fits} THEN {iso} ELSE {otherwise} END AS TIMESTAMP)"


def part(call: Call, name: str, time: str) -> str:
    """Spark counts Sunday as 1, and takes text for a time. These seconds are whole."""
    field = _FIELDS.get(name, name)
    if field not in (*_PARTS, "dow", "doy", *(() if call.source == "spark" else ("isodow",))):
        raise _refuse(call, name)
    value = f"EXTRACT({field.upper()} FROM CAST({time} AS TIMESTAMP))"
    if call.source == "duckdb" and field in ("hour", "minute", "second"):
        value = f"EXTRACT({field.upper()} FROM {time})"  # of a time of day too
    number = f"CAST(FLOOR({value}) AS INT)" if field == "second" else f"CAST({value} AS INT)"
    return f"{number} + 1" if (call.source, field) == ("spark", "dow") else number


def named_part(call: Call) -> str:
    return part(call, call.name, "{0}")


def date_part(call: Call) -> str:
    name = call.string(0).lower()
    if name == "second" and call.source != "duckdb":
        return "CAST(EXTRACT(MICROSECONDS FROM CAST({1} AS TIMESTAMP)) AS INT) * 0.000001"
    if name == "epoch" and call.source == "duckdb":
        return "CAST(EXTRACT(EPOCH FROM {1}) AS DOUBLE PRECISION)"
    return part(call, name, "{1}")


def _unit(call: Call, index: int, units: tuple[str, ...]) -> str:
    written = call.string(index).lower()
    unit = _SPARK_UNITS.get(written, written) if call.source == "spark" else written
    if unit not in units:
        raise _refuse(call, written)
    return unit


def date_trunc(call: Call) -> str:
    return f"CAST(DATE_TRUNC('{_unit(call, 0, _PARTS)}', CAST({{1}} AS TIMESTAMP)) AS TIMESTAMP)"


def trunc(call: Call) -> str:
    return f"CAST(DATE_TRUNC('{_unit(call, 1, _PARTS[:4])}', CAST({{0}} AS TIMESTAMP)) AS DATE)"


def date_diff(call: Call) -> str:
    """DuckDB counts the boundaries that are crossed."""
    unit = _unit(call, 0, ("year", "month", "day"))
    if unit == "day":
        return "CAST({2} AS DATE) - CAST({1} AS DATE)"
    years, months = (f"{part(call, f, '{2}')} - {part(call, f, '{1}')}" for f in ("year", "month"))
    return years if unit == "year" else f"({years}) * 12 + {months}"


def from_utc(call: Call) -> str:
    """PostgreSQL takes an offset for one to the west, and has its own abbreviations."""
    zone = call.string(1)
    if not re.fullmatch(r"UTC|[A-Za-z_]+(/[A-Za-z_-]+)+", zone):
        raise Untranslatable(f"the time zone '{zone}'", "name a region, such as Europe/Berlin")
    shifted = f"TIMEZONE('UTC', TIMEZONE('{zone}', CAST({{0}} AS TIMESTAMPTZ)))"
    return f"CAST({shifted} AS TIMESTAMP)"


def seconds_since_epoch(time: str) -> str:
    return f"CAST(FLOOR(EXTRACT(EPOCH FROM CAST({time} AS TIMESTAMPTZ))) AS BIGINT)"


def from_unixtime(call: Call) -> str:
    text = call.string(1) if len(call) > 1 else "yyyy-MM-dd HH:mm:ss"
    return write(call, "CAST(TO_TIMESTAMP(TRUNC({0})) AS TIMESTAMP)", text)
