"""The result of a statement, read in the manner of the DB-API."""

from collections.abc import Iterator
from itertools import islice
from typing import Any, NamedTuple

Row = tuple[Any, ...]


class Description(NamedTuple):
    name: str
    type_code: int
    display_size: None = None
    internal_size: None = None
    precision: None = None
    scale: None = None
    null_ok: None = None


def _decode(columns: list[tuple[str, int, int]], rows: list[list[str | None]]) -> Iterator[Row]:
    from ingot import _values

    decoders = [_values.decoder(family, element) for _, family, element in columns]
    for row in rows:
        yield tuple(
            [None if cell is None else read(cell) for read, cell in zip(decoders, row, strict=True)]
        )


class Cursor:
    """All of its rows have arrived, so it stays readable while other statements run."""

    def __init__(
        self, columns: list[tuple[str, int, int]], rows: list[list[str | None]], affected: int
    ) -> None:
        self.description = tuple(Description(name, family) for name, family, _ in columns) or None
        self.rowcount = affected  # rows returned or written; -1 if the statement has no count
        self._rows = _decode(columns, rows)

    def fetchone(self) -> Row | None:
        return next(self._rows, None)

    def fetchmany(self, size: int = 1) -> list[Row]:
        return list(islice(self._rows, size))

    def fetchall(self) -> list[Row]:
        return list(self._rows)

    def __iter__(self) -> Iterator[Row]:
        return self._rows
