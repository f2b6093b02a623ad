"""Takes a loader's dicts into a working table as they come, so memory stays flat.

A column's type is known only after the last row, so the table holds text, and `query` casts it.
"""

from __future__ import annotations

from collections.abc import Mapping
from functools import cache
from uuid import uuid4

from ingot._column import FLOAT, OTHER, TEXT, TIME, TIMESTAMP, Column, is_missing, is_nan
from ingot._context import MaterializationContext

_BATCH_ROWS = 1000
_BATCH_CHARACTERS = 1 << 20


def _stored_as(position: int) -> str:
    return f"value_{position}"


class Spool:
    def __init__(self, ctx: MaterializationContext, declared: Mapping[str, str | None]) -> None:
        self._ctx = ctx
        self._columns: list[Column] = []
        self._positions: dict[str, int] = {}
        self._table: str | None = None
        self._stored_count = 0
        self._batch: list[list[str | None]] = []
        self._batch_characters = 0
        self._resolve = cache(self._ask_about)
        # Stands for NaN until it is known whether its column holds floats. No row has this text.
        self._nan = uuid4().hex
        self.row_count = 0
        for name, type_name in declared.items():
            self._add_column(name, type_name)

    @property
    def names(self) -> list[str]:
        return [column.name for column in self._columns]

    def _ask_about(self, type_name: str) -> tuple[str, int]:
        host, sql = self._ctx._host, f"SELECT CAST(NULL AS {type_name}) AS value"
        (_, family, element_family), *_ = host.request("execute", sql=f"{sql} WHERE FALSE")[0]
        return host.request("describe", sql=sql)[0]["type"], element_family or family

    def _add_column(self, name: str, declared: str | None = None) -> int:
        if not isinstance(name, str):
            raise TypeError(f"a row's keys must be str, not {type(name).__name__}")
        self._positions[name] = len(self._columns)
        self._columns.append(Column(name, declared, self._resolve))
        return self._positions[name]

    def _cell(self, column: Column, value: object) -> str | None:
        encoder = self._ctx.adapter._encoder
        if column.declared is not None:
            value = column.fit(value, column.declared)
        elif type(value) not in (str, int) and is_missing(value):
            value = None
        elif type(value) not in (str, int) and is_nan(value):
            column.has_nan = True
            return self._nan
        else:
            value = column.note(value)
        if value is None:
            return None
        is_array = column.declared is not None and column.declared.endswith("]")
        text = encoder.parameter(value) if is_array else encoder.text(value)
        return text or ""

    def add(self, row: Mapping[str, object]) -> None:
        cells: list[str | None] = [None] * len(self._columns)
        for name, value in row.items():
            position = self._positions.get(name)
            if position is None:
                position = self._add_column(name)
                cells.append(None)
            if value is None:
                continue
            cells[position] = self._cell(self._columns[position], value)
            self._batch_characters += len(cells[position] or "")
        self._batch.append(cells)
        self.row_count += 1
        if len(self._batch) >= _BATCH_ROWS or self._batch_characters >= _BATCH_CHARACTERS:
            self._flush()

    def _flush(self) -> None:
        text = self._ctx._host.type_name("TEXT")
        fresh = list(map(_stored_as, range(self._stored_count, len(self._columns))))
        if self._table is None:
            empty = ", ".join(f"CAST(NULL AS {text}) AS {name}" for name in fresh)
            self._table = self._ctx.adapter._stage(f"SELECT {empty} WHERE FALSE")
        else:
            for name in fresh:
                self._ctx.execute_sql(f"ALTER TABLE {self._table} ADD COLUMN {name} {text}")
        self._stored_count = width = len(self._columns)
        if self._batch:
            rows = (cells + [None] * (width - len(cells)) for cells in self._batch)
            values = ",\n".join(map(self._ctx._host.quote_row, rows))
            self._ctx.execute_sql(f"INSERT INTO {self._table} VALUES\n{values}")
            self._ctx.on_progress(f"{self.row_count} rows")
        self._batch, self._batch_characters = [], 0

    def _is_checked_by_staging(self, type_name: str) -> bool:
        spelling, family = self._resolve(type_name)
        return family in (TIME, TIMESTAMP) or (family == OTHER and "(" in spelling)

    def query(self, present: Mapping[str, str | None]) -> str:
        """The rows, typed. `present` has the types of the table's columns.

        Some declared types are left to staging, which refuses what a cast would lose in silence:
        the end of a long text, an offset from UTC, or a fraction in a struct's integer.
        """
        self._flush()
        host, items = self._ctx._host, []
        for position, column in enumerate(self._columns):
            type_name = host.type_name(column.type_name(present.get(column.name)))
            value = _stored_as(position)
            if column.has_nan:
                instead = "'NaN'" if self._resolve(type_name)[1] == FLOAT else "NULL"
                nan = host.quote_text(self._nan)
                value = f"CASE WHEN {value} = {nan} THEN {instead} ELSE {value} END"
            if column.declared is not None and self._resolve(type_name)[1] == TEXT:
                type_name = host.type_name("TEXT[]" if type_name.endswith("]") else "TEXT")
            elif column.declared is not None and self._is_checked_by_staging(type_name):
                type_name = host.type_name("TEXT")
            items.append(f"CAST({value} AS {type_name}) AS {host.quote_name(column.name)}")
        return "SELECT " + ",\n       ".join(items) + f"\nFROM {self._table}"
