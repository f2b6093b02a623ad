"""What the tests of incremental models, snapshots and sinks share: a source table to fill."""

from collections import Counter
from datetime import date, datetime, timedelta

RAW = '__source("raw")'


def day(number, hour=0):
    """A time in April 2020, so always in the past."""
    return datetime(2020, 4, 1) + timedelta(days=number - 1, hours=hour)


def literal(value):
    if value is None:
        return "NULL"
    if isinstance(value, str | date):
        return "'" + str(value).replace("'", "''") + "'"
    return str(value)


class Source:
    """A table that the project declares as a source."""

    def __init__(self, project, columns, rows=(), name="raw"):
        self.project = project
        self.name = name
        project.write(f"sources/{name}.yml", f"sources:\n  - name: {name}\n")
        project.sql(f"CREATE TABLE {name} ({columns}); {self.insertion(rows)}")

    def insertion(self, rows):
        values = ", ".join("(" + ", ".join(map(literal, row)) + ")" for row in rows)
        return f"INSERT INTO {self.name} VALUES {values}" if values else ""

    def add(self, *rows):
        self.project.sql(self.insertion(rows))

    def hold(self, *rows):
        """Makes these its only rows."""
        self.project.sql(f"DELETE FROM {self.name}; {self.insertion(rows)}")


def bag(project, table, columns="*"):
    """The table's rows, counted, so that duplicates show and order does not."""
    return Counter(project.sql(f"SELECT {columns} FROM {table}"))


def values(project, table, column="id"):
    return [row[0] for row in project.sql(f"SELECT {column} FROM {table} ORDER BY 1")]


def column_types(project, table):
    return dict(
        project.sql(
            "SELECT column_name, lower(data_type) FROM information_schema.columns"
            f" WHERE table_name = '{table}'"
        )
    )


def failure(project, name, *args):
    """The error of a model whose build must fail."""
    return project.build(*args, expect=1).model(name)["error"]


def refusals(project, headers, query=f"SELECT * FROM {RAW}"):
    """Compiles a model for each header, and returns the error that each was refused with."""
    project.write("sources/raw.yml", "sources:\n  - name: raw\n")
    for number, header in enumerate(headers):
        project.model(f"m{number}", query, header)
    errors = project.run("compile", "--json", expect=2).json["errors"]
    by_file = {error["file"]: error for error in errors}
    return [by_file.get(f"models/m{number}.sql") for number in range(len(headers))]
