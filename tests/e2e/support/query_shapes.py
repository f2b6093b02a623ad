"""Random queries for incremental models. Each gives the columns c (its cursor), id, k and v."""

from dataclasses import dataclass, replace

COLUMNS = {"timestamptz": "tz", "timestamp": "ts", "date": "d", "bigint": "n"}
UNITS = ["minute", "hour", "hour", "day", "day", "day", "week", "month", "quarter", "year"]
INTERVALS = ["1 hour", "90 minutes", "26 hours", "1 day", "2 weeks", "1 month", "1 day 2 hours"]
WIDTHS = ["date", "timestamp", "timestamptz"]


@dataclass
class Shape:
    sql: str
    type: str  # of the cursor
    only_grows: bool = True  # a new row of an input changes no row that it gave before
    key: str | None = "id"  # by which a merge can keep it up to date


class Shapes:
    def __init__(self, rng, engine, zones):
        self.rng = rng
        self.duckdb = engine == "duckdb"
        self.zones = zones
        self.names = 0

    def step(self, value, kind):
        """A function of the value, most often an order-keeping one, and its type."""
        pick = self.rng.choice
        sign = pick("+-")
        if kind == "bigint":
            forms = [f"({value} {sign} 17)", f"(3 + {value})", f"CAST({value} AS bigint)"]
            return pick([*forms, *forms, f"(500 - {value})", f"({value} % 40)"]), kind
        widened = kind if kind != "date" else "timestamp" if self.duckdb else "timestamptz"
        other = "timestamp" if widened == "timestamptz" else "timestamptz"
        shifted = "timestamp" if kind == "date" else kind
        target = pick(WIDTHS)
        truncated = (f"date_trunc('{pick(UNITS)}', {value})", widened)
        forms = [
            truncated,
            truncated,
            (f"CAST({value} AS {target})", target),
            (f"({value} AT TIME ZONE '{pick(self.zones)}')", other),
            (f"({value} {sign} INTERVAL '{pick(INTERVALS)}')", shifted),
            pick(
                [
                    (f"({value} {sign} INTERVAL '3' {pick(['HOUR', 'DAY', 'MONTH'])})", shifted),
                    (f"({value} + t.k * INTERVAL '5 hours')", shifted),
                    (f"CAST({value} AS timestamp(0))", "timestamp"),
                ]
            ),
        ]
        if kind == "date":
            forms.append((f"({value} {sign} 2)", kind))
        elif not self.duckdb:
            zoned = f"date_trunc('{pick(UNITS)}', {value}, '{pick(self.zones)}')"
            forms.append((zoned, "timestamptz"))
        return pick(forms)

    def steps(self, value, kind, counts):
        for _ in range(self.rng.choice(counts)):
            value, kind = self.step(value, kind)
        return value, kind

    def by_row(self, c, source):
        """Queries in which a row depends on none that arrives later."""
        join = self.rng.choice(["JOIN", "LEFT JOIN"])
        lookup = '__source("lookup") AS l'
        head = f"SELECT {c} AS c, t.id, t.k"
        return [
            f"{head}, t.v FROM {source}",
            f"{head}, t.v FROM {source} WHERE t.v <> 3",
            f"{head}, t.v + l.v AS v FROM {source} {join} {lookup} ON l.k = t.k",
            f"{head}, t.v + l.v AS v FROM {source} {join} {lookup} USING (k)",
            f"{head}, l.v FROM {lookup} RIGHT JOIN {source} ON l.k = t.k",
            f"{head}, l.v FROM {lookup}, {source} WHERE l.k = t.k",
            f'{head}, p.v FROM {source} {join} __source("events") AS p ON p.id = t.id - 3',
            f'{head}, (SELECT count(*) FROM __source("events") AS p WHERE p.id < t.id % 1000) AS v'
            f" FROM {source}",
        ]

    def grouped(self, c, source):
        keys = [f"{c}, t.k", "1, 3", *(["ALL"] if self.duckdb else [])]
        keys += ["c, t.k"] if "t.c" not in c else []
        return [
            f"SELECT {c} AS c, min(t.id) AS id, t.k, sum(t.v) AS v FROM {source} GROUP BY {key}"
            for key in keys
        ]

    def mixed(self, c, source, related):
        """Queries that bring rows together. `related` is another function of the same column."""
        key = self.rng.choice([c, c, f"t.k, {c}", related, related, "t.k"])
        order = f"t.id, t.v, t.k, {c}"
        head = f"SELECT {c} AS c, t.id, t.k"
        total = "min(t.id) AS id, t.k, sum(t.v) AS v"
        forms = [
            f"{head}, sum(t.v) OVER (PARTITION BY {key}) AS v FROM {source}",
            f"{head}, count(*) OVER w AS v FROM {source}"
            f" WINDOW w AS (PARTITION BY {key} ORDER BY t.id)",
            f"SELECT DISTINCT ON ({key}) {c} AS c, t.id, t.k, t.v FROM {source}"
            f" ORDER BY {key}, {order}",
            f"SELECT DISTINCT {c} AS c, 0 AS id, t.k, 1 AS v FROM {source}",
            f"{head}, sum(t.v) OVER (ORDER BY t.id) AS v FROM {source}",
            # DuckDB 1.5 wrongly pushes a join's filter on a plain column under a LIMIT.
            f"SELECT {c} AS c, t.id % 9999 AS id, t.k % 9 AS k, t.v FROM {source}"
            f" ORDER BY {order} LIMIT 12 OFFSET 2",
            f"SELECT {c} AS c, {total} FROM {source} GROUP BY t.k, ROLLUP ({c})",
            f"SELECT max({c}) AS c, {total} FROM {source} GROUP BY t.k",
            f'SELECT {c} AS c, l.id, l.k, t.v FROM __source("lookup") AS l'
            f" LEFT JOIN {source} ON l.k = t.k AND t.v > 6",
        ]
        if self.duckdb:
            ranked = f"row_number() OVER (PARTITION BY {key} ORDER BY {order})"
            forms.append(f"{head}, t.v FROM {source} QUALIFY {ranked} = 1")
        return forms

    def select(self, source, column, inner, counts):
        c, kind = self.steps(column, inner.type, counts)
        roll = self.rng.random()
        if roll < 0.45:
            key = inner.key if inner.only_grows else None
            return Shape(self.rng.choice(self.by_row(c, source)), kind, inner.only_grows, key)
        if roll < 0.65:
            key = "c, k" if inner.only_grows else None
            return Shape(self.rng.choice(self.grouped(c, source)), kind, False, key)
        related, _ = self.step(*self.rng.choice([(c, kind), (column, inner.type)]))
        return Shape(self.rng.choice(self.mixed(c, source, related)), kind, False, None)

    def over_table(self, table, kind):
        source = f'__source("{table}") AS t'
        return self.select(source, f"t.{COLUMNS[kind]}", Shape("", kind), [0, 1, 1, 1, 2, 2, 3])

    def over_query(self, inner):
        self.names += 1
        name = f"part_{self.names}"
        roll = self.rng.random()
        if roll < 0.1:
            return replace(inner, sql=f"SELECT * FROM ({inner.sql}) AS t")
        if roll < 0.2:
            sql = (
                f"WITH {name} AS ({inner.sql}) SELECT t.c, t.id, t.k, u.v FROM {name} AS t"
                f" JOIN (SELECT k, sum(v) AS v FROM {name} GROUP BY k) AS u ON u.k = t.k"
            )
            return Shape(sql, inner.type, False, None)
        if roll < 0.6:
            return self.select(f"({inner.sql}) AS t", "t.c", inner, [0, 0, 1])
        outer = self.select(f"{name} AS t", "t.c", inner, [0, 0, 1])
        return replace(outer, sql=f"WITH {name} AS ({inner.sql}) {outer.sql}")

    def united(self, one):
        kind = "bigint" if one.type == "bigint" else self.rng.choice(WIDTHS)
        other = self.over_table("more_events", kind)
        kind = kind if kind == "bigint" else max(one.type, other.type, key=WIDTHS.index)
        grows = one.only_grows and other.only_grows
        return Shape(f"({one.sql}) UNION ALL ({other.sql})", kind, grows, "id" if grows else None)

    def make(self):
        shape = self.over_table("events", self.rng.choice([*COLUMNS, "timestamptz", "timestamptz"]))
        if self.rng.random() < 0.15:
            shape = self.united(shape)
        for _ in range(self.rng.choice([0, 0, 1, 1, 2])):
            shape = self.over_query(shape)
        return shape
