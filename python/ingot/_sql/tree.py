"""Goes through a query's syntax tree, and refuses every node and option that is not listed here.

sqlglot reads the SQL and writes its clauses. It is kept from interpreting functions, whose
meaning it often changes: those are written by the rules of `functions`.
"""

from __future__ import annotations

import re
from importlib import import_module
from typing import Any

from ingot._sql.call import Aggregate, Argument, Call, Untranslatable
from ingot._sql.functions import translate_call, translate_cast

# It is loaded by name, so that type checks do not depend on which version is installed.
sqlglot: Any = import_module("sqlglot")
exp = sqlglot.exp

_BINARY = "add sub mul and or eq neq lt lte gt gte is nullsafeeq nullsafeneq escape like ilike"
_SET_OPTIONS = "this expression distinct with_ order limit offset"

# The nodes that mean the same in every dialect as sqlglot writes them, with the options that do.
_PLAIN = {
    "select": "expressions distinct with_ from_ joins where group having windows qualify order "
    "limit offset",
    **dict.fromkeys(("union", "intersect", "except"), _SET_OPTIONS),
    "with": "expressions recursive",
    "cte": "this alias",
    "subquery": "this alias",
    "table": "this db catalog alias",
    "tablealias": "this columns",
    "values": "expressions alias",
    "join": "this on using side kind",
    "group": "expressions all rollup cube grouping_sets",
    **dict.fromkeys(("rollup", "cube", "groupingsets", "tuple", "order"), "expressions"),
    "distinct": "on",
    "ordered": "this desc nulls_first",
    **dict.fromkeys(("limit", "offset"), "expression"),
    "window": "this alias partition_by order spec over",
    "windowspec": "kind start start_side end end_side",
    "filter": "this expression",
    "alias": "this alias",
    "column": "this table db catalog",
    "identifier": "this quoted",
    "literal": "this is_string",
    "star": "except_",
    "null": "",
    "case": "this ifs default",
    "if": "this true",
    "in": "this expressions query",
    "between": "this low high",
    "dpipe": "this expression safe",
    **dict.fromkeys(_BINARY.split(), "this expression"),
    **dict.fromkeys("from where having qualify paren not neg exists boolean".split(), "this"),
}

# The nodes that are given to a rule as if they were calls: its name, and the node's arguments.
_AS_CALLS = {
    "div": ("/", "this expression"),
    "intdiv": ("//", "this expression"),
    "mod": ("%", "this expression"),
    "pow": ("pow", "this expression"),
    "bitwisexor": ("^", "this expression"),
    "regexplike": ("rlike", "this expression"),
    "regexpfullmatch": ("~", "this expression"),
    "substring": ("substring", "this start length"),
    "strposition": ("<position>", "this substr"),
    "array": ("[,]", "expressions"),
    "currentdate": ("current_date", ""),
    "currenttimestamp": ("now", ""),
}
# sqlglot notes with these how the source divides, which the rules know.
_REMARKS = {"typed", "safe"}

_UNIT = "(?:year|month|week|day|hour|minute|second)s?"
_SPECIAL_SYNTAX = ("CAST", "TRY_CAST", "EXTRACT", "SUBSTRING", "TRIM", "POSITION")


class Written(exp.Expression):  # type: ignore[misc, name-defined]
    """A rule's SQL, in `this`, and what goes into it."""

    arg_types = {"this": True, "expressions": False, "order": False}  # noqa: RUF012


def _write(generator: Any, node: Written) -> str:
    def operand(part: Any) -> str:
        is_whole = part.key in ("column", "literal", "star", "null", "paren", "subquery", "written")
        return str(generator.sql(part)) if is_whole else f"({generator.sql(part)})"

    order = generator.sql(node, "order")
    distinct = "DISTINCT " if node.meta.get("distinct") else ""
    parts = map(operand, node.expressions)
    return str(node.this.format(*parts, distinct=distinct, order=order and f" {order.strip()}"))


def parse(sql: str, source: str) -> list[Any]:
    dialect = sqlglot.Dialect.get_or_raise(source)
    usual = dialect.parser_class
    remainder = sqlglot.TokenType.MOD
    settings = {
        "FUNCTIONS": {},
        "FUNCTION_PARSERS": {name: usual.FUNCTION_PARSERS[name] for name in _SPECIAL_SYNTAX},
        "NO_PAREN_FUNCTION_PARSERS": {"CASE": usual.NO_PAREN_FUNCTION_PARSERS["CASE"]},
        "STRICT_CAST": True,
        # sqlglot has `%` bind as loosely as `+`.
        "TERM": {token: kind for token, kind in usual.TERM.items() if token != remainder},
        "FACTOR": {**usual.FACTOR, remainder: exp.Mod},
    }
    tokens = dialect.tokenize(sql)
    for token in tokens:
        if source == "spark" and token.token_type.name == "STRING":
            _check_escapes(sql[token.start : token.end + 1])
    trees = type("Parser", (usual,), settings)(dialect=dialect).parse(tokens, sql)
    return [tree for tree in trees if tree is not None and tree.key != "semicolon"]


def _check_escapes(literal: str) -> None:
    """sqlglot and Spark read the other escapes differently."""
    for escape in re.findall(r"\\.", literal, re.DOTALL):
        if escape[1] not in "\\'\"ntr%_":
            hint = "write the character itself, or two backslashes for one"
            raise Untranslatable(f"`{escape}` in a string", hint, literal)


def _options(node: Any) -> set[str]:
    return {name for name, value in node.args.items() if value not in (None, False, [], "")}


def _describe(node: Any) -> Argument:
    sign, number = (-1, node.this) if node.key == "neg" else (1, node)
    if number.key == "literal" and not number.is_string and number.name.isdigit():
        return Argument(integer=sign * int(number.name))
    return Argument(string=node.name if node.key == "literal" and node.is_string else None)


class Translator:
    """A method `_on_<kind>` takes over nodes of that kind. One named `_mend_<kind>` is given plain
    nodes whose children are done, and returns another node or None."""

    def __init__(self, source: str, target: str) -> None:
        self._source = source
        self._target = target

    def translate(self, tree: Any) -> str:
        dialect = sqlglot.Dialect.get_or_raise(self._target)
        kind = type("Generator", (dialect.generator_class,), {"written_sql": _write})
        generator = kind(
            dialect=dialect, comments=False, unsupported_level=sqlglot.ErrorLevel.RAISE
        )
        return str(generator.generate(self._visit(tree)))

    def _visit(self, node: Any) -> Any:
        done = self._convert(node)
        around = done.meta.pop("around", None)
        return Written(this=f"({around})", expressions=[done]) if around else done

    def _convert(self, node: Any) -> Any:
        if hasattr(self, f"_on_{node.key}"):
            return getattr(self, f"_on_{node.key}")(node)
        if node.key in _AS_CALLS:
            name, options = _AS_CALLS[node.key]
            self._allow(node, f"{options} {' '.join(_REMARKS)}")
            values = [node.args[option] for option in options.split() if node.args.get(option)]
            return self._call(name, values[0] if options == "expressions" and values else values)
        return self._plain(node)

    def _refuse(self, node: Any, hint: str | None = None) -> Untranslatable:
        text = " ".join(node.sql(self._source).split())
        return Untranslatable(f"`{text if len(text) <= 60 else text[:57] + '...'}`", hint)

    def _allow(self, node: Any, options: str) -> None:
        for option in sorted(_options(node) - set(options.split())):
            value = node.args[option]
            culprit = value[0] if isinstance(value, list) else value
            raise self._refuse(culprit if isinstance(culprit, exp.Expression) else node)

    def _plain(self, node: Any) -> Any:
        if node.key == "ignorenulls":
            raise Untranslatable("IGNORE NULLS", word="ignore")
        if node.key not in _PLAIN:
            raise self._refuse(node)
        self._allow(node, _PLAIN[node.key])
        for option in _PLAIN[node.key].split():
            value = node.args.get(option)
            if isinstance(value, list):
                node.set(option, [self._visit(item) for item in value])
            elif node.key in ("window", "filter") and option == "this":
                # What goes around an aggregate goes around its FILTER and OVER too.
                node.set(option, self._convert(value))
                node.meta["around"] = node.this.meta.pop("around", None)
            elif isinstance(value, exp.Expression):
                node.set(option, self._visit(value))
        return getattr(self, f"_mend_{node.key}", lambda _: None)(node) or node

    def _prepare(self, name: str, arguments: list[Any]) -> tuple[Call, list[Any]]:
        done = [self._visit(argument) for argument in arguments]
        return Call(name, [_describe(item) for item in done], self._source, self._target), done

    def _call(
        self, name: str, arguments: list[Any], distinct: bool = False, order: Any = None
    ) -> Any:
        try:
            call, done = self._prepare(name, arguments)
            rule = translate_call(call)
        except Untranslatable as refusal:
            refusal.word = refusal.word or name
            raise
        sql = rule.call if isinstance(rule, Aggregate) else f"({rule})"
        if (distinct and "{distinct}" not in sql) or (order and "{order}" not in sql):
            raise Untranslatable(f"DISTINCT or ORDER BY in {name}()", word=name)
        written = Written(this=sql, expressions=done, order=order and self._visit(order))
        written.meta.update(distinct=distinct, aggregates=isinstance(rule, Aggregate))
        if isinstance(rule, Aggregate) and rule.around != "{0}":
            written.meta["around"] = rule.around
        return written

    # Calls, and the syntax that stands for them

    def _on_anonymous(self, node: Any) -> Any:
        name, arguments, order = node.name.lower(), list(node.expressions), None
        if arguments and arguments[-1].key == "order":
            order = arguments.pop()
            arguments.append(order.this.pop())
        distinct = bool(arguments) and arguments[0].key == "distinct"
        if distinct:
            arguments[:1] = arguments[0].expressions
        if node.parent.key == "table":
            if name != "generate_series" or not node.parent.alias_column_names:
                raise Untranslatable(f"{name}() in FROM", word=name)
            series = self._call("<series>", arguments)
            series.set("this", series.this[1:-1])
            return series
        if name in ("unnest", "explode") and (node.parent.key, node.arg_key) != ("alias", "this"):
            raise Untranslatable(f"{name}() here", "make it a column with a name", name)
        return self._call(name, arguments, distinct, order)

    def _on_extract(self, node: Any) -> Any:
        return self._call("extract", [exp.Literal.string(node.name), node.expression])

    def _on_trim(self, node: Any) -> Any:
        self._allow(node, "this expression position")
        name = {"LEADING": "ltrim", "TRAILING": "rtrim"}.get(node.args.get("position"), "trim")
        if node.expression is None:
            return self._call(name, [node.this])
        return self._call(f"<{name}>", [node.this, node.expression])

    def _on_bracket(self, node: Any) -> Any:
        """sqlglot has made a literal index count from 0, unless it is one into a literal."""
        if node.this.key not in ("column", "anonymous", "array"):
            raise self._refuse(node)
        return self._call("[]", [node.this, *node.expressions])

    def _on_cast(self, node: Any) -> Any:
        self._allow(node, "this to")
        call, done = self._prepare("cast", [node.this])
        sizes = [size.name for size in node.to.expressions]
        sql = translate_cast(call, node.to.this.name.lower(), sizes)
        return Written(this=f"({sql})", expressions=done)

    def _on_interval(self, node: Any) -> Any:
        unit = node.text("unit").lower()
        if node.this.key == "literal":
            span = f"{node.this.name} {unit}".strip().lower()
            if re.fullmatch(rf"(?:-?\d+ {_UNIT})(?: \d+ {_UNIT})*", span):
                return Written(this=f"INTERVAL '{span}'")
        elif re.fullmatch(_UNIT, unit):
            amount = self._visit(node.this)
            return Written(this=f"(TRUNC({{0}}) * INTERVAL '1 {unit}')", expressions=[amount])
        raise self._refuse(node, "write whole numbers of years, months, weeks, days and so on")

    def _on_rawstring(self, node: Any) -> Any:
        return exp.Literal.string(node.name)

    # Clauses

    def _on_select(self, node: Any) -> Any:
        views = node.args.pop("laterals", None) or []
        for view in views:
            node.append("joins", self._join_for(view))
        if self._target == "postgres" and node.args.get("qualify"):
            # sqlglot filters outside the query, by a column that a star would give out too.
            clauses = _options(node) & {"distinct", "order", "limit", "offset"}
            if clauses or any(item.is_star for item in node.expressions):
                raise Untranslatable(
                    "QUALIFY with *, DISTINCT, ORDER BY or LIMIT",
                    "list the columns, and put the rest in an outer query",
                    "qualify",
                )
        return self._plain(node)

    def _join_for(self, view: Any) -> Any:
        """Spark's LATERAL VIEW, as a lateral subquery."""
        self._allow(view, "this view alias")
        columns = view.args["alias"].columns if view.args.get("alias") else []
        if view.this.name.lower() != "explode" or len(columns) != 1:
            raise self._refuse(view)
        rows = exp.Select(expressions=[exp.Alias(this=view.this, alias=columns[0].copy())])
        subquery = exp.Subquery(this=rows, alias=view.args["alias"])
        return exp.Join(this=exp.Lateral(this=subquery), kind="CROSS")

    def _on_lateral(self, node: Any) -> Any:
        self._allow(node, "this alias")
        if node.this.key != "subquery":
            raise self._refuse(node)
        node.set("this", self._visit(node.this))
        if node.args.get("alias"):
            node.set("alias", self._visit(node.args["alias"]))
        return node

    def _mend_select(self, node: Any) -> None:
        """PostgreSQL has no GROUP BY ALL."""
        group = node.args.get("group")
        if group is None or not group.args.get("all") or self._target != "postgres":
            return
        keys = []
        for position, item in enumerate(node.expressions, 1):
            if item.is_star or item.find(exp.Window, exp.Select):
                raise Untranslatable("GROUP BY ALL with *, OVER or a subquery", "list the keys")
            if item.find(exp.Column) and not any(n.meta.get("aggregates") for n in item.walk()):
                keys.append(exp.Literal.number(position))
        node.set("group", exp.Group(expressions=keys or [exp.Tuple()]))

    def _mend_join(self, node: Any) -> None:
        """sqlglot makes a subquery of a SEMI or ANTI join, if it has ON."""
        if node.kind in ("SEMI", "ANTI") and not node.args.get("on"):
            raise Untranslatable(f"this {node.kind} JOIN", "write it with ON", node.kind)

    def _mend_values(self, node: Any) -> None:
        if not node.alias_column_names:
            raise Untranslatable("VALUES without names", "name its columns", "values")

    def _mend_star(self, node: Any) -> None:
        if self._target == "postgres" and node.args.get("except_"):
            raise self._refuse(node, "list the columns")

    def _mend_identifier(self, node: Any) -> None:
        """A name in one dialect is a keyword in another, and Spark's backticks keep no case."""
        is_plain = not node.quoted or (
            self._source == "spark" and re.fullmatch(r"[A-Za-z_]\w*", node.name)
        )
        if is_plain and self._target == "postgres":
            node.set("this", re.sub("[A-Z]+", lambda run: run[0].lower(), node.name))
        node.set("quoted", True)

    def _mend_literal(self, node: Any) -> Any:
        """With an exponent, a number is a double in DuckDB and Spark."""
        if not node.is_string and "e" in node.name.lower() and self._source != "postgres":
            return Written(this=f"CAST({node.name} AS DOUBLE PRECISION)")
        return None

    def _mend_dpipe(self, node: Any) -> None:
        """In Spark alone, `||` binds as tightly as `+`."""
        if self._source == "spark" and node.expression.key in ("add", "sub"):
            raise Untranslatable("`+` or `-` after `||`", "add brackets")

    def _mend_not(self, node: Any) -> Any:
        """sqlglot writes `a IS NOT NULL` as `NOT a IS NULL`, which binds more loosely."""
        return exp.Paren(this=node) if isinstance(node.parent, exp.Binary | exp.Predicate) else None

    def _mend_like(self, node: Any) -> Any:
        """Only in DuckDB does a backslash escape nothing by default."""
        if "duckdb" not in (self._source, self._target) or node.parent.key == "escape":
            return None
        escape = exp.Literal.string("" if self._source == "duckdb" else "\\")
        return exp.Escape(this=node, expression=escape)

    _mend_ilike = _mend_like
