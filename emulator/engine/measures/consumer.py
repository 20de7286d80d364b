"""The monitor's loop, which is kept out of the compiled modules as it awaits asyncio's own coroutines."""

import asyncio
from collections.abc import Callable
from typing import TypeVar

Item = TypeVar("Item")


async def consume(inbox: asyncio.Queue[Item], handle: Callable[[Item], None]) -> None:
    while True:
        handle(await inbox.get())
        inbox.task_done()
