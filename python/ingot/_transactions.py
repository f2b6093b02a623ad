"""Transactions, and the model's state, which commits and rolls back with them.

The host runs the transactions, and keeps the state that it has been given in step with them. It
saves that state at its next commit, even one that only makes a side table. So edits to `ctx.state`
stay in the dict until a commit that is meant to save them, and only that dict is undone here.
"""

from __future__ import annotations

from types import TracebackType
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ingot._host import Host


def _copy_json(value: Any, path: str) -> Any:
    if isinstance(value, dict) and all(isinstance(key, str) for key in value):
        return {key: _copy_json(item, f"{path}[{key!r}]") for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        return [_copy_json(item, f"{path}[{i}]") for i, item in enumerate(value)]
    if value is None or isinstance(value, (str, int)):
        return value
    if isinstance(value, float) and value - value == 0:
        return value
    raise TypeError(f"{path} is not a JSON value: {value!r}")


class Transactions:
    def __init__(self, host: Host) -> None:
        self._host = host
        self._state: dict[str, Any] | None = None
        self._snapshots: list[dict[str, Any]] = []  # the dict as each open `with` block found it

    @property
    def has_open_block(self) -> bool:
        return bool(self._snapshots)

    @property
    def state(self) -> dict[str, Any]:
        if self._state is None:
            self._state = self._host.request("read_state")
        return self._state

    def replace_state(self, state: dict[str, Any]) -> None:
        """In place, since the user's code may hold on to the dict."""
        entries = dict(state)
        self.state.clear()
        self.state.update(entries)

    def hand_over_state(self) -> dict[str, Any] | None:
        """Gives the dict to the host, and returns what it replaces. None if it was never read."""
        if self._state is None:
            return None
        held: dict[str, Any] = self._host.request(
            "write_state", state=_copy_json(self._state, "ctx.state")
        )
        return held

    def promote(self, relation: str) -> None:
        held = self.hand_over_state()
        try:
            self._host.request("promote", relation=relation)
        except BaseException:
            if held is not None:
                self._host.request("write_state", state=held)
            raise

    def begin(self) -> None:
        snapshot = _copy_json(self.state, "ctx.state")
        self._host.request("begin")
        self._snapshots.append(snapshot)

    def rollback(self) -> None:
        self._host.request("rollback")
        self.replace_state(self._snapshots.pop())

    def commit(self) -> None:
        try:
            self.hand_over_state()
        except BaseException:
            self.rollback()
            raise
        snapshot = self._snapshots.pop()
        try:
            self._host.request("commit")
        except BaseException:
            self.replace_state(snapshot)
            raise


class Transaction:
    """Commits when its block ends, and rolls back when the block raises."""

    def __init__(self, transactions: Transactions) -> None:
        self._transactions = transactions
        self._discarded = False

    def discard(self) -> None:
        """Has the block end in a rollback, without an exception."""
        self._discarded = True

    def __enter__(self) -> Transaction:
        self._transactions.begin()
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        if kind is None and not self._discarded:
            self._transactions.commit()
        else:
            self._transactions.rollback()
