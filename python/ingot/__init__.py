"""What Python materializations, macros and loaders import.

The code runs inside the `ingot` program. Installed by itself, the package serves editors and type
checkers.
"""

from ingot._adapter import Adapter
from ingot._context import MaterializationContext
from ingot._cursor import Cursor
from ingot._errors import Cancelled, IngotError
from ingot._loaders import LoaderContext, loader
from ingot._options import Option
from ingot._records import (
    AuditExecutionResult,
    AuditOutcome,
    AuditSeverity,
    ColumnInfo,
    FrameworkType,
    MacroContext,
    MaterializationResult,
    RelationInfo,
    SchemaFinding,
    SchemaFindingKind,
)

__all__ = [
    "Adapter",
    "AuditExecutionResult",
    "AuditOutcome",
    "AuditSeverity",
    "Cancelled",
    "ColumnInfo",
    "Cursor",
    "FrameworkType",
    "IngotError",
    "LoaderContext",
    "MacroContext",
    "MaterializationContext",
    "MaterializationResult",
    "Option",
    "RelationInfo",
    "SchemaFinding",
    "SchemaFindingKind",
    "loader",
]
