"""The event loop that a run is played on."""

import asyncio
import sys
from collections.abc import Callable, Coroutine
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

from emulator.network.garbage import collecting_seldom

Result = TypeVar("Result")


def is_in_event_loop() -> bool:
    try:
        return bool(asyncio.get_running_loop())
    except RuntimeError:
        return False


def on_new_loop(main: Callable[[], Coroutine[Any, Any, Result]]) -> Result:
    if is_in_event_loop():
        raise RuntimeError("an event loop is already running here; use `await emulator.run_async(...)`")
    with collecting_seldom():
        if sys.platform == "win32":
            return asyncio.run(main())
        import uvloop

        return uvloop.run(main())


def on_any_loop(main: Callable[[], Coroutine[Any, Any, Result]]) -> Result:
    return outside_any_loop(lambda: on_new_loop(main))


def outside_any_loop(work: Callable[[], Result]) -> Result:
    """A thread runs one loop at a time, so where one is running, as in a notebook, this takes another."""
    if not is_in_event_loop():
        return work()
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(work).result()
