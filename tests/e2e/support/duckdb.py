"""DuckDB through its own C API, so that the tests see its files independently of Ingot."""

import ctypes
import json
import os
import re
from datetime import date, datetime, time
from decimal import Decimal
from functools import cache
from pathlib import Path
from uuid import UUID

from .build import BUILD

LIBRARY = Path(os.environ.get("INGOT_DUCKDB_LIBRARY", BUILD / "lib" / "ingot" / "libduckdb.so"))
SELECT_STATEMENT = 1

# From a type's name and DuckDB's text for a value to what psycopg would give.
READERS = [
    (r".*\]", json.loads),
    (r"JSON|STRUCT.*|MAP.*", json.loads),
    (r"BOOLEAN", lambda text: text == "true"),
    (r"U?(TINY|SMALL|BIG|HUGE)INT|U?INTEGER", int),
    (r"FLOAT|DOUBLE", float),
    (r"DECIMAL.*", Decimal),
    (r"DATE", date.fromisoformat),
    (r"TIMESTAMP.*", datetime.fromisoformat),
    (r"TIME.*", time.fromisoformat),
    (r"UUID", UUID),
    (r"BLOB", lambda text: text.encode().decode("unicode_escape").encode("latin-1")),
]


class DuckDBError(Exception):
    pass


class Outcome(ctypes.Structure):
    """duckdb_result, whose fields only the library reads."""

    _fields_ = [("opaque", ctypes.c_uint64 * 6)]


@cache
def library():
    assert LIBRARY.exists(), f"{LIBRARY} is missing: tests/run fetches it"
    api = ctypes.CDLL(str(LIBRARY))
    api.duckdb_result_error.restype = ctypes.c_char_p
    api.duckdb_result_statement_type.argtypes = [Outcome]
    api.duckdb_row_count.restype = ctypes.c_uint64
    api.duckdb_column_count.restype = ctypes.c_uint64
    api.duckdb_value_varchar.restype = ctypes.c_void_p
    api.duckdb_value_varchar.argtypes = [ctypes.c_void_p, ctypes.c_uint64, ctypes.c_uint64]
    api.duckdb_free.argtypes = [ctypes.c_void_p]
    return api


def convert(type_name, text):
    for pattern, read in READERS:
        if text is not None and re.fullmatch(pattern, type_name):
            try:
                return read(text)
            except ValueError:  # such as the date "infinity"
                break
    return text


class DuckDB:
    """An open database. It locks its file, so close it before Ingot runs."""

    def __init__(self, path=":memory:"):
        self.api = library()
        self.database = ctypes.c_void_p()
        self.connection = ctypes.c_void_p()
        error = ctypes.c_char_p()
        if self.api.duckdb_open_ext(
            os.fsencode(path), ctypes.byref(self.database), None, ctypes.byref(error)
        ):
            raise DuckDBError(error.value.decode())
        self.api.duckdb_connect(self.database, ctypes.byref(self.connection))
        self.texts("SET TimeZone = 'UTC'; SET autoinstall_known_extensions = false")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.api.duckdb_disconnect(ctypes.byref(self.connection))
        self.api.duckdb_close(ctypes.byref(self.database))

    def cell(self, outcome, column, row):
        pointer = self.api.duckdb_value_varchar(ctypes.byref(outcome), column, row)
        text = pointer and ctypes.string_at(pointer).decode()
        self.api.duckdb_free(pointer)
        return text

    def texts(self, statements):
        """Runs the statements. The last one's rows as text; none unless it is a query."""
        outcome = Outcome()
        handle = ctypes.byref(outcome)
        try:
            if self.api.duckdb_query(self.connection, statements.encode(), handle):
                raise DuckDBError(self.api.duckdb_result_error(handle).decode())
            if self.api.duckdb_result_statement_type(outcome) != SELECT_STATEMENT:
                return []
            columns = range(self.api.duckdb_column_count(handle))
            rows = range(self.api.duckdb_row_count(handle))
            return [tuple(self.cell(outcome, column, row) for column in columns) for row in rows]
        finally:
            self.api.duckdb_destroy_result(handle)

    def sql(self, text):
        """The rows of one query, as Python's values. Other statements are only run."""
        query = f"(\n{text.strip().rstrip(';')}\n)"
        try:
            types = [column[1] for column in self.texts(f"DESCRIBE SELECT * FROM {query}")]
        except DuckDBError:
            types = None
        if types is None:
            return self.texts(text)
        casts = ", ".join(
            f"CAST(to_json(#{position}) AS VARCHAR)"
            if re.fullmatch(r".*\]|STRUCT.*|MAP.*", name)
            else f"CAST(#{position} AS VARCHAR)"
            for position, name in enumerate(types, 1)
        )
        rows = self.texts(f"SELECT {casts} FROM {query}")
        return [tuple(map(convert, types, row)) for row in rows]
