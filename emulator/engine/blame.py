"""Ends a run in which a router or a transport has gone wrong, and says where."""

import sys
import traceback
from typing import NoReturn

from emulator.errors import RunError
from emulator.network.units import SECOND


class _BlamedError(RunError):
    pass


def blame(error: BaseException, culprit: str, kind: type, node: str | None, now: int) -> NoReturn:
    if isinstance(error, KeyboardInterrupt | _BlamedError):
        raise error
    frames = traceback.extract_tb(error.__traceback__)
    module_file = getattr(sys.modules.get(kind.__module__), "__file__", None)
    own = [f" ({frame.filename}:{frame.lineno})" for frame in frames if frame.filename == module_file]
    where = "in its shared state" if node is None else f"at node {node}"
    place = f"{where}, {abs(now) / SECOND:g} s {'before' if now < 0 else 'into'} the run"
    cause = f"{type(error).__name__}: {error}".removesuffix(": ") + (own[-1] if own else "")
    raise _BlamedError(f"{culprit} failed {place}: {cause}") from error
