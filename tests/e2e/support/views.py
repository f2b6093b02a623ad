"""What the tests of materialized views share."""

VIEW = "materialized materialized_view"


def declare_sources(project, *names, capture=True):
    flag = str(capture).lower()
    entries = "".join(f"  - {{name: {name}, change_capture: {flag}}}\n" for name in names)
    project.write("sources/tables.yml", f"sources:\n{entries}")


def create_orders(project, capture=True):
    """A source of six orders, two for each of the customers 1, 2 and 3."""
    project.sql("CREATE TABLE orders (id int PRIMARY KEY, customer int, qty int)")
    project.sql(
        "INSERT INTO orders VALUES (1, 1, 1), (2, 1, 2), (3, 2, 3), (4, 2, 4), (5, 3, 5), (6, 3, 6)"
    )
    declare_sources(project, "orders", capture=capture)


def add_totals(project, header="", name="totals"):
    query = 'SELECT customer, sum(qty) AS qty FROM __source("orders") GROUP BY customer'
    project.model(name, query, f"{VIEW}, {header}")


def refresh(project, *flags, name="totals", expect=0):
    """Runs `ingot refresh`, and returns one view's result."""
    __tracebackhide__ = True
    return project.run("refresh", "--json", *flags, expect=expect).model(name)


def totals(project, name="totals"):
    return dict(project.sql(f"SELECT customer, qty FROM {name}"))


def capture_triggers(project):
    """How many are on the tables that views read, leaving out those on the views."""
    query = r"""SELECT count(*)
        FROM pg_trigger, CAST(obj_description(tgfoid, 'pg_proc') AS jsonb) AS label
        WHERE tgname LIKE 'ingot\_capture\_%' AND label->'view' <> label->'table' """
    return project.sql(query)[0][0]


def change_logs(project, own=False):
    """The logs of the tables that views read, or else the views' `own`."""
    query = r"""SELECT oid::regclass::text, obj_description(oid, 'pg_class')::jsonb FROM pg_class
        WHERE relname LIKE 'capture\_%' AND relkind = 'r' """
    return [name for name, label in project.sql(query) if (label["view"] == label["table"]) == own]
