"""Python's values, from and to the text in which they travel to an engine.

Imported on first use, since a materialization that reads no rows needs none of it.
"""

from __future__ import annotations

import json
import math
import re
from collections.abc import Callable, Mapping
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from enum import Enum
from functools import cached_property
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any
from uuid import UUID

if TYPE_CHECKING:
    from ingot._host import Host

Decoder = Callable[[str], Any]

_CLOCK = re.compile(r"(.*\d\d:\d\d:\d\d)(?:\.(\d+))?(Z|[+-][\d:]+)?")
_PERIOD = re.compile(
    r"P(?:#Y)?(?:#M)?(?:#W)?(?:#D)?(?:T(?:#H)?(?:#M)?(?:#S)?)?".replace("#", r"(-?[\d.]+)")
)
_SECONDS_IN = (365 * 86400, 30 * 86400, 7 * 86400, 86400, 3600, 60, 1)
_LIST_PIECE = re.compile(r'[{}]|"(?:[^"\\]|\\.)*"|[^{},"]+', re.DOTALL)
_LIST_FAMILY = 14


def _iso_clock(text: str) -> str:
    """Python 3.10 reads only six digits of a second, and an offset that has its minutes."""
    match = _CLOCK.fullmatch(text)
    if match is None:
        return text
    whole, fraction, offset = match.groups("")
    offset = "+00:00" if offset == "Z" else offset + ":00" * (len(offset) == len("+00"))
    return f"{whole}.{fraction[:6]:0<6}{offset}"


def _read_period(text: str) -> timedelta:
    match = _PERIOD.fullmatch(text)
    if match is None:
        raise ValueError(text)
    seconds = sum(
        Decimal(part) * unit for part, unit in zip(match.groups("0"), _SECONDS_IN, strict=True)
    )
    return timedelta(microseconds=int(seconds * 1_000_000))


def _or_text(read: Decoder) -> Decoder:
    """What Python's type cannot hold, such as the date `infinity`, stays text."""

    def decode(text: str) -> Any:
        try:
            return read(text)
        except (ValueError, OverflowError):
            return text

    return decode


_read_timestamp = _or_text(lambda text: datetime.fromisoformat(_iso_clock(text)))

# By INGOT_FAMILY_*. The rest is text.
_DECODERS: dict[int, Decoder] = {
    1: lambda text: text == "t",
    2: int,
    3: float,
    4: Decimal,
    6: lambda text: bytes.fromhex(text[2:]),
    7: _or_text(date.fromisoformat),
    8: _or_text(lambda text: time.fromisoformat(_iso_clock(text))),
    9: _read_timestamp,
    10: _read_timestamp,
    11: _or_text(_read_period),
    12: UUID,
    13: json.loads,
}


def _read_list(text: str, read_element: Decoder) -> Any:
    open_lists: list[list[Any]] = [[]]
    for piece in _LIST_PIECE.findall(text, text.index("{")):
        if piece == "{":
            open_lists.append([])
        elif piece == "}":
            finished = open_lists.pop()
            open_lists[-1].append(finished)
        elif piece.startswith('"'):
            open_lists[-1].append(read_element(re.sub(r"(?s)\\(.)", r"\1", piece[1:-1])))
        else:
            open_lists[-1].append(None if piece == "NULL" else read_element(piece))
    return open_lists[0][0]


def decoder(family: int, element_family: int) -> Decoder:
    if family == _LIST_FAMILY:
        read_element = _DECODERS.get(element_family, str)
        return _or_text(lambda text: _read_list(text, read_element))
    return _DECODERS.get(family, str)


_TYPES: tuple[tuple[Any, str], ...] = (
    (str, "TEXT"),
    (bool, "BOOLEAN"),
    (Integral, "BIGINT"),
    (Decimal, "DECIMAL"),
    (Real, "DOUBLE PRECISION"),
    (date, "DATE"),
    (timedelta, "INTERVAL"),
    (UUID, "UUID"),
    ((bytes, bytearray, memoryview), "BYTEA"),
    ((Mapping, list, tuple), "JSON"),
)


def plain(value: Any) -> Any:
    return value.value if isinstance(value, Enum) else value


def type_of(value: object) -> str:
    """The SQL type of a value that is not None, in words that every engine reads."""
    value = plain(value)
    if isinstance(value, (datetime, time)):
        name = "TIMESTAMP" if isinstance(value, datetime) else "TIME"
        return name if value.utcoffset() is None else f"{name} WITH TIME ZONE"
    for kinds, name in _TYPES:
        if isinstance(value, kinds):
            return name
    raise TypeError(f"a value of type {type(value).__name__} cannot be sent to the database")


class Encoder:
    """Spells values for an engine, which is asked how it writes lists and bytes."""

    def __init__(self, host: Host) -> None:
        self._host = host

    def _ask(self, expression: str) -> str:
        text = self._host.type_name("VARCHAR")
        _, rows, _ = self._host.request("execute", sql=f"SELECT CAST({expression} AS {text})")
        return str(rows[0][0])

    @cached_property
    def _list_form(self) -> str:
        return "[{}]" if self._ask("ARRAY[1]") == "[1]" else "{{{}}}"

    @cached_property
    def _byte_separator(self) -> str:
        return "" if self._ask(r"octet_length(CAST('\x4142' AS BYTEA))") == "2" else r"\x"

    def text(self, value: Any) -> str:
        """What casts to the value, as `type_of` types it."""
        value = plain(value)
        if type(value) in (str, int):
            return str(value)
        match type_of(value):
            case "BOOLEAN":
                return "true" if value else "false"
            case "DOUBLE PRECISION":
                return repr(float(value))
            case "DECIMAL":
                return format(value, "f")
            case "INTERVAL":
                # Only the days can be negative. In some styles a leading minus covers every field.
                clock = f"{value.seconds} seconds {value.microseconds} microseconds"
                return (
                    f"{clock} {value.days} days" if value.days < 0 else f"{value.days} days {clock}"
                )
            case "BYTEA":
                digits = bytes(value).hex(" ").replace(" ", self._byte_separator)
                return digits and rf"\x{digits}"
            case "JSON":
                return json.dumps(
                    dict(value) if isinstance(value, Mapping) else value, default=self.text
                )
        return str(value)

    def _element(self, value: object) -> str:
        if value is None or isinstance(value, (list, tuple)):
            return self.parameter(value) or "NULL"
        return '"' + self.text(value).replace("\\", "\\\\").replace('"', '\\"') + '"'

    def parameter(self, value: object) -> str | None:
        if isinstance(value, (list, tuple)):
            return self._list_form.format(",".join(map(self._element, value)))
        return None if value is None else self.text(value)

    def literal(self, value: Any) -> str:
        value = plain(value)
        if value is None:
            return "NULL"
        if isinstance(value, (list, tuple)):
            return f"ARRAY[{', '.join(map(self.literal, value))}]"
        name, text = type_of(value), self.text(value)
        if name == "TEXT":
            return self._host.quote_text(text)
        if name == "BOOLEAN":
            return text.upper()
        if name == "BIGINT" or (name in ("DECIMAL", "DOUBLE PRECISION") and math.isfinite(value)):
            # In brackets, a negative number cannot turn the minus before it into a comment.
            return f"({text})" if text.startswith("-") else text
        return f"CAST({self._host.quote_text(text)} AS {self._host.type_name(name)})"
