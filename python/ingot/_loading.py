"""Fills a managed source from its loader, as a materialization over the same ctx."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cache, wraps
from typing import Any

from ingot import _project
from ingot._column import is_double
from ingot._context import MaterializationContext
from ingot._errors import IngotError, at_definition
from ingot._loaders import MARK, LoaderContext
from ingot._records import (
    ColumnInfo,
    MaterializationResult,
)
from ingot._spool import Spool

Loader = Callable[[LoaderContext], object]

_STRATEGIES = ("table", "append", "delete_insert", "merge")
_SETTINGS = ("name", "write_strategy", "cursor_column", "unique_key", "columns")
_EXACT_LIMIT = 2**53
_REMARKS = ("description", "tags", "group", "meta")  # which cannot change the data


def _settings_of(function: object) -> dict[str, Any] | None:
    settings: dict[str, Any] | None = getattr(function, MARK, None)
    # The decorator of an installed SQLBuild leaves a record of its own.
    foreign = getattr(function, "__sqlbuild_loader__", None)
    if settings is None and foreign is not None:
        return {key: getattr(foreign, key, None) for key in (*_SETTINGS, "depends_on")}
    return settings


def _python_files(folder: str) -> Iterator[str]:
    for directory, folders, files in os.walk(folder):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        names = (name for name in sorted(files) if name.endswith(".py") and name[0] not in ".#~")
        yield from (os.path.join(directory, name) for name in names)


@cache
def _discover(folder: str) -> dict[str, Loader]:
    found: dict[str, Loader] = {}
    for file in _python_files(folder):
        module = _project.load_file(file)
        for function in vars(module).values():
            is_own = callable(function) and getattr(function, "__module__", "") == module.__name__
            if not is_own or (settings := _settings_of(function)) is None:
                continue
            name = settings.get("name") or function.__name__
            if found.setdefault(name, function) is not function:
                other = at_definition(found[name], "")
                raise at_definition(
                    function,
                    f'loader "{name}" is defined twice',
                    code="duplicate_name",
                    detail=f"the other is at {other.file}:{other.line}",
                )
    return found


def find(name: str, folder: str) -> Callable[[MaterializationContext], object]:
    if name not in _discover(folder):
        raise IngotError(
            f'managed source "{name}" has no loader',
            code="unknown_loader",
            hint=f"define `@loader def {name}(ctx)` in a file under {_project.relative(folder)}/",
        )
    function = _discover(folder)[name]
    settings = _settings_of(function) or {}
    for key, value in settings.items():
        if value and key not in _SETTINGS + _REMARKS:
            raise at_definition(
                function,
                f'loader "{name}" uses "{key}", which Ingot does not support',
                code="unsupported",
                hint=f"@loader takes: {', '.join(_SETTINGS)}",
            )

    @wraps(function)
    def materialize(ctx: MaterializationContext) -> object:
        return _Load(ctx, function, settings).run()

    return materialize


def accumulates(function: object) -> bool:
    """Whether the loader's own strategy adds to the rows of earlier loads."""
    strategy = (_settings_of(function) or {}).get("write_strategy")
    return getattr(strategy, "value", strategy) not in (None, "table")


def _field(column: Any, key: str) -> Any:
    return column.get(key) if isinstance(column, Mapping) else getattr(column, key, None)


class _Load:
    def __init__(
        self, ctx: MaterializationContext, function: Loader, settings: dict[str, Any]
    ) -> None:
        def setting(key: str) -> Any:
            value = ctx.options.get(key) or settings.get(key)
            return getattr(value, "value", value)

        self._ctx = ctx
        self._function = function
        self._strategy: str | None = setting("write_strategy")
        self._cursor: str | None = setting("cursor_column")
        keys = setting("unique_key") or ()
        self._keys = [keys] if isinstance(keys, str) else list(keys)
        columns = ctx.declared_columns or settings.get("columns") or ()
        self._declared = {_field(column, "name"): _field(column, "type") for column in columns}
        existing = ctx.existing_relation
        is_table = existing is not None and existing.relation_type == "table"
        present = ctx.adapter.describe_relation(ctx.destination) if is_table else ()
        self._present = {column.name: column.type for column in present}
        # A condition for the stored rows that are dated in the future, if there are any.
        self._ahead: str | None = None

    def _refuse(self, problem: str, hint: str) -> IngotError:
        message = f'the loader of "{self._ctx.model_name}" {problem}'
        return at_definition(self._function, message, code="invalid_loader", hint=hint)

    def _check_strategy(self) -> None:
        if self._strategy not in (None, *_STRATEGIES):
            problem = f'has the unknown write_strategy "{self._strategy}"'
            raise self._refuse(problem, f"choose from: {', '.join(_STRATEGIES)}")
        if self._strategy == "merge" and not self._keys:
            raise self._refuse("merges without a key", "give the source a unique_key")
        if self._strategy == "delete_insert" and not self._keys and not self._cursor:
            hint = "give the source a cursor_column or a unique_key"
            raise self._refuse("does not say which rows delete_insert replaces", hint)

    def _cursor_in(self, names: Iterable[str]) -> str:
        names = list(names)
        alike = [name for name in names if name.lower() == str(self._cursor).lower()]
        if self._cursor not in names and len(alike) != 1:
            problem = f'has no column "{self._cursor}" for its cursor_column'
            raise self._refuse(problem, f"choose from: {', '.join(names)}")
        return str(self._cursor) if self._cursor in names else alike[0]

    def _current_cursor_value(self) -> object:
        if self._cursor is None or not self._present:
            return None
        ctx, name = self._ctx, self._cursor_in(self._present)
        found = ctx._host.request("read_mark", relation=ctx.destination, cursor=name)
        mark = ctx.adapter.render_literal(found.get("mark"))
        greatest = f"CAST({mark} AS {self._present[name]})"
        if found.get("is_ahead") is None:
            return ctx.execute_sql(f"SELECT {greatest}").fetchall()[0][0]
        # A row that is dated in the future would hide all those that are still to come before it.
        column = ctx._host.quote_name(name)
        past = f"NOT ({found['is_stray']} OR {found['is_ahead']})"
        latest = f"(SELECT MAX({column}) FROM {ctx.destination} WHERE {past})"
        sql = f"SELECT {latest}, {latest} IS DISTINCT FROM {greatest}"
        value, has_ahead = ctx.execute_sql(sql).fetchall()[0]
        if has_ahead:
            self._ahead = f"{found['is_ahead']} AND {column} <= {greatest}"
        return value

    def _spool(self, rows: Any) -> Spool:
        hint = "return or yield a dict for each row"
        if isinstance(rows, (str, bytes, Mapping)) or not isinstance(rows, Iterable):
            raise self._refuse(f"returned a {type(rows).__name__}", hint)
        spool = Spool(self._ctx, self._declared)
        for row in rows:
            if not isinstance(row, Mapping):
                raise self._refuse(f"gave a {type(row).__name__} for a row", hint)
            spool.add(row)
        if not spool.names:
            spool = Spool(self._ctx, self._present)
        if not spool.names:
            problem = "gave no rows, so the table's columns are unknown"
            raise self._refuse(problem, "declare the source's columns")
        return spool

    def _replace(self, staged: str) -> MaterializationResult:
        ctx = self._ctx
        if self._strategy == "merge":
            ctx._host.request("check_unique", relation=staged, keys=self._keys)
        audits = ctx.run_audits(staged)
        if not any(audit.blocking for audit in audits):
            ctx.promote(staged)
        return MaterializationResult(ctx.destination, audit_results=audits)

    def _bounds(self, staged: str, names: list[str]) -> tuple[str | None, str | None]:
        """Conditions for the stored rows that the new ones replace, and for the rows whose cursor
        is NULL, infinite or in the future. A loader cannot tell whether it has given those before.
        """
        if self._strategy == "merge" or self._cursor is None:
            return None, None
        ctx, name = self._ctx, self._cursor_in(names)
        found = ctx._host.request("read_mark", relation=staged, cursor=name)
        column, is_stray = ctx._host.quote_name(name), found["is_stray"]
        if self._strategy == "append":
            return None, is_stray if self._ahead is None else f"{is_stray} OR {self._ahead}"
        first = f"SELECT {column} FROM {staged} WHERE NOT ({is_stray}) ORDER BY 1 LIMIT 1"
        text = ctx._host.type_name("VARCHAR")
        least = ctx.execute_sql(f"SELECT CAST(({first}) AS {text})").fetchall()[0][0]
        start, end = map(ctx.adapter.render_literal, (least, found.get("mark")))
        return f"{column} BETWEEN {start} AND {end}", is_stray

    def _was_guessed_wrong(self, column: ColumnInfo) -> bool:
        """Whether earlier loads gave too little to go by: no values, or only whole numbers that
        lose nothing as floats.
        """
        name = self._ctx._host.quote_name(column.name)
        present = self._present.get(column.name) or ""
        texts = [self._ctx._host.type_name(text).upper() for text in ("TEXT", "VARCHAR")]
        if present.upper() == "BIGINT" and is_double(column.type):
            telling = f"{name} NOT BETWEEN {-_EXACT_LIMIT} AND {_EXACT_LIMIT}"
        elif present.upper() in texts and column.type != present:
            telling = f"{name} IS NOT NULL"
        else:
            return False
        sql = f"SELECT 1 FROM {self._ctx.destination} WHERE {telling} LIMIT 1"
        return self._ctx.execute_sql(sql).fetchone() is None

    def _add(self, staged: str, names: list[str]) -> MaterializationResult:
        ctx = self._ctx
        window, reread = self._bounds(staged, names)
        outgrown = list(filter(self._was_guessed_wrong, ctx.adapter.describe_relation(staged)))
        with ctx.transaction():
            if outgrown:
                ctx.adapter.alter_column_types(ctx.destination, outgrown)
            ctx._host.request(
                "write",
                strategy=self._strategy,
                destination=ctx.destination,
                source=staged,
                keys=self._keys if self._strategy != "append" else [],
                window=window,
                reread=reread,
                publish=True,
            )
        return MaterializationResult(ctx.destination)

    def run(self) -> MaterializationResult | None:
        self._check_strategy()
        rows = self._function(LoaderContext(self._ctx, self._current_cursor_value()))
        if rows is None and self._strategy is None:
            return None  # It wrote the table itself.
        spool = self._spool(rows)
        adds = self._strategy not in (None, "table") and bool(self._present)
        if adds and spool.row_count == 0:
            return None
        if self._cursor is not None:
            self._cursor_in(spool.names)
        staged = self._ctx.stage(spool.query(self._present))
        return self._add(staged, spool.names) if adds else self._replace(staged)
