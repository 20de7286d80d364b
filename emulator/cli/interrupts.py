"""Ctrl-C, a polite kill and a closed terminal all ask for an orderly end."""

import os
import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_STDOUT, _STDERR = 1, 2


@contextmanager
def on_interrupt(stop: Callable[[], object]) -> Iterator[None]:
    """A second Ctrl-C gives up at once."""
    hang_up = getattr(signal, "SIGHUP", None)
    terminals = [stream for stream in (_STDOUT, _STDERR) if os.isatty(stream)]

    def handle(number: int, frame: object) -> None:
        signal.signal(signal.SIGINT, signal.default_int_handler)
        for stream in terminals:
            # A terminal that has gone fails every write.
            if not os.isatty(stream):
                discard(stream)
        stop()

    numbers = [signal.SIGINT, signal.SIGTERM]
    # Under nohup a hang-up is ignored, and stays so.
    if hang_up and signal.getsignal(hang_up) != signal.SIG_IGN:
        numbers.append(hang_up)
    before = {number: signal.signal(number, handle) for number in numbers}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


def discard(stream: int) -> None:
    """Whatever is written to this file descriptor from now on goes nowhere."""
    with open(os.devnull, "wb") as nowhere:
        os.dup2(nowhere.fileno(), stream)
