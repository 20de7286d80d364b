"""Python's collector of cycles, held back while many objects are made."""

import gc
import threading
from collections.abc import Iterator
from contextlib import contextmanager

_ALLOCATIONS_BETWEEN_COLLECTIONS = 100_000


@contextmanager
def collecting_seldom() -> Iterator[None]:
    """Packets and rows have no cycles. Looking at them takes a tenth of a run, or a third of a read."""
    # The thresholds are the whole process's, so a thread among others leaves them alone.
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    thresholds = gc.get_threshold()
    gc.set_threshold(_ALLOCATIONS_BETWEEN_COLLECTIONS)
    try:
        yield
    finally:
        gc.set_threshold(*thresholds)
