"""Models with grants and post-hooks, and what a role can read of them."""

import psycopg

ROWS = "SELECT generate_series(1, 3) AS tenant"
POLICY = "CREATE POLICY own ON @@CTX:destination.qualified USING ({} = 1)"
PROTECT = "ALTER TABLE @@CTX:destination.qualified ENABLE ROW LEVEL SECURITY"
KINDS = [
    "table",
    "view",
    "incremental, incremental_strategy append",
    "sink",
    "materialized_view",
    "by_hand",
]


def hooks(*statements):
    return "post_hooks [" + ", ".join(f'"{statement}"' for statement in statements) + "]"


def count_as(project, role, name="t"):
    """None if the role is refused."""
    try:
        return project.connect(role).execute(f"SELECT count(*) FROM {name}").fetchone()[0]
    except psycopg.errors.InsufficientPrivilege:
        return None


def grant_by_default(project, role, options=""):
    project.sql(f"ALTER DEFAULT PRIVILEGES GRANT SELECT ON TABLES TO {role} {options}")
