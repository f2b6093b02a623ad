"""What the end-to-end tests share: the build under test, real engines, and projects on them."""

from .build import BUILD, INGOT, REPOSITORY, Process, Result, plugin_folder, wait_until
from .duckdb import DuckDB, DuckDBError
from .postgres import Address, PgBouncer, Server, Standby
from .project import DuckDBProject, PostgresProject, Project, copy_example

__all__ = [
    "BUILD",
    "INGOT",
    "REPOSITORY",
    "Address",
    "DuckDB",
    "DuckDBError",
    "DuckDBProject",
    "PgBouncer",
    "PostgresProject",
    "Process",
    "Project",
    "Result",
    "Server",
    "Standby",
    "copy_example",
    "plugin_folder",
    "wait_until",
]
