"""The functions and casts that are translated. The tests compare the values of each.

A key holds names, and then the numbers of arguments, or `*` for one or more. The types of the
arguments are not known, so a rule must be right for every type, or fail on the engine.
"""

from __future__ import annotations

import re

from ingot._sql import patterns, times
from ingot._sql.call import Aggregate, Call, Rule, Untranslatable, quote

_LAST_DAY = (
    "CAST(DATE_TRUNC('month', CAST({0} AS TIMESTAMP)) + INTERVAL '1 month' - INTERVAL '1 day'"
    " AS DATE)"
)


def _arguments(call: Call) -> str:
    return ", ".join(f"{{{index}}}" for index in range(len(call)))


def _same(call: Call) -> str:
    return f"{call.name.upper()}({_arguments(call)})"


def _aggregate(call: Call) -> Aggregate:
    return Aggregate(f"{call.name.upper()}({{distinct}}{_arguments(call)})")


def _sum(call: Call) -> Aggregate:
    """PostgreSQL adds reals in single precision. The product is a double, and changes no other."""
    return Aggregate(call.pick("SUM({distinct}{0} * 1)", "SUM({distinct}{0})"))


def _collect(call: Call) -> Aggregate:
    distinct = "DISTINCT " if call.name == "collect_set" else "{distinct}"
    return Aggregate(
        f"ARRAY_AGG({distinct}{{0}})",
        call.pick(
            "COALESCE(ARRAY_REMOVE({0}, NULL), '{{}}')",
            "COALESCE(LIST_FILTER({0}, lambda item: item IS NOT NULL), [])",
        ),
    )


def _value_at_extreme(call: Call) -> Aggregate:
    """DuckDB passes over a row whose value is NULL, and Spark does not."""
    order = "DESC" if "max" in call.name else "ASC"
    counts = "{1} IS NOT NULL" + (" AND {0} IS NOT NULL" if call.source == "duckdb" else "")
    return Aggregate(f"ARRAY_AGG({{0}} ORDER BY {{1}} {order}) FILTER (WHERE {counts})", "({0})[1]")


def _round(call: Call) -> str:
    """DuckDB rounds a float's product with a power of ten, and Spark the float's shortest text."""
    digits = call.integer(1, default=0)
    if call.source == "spark":
        exact = call.pick("DECIMAL", "DECIMAL(38, 18)")
        return f"ROUND(CAST(CAST({{0}} AS TEXT) AS {exact}), {digits})"
    if digits < 0:
        return f"ROUND(CAST(CAST({{0}} AS TEXT) AS DECIMAL), {digits})"
    rounded = f"ROUND(CAST(CAST({{0}} * {10**digits}.0 AS TEXT) AS DECIMAL))"
    return f"{rounded} * 0.{'1':0>{digits}}" if digits else rounded


def _substring(call: Call) -> str:
    """A negative start counts from the end, and Spark takes 0 for 1."""
    if all((argument.integer or 0) > 0 for argument in call.arguments[1:]):
        return f"SUBSTR({_arguments(call)})"
    zero = "WHEN {1} = 0 THEN 1 " if call.source == "spark" else ""
    start = f"CAST(CASE WHEN {{1}} < 0 THEN LENGTH({{0}}) + {{1}} + 1 {zero}ELSE {{1}} END AS INT)"
    first = f"CASE WHEN {start} < 1 THEN 1 ELSE {start} END"
    if len(call) == 2:
        return f"SUBSTR({{0}}, {first})"
    if call.source == "duckdb":
        # Before the text's start DuckDB has one answer for ASCII and another for the rest. The
        # negative length makes that an error.
        length = "CASE WHEN {1} < -LENGTH({0}) THEN -1 ELSE CAST({2} AS INT) END"
        return f"SUBSTR({{0}}, {start}, {length})"
    length = f"CAST({{2}} AS INT) + {start} - {first}"
    return f"SUBSTR({{0}}, {first}, CASE WHEN {length} < 0 THEN 0 ELSE {length} END)"


def _end_of_text(call: Call) -> str:
    """A negative length gives no text in Spark, and elsewhere all but that much."""
    length = "CASE WHEN {1} < 0 THEN 0 ELSE {1} END" if call.source == "spark" else "{1}"
    return f"{call.name.upper()}({{0}}, CAST({length} AS INT))"


def _pad(call: Call) -> str:
    padding = "{2}" if len(call) > 2 else "' '"
    return f"{call.name.upper()}({call.text(0)}, CAST({{1}} AS INT), {padding})"


def _format(call: Call) -> str:
    """DuckDB gives a decimal to the format as a double, which has no zeros at its end."""
    pieces = call.string(0).split("{}")
    if len(pieces) != len(call) or re.search("[{}]", "".join(pieces)):
        raise Untranslatable("this format()", "write only {} in it, once for each value")
    parts = [quote(pieces[0])]
    for index in range(1, len(call)):
        text = call.text(index)
        if call.arguments[index].string is None:
            text = (
                f"CASE CAST(PG_TYPEOF({{{index}}}) AS TEXT) WHEN 'numeric' THEN"
                f" REGEXP_REPLACE('' || {{{index}}}, '([.][0-9]*[1-9]|[.]0)0+$', '\\1')"
                f" ELSE {text} END"
            )
        parts += [text, quote(pieces[index])]
    return " || ".join(parts)


def _separator(call: Call) -> str:
    if not call.string(1):
        raise Untranslatable(f"{call.name}() with an empty separator")
    return "{1}"


def _string_split(call: Call) -> str:
    return f"CASE {{0}} WHEN '' THEN ARRAY[''] ELSE STRING_TO_ARRAY({{0}}, {_separator(call)}) END"


def _split_part(call: Call) -> str:
    if call.integer(2, default=0) == 0:
        raise Untranslatable("part 0 of split_part()")
    found = f"SPLIT_PART({{0}}, {_separator(call)}, {{2}})"
    return call.pick(found, f"CASE WHEN {{0}} IS NOT NULL THEN {found} END")


def _sha2(call: Call) -> str:
    bits = call.integer(1, default=256) or 256
    if bits != 256 and (call.target, bits) not in (("postgres", 384), ("postgres", 512)):
        raise Untranslatable(f"sha2() of {bits} bits")
    return call.pick(f"ENCODE(SHA{bits}(CONVERT_TO({{0}}, 'UTF8')), 'hex')", "SHA256({0})")


def _element(call: Call, position: int) -> str:
    """In DuckDB, brackets would also look a key up in a map."""
    if position < 1:
        raise Untranslatable("an index that is computed, or before the first element")
    return call.pick(f"({{0}})[{position}]", f"LIST_EXTRACT({{0}}, {position})")


def _array(call: Call) -> str:
    return f"ARRAY[{_arguments(call)}]"


def _formatted(text: str | None = None) -> Rule:
    return lambda call: times.write(call, "CAST({0} AS TIMESTAMP)", text or call.string(1))


def _parsed(call: Call) -> str:
    return times.read(call, call.string(1))


def _integer_division(call: Call) -> str:
    """A sum of integers is a NUMERIC in PostgreSQL, whose quotient would have a fraction."""
    is_whole = (
        "CAST(PG_TYPEOF({0} + {1}) AS TEXT) = 'numeric' AND SCALE(CAST({0} + {1} AS DECIMAL)) = 0"
    )
    rest = "CAST(CAST({0} AS DECIMAL) % CAST(NULLIF({1}, 0) AS DECIMAL) AS INT)"
    return f"({{0}} - CASE WHEN {is_whole} THEN {rest} ELSE 0 END) / NULLIF({{1}}, 0)"


# A name that no function could have is that of an operator, or of other syntax.
_EVERYWHERE: dict[str, Rule] = {
    "abs ceil ceiling floor sign sqrt exp length lower upper md5 1": _same,
    "nullif 2": _same,
    "replace 3": _same,
    "coalesce greatest least *": _same,
    "trim ltrim rtrim 1": lambda call: f"{call.name.upper()}({{0}}, ' ')",
    "<trim> 2": lambda call: call.pick("BTRIM({0}, {1})", "TRIM({0}, {1})"),
    "<ltrim> 2": "LTRIM({0}, {1})",
    "<rtrim> 2": "RTRIM({0}, {1})",
    "<position> 2": "STRPOS({0}, {1})",
    "left right 2": _end_of_text,
    "power pow 2": "POWER(CAST({0} AS DOUBLE PRECISION), {1})",
    "% mod 2": "{0} % NULLIF({1}, 0)",
    "date_part extract 2": times.date_part,
    "date_trunc 2": times.date_trunc,
    "make_date 3": "MAKE_DATE(CAST({0} AS INT), CAST({1} AS INT), CAST({2} AS INT))",
    "current_date 0": "CURRENT_DATE",
    "now current_timestamp 0": "CURRENT_TIMESTAMP",
    "random 0": _same,
    "sum 1": _sum,
    "count avg min max bool_and bool_or 1": _aggregate,
    "stddev stddev_samp stddev_pop variance var_samp var_pop 1": _aggregate,
    "row_number rank dense_rank percent_rank cume_dist 0": _aggregate,
    "ntile first_value last_value 1": _aggregate,
    "lag lead 1 2 3": _aggregate,
}

_DUCKDB_AND_SPARK: dict[str, Rule] = {
    "/ 2": "CAST({0} AS DOUBLE PRECISION) / NULLIF({1}, 0)",
    "ifnull 2": "COALESCE({0}, {1})",
    "if 3": "CASE WHEN {0} THEN {1} ELSE {2} END",
    "round 1 2": _round,
    "concat_ws *": lambda call: f"CONCAT_WS({', '.join(call.texts())})",
    "substr substring 2 3": _substring,
    "lpad rpad 2 3": _pad,
    "repeat 2": "REPEAT({0}, CAST({1} AS INT))",
    "translate 3": _same,
    "instr 2": "STRPOS({0}, {1})",
    "contains 2": "STRPOS({0}, {1}) > 0",
    "split_part 3": _split_part,
    "regexp_extract 2 3": patterns.extract,
    "[] 2": lambda call: _element(call, call.integer(1, default=0) + 1),
    "year quarter month day hour minute second 1": times.named_part,
    "dayofmonth dayofweek dayofyear weekofyear 1": times.named_part,
    "last_day 1": _LAST_DAY,
    "uuid 0": "CAST(GEN_RANDOM_UUID() AS TEXT)",
    "max_by min_by 2": _value_at_extreme,
}

_DUCKDB: dict[str, Rule] = {
    "// 2": _integer_division,
    "ln log10 1": _same,
    "log 1": "LOG10({0})",
    "len 1": "LENGTH({0})",
    "concat *": lambda call: f"CONCAT({', '.join(call.texts())})",
    "format *": _format,
    "strpos starts_with 2": _same,
    "ends_with 2": "RIGHT({0}, LENGTH({1})) = {1}",
    "trim 2": "BTRIM({0}, {1})",
    "ltrim rtrim 2": _same,
    "sha256 1": _sha2,
    "string_split str_split 2": _string_split,
    "regexp_matches 2": patterns.search,
    "~ regexp_full_match 2": patterns.match_whole,
    "regexp_replace 3 4": patterns.replace,
    "[,] *": _array,
    "array_length 1": "CARDINALITY({0})",
    "unnest 1": _same,
    "<series> 2": "GENERATE_SERIES(CAST({0} AS BIGINT), {1})",
    "week isodow 1": times.named_part,
    "dayname 1": _formatted("%A"),
    "monthname 1": _formatted("%B"),
    "strftime 2": _formatted(),
    "strptime 2": _parsed,
    "date_diff datediff 3": times.date_diff,
    "epoch 1": "CAST(EXTRACT(EPOCH FROM {0}) AS DOUBLE PRECISION)",
    "to_timestamp 1": _same,
    "count_if 1": Aggregate("SUM(CAST({0} AS INT))"),
    "string_agg 1": lambda call: Aggregate(f"STRING_AGG({{distinct}}{call.text(0)}, ','{{order}})"),
    "string_agg 2": lambda call: Aggregate(
        f"STRING_AGG({{distinct}}{call.text(0)}, {{1}}{{order}})"
    ),
    "list array_agg 1": Aggregate("ARRAY_AGG({distinct}{0}{order})"),
    "arg_max arg_min 2": _value_at_extreme,
}

_SPARK: dict[str, Rule] = {
    "// 2": lambda call: call.pick(
        "CAST(DIV({0}, NULLIF({1}, 0)) AS BIGINT)", "CAST(TRUNC({0} // NULLIF({1}, 0)) AS BIGINT)"
    ),
    "^ 2": lambda call: call.pick("{0} # {1}", "XOR({0}, {1})"),
    "nvl 2": "COALESCE({0}, {1})",
    "nvl2 3": "CASE WHEN {0} IS NOT NULL THEN {1} ELSE {2} END",
    "isnull 1": "{0} IS NULL",
    "isnotnull 1": "{0} IS NOT NULL",
    "ln log 1": "LN(CASE WHEN {0} > 0 THEN CAST({0} AS DOUBLE PRECISION) END)",
    "log10 1": "LOG10(CASE WHEN {0} > 0 THEN CAST({0} AS DOUBLE PRECISION) END)",
    "rand 0": "RANDOM()",
    "char_length 1": "LENGTH({0})",
    "concat *": lambda call: " || ".join(call.texts()),
    "locate 2": "STRPOS({1}, {0})",
    "startswith 2": "STARTS_WITH({0}, {1})",
    "endswith 2": "RIGHT({0}, LENGTH({1})) = {1}",
    "sha2 2": _sha2,
    "split 2": patterns.split,
    "rlike regexp_like 2": patterns.search,
    "regexp_replace 3": patterns.replace,
    "array *": _array,
    "size 1": lambda call: f"COALESCE({call.pick('CARDINALITY', 'ARRAY_LENGTH')}({{0}}), -1)",
    "element_at 2": lambda call: _element(call, call.integer(1, default=0)),
    "explode 1": "UNNEST({0})",
    "weekday 1": "CAST(EXTRACT(ISODOW FROM CAST({0} AS DATE)) AS INT) - 1",
    "trunc 2": times.trunc,
    "date_format 2": _formatted(),
    "to_date date 1": "CAST({0} AS DATE)",
    "to_date 2": lambda call: f"CAST({_parsed(call)} AS DATE)",
    "to_timestamp 1": times.WALL_CLOCK,
    "to_timestamp 2": _parsed,
    "datediff 2": "CAST({0} AS DATE) - CAST({1} AS DATE)",
    "date_add 2": "CAST({0} AS DATE) + CAST({1} AS INT)",
    "date_sub 2": "CAST({0} AS DATE) - CAST({1} AS INT)",
    "add_months 2": "CAST(CAST({0} AS DATE) + {1} * INTERVAL '1 month' AS DATE)",
    "unix_timestamp 0": times.seconds_since_epoch("CURRENT_TIMESTAMP"),
    "unix_timestamp 1": times.seconds_since_epoch("{0}"),
    "unix_timestamp 2": lambda call: times.seconds_since_epoch(_parsed(call)),
    "from_unixtime 1 2": times.from_unixtime,
    "from_utc_timestamp 2": times.from_utc,
    "count_if 1": Aggregate("COUNT(CASE WHEN {0} THEN 1 END)"),
    "collect_list collect_set 1": _collect,
}

_POSTGRES: dict[str, Rule] = {"/ 2": "{0} // {1}"}

RULES = {
    "duckdb": _EVERYWHERE | _DUCKDB_AND_SPARK | _DUCKDB,
    "spark": _EVERYWHERE | _DUCKDB_AND_SPARK | _SPARK,
    "postgres": _EVERYWHERE | _POSTGRES,
}


def translate_call(call: Call) -> str | Aggregate:
    is_known = False
    for key, rule in RULES[call.source].items():
        words = key.split()
        if call.name in words:
            if str(len(call)) in words or (words[-1] == "*" and len(call) > 0):
                return rule(call) if callable(rule) else rule
            is_known = True
    what = f"{call.name}()" if call.name.isidentifier() else f"`{call.name.strip('<>')}`"
    raise Untranslatable(f"{what} with this many arguments" if is_known else what)


_TYPES = {
    "smallint": "SMALLINT", "int": "INT", "bigint": "BIGINT", "decimal": "DECIMAL",
    "float": "REAL", "double": "DOUBLE PRECISION", "boolean": "BOOLEAN", "date": "DATE",
    "timestamp": "TIMESTAMP", "timestampntz": "TIMESTAMP", "timestamptz": "TIMESTAMPTZ",
}  # fmt: skip


def _cut_to_integer(call: Call, spelled: str) -> str:
    """Spark cuts a fraction off, where the others round it."""
    if call.target == "postgres":
        # Text keeps every digit of a float, and lets a boolean be told from a number.
        return (
            "CAST(CASE CAST({0} AS TEXT) WHEN 'true' THEN 1 WHEN 'false' THEN 0"
            f" ELSE TRUNC(CAST(CAST({{0}} AS TEXT) AS DECIMAL)) END AS {spelled})"
        )
    # A whole number is cast directly, since a double cannot hold every one.
    real = "CAST({0} AS DOUBLE)"
    return (
        f"CASE WHEN {real} = TRUNC({real}) THEN CAST({{0}} AS {spelled})"
        f" ELSE CAST(TRUNC({real}) AS {spelled}) END"
    )


def translate_cast(call: Call, kind: str, sizes: list[str]) -> str:
    """`kind` is sqlglot's name for the type, which is `timestamptz` for Spark's TIMESTAMP."""
    is_spark = call.source == "spark"
    if kind == "text" and call.source != "postgres":
        return f"CAST({call.text(0)} AS TEXT)"
    if kind == "decimal" and (sizes or is_spark):
        return f"CAST({{0}} AS DECIMAL({', '.join(sizes) or '10, 0'}))"
    if kind not in _TYPES or kind == "decimal" or sizes:
        raise Untranslatable(f"this cast to {kind.upper()}")
    if is_spark and kind.endswith("int"):
        return _cut_to_integer(call, _TYPES[kind])
    if is_spark and kind == "timestamptz":
        return times.WALL_CLOCK
    return f"CAST({{0}} AS {_TYPES[kind]})"
