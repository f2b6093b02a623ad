"""The type of a loader's column, and which of its values that type would lose."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from decimal import Decimal, InvalidOperation
from numbers import Integral, Real
from typing import Any

from ingot import _values
from ingot._errors import IngotError

# As INGOT_FAMILY_* numbers them.
OTHER, INTEGER, FLOAT, DECIMAL, TEXT, TIME, TIMESTAMP = 0, 2, 3, 4, 5, 8, 9

_SPARE_SCALE = 9  # so that later loads with more decimals still fit
_MOST_DIGITS = 38
_LEAST_WHOLE_DIGITS, _LEAST_SCALE = 15, 3  # of a NUMERIC that is sized to its values
_UNSIZED = re.compile(r"\s*(?:NUMERIC|DECIMAL|DEC)\s*((?:\[\])*)\s*", re.IGNORECASE)

# Each type holds the values of those before it, but for the digits that a float lacks.
_LADDERS = (("BIGINT", "DECIMAL", "DOUBLE PRECISION"), ("DATE", "TIMESTAMP"))

# Gives the engine's own spelling of a type, and the family of its innermost values.
Resolver = Callable[[str], tuple[str, int]]


def is_double(type_name: str | None) -> bool:
    return (type_name or "").upper().startswith("DOUBLE")


def is_nan(value: Any) -> bool:
    return isinstance(value, Real) and bool(value != value)


def is_missing(value: Any) -> bool:
    """Whether it is what pandas or NumPy give for no value, other than NaN."""
    kind = type(value).__name__
    return kind in ("NAType", "NaTType") or (
        kind in ("datetime64", "timedelta64") and bool(value != value)
    )


def _as_decimal(value: Any) -> Decimal | None:
    """The finite number that it is, or that it spells."""
    if isinstance(value, bool) or not isinstance(value, (str, Real, Decimal)):
        return None
    is_float = isinstance(value, Real) and not isinstance(value, Integral)
    try:
        number = Decimal(repr(float(value)) if is_float else str(value))
    except InvalidOperation:
        return None
    return number if number.is_finite() else None


class Column:
    def __init__(self, name: str, declared: str | None, resolve: Resolver) -> None:
        self.name = name
        self.declared = declared
        self.has_nan = False
        self._resolve = resolve
        self._unsized = _UNSIZED.fullmatch(declared or "")
        self._seen: str | None = None
        self._scale = 0
        self._whole_digits = 0
        self._finest: object = None  # the value with the greatest scale
        self._beyond_floats: object = None  # a value that no float is equal to

    def _refuse(self, value: object, type_name: str) -> IngotError:
        return IngotError(
            f"column \"{self.name}\" has the value '{value}', which {type_name} cannot hold",
            code="lossy_conversion",
            hint="round the value in the loader, or declare a type that holds it",
        )

    def _measure(self, number: Decimal) -> None:
        self._whole_digits = max(self._whole_digits, number.adjusted() + 1)
        scale = len(format(number, "f").partition(".")[2].rstrip("0"))
        if scale > self._scale or self._finest is None:
            self._scale, self._finest = scale, number

    def fit(self, value: Any, declared: str) -> Any:
        """The value to send for a column of the declared type; None if it is missing."""
        value = _values.plain(value)
        if type(value) is int and not self._unsized:
            return value
        if isinstance(value, (list, tuple)):
            return [self.fit(item, declared) for item in value]
        if isinstance(value, Mapping):
            return {key: self.fit(item, declared) for key, item in value.items()}
        if value is None or is_missing(value):
            return None
        family = self._resolve(declared)[1]
        if is_nan(value):
            return value if family == FLOAT else None
        if isinstance(value, Decimal) and value.is_nan():
            return value if family in (FLOAT, DECIMAL) else None
        is_read = self._unsized or family == INTEGER
        if not is_read or (number := _as_decimal(value)) is None:
            return value
        if self._unsized:
            self._measure(number)
            return value
        if number != number.to_integral_value():
            raise self._refuse(value, declared)
        return value if isinstance(value, str) else int(number)

    def note(self, value: Any) -> Any:
        """Takes account of a value of an undeclared column, and returns it as it is to be sent."""
        value = _values.plain(value)
        kind = _values.type_of(value)
        if kind == "JSON":
            value = self.fit(value, "JSON")
        elif getattr(value, "nanosecond", 0):
            raise self._refuse(value, kind)
        elif kind == "DECIMAL" or (kind == "BIGINT" and int(value).bit_length() > 53):
            kind = self._note_exact(value, kind)
        if self._seen in (None, kind):
            self._seen = kind
            return value
        for ladder in _LADDERS:
            if kind in ladder and self._seen in ladder:
                self._seen = max(kind, self._seen, key=ladder.index)
                return value
        raise TypeError(
            f'column "{self.name}" has both {self._seen} and {kind} values: '
            "convert them in the loader, or declare the column's type"
        )

    def _note_exact(self, value: Any, kind: str) -> str:
        number = _as_decimal(value)
        if number is None:
            return kind
        self._measure(number)
        if kind == "DECIMAL":
            self._scale = max(self._scale, min(-int(number.as_tuple().exponent), _SPARE_SCALE * 2))
        if self._beyond_floats is None and _as_decimal(float(number)) != number:
            self._beyond_floats = value
        return "DECIMAL" if kind == "DECIMAL" or int(value).bit_length() >= 64 else kind

    def _decimal(self, whole_digits: int, scale: int) -> str:
        if self._whole_digits + self._scale > _MOST_DIGITS:
            raise self._refuse(self._finest, f"a DECIMAL of {_MOST_DIGITS} digits in all")
        scale = max(self._scale, min(scale, _MOST_DIGITS - self._whole_digits))
        digits = min(_MOST_DIGITS, max(self._whole_digits, whole_digits) + scale)
        return f"DECIMAL({digits},{scale})"

    def type_name(self, present: str | None) -> str:
        """`present` is the type from earlier loads, for when these values do not decide it."""
        if self.declared is not None:
            if self._unsized and "(" in self._resolve(self.declared)[0]:
                return self._decimal(_LEAST_WHOLE_DIGITS, _LEAST_SCALE) + self._unsized[1]
            return self.declared
        if self._seen is None:
            return present or ("DOUBLE PRECISION" if self.has_nan else "TEXT")
        stays_float = self._seen == "BIGINT" or (self._seen == "DECIMAL" and self.has_nan)
        chosen = str(present) if stays_float and is_double(present) else self._seen
        if is_double(chosen) and self._beyond_floats is not None:
            raise self._refuse(self._beyond_floats, chosen)
        return self._decimal(_MOST_DIGITS, _SPARE_SCALE) if chosen == "DECIMAL" else chosen
