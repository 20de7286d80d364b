"""Lets a task sleep on one object again and again, and be resumed without a turn of the event loop.

The usual way needs a new future and a turn of the loop for each waking, which cost more than the hop that
the task wakes for. So the task always sleeps on one future that never finishes, and `wake` calls the callback
that it left there. That relies on how CPython's Task treats a future, which is not a documented interface:

- It accepts a future whose `_asyncio_future_blocking` is true, and adds a callback that resumes the task.
- That callback is the same each time, and takes any finished future.

Nothing else in qroute depends on this, and `make kernel-test` tries it on the oldest and newest Python.
"""

import asyncio
from typing import Any


class Wakeup:
    __slots__ = ("_finished", "_is_asleep", "_never", "_resume", "_take_back")

    def __init__(self) -> None:
        loop = asyncio.get_running_loop()
        self._never: Any = loop.create_future()
        self._finished: Any = loop.create_future()
        self._finished.set_result(None)
        self._take_back: Any = self._never.remove_done_callback
        self._resume: Any = None
        self._is_asleep = False

    def __await__(self) -> Any:
        return self.sleep()

    def sleep(self) -> Any:
        """It is its own iterator, so that a waking makes no object."""
        self._is_asleep = False
        return self

    def __iter__(self) -> Any:
        return self

    def __next__(self) -> Any:
        if self._is_asleep:
            raise StopIteration
        self._is_asleep = self._never._asyncio_future_blocking = True
        return self._never

    def wake(self) -> None:
        """Runs the task until it next sleeps, unless it is cancelled. Call it from a callback of the loop."""
        if self._resume is None and self._never._callbacks:
            self._resume = self._never._callbacks[0][0]
        take_back, resume = self._take_back, self._resume
        if take_back(resume):
            resume(self._finished)
