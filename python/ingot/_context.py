"""The `ctx` of a Python materialization."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

from ingot._adapter import Adapter, Connection, Relation, query_sql, relation_sql
from ingot._cursor import Cursor
from ingot._records import (
    AuditExecutionResult,
    AuditOutcome,
    AuditSeverity,
    ColumnInfo,
    RelationInfo,
    SchemaFinding,
    SchemaFindingKind,
)
from ingot._transactions import Transaction, Transactions

if TYPE_CHECKING:
    import logging

    from ingot._host import Host

DEBUG, INFO, WARNING, ERROR = range(4)  # INGOT_LOG_*

_PART = r"""(?:[^\W\d][\w$]*|"(?:[^"]|"")+")"""
_QUALIFIED = rf"{_PART}(?:\.{_PART}){{1,2}}"


class Log:
    """The model's log. Calling it is `info`; `debug` shows with --verbose."""

    def __init__(self, host: Host) -> None:
        self._host = host

    def _write(self, level: int, msg: object, arguments: tuple[object, ...]) -> None:
        self._host.log(level, str(msg) % arguments if arguments else msg)

    def debug(self, msg: object, *arguments: object) -> None:
        self._write(DEBUG, msg, arguments)

    def info(self, msg: object, *arguments: object) -> None:
        self._write(INFO, msg, arguments)

    def warning(self, msg: object, *arguments: object) -> None:
        self._write(WARNING, msg, arguments)

    def error(self, msg: object, *arguments: object) -> None:
        self._write(ERROR, msg, arguments)

    __call__ = info


class StatementRecorder:
    """For code that keeps its own record. The host logs every statement already."""

    def __init__(self, log: Log) -> None:
        self.record = log.debug
        self.log = log.info


class Functions:
    """The project's native functions, as attributes."""

    def __init__(self, host: Host) -> None:
        self._host = host

    def __getattr__(self, name: str) -> Callable[..., Any]:
        if name.startswith("__"):
            raise AttributeError(name)
        return lambda *values: self._host.request("call_function", name=name, arguments=values)


class Context:
    """What materializations and loaders share: the destination, and ways to reach its engine.

    It works on the model's own thread, until the function that was given it returns.
    """

    def __init__(self, host: Host, transactions: Transactions) -> None:
        facts = host.facts
        self._host = host
        self._transactions = transactions
        self.model_name: str = facts["model"]
        self.vars: dict[str, Any] = facts["vars"]
        self.run_id: str = facts["run_id"]
        self.build_target: str = facts["target"] or ""
        self.is_full_refresh: bool = facts["full_refresh"]

        self.destination: str = facts["destination"]  # qualified and quoted
        self.destination_database: str | None = facts["database"]
        self.destination_schema: str = facts["schema"]
        self.destination_name: str = facts["name"]

        self.adapter = Adapter(host, transactions)
        self.connection = Connection(self.adapter)
        self.functions = Functions(host)
        self.log = Log(host)
        self.statement_recorder = StatementRecorder(self.log)

    @property
    def state(self) -> dict[str, Any]:
        """JSON values kept for the model, saved with the transaction in which they changed."""
        return self._transactions.state

    @state.setter
    def state(self, entries: dict[str, Any]) -> None:
        self._transactions.replace_state(entries)

    @property
    def logger(self) -> logging.Logger:
        import logging

        return logging.getLogger(f"ingot.{self.model_name}")

    def on_progress(self, msg: object, done: int = 0, total: int = 0) -> None:
        """Sets the model's live status. With a `total`, it also shows the time left."""
        self._host.request("progress", message=str(msg), done=done, total=total)

    def execute_sql(self, sql: str, params: Sequence[object] = ()) -> Cursor:
        """Parameters are $1, $2. A change of the destination commits once it has been audited."""
        return self.adapter.execute(sql, params)

    def transaction(self) -> Transaction:
        """A context manager. It nests, and `state` follows it."""
        return Transaction(self._transactions)

    def qualify_name(
        self, name: str, schema: str | None = None, database: str | None = None
    ) -> str:
        """Quotes each part. The schema defaults to the destination's.

        A name that is qualified already, such as `ops.log`, is SQL and stays as it is.
        """
        if schema is None and database is None and re.fullmatch(_QUALIFIED, name):
            return name
        return self.adapter._qualify(database, schema, name)

    def qualify_in_destination_schema(self, name: str) -> str:
        return self.qualify_name(name)


class MaterializationContext(Context):
    def __init__(self, host: Host, transactions: Transactions) -> None:
        super().__init__(host, transactions)
        facts = host.facts
        self.sql: str = facts["sql"]  # with each @@@name still in it
        self.placeholders: dict[str, str] = facts["placeholders"]
        self.config: dict[str, Any] = facts["config"]
        self.options: dict[str, Any] = facts["options"]  # the whole header, defaults included
        self.unique_key: tuple[str, ...] = tuple(facts["unique_key"])
        self.declared_columns = tuple(ColumnInfo(**each) for each in facts["declared_columns"])

        found = facts.get("existing")
        self.existing_relation: RelationInfo | None = (
            RelationInfo(facts["database"], found["schema"], found["name"], found["kind"])
            if found
            else None
        )
        self.is_first_run: bool = found is None
        self.query_changed: bool = facts["query_changed"]
        self._audit_places: dict[tuple[str, str | None], dict[str, Any]] = {}

    @cached_property
    def schema_findings(self) -> tuple[SchemaFinding, ...]:
        """How the query's columns differ from those that the destination had as the model began."""
        return tuple(
            SchemaFinding(SchemaFindingKind(kind), *rest)
            for kind, *rest in self._host.request("compare")
        )

    def render(self, /, **values: object) -> str:
        """The query with its placeholders filled. A str is SQL; other values become literals."""
        texts = {
            name: value if isinstance(value, str) else self.adapter.render_literal(value)
            for name, value in values.items()
        }
        return str(self._host.request("render", values=texts))

    def stage(self, sql: str) -> str:
        """Runs `sql` into a table that nobody else sees, with declared types and the contract
        enforced, and returns its name. It is dropped when the model ends, unless it was promoted.
        """
        return str(self._host.request("stage", sql=query_sql(sql)))

    def run_audits(self, relation: Relation) -> tuple[AuditExecutionResult, ...]:
        """Runs the model's audits against that relation. A failed audit does not raise."""
        results = []
        for audit in self._host.request("audit", relation=relation_sql(self._host, relation)):
            outcome = AuditOutcome(audit["outcome"])
            result = AuditExecutionResult(
                audit_name=audit["name"],
                severity=AuditSeverity(audit["severity"]),
                outcome=outcome,
                row_count=audit["row_count"],
                executed_sql=audit.get("sql", ""),
                blocking=outcome is AuditOutcome.ERROR,
                column_name=audit.get("column"),
            )
            self._audit_places[result.audit_name, result.column_name] = {
                "file": audit.get("file"),
                "line": audit["line"],
                "column": audit["column_number"],
            }
            results.append(result)
        return tuple(results)

    def promote(self, relation: Relation) -> None:
        """Makes the table the destination, in one commit with grants, indexes and `state`."""
        self._transactions.promote(relation_sql(self._host, relation))
