"""Lets a task sleep on one object again and again, and be resumed without a turn of the event loop.

With asyncio's own futures, each waking needs a new future and a turn of the loop, which together cost up to a
fifth of the engine's speed. So `Wakeup` poses as a future. That relies on how CPython's Task treats what its
coroutine yields, which is not a documented interface:

- It accepts any object whose `_asyncio_future_blocking` is true, and sets that to false.
- It hands `add_done_callback` the function that resumes the task, and that function calls `result`.
- To cancel the task it calls `cancel`. If that declines, it raises CancelledError at the next waking.

Nothing else in qroute depends on this, and `make kernel-test` tries it on the oldest and newest Python.
"""

import asyncio
from collections.abc import Callable
from contextvars import Context
from typing import Any


class Wakeup:
    """To wake the task, call `resume(wakeup)` from a callback of the loop. It runs until it next sleeps."""

    __slots__ = ("_asyncio_future_blocking", "get_loop", "is_cancelled", "resume", "yielded")

    def __init__(self) -> None:
        self.is_cancelled = False
        self.get_loop = asyncio.get_running_loop
        self._asyncio_future_blocking = True
        # What `__await__` yields to the Task. A tuple's iterator is much cheaper to make than a generator.
        self.yielded: Any = (self,)

    def __await__(self) -> Any:
        return iter(self.yielded)

    def add_done_callback(self, resume: Callable[["Wakeup"], object], *, context: Context) -> None:
        self.resume = resume
        self._asyncio_future_blocking = True

    # Any callable of no arguments will do, and one written in C is quicker to call.
    result = tuple

    def cancel(self, msg: object = None) -> bool:
        if not self.is_cancelled:
            self.is_cancelled = True
            self.get_loop().call_soon(self.resume, self)
        return False
