"""A module's `OPTIONS`: the header keys that its materialization takes."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from ingot._errors import IngotError

# In the order of INGOT_OPTION_*.
_TYPE_NAMES = ("text", "boolean", "integer", "number", "duration", "names", "list", "map", "any")
_PYTHON_TYPES: dict[object, str] = {
    str: "text",
    bool: "boolean",
    int: "integer",
    float: "number",
    list: "list",
    dict: "map",
    object: "any",
}


class Option(NamedTuple):
    """One header key. Its value arrives in `ctx.options`.

    `type` is str, bool, int, float, list, dict, object (anything), "duration", or "names" (one
    word or a list of them).
    """

    name: str
    type: Any = str
    default: object = None
    choices: Sequence[str] = ()
    help: str = ""
    required: bool = False


def _as_option(name: object, entry: object) -> Option:
    if isinstance(entry, Option):
        return entry
    if isinstance(entry, Mapping):
        keywords: dict[str, Any] = {"name": name, **entry}
        return Option(**keywords)
    if isinstance(name, str):
        return Option(name, entry)
    raise TypeError(f"{entry!r} is not an Option")


def _as_written(value: object, nested: bool = False) -> str:
    """A default in the syntax of a model's header."""
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, (list, tuple)):
        return "[" + ", ".join(_as_written(item, True) for item in value) + "]"
    if isinstance(value, Mapping):
        return "(" + ", ".join(f"{k} {_as_written(v, True)}" for k, v in value.items()) + ")"
    if isinstance(value, str) and nested:
        return '"' + value.replace("\\", "\\\\").replace('"', '\\"') + '"'
    return "null" if value is None else str(value)


def _describe(option: Option) -> dict[str, Any]:
    if not isinstance(option.name, str) or not option.name.isidentifier():
        raise TypeError(f"{option.name!r} cannot name an option")
    type_name = _PYTHON_TYPES.get(option.type, option.type)
    if type_name not in _TYPE_NAMES:
        raise TypeError(f'option "{option.name}" has the unknown type {option.type!r}')
    choices = [str(choice) for choice in option.choices]
    if isinstance(option.choices, str) or any(len(choice.split()) != 1 for choice in choices):
        raise TypeError(f'the choices of option "{option.name}" must be a list of single words')
    return {
        "name": option.name.lower(),
        "type": _TYPE_NAMES.index(type_name),
        "help": str(option.help),
        "default": None if option.default is None else _as_written(option.default),
        "choices": " ".join(choices) or None,
        "required": bool(option.required),
    }


def describe_options(declared: Any, file: str) -> list[dict[str, Any]]:
    """Takes a list of `Option`, or a dict from each name to its type or to `Option`'s keywords."""
    try:
        entries = declared.items() if isinstance(declared, Mapping) else enumerate(declared)
        return [_describe(_as_option(name, entry)) for name, entry in entries]
    except TypeError as error:
        raise IngotError(
            f"invalid OPTIONS: {error}",
            code="invalid_plugin",
            file=file,
            hint='write OPTIONS = [Option("name", int, default=1, help="...")]',
        ) from None
