"""Ends a run in which a router or a transport has gone wrong, and says where."""

import sys
import traceback
from collections.abc import Callable
from typing import NoReturn

from emulator.errors import RunError
from emulator.network.units import SECOND


class _BlamedError(RunError):
    pass


class OnError:
    """For a `with`. One made by `contextmanager` would let a StopIteration through."""

    def __init__(self, fail: Callable[[BaseException], NoReturn]) -> None:
        self._fail = fail

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        if error is not None:
            self._fail(error)


def blame(error: BaseException, culprit: str, kind: type, node: str | None, now: int) -> NoReturn:
    if isinstance(error, KeyboardInterrupt | _BlamedError):
        raise error
    frames = traceback.extract_tb(error.__traceback__)
    module_file = getattr(sys.modules.get(kind.__module__), "__file__", None)
    own = [f" ({frame.filename}:{frame.lineno})" for frame in frames if frame.filename == module_file]
    where = "in its shared state" if node is None else f"at node {node}"
    place = f"{where}, {abs(now) / SECOND:g} s {'before' if now < 0 else 'into'} the run"
    cause = f"{type(error).__name__}: {error}".removesuffix(": ") + (own[-1] if own else "")
    is_of_none = isinstance(error, TypeError) and "NoneType" in str(error)
    if is_of_none and getattr(kind, "revision", 0) is None and ".revision" in (frames[-1].line or ""):
        cause += "; `revision` is None until you set `revision = 0` on the class"
    raise _BlamedError(f"{culprit} failed {place}: {cause}") from error
