"""Takes a loader's dicts into a working table as they come, so memory stays flat.

A column's type is known only after the last row, so the table holds text, and `query` casts it.
"""

from __future__ import annotations

from collections.abc import Mapping
from decimal import Decimal
from typing import Any

from ingot import _values
from ingot._adapter import quote_name
from ingot._context import MaterializationContext

_BATCH_ROWS = 1000
_BATCH_CHARACTERS = 1 << 20
_SPARE_SCALE = 9  # so that later loads with more decimals still fit
_MOST_DIGITS = 38

# Each type holds the values of those before it.
_LADDERS = (("BIGINT", "DECIMAL", "DOUBLE PRECISION"), ("DATE", "TIMESTAMP"))


def is_double(type_name: str | None) -> bool:
    return (type_name or "").upper().startswith("DOUBLE")


class _Column:
    def __init__(self, name: str, position: int, declared: str | None) -> None:
        self.name = name
        self.stored_as = f"value_{position}"
        self.declared = declared
        self.seen: str | None = None
        self.scale = 0
        self.whole_digits = 0

    def note(self, value: Any) -> None:
        value = _values.plain(value)
        kind = _values.type_of(value)
        if kind == "BIGINT" and int(value).bit_length() >= 64:
            kind = "DECIMAL"
            value = Decimal(int(value))
        if isinstance(value, Decimal) and value.is_finite():
            self.whole_digits = max(self.whole_digits, value.adjusted() + 1)
            self.scale = max(self.scale, -int(value.as_tuple().exponent))
        if self.seen in (None, kind):
            self.seen = kind
            return
        for ladder in _LADDERS:
            if kind in ladder and self.seen in ladder:
                self.seen = max(kind, self.seen, key=ladder.index)
                return
        raise TypeError(
            f'column "{self.name}" has both {self.seen} and {kind} values: '
            "convert them in the loader, or declare the column's type"
        )

    def inferred(self, present: str | None) -> str:
        """`present` is the column's type from earlier loads, whose values were more telling."""
        if self.seen is None or (self.seen == "BIGINT" and is_double(present)):
            return present or "TEXT"
        if self.seen == "DECIMAL":
            scale = max(self.scale, min(_SPARE_SCALE, _MOST_DIGITS - self.whole_digits))
            return f"DECIMAL({_MOST_DIGITS},{min(scale, _MOST_DIGITS)})"
        return self.seen


class Spool:
    def __init__(self, ctx: MaterializationContext, declared: Mapping[str, str | None]) -> None:
        self._ctx = ctx
        self._columns: list[_Column] = []
        self._positions: dict[str, int] = {}
        self._table: str | None = None
        self._stored_count = 0
        self._batch: list[list[str]] = []
        self._batch_characters = 0
        self.row_count = 0
        for name, type_name in declared.items():
            self._add_column(name, type_name)

    @property
    def names(self) -> list[str]:
        return [column.name for column in self._columns]

    def _add_column(self, name: str, declared: str | None = None) -> int:
        if not isinstance(name, str):
            raise TypeError(f"a row's keys must be str, not {type(name).__name__}")
        self._positions[name] = len(self._columns)
        self._columns.append(_Column(name, len(self._columns), declared))
        return self._positions[name]

    def add(self, row: Mapping[str, object]) -> None:
        encoder = self._ctx.adapter._encoder
        cells = ["NULL"] * len(self._columns)
        for name, value in row.items():
            position = self._positions.get(name)
            if position is None:
                position = self._add_column(name)
                cells.append("NULL")
            if value is None:
                continue
            column = self._columns[position]
            if column.declared is None:
                column.note(value)
            is_array = column.declared is not None and column.declared.endswith("]")
            text = encoder.parameter(value) if is_array else encoder.text(value)
            cells[position] = _values.quote_text(text or "")
            self._batch_characters += len(cells[position])
        self._batch.append(cells)
        self.row_count += 1
        if len(self._batch) >= _BATCH_ROWS or self._batch_characters >= _BATCH_CHARACTERS:
            self._flush()

    def _flush(self) -> None:
        fresh = [column.stored_as for column in self._columns[self._stored_count :]]
        if self._table is None:
            empty = ", ".join(f"CAST(NULL AS TEXT) AS {name}" for name in fresh)
            self._table = self._ctx.adapter._stage(f"SELECT {empty} WHERE FALSE")
        else:
            for name in fresh:
                self._ctx.execute_sql(f"ALTER TABLE {self._table} ADD COLUMN {name} TEXT")
        self._stored_count = width = len(self._columns)
        if self._batch:
            rows = (", ".join(cells + ["NULL"] * (width - len(cells))) for cells in self._batch)
            self._ctx.execute_sql(f"INSERT INTO {self._table} VALUES\n(" + "),\n(".join(rows) + ")")
            self._ctx.on_progress(f"{self.row_count} rows")
        self._batch, self._batch_characters = [], 0

    def query(self, present: Mapping[str, str | None]) -> str:
        """The rows, typed. `present` has the types of the table's columns.

        A declared text type is left to staging, where a value that is too long is not cut.
        """
        self._flush()
        items = []
        for column in self._columns:
            type_name = column.declared or column.inferred(present.get(column.name))
            if "CHAR" in type_name.upper():
                type_name = "TEXT[]" if type_name.endswith("]") else "TEXT"
            items.append(f"CAST({column.stored_as} AS {type_name}) AS {quote_name(column.name)}")
        return "SELECT " + ",\n       ".join(items) + f"\nFROM {self._table}"
