"""Mends what sqlglot alone would translate to SQL of another meaning, or to none that runs."""

from __future__ import annotations

import re
from typing import Any

from ingot._errors import IngotError

_DATE_PARTS = ("year", "quarter", "month", "day", "hour", "minute")


class Rewriter:
    """Each method `_on_<kind>` is given the nodes of that kind, and returns another or None."""

    def __init__(self, sqlglot: Any, source: str, target: str) -> None:
        self._sqlglot = sqlglot
        self._exp = sqlglot.exp
        self._source = source
        self._target = target

    def rewrite(self, tree: Any) -> Any:
        """Children come before their parents, and what has been put in is not looked at again."""
        for node in reversed(list(tree.walk())[1:]):
            kind = "date_part" if node.key in _DATE_PARTS else node.key
            mended = getattr(self, f"_on_{kind}", lambda _: None)(node)
            if mended is not None:
                node.replace(mended)
        return tree

    def _make(self, template: str, **parts: Any) -> Any:
        """`template` with each :name filled in. Brackets keep each part and the whole together."""
        filled = {name: self._exp.paren(part) for name, part in parts.items()}
        return self._exp.replace_placeholders(self._sqlglot.parse_one(f"({template})"), **filled)

    def _refuse(self, what: str, hint: str | None = None) -> IngotError:
        return IngotError(f"{what} would not keep its meaning on {self._target}", hint=hint)

    def _on_join(self, node: Any) -> None:
        """PostgreSQL would take the word before JOIN for an alias, and make an inner join."""
        is_rewritten = node.kind in ("SEMI", "ANTI") and node.args.get("on")
        word = {node.kind, node.method} & {"SEMI", "ANTI", "ASOF", "POSITIONAL"}
        if self._target == "postgres" and word and not is_rewritten:
            raise self._refuse(f"this {word.pop()} JOIN", "write it with a subquery")

    def _on_qualify(self, node: Any) -> None:
        """sqlglot filters by a column of its own, which a star would give out too."""
        if self._target == "postgres" and any(item.is_star for item in node.parent.expressions):
            raise self._refuse("QUALIFY with *", "list the columns")

    def _on_generateseries(self, node: Any) -> None:
        if self._target == "postgres" and node.args.get("is_end_exclusive"):
            raise self._refuse("range()", "write generate_series(), which includes its end")

    def _on_similarto(self, _: Any) -> None:
        if "duckdb" in (self._source, self._target):
            raise self._refuse("SIMILAR TO", "write LIKE, or a function for regular expressions")

    def _on_sha2(self, node: Any) -> Any:
        """PostgreSQL's takes and gives bytes, and the others' text."""
        if self._target != "postgres":
            return None
        bits = node.text("length") or "256"
        if bits not in ("224", "256", "384", "512"):
            raise self._refuse("this length of sha2()")
        digest = self._exp.Anonymous(
            this=f"SHA{bits}", expressions=[self._make("CONVERT_TO(:text, 'UTF8')", text=node.this)]
        )
        return self._exp.Anonymous(
            this="ENCODE", expressions=[digest, self._exp.Literal.string("hex")]
        )

    def _on_arraysize(self, node: Any) -> Any:
        """PostgreSQL's array_length is NULL for an empty array."""
        if self._target != "postgres":
            return None
        return self._exp.Anonymous(this="CARDINALITY", expressions=[node.this])

    def _on_countif(self, node: Any) -> Any:
        """Spark's gives 0 for no rows, where a sum gives NULL. Brackets would part it from OVER."""
        if self._source != "spark":
            return None
        return self._make("COUNT(CASE WHEN :test THEN 1 END)", test=node.this).this

    def _on_left(self, node: Any) -> None:
        """A negative length gives no text in Spark, and elsewhere all but that much."""
        if self._source == "spark" and node.expression.key != "literal":
            length = self._make("CASE WHEN :n < 0 THEN 0 ELSE :n END", n=node.expression)
            node.set("expression", length)

    _on_right = _on_left

    def _on_interval(self, node: Any) -> Any:
        """sqlglot loses an amount that is no literal."""
        unit = node.text("unit")
        if self._target != "postgres" or not unit.isalpha() or node.this.key == "literal":
            return None
        return self._make(f":amount * INTERVAL '1' {unit}", amount=node.this)

    def _on_identifier(self, node: Any) -> None:
        """A name in one dialect is a keyword in another, and Spark's backticks keep no case."""
        is_plain = not node.quoted or (
            self._source == "spark" and re.fullmatch(r"[A-Za-z_]\w*", node.name)
        )
        if is_plain and self._target == "postgres":
            node.set("this", re.sub("[A-Z]+", lambda run: run[0].lower(), node.name))
        node.set("quoted", True)

    def _on_not(self, node: Any) -> Any:
        """sqlglot writes `a IS NOT NULL` as `NOT a IS NULL`, which binds more loosely."""
        is_operand = isinstance(node.parent, self._exp.Binary | self._exp.Predicate)
        return self._exp.paren(node) if is_operand else None

    def _on_div(self, node: Any) -> Any:
        """DuckDB's `//` is PostgreSQL's `/`. Spark gives NULL for a division by zero."""
        if (self._source, self._target) == ("postgres", "duckdb"):
            return self._exp.IntDiv(this=node.this, expression=node.expression)
        if (self._source, self._target) == ("spark", "duckdb"):
            node.set("expression", self._make("NULLIF(:divisor, 0)", divisor=node.expression))
        return None

    def _on_intdiv(self, node: Any) -> Any:
        """Spark's `div` is whole for numbers of any type, and DuckDB's `//` only for integers."""
        if self._source == "spark":
            node.set("expression", self._make("NULLIF(:divisor, 0)", divisor=node.expression))
            return self._make("CAST(TRUNC(:quotient) AS BIGINT)", quotient=node)
        if (self._source, self._target) == ("duckdb", "postgres"):
            return self._exp.Div(this=node.this, expression=node.expression, typed=True, safe=True)
        return None

    def _on_cast(self, node: Any) -> Any:
        """Spark cuts a fraction off where others round it, and its bare DECIMAL has no scale."""
        if self._source != "spark":
            return None
        is_lenient = node.args.get("safe")
        cast = "TRY_CAST" if is_lenient else "CAST"
        if node.to.is_type("decimal") and not node.to.expressions:
            return self._make(f"{cast}(:value AS DECIMAL(10, 0))", value=node.this)
        if not node.to.is_type("tinyint", "smallint", "int", "bigint"):
            return None
        if self._target == "postgres":
            # Text keeps every digit of a float, and lets a boolean be told from a number.
            whole = (
                "CASE CAST(:value AS TEXT) WHEN 'true' THEN 1 WHEN 'false' THEN 0"
                " ELSE TRUNC(CAST(CAST(:value AS TEXT) AS DECIMAL)) END"
            )
            return self._make(f"CAST({whole} AS {node.to.sql()})", value=node.this)
        # A whole number is cast directly, since a double cannot hold every one.
        real = f"{cast}(:value AS DOUBLE)"
        return self._make(
            f"CASE WHEN {real} = TRUNC({real}) THEN {cast}(:value AS {node.to.sql()})"
            f" ELSE {cast}(TRUNC({real}) AS {node.to.sql()}) END",
            value=node.this,
        )

    _on_trycast = _on_cast

    def _on_concat(self, node: Any) -> Any:
        """In Spark one NULL makes the whole NULL, which only the newest sqlglot knows."""
        if self._source != "spark" or len(node.expressions) < 2:
            return None
        parts = {f"part{i}": part for i, part in enumerate(node.expressions)}
        return self._make(" || ".join(f":{name}" for name in parts), **parts)

    def _on_round(self, node: Any) -> None:
        """PostgreSQL rounds a float's half to even, and cannot round one to a number of digits."""
        if self._target == "postgres":
            node.set("this", self._make("CAST(:value AS DECIMAL)", value=node.this))

    def _on_like(self, node: Any) -> Any:
        """Only in DuckDB does a backslash escape nothing by default."""
        if "duckdb" not in (self._source, self._target) or node.parent.key == "escape":
            return None
        escape = self._exp.Literal.string("" if self._source == "duckdb" else "\\")
        return self._exp.Escape(this=node.copy(), expression=escape)

    _on_ilike = _on_like

    def _on_substring(self, node: Any) -> None:
        """Spark and DuckDB count a negative start from the end, and Spark takes 0 for 1."""
        start = node.args.get("start")
        if start is None or (start.key == "literal" and start.name != "0"):
            return
        if self._source in ("spark", "duckdb"):
            from_end = "LENGTH(:text) + :start + 1" if self._target == "postgres" else ":start"
            least = "1" if self._source == "spark" else "0"
            template = f"CASE WHEN :start < 0 THEN {from_end} ELSE GREATEST(:start, {least}) END"
            template = f"CAST(CASE WHEN :start IS NOT NULL THEN {template} END AS INT)"
            node.set("start", self._make(template, start=start, text=node.this))

    def _on_bracket(self, node: Any) -> None:
        """sqlglot shifts only an index that is a plain number, and none counts from the end."""
        for index in node.expressions:
            if index.key != "literal" and (self._source == "spark" or index.key == "neg"):
                raise self._refuse(f"the index in {node.sql(self._source)}")

    def _on_regexpreplace(self, node: Any) -> None:
        """Spark names a group $1, and others \\1."""
        replacement = node.args.get("replacement")
        is_plain = replacement is None or (
            replacement.is_string and not set(replacement.name) & set("$\\")
        )
        if self._source == "spark" and not is_plain:
            raise self._refuse("a replacement that may name groups")

    def _on_date_part(self, node: Any) -> Any:
        if self._target != "postgres":
            return None
        return self._make(f"CAST(EXTRACT({node.key.upper()} FROM :date) AS INT)", date=node.this)

    def _extract(self, field: str, time: Any) -> Any:
        """Spark counts Sunday as 1. DuckDB's seconds are whole, and the others' have a fraction."""
        if field in ("DOW", "DAYOFWEEK"):
            sunday = 1 if self._source == "spark" else 0
            return self._make(f"CAST(EXTRACT(DOW FROM :time) AS INT) + {sunday}", time=time)
        if field == "SECOND" and self._source == "duckdb":
            return self._make("FLOOR(EXTRACT(SECOND FROM :time))", time=time)
        if field == "SECOND" and self._target == "duckdb":
            return self._make("EXTRACT(MICROSECONDS FROM :time) * 0.000001", time=time)
        return None

    def _on_dayofweek(self, node: Any) -> Any:
        return self._extract("DOW", node.this)

    def _on_extract(self, node: Any) -> Any:
        return self._extract(node.name.upper(), node.expression)

    def _on_anonymous(self, node: Any) -> Any:
        """Functions that sqlglot passes on by their names."""
        name, arguments = node.name.upper(), node.expressions
        if name in ("DATE_PART", "DATEPART") and len(arguments) == 2:
            return self._extract(arguments[0].name.upper(), arguments[1])
        if name == "WEEKDAY" and self._source == "spark" and len(arguments) == 1:
            return self._make("CAST(EXTRACT(ISODOW FROM :date) AS INT) - 1", date=arguments[0])
        return None

    def _on_datediff(self, node: Any) -> Any:
        """With a unit, DuckDB counts the boundaries that are crossed, and Spark the whole units."""
        unit = node.text("unit").upper()
        if (self._source, unit) in (("spark", ""), ("duckdb", "DAY")):
            template = "CAST(:later AS DATE) - CAST(:earlier AS DATE)"
            return self._make(template, later=node.this, earlier=node.expression)
        if self._source in ("spark", "duckdb"):
            raise self._refuse(f"a difference of dates by {unit.lower()}")
        return None

    def _on_tsordsadd(self, node: Any) -> Any:
        """Spark's date_add and date_sub give a date, not a timestamp."""
        if self._source != "spark" or node.text("unit").upper() != "DAY":
            return None
        template = "CAST(:date AS DATE) + CAST(:days AS INT)"
        return self._make(template, date=node.this, days=node.expression)

    def _on_addmonths(self, node: Any) -> Any:
        if self._source != "spark":
            return None
        template = "CAST(CAST(:date AS DATE) + :months * INTERVAL '1' MONTH AS DATE)"
        return self._make(template, date=node.this, months=node.expression)
