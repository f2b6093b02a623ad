"""The plain values that pass between the host and a project's code."""

from collections.abc import Sequence
from enum import Enum
from typing import Any, NamedTuple


class _Word(str, Enum):
    """A string enum that prints as its value on every version of Python."""

    def __str__(self) -> str:
        return str(self.value)


class AuditOutcome(_Word):
    PASS = "pass"
    WARN = "warn"
    ERROR = "error"


class AuditSeverity(_Word):
    WARN = "warn"
    ERROR = "error"


class SchemaFindingKind(_Word):
    COLUMN_ADDED = "column_added"
    COLUMN_REMOVED = "column_removed"
    COLUMN_TYPE_CHANGED = "column_type_changed"


class FrameworkType(_Word):
    """Types for a materialization's own tables, spelled by `render_framework_type`."""

    STRING = "string"
    INTEGER = "integer"
    TIMESTAMP = "timestamp"


class ColumnInfo(NamedTuple):
    name: str
    type: str | None = None  # None for a declared column that names no type
    nullable: bool = True


class RelationInfo(NamedTuple):
    database: str | None
    schema: str | None
    name: str
    relation_type: str = "table"  # or "view", "materialized_view", "other"


class SchemaFinding(NamedTuple):
    """One way in which the model's query differs from its existing relation."""

    kind: SchemaFindingKind
    column_name: str
    expected_type: str | None  # the query's
    actual_type: str | None  # the relation's


class AuditExecutionResult(NamedTuple):
    audit_name: str
    severity: AuditSeverity
    outcome: AuditOutcome
    row_count: int = 0  # of bad rows
    executed_sql: str = ""
    blocking: bool = False  # it failed, and its severity is `error`
    column_name: str | None = None


class MaterializationResult(NamedTuple):
    """What `materialize` returns.

    Unless `audit_results` holds something, the host audits the destination afterwards. A blocking
    result among them fails the model. `cleanup_relations` are dropped, after a failure too.
    """

    relation: str
    failed: bool = False
    error: str | None = None
    cleanup_relations: Sequence[str] = ()
    audit_results: Sequence[AuditExecutionResult] | None = None


class MacroContext(NamedTuple):
    """Given to a macro whose first parameter is named `ctx`."""

    adapter_name: str
    target_name: str | None
    vars: dict[str, Any]
