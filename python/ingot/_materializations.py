"""Loads a project's materializations, and runs one for one model."""

from __future__ import annotations

import os
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from ingot import _cancelling, _output, _project
from ingot._adapter import relation_sql
from ingot._context import MaterializationContext
from ingot._errors import IngotError, at_definition, project_frames
from ingot._host import Host
from ingot._options import describe_options
from ingot._records import MaterializationResult
from ingot._transactions import Transactions

Function = Callable[[MaterializationContext], object]

_SUSPENDS = 0x20 | 0x80 | 0x200  # the code flags of generators and coroutines
_loaded: list[Function] = []

_cancelling.install()


def _find_function(module: object, file: str) -> Function:
    function: Any = getattr(module, "materialize", None)
    hint = "write `def materialize(ctx):` at the top level of the file"
    if not callable(function):
        message = f'"{file}" defines no function "materialize"'
        raise IngotError(message, code="invalid_plugin", file=file, hint=hint)
    code = getattr(function, "__code__", None)
    if code is not None and code.co_flags & _SUSPENDS:
        message = '"materialize" must be a plain function, with no `async` or `yield`'
        raise at_definition(function, message, code="invalid_plugin", hint=hint)
    found: Function = function
    return found


def load(name: str, path: str) -> dict[str, Any]:
    """A folder stands for the loader, somewhere in it, of the managed source `name`."""
    path = os.path.join(_project.root(), path)
    if not path.lower().endswith(".py"):
        from ingot import _loading

        _loaded.append(_loading.find(name, path))
        return {
            "key": len(_loaded) - 1,
            "summary": "Fills a source from Python.",
            "options": [],
            "accumulates": _loading.accumulates(_loaded[-1]),
        }

    file = _project.relative(path)
    module = _project.load_file(path)
    options = describe_options(getattr(module, "OPTIONS", ()), file)
    _loaded.append(_find_function(module, file))
    summary = (module.__doc__ or "").strip().partition("\n")[0]
    sample = str(getattr(module, "SAMPLE_HEADER", "")) or None
    return {
        "key": len(_loaded) - 1,
        "summary": summary,
        "options": options,
        "sample_header": sample,
    }


def _check_result(function: Function, result: Any, destination: str) -> MaterializationResult:
    if result is None:
        return MaterializationResult(destination)
    # By name, since an installed SQLBuild has a class of its own.
    if type(result).__name__ != MaterializationResult.__name__ and not isinstance(
        result, MaterializationResult
    ):
        raise at_definition(
            function,
            f'"materialize" returned a {type(result).__name__}',
            code="invalid_result",
            hint="return a MaterializationResult, or None",
        )
    leftovers = result.cleanup_relations or ()
    return MaterializationResult(
        destination,
        bool(result.failed),
        result.error,
        (leftovers,) if isinstance(leftovers, str) else tuple(leftovers),
        tuple(result.audit_results or ()),
    )


def _find_failure(
    function: Function, ctx: MaterializationContext, result: MaterializationResult
) -> IngotError | None:
    blocking = [
        audit
        for audit in result.audit_results or ()
        if getattr(audit, "blocking", False) or audit.outcome == "error"
    ]
    if not blocking:
        message = str(result.error or "the materialization reported a failure")
        return (
            at_definition(function, message, code="materialization_failed")
            if result.failed
            else None
        )

    first = blocking[0]
    column = getattr(first, "column_name", None)
    subject = f'audit "{first.audit_name}"' + (f' of column "{column}"' if column else "")
    rows = f"{first.row_count} bad row{'s' * (first.row_count != 1)}"
    summary = f'{subject} failed for "{ctx.model_name}": {rows}'
    return IngotError(
        str(result.error or summary),
        code="audit_failed",
        detail=summary if result.error else None,
        **ctx._audit_places.get((first.audit_name, column), {}),
    )


def _clean_up(host: Host, result: MaterializationResult) -> None:
    for relation in result.cleanup_relations:
        name = relation_sql(host, relation)
        if name != host.facts["destination"]:
            host.request("drop", relation=name, if_exists=True, at_once=True)


def _run(function: Function, host: Host) -> None:
    transactions = Transactions(host)
    ctx = MaterializationContext(host, transactions)
    result = _check_result(function, function(ctx), ctx.destination)
    if transactions.has_open_block:
        message = '"materialize" returned with a transaction open'
        raise at_definition(function, message, hint="use `with ctx.transaction():`")

    # The changes end first, since their rollback would bring back what was cleaned up.
    try:
        failure = _find_failure(function, ctx, result)
        if failure is not None:
            host.request("conclude", commit=False)
            raise failure
        transactions.hand_over_state()
        host.request("conclude", commit=True)
    except IngotError:
        with suppress(IngotError):
            _clean_up(host, result)
        raise
    _clean_up(host, result)
    if ctx.is_first_run and not host.request("destination_exists"):
        # It is no error: a materialization may send its rows elsewhere, or have none yet.
        ctx.log.warning(
            f"nothing was built, so {ctx.destination} does not exist: "
            "publish a staged table with ctx.promote()"
        )


def run(key: int, handle: object) -> None:
    host = Host(handle)
    _output.thread.host = host
    _cancelling.running.add(host)
    try:
        _run(_loaded[key], host)
    except (TypeError, AttributeError, RecursionError) as error:
        if project_frames(error):
            raise
        # A wrong signature, result or state: no line of the user's was running.
        raise at_definition(_loaded[key], f"{type(error).__name__}: {error}") from None
    finally:
        _cancelling.running.discard(host)
        _output.finish_line()
        _output.thread.host = None
