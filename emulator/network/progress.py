"""The long tasks that this process is busy with. They only keep count; a terminal looks, and draws them."""

import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import TypeVar

Item = TypeVar("Item")


@dataclass(eq=False)
class Task:
    """`total` is None if nobody can tell how much there is to do."""

    name: str
    total: float | None = None
    done: float = 0
    is_count: bool = False
    detail: str = ""
    started: float = field(default_factory=time.monotonic)


UNDER_WAY: list[Task] = []


@contextmanager
def progress(name: str, total: float | None = None) -> Iterator[Task]:
    UNDER_WAY.append(task := Task(name, total))
    try:
        yield task
    finally:
        UNDER_WAY.remove(task)


def counted(name: str, items: Iterable[Item], total: int, done: int = 0) -> Iterator[Item]:
    """An item is done when the next is asked for. `done` were so before the first."""
    with progress(name, total) as task:
        task.done, task.is_count = done, True
        for item in items:
            yield item
            task.done += 1
