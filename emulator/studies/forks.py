"""Work in a copy of this process, which leaves the original as it was. Only on Linux."""

import os
import pickle
import signal
import sys
import traceback
from collections.abc import Callable
from typing import BinaryIO, NamedTuple, NoReturn, TypeVar

Result = TypeVar("Result")


class Death(NamedTuple):
    """Of a process that gave no answer."""

    status: int | None


def open_files() -> list[str]:
    """A copy would share each of these with the original, and its place in it."""
    return os.listdir("/proc/self/fd")


def has_other_threads() -> bool:
    """A copy would lack them. Those of numpy and scipy make way for a fork, and so do not count."""
    in_a_copy(int)
    return len(os.listdir("/proc/self/task")) > 1


def in_a_copy(work: Callable[[], Result]) -> Result | Death:
    """If this process is terminated meanwhile, it ends the copy first."""
    sys.stderr.flush()
    reading, writing = os.pipe()
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM])
    if not (copy := os.fork()):
        os.close(reading)
        _answer(work, os.fdopen(writing, "wb"))

    def end_both(number: int, frame: object) -> NoReturn:
        os.kill(copy, signal.SIGKILL)
        os.waitpid(copy, 0)
        os._exit(128 + number)

    os.close(writing)
    before = signal.signal(signal.SIGTERM, end_both)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGTERM])
    with os.fdopen(reading, "rb") as pipe:
        answer = pipe.read()
    signal.signal(signal.SIGTERM, before)
    status = os.waitstatus_to_exitcode(os.waitpid(copy, 0)[1])
    return pickle.loads(answer) if answer and not status else Death(status)


def _answer(work: Callable[[], object], pipe: BinaryIO) -> NoReturn:
    status = 1
    try:
        signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGTERM])
        result = work()
        sys.stderr.flush()
        pickle.dump(result, pipe)
        pipe.close()
        status = 0
    except BrokenPipeError:
        pass
    except Exception:
        traceback.print_exc()
    finally:
        os._exit(status)
