"""What the author of a loader sees: the decorator, and the context."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar, overload

from ingot._context import Context

if TYPE_CHECKING:
    from ingot._context import MaterializationContext

_Function = TypeVar("_Function", bound=Callable[..., object])

MARK = "__ingot_loader__"


class LoaderContext(Context):
    def __init__(self, ctx: MaterializationContext, current_cursor_value: Any) -> None:
        super().__init__(ctx._host, ctx._transactions)
        # The greatest value of `cursor_column`; None on a first load.
        self.current_cursor_value = current_cursor_value
        self.is_reload = False
        self.target = self.build_target
        self.query = self.execute_sql
        self.progress = self.on_progress


@overload
def loader(function: _Function, /) -> _Function: ...
@overload
def loader(**settings: Any) -> Callable[[_Function], _Function]: ...
def loader(function: Any = None, /, **settings: Any) -> Any:
    """Marks the function that fills the managed source of its name, or of `name=`.

    `write_strategy`, `cursor_column` and `unique_key` apply where the source gives none.
    """

    def mark(decorated: _Function) -> _Function:
        setattr(decorated, MARK, settings)
        return decorated

    return mark if function is None else mark(function)
