"""Regular expressions: from RE2's (DuckDB) and Java's (Spark) to PostgreSQL's and RE2's.

Every class is spelled out, since each library has its own idea of a letter, a space and a line.

PostgreSQL takes the longest match, and the others the first that they find. The two are the same
for a row of greedily repeated characters. So where it matters what was matched, and not only
whether anything was, there may be no `|`, no repeated group and no lazy repeat.
"""

from __future__ import annotations

import re
from dataclasses import dataclass

from ingot._sql.call import Call, Untranslatable, quote

_WORD = "[0-9A-Za-z_]"
_BOUNDARY = f"(?:(?<={_WORD})(?!{_WORD})|(?<!{_WORD})(?={_WORD}))"
_JAVA_LINE_ENDS = "\\n\\r\x85\u2028\u2029"
_CONTROLS = ("\\t", "\\n", "\\r", "\\f")
_PIECE = re.compile(
    r"(?P<repeat>[*+?]|\{\d+(?:,\d*)?\})(?P<mode>[?+]?)|\(\?.?|\[\^?(?:\\.|[^\\\]])+\]|\\.|.",
    re.DOTALL,
)


@dataclass
class _Pattern:
    sql: str
    groups: int
    may_be_empty: bool
    has_anchors: bool


def _refuse(piece: str, hint: str | None = None) -> Untranslatable:
    return Untranslatable(f"`{piece}` in this regular expression", hint)


def _class_members(call: Call, letter: str) -> str | None:
    spaces = " \\t\\n\\f\\r" + ("\\v" if call.source == "spark" else "")
    return {"d": "0-9", "w": _WORD[1:-1], "s": spaces}.get(letter)


def _character(piece: str) -> str:
    character = piece[-1]
    if piece in _CONTROLS:
        return piece
    if len(piece) > 1 and (character.isalnum() or not character.isascii()):
        raise _refuse(piece)
    return "\\" + character if character in "\\.^$|?*+()[]{}-" else character


def _bracket(call: Call, piece: str) -> str:
    opening = "[^" if piece.startswith("[^") else "["
    members = re.findall(r"\\.|.", piece[len(opening) : -1], re.DOTALL)
    if not members or "[" in members or "&&" in piece or re.search(r"\\[dws]-[^\]]", piece):
        raise _refuse(piece)
    spelled = [
        "-" if member == "-" else _class_members(call, member[1:]) or _character(member)
        for member in members
    ]
    return opening + "".join(spelled) + "]"


def _one_character(call: Call, piece: str) -> str:
    members = _class_members(call, piece[1:].lower()) if piece[0] == "\\" else None
    if members is not None:
        return f"[^{members}]" if piece[1].isupper() else f"[{members}]"
    if piece == ".":
        return f"[^{_JAVA_LINE_ENDS}]" if call.source == "spark" else "[^\\n]"
    if piece in ("[", "{", "\\") or piece.startswith("(?"):
        raise _refuse(piece)
    return _bracket(call, piece) if piece[0] == "[" else _character(piece)


def _anchor(call: Call, piece: str, may_consume: bool) -> str:
    """Java's `$` also matches before a last line break."""
    if piece == "\\b":
        return call.pick(_BOUNDARY, "\\b")
    if piece in ("^", "\\A"):
        return "^"
    if piece == "\\z" or call.source != "spark":
        return "$"
    last_break = f"(?:\\r\\n|[{_JAVA_LINE_ENDS}])?$"
    if call.target == "duckdb" and not may_consume:
        raise _refuse("$", "write \\\\z, which means the very end of the text")
    return call.pick(f"(?={last_break})", last_break)


def _translate(call: Call, pattern: str, is_test: bool) -> _Pattern:
    pieces: list[str] = []
    groups = characters = 0
    has_anchors = False
    for found in _PIECE.finditer(pattern):
        piece = found[0]
        is_ambiguous = piece == "|" or found["mode"] or (found["repeat"] and pieces[-1:] == [")"])
        if found["mode"] == "+" or (is_ambiguous and not is_test):
            raise _refuse(piece, "repeat only single characters, greedily, and use no `|`")
        if piece in ("^", "$", "\\b", "\\A", "\\z"):
            has_anchors = True
            is_last = pattern[found.end() :][:1] in ("", "|")
            pieces.append(_anchor(call, piece, is_test and is_last))
        elif found["repeat"] or piece in ("(", "(?:", ")", "|"):
            groups += piece == "("
            characters -= bool(re.match(r"[*?]|\{0+\D", piece))
            pieces.append(piece)
        else:
            characters += 1
            pieces.append(_one_character(call, piece))
    return _Pattern(quote("".join(pieces)), groups, characters <= 0, has_anchors)


def _repeatable(call: Call) -> _Pattern:
    """The libraries go on from an empty match in different ways."""
    pattern = _translate(call, call.string(1), is_test=False)
    if pattern.may_be_empty:
        raise Untranslatable(f"{call.name}() with a pattern that may match no text")
    return pattern


def search(call: Call) -> str:
    pattern = _translate(call, call.string(1), is_test=True).sql
    return call.pick(f"{{0}} ~ {pattern}", f"REGEXP_MATCHES({{0}}, {pattern})")


def match_whole(call: Call) -> str:
    return "{0} ~ " + _translate(call, f"^(?:{call.string(1)})$", is_test=True).sql


def extract(call: Call) -> str:
    pattern = _translate(call, call.string(1), is_test=False)
    group = call.integer(2, default=1 if call.source == "spark" else 0)
    if not 0 <= group <= pattern.groups:
        raise Untranslatable(f"{call.name}() of a group that the pattern lacks")
    found = f"REGEXP_SUBSTR({{0}}, {pattern.sql}, 1, 1, '', {group})"
    return call.pick(
        f"COALESCE({found}, LEFT({{0}}, 0))", f"REGEXP_EXTRACT({{0}}, {pattern.sql}, {group})"
    )


def _replacement(call: Call, groups: int) -> str:
    """Spark names a group $1, and the others \\1."""
    sign = "$" if call.source == "spark" else "\\"

    def restate(found: re.Match[str]) -> str:
        if found[1] and 1 <= int(found[1]) <= min(groups, 9):
            return f"\\{int(found[1])}"
        raise Untranslatable(f"`{found[0]}` in this replacement")

    number = r"\d+" if call.source == "spark" else r"\d"
    return quote(re.sub(rf"{re.escape(sign)}({number})?|\\", restate, call.string(2)))


def replace(call: Call) -> str:
    flags = "g" if call.source == "spark" else call.string(3) if len(call) > 3 else ""
    if flags not in ("", "g"):
        raise Untranslatable(f"{call.name}() with the options '{flags}'")
    pattern = _repeatable(call) if flags else _translate(call, call.string(1), is_test=False)
    return f"REGEXP_REPLACE({{0}}, {pattern.sql}, {_replacement(call, pattern.groups)}, '{flags}')"


def split(call: Call) -> str:
    pattern = _repeatable(call)
    if pattern.has_anchors:
        raise Untranslatable("split() at an anchor")
    return f"REGEXP_SPLIT_TO_ARRAY({{0}}, {pattern.sql})"
