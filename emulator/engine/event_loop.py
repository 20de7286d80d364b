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
    """Also where a loop is running, as in a notebook. A thread runs one loop at a time."""
    if not is_in_event_loop():
        return on_new_loop(main)
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(on_new_loop, main).result()
