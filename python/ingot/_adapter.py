"""`ctx.adapter`: operations on any relation, in the terms of no particular engine."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property, wraps
from typing import TYPE_CHECKING, Any, TypeVar, cast

from ingot._cursor import Cursor
from ingot._records import ColumnInfo, FrameworkType, RelationInfo
from ingot._transactions import Transaction, Transactions

if TYPE_CHECKING:
    from ingot._host import Host
    from ingot._values import Encoder

Relation = str | RelationInfo  # a str is SQL: a name, quoted where it must be
Names = str | Iterable[str]
_Method = TypeVar("_Method", bound=Callable[..., Any])

_FRAMEWORK_TYPES = {"string": "VARCHAR", "integer": "BIGINT", "timestamp": "TIMESTAMP"}


def relation_sql(host: Host, relation: Relation) -> str:
    if isinstance(relation, str):
        return relation
    if not hasattr(relation, "schema"):
        raise TypeError(f"expected a relation's name, not {type(relation).__name__}")
    return host.qualify(relation.schema, relation.name)


def query_sql(sql: str) -> str:
    """A query that can stand in brackets."""
    if not isinstance(sql, str):
        raise TypeError(f"expected SQL text, not {type(sql).__name__}")
    return sql.rstrip("; \t\r\n") if sql.rstrip().endswith(";") else sql


def _names(names: Names | None) -> list[str]:
    return [names] if isinstance(names, str) else [str(name) for name in names or ()]


def _typed(columns: Iterable[ColumnInfo]) -> list[dict[str, str]]:
    described = []
    for column in columns:
        if not column.type:
            raise ValueError(f'column "{column.name}" needs a type')
        described.append({"name": column.name, "type": column.type})
    return described


class Connection:
    """The model's connection, for code that passes one around. Every call already uses it."""

    def __init__(self, adapter: Adapter) -> None:
        self._adapter = adapter

    def execute(self, sql: str, params: Sequence[object] = ()) -> Cursor:
        return self._adapter.execute(sql, params)


def _takes_handles(method: _Method) -> _Method:
    """Lets a caller pass `connection`, also by position, and `statement_recorder`."""

    @wraps(method)
    def call(self: Adapter, *arguments: Any, **keywords: Any) -> Any:
        keywords.pop("connection", None)
        keywords.pop("statement_recorder", None)
        if arguments and isinstance(arguments[0], Connection):
            arguments = arguments[1:]
        return method(self, *arguments, **keywords)

    return cast(_Method, call)


class Adapter:
    """Each call is atomic by itself. Columns match by name, and in keys NULL matches NULL."""

    def __init__(self, host: Host, transactions: Transactions) -> None:
        self._host = host
        self._transactions = transactions
        self._facts = host.facts

    @cached_property
    def _encoder(self) -> Encoder:
        from ingot._values import Encoder

        return Encoder(self._host)

    def _qualify(self, database: str | None, schema: str | None, name: str) -> str:
        relation = self._host.qualify(schema or self._facts["schema"], name)
        if database is None or database == self._facts["database"]:
            return relation
        return f"{self._host.quote_name(database)}.{relation}"

    def _sql(self, relation: Relation) -> str:
        return relation_sql(self._host, relation)

    def _inspect(self, relation: Relation) -> dict[str, Any] | None:
        found: dict[str, Any] | None = self._host.request("inspect", relation=self._sql(relation))
        return found

    @_takes_handles
    def execute(self, sql: str, params: Sequence[object] = ()) -> Cursor:
        if not isinstance(sql, str):
            raise TypeError(f"expected SQL text, not {type(sql).__name__}")
        if not isinstance(params, (list, tuple)):
            raise TypeError("params must be a list or a tuple, with one value for each of $1, $2")
        parameters = [self._encoder.parameter(value) for value in params]
        return Cursor(*self._host.request("execute", sql=sql, parameters=parameters))

    @_takes_handles
    def transaction(self) -> Transaction:
        return Transaction(self._transactions)

    # The catalog

    @_takes_handles
    def relation_exists(
        self, database: str | None = None, schema: str | None = None, name: str = ""
    ) -> bool:
        return self._inspect(self._qualify(database, schema, name)) is not None

    @_takes_handles
    def get_columns(
        self, database: str | None = None, schema: str | None = None, name: str = ""
    ) -> tuple[ColumnInfo, ...]:
        return self.describe_relation(self._qualify(database, schema, name))

    @_takes_handles
    def describe_relation(self, relation: Relation) -> tuple[ColumnInfo, ...]:
        """Its columns; none if it does not exist."""
        found = self._inspect(relation)
        return tuple(ColumnInfo(**column) for column in found["columns"]) if found else ()

    @_takes_handles
    def query_column_names(self, sql: str) -> tuple[str, ...]:
        return tuple(
            column["name"] for column in self._host.request("describe", sql=query_sql(sql))
        )

    # Whole relations

    @_takes_handles
    def ensure_schema(self, database: str | None = None, schema: str | None = None) -> None:
        if database not in (None, self._facts["database"]):
            raise ValueError(
                f'the model is connected to "{self._facts["database"]}", not "{database}"'
            )
        self._host.request("ensure_schema", schema=schema or self._facts["schema"])

    def _stage(self, sql: str, view: bool = False) -> str:
        return str(self._host.request("stage", sql=query_sql(sql), raw=True, view=view))

    def _replace(self, destination: Relation, staged: str) -> None:
        name = self._sql(destination)
        if name == self._facts["destination"] or self._host.request(
            "names_destination", relation=name
        ):
            self._transactions.promote(staged)
        else:
            self._host.request("publish", relation=staged, destination=name)

    @_takes_handles
    def create_table_as(self, destination: Relation, sql: str) -> None:
        """Creates or replaces it, keeping its grants and the views on it."""
        self._replace(destination, self._stage(sql))

    @_takes_handles
    def create_view_as(self, destination: Relation, sql: str) -> None:
        self._replace(destination, self._stage(sql, view=True))

    @_takes_handles
    def replace_table_from_relation(self, destination: Relation, origin: Relation) -> None:
        """Replaces `destination` with a copy of `origin`, which stays."""
        self.create_table_as(destination, f"SELECT * FROM {self._sql(origin)}")

    @_takes_handles
    def drop(self, destination: Relation, if_exists: bool = True) -> None:
        self._host.request("drop", relation=self._sql(destination), if_exists=bool(if_exists))

    @_takes_handles
    def drop_view(self, destination: Relation, if_exists: bool = True) -> None:
        name = self._sql(destination)
        self._host.request("drop", relation=name, if_exists=bool(if_exists), view=True)

    @_takes_handles
    def rename(self, origin: Relation, destination: Relation) -> None:
        self._host.request("rename", origin=self._sql(origin), destination=self._sql(destination))

    @_takes_handles
    def swap(self, left: Relation, right: Relation) -> None:
        """Exchanges two tables. A view keeps reading the name that it was written with."""
        left, right = self._sql(left), self._sql(right)
        with self.transaction():
            if any(self._host.request("has_dependents", relation=name) for name in (left, right)):
                # Views would follow a renamed table, so the rows move instead.
                copies = [self._stage(f"SELECT * FROM {name}") for name in (right, left)]
                self._replace(left, copies[0])
                self._replace(right, copies[1])
            else:
                left, right = ((self._inspect(name) or {})["sql"] for name in (left, right))
                aside = self._host.qualify(self._facts["schema"], f"ingot_swap_{id(self):x}")
                self.rename(left, aside)
                self.rename(right, left)
                self.rename(aside, right)

    # Rows. Each returns how many were inserted, updated or deleted.

    def _write(self, strategy: str, destination: Relation, sql: str, **details: object) -> int:
        name = self._sql(destination)
        return int(
            self._host.request(
                "write", strategy=strategy, destination=name, sql=query_sql(sql), **details
            )
        )

    @_takes_handles
    def append(self, destination: Relation, sql: str, columns: Names | None = None) -> int:
        return self._write("append", destination, sql, columns=_names(columns))

    @_takes_handles
    def delete_insert(
        self, destination: Relation, sql: str, unique_key: Names, columns: Names | None = None
    ) -> int:
        keys = _names(unique_key)
        if not keys:
            raise ValueError("delete_insert needs a unique_key")
        return self._write("delete_insert", destination, sql, keys=keys, columns=_names(columns))

    @_takes_handles
    def delete_insert_cursor(
        self,
        destination: Relation,
        sql: str,
        cursor_column: str,
        cursor_start: object,
        cursor_end: object,
        columns: Names | None = None,
    ) -> int:
        """Replaces the rows from `cursor_start` up to, but not including, `cursor_end`."""
        if cursor_start is None or cursor_end is None:
            raise ValueError("delete_insert_cursor needs both cursor_start and cursor_end")
        column = self._find_column(destination, cursor_column)
        start, end = self.render_literal(cursor_start), self.render_literal(cursor_end)
        window = f"{column} >= {start} AND {column} < {end}"
        return self._write(
            "delete_insert", destination, sql, window=window, columns=_names(columns)
        )

    def _find_column(self, relation: Relation, name: str) -> str:
        present = [column.name for column in self.describe_relation(relation)]
        alike = [other for other in present if other.lower() == name.lower()]
        return self._host.quote_name(alike[0] if len(alike) == 1 else name)

    @_takes_handles
    def merge(
        self,
        destination: Relation,
        sql: str,
        unique_key: Names,
        exclude_columns: Names | None = None,
    ) -> int:
        keys = _names(unique_key)
        if not keys:
            raise ValueError("merge needs a unique_key")
        return self._write(
            "merge", destination, sql, keys=keys, exclude_columns=_names(exclude_columns)
        )

    # Columns

    @_takes_handles
    def add_columns(self, destination: Relation, columns: Iterable[ColumnInfo]) -> None:
        self._host.request("alter", destination=self._sql(destination), add=_typed(columns))

    @_takes_handles
    def drop_columns(self, destination: Relation, column_names: Names) -> None:
        self._host.request("alter", destination=self._sql(destination), drop=_names(column_names))

    @_takes_handles
    def alter_column_types(self, destination: Relation, columns: Iterable[ColumnInfo]) -> None:
        self._host.request("alter", destination=self._sql(destination), retype=_typed(columns))

    # SQL text

    @_takes_handles
    def render_identifier(self, name: str) -> str:
        return self._host.quote_name(name)

    @_takes_handles
    def render_literal(self, value: object) -> str:
        return self._encoder.literal(value)

    @_takes_handles
    def render_framework_type(self, type_name: FrameworkType) -> str:
        return self._host.type_name(
            _FRAMEWORK_TYPES[FrameworkType(getattr(type_name, "value", type_name).lower())]
        )

    @_takes_handles
    def sql_analysis_dialect(self) -> str:
        return str(self._facts["dialect"])
