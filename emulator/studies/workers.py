"""Runs jobs on local processes, and yields their outcomes as they come."""

import multiprocessing
import os
import signal
import sys
from collections import Counter, deque
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, redirect_stdout, suppress
from functools import cache
from multiprocessing import resource_tracker
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess
from threading import Thread
from typing import Literal

from emulator.studies.forks import Death
from emulator.studies.job import Job, Outcome
from emulator.studies.shared_start import WORTH_A_COPY, SharedStart, in_sharing_order

Outcomes = Iterator[tuple[Job, Outcome]]
# Carries out one list of jobs after another.
Crew = Callable[[list[Job]], Outcomes]
_TRIES = 2
# Before Python 3.13, Windows cannot wait on many more pipes at once.
_MOST_ON_WINDOWS = 60
# A worker that starts afresh has the environment and the output of the moment, on every system.
START_METHOD: Literal["spawn"] = "spawn"


class LocalWorkers:
    """Not the standard pool, in which one worker's death takes every other job with it."""

    def __init__(self, count: int | None = None, worth_a_copy: float = WORTH_A_COPY) -> None:
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
        self._count, self._worth_a_copy = count or cores, worth_a_copy
        if sys.platform == "win32":
            self._count = min(self._count, _MOST_ON_WINDOWS)
        self._processes: dict[Connection, BaseProcess] = {}

    def carry_out(self, jobs: list[Job]) -> Outcomes:
        waiting, processes = deque(in_sharing_order(jobs)), self._processes
        tries: Counter[str] = Counter()
        busy: dict[Connection, Job] = {}
        while waiting or busy:
            while waiting and len(busy) < self._count:
                if not processes.keys() - busy.keys():
                    self._add_one()
                pipe = next(pipe for pipe in processes if pipe not in busy)
                busy[pipe] = waiting.popleft()
                # If the worker has died, that shows when its answer is awaited.
                with suppress(OSError):
                    pipe.send(busy[pipe])
            ready = wait(list(busy))
            for pipe in [pipe for pipe in busy if pipe in ready]:
                job = busy.pop(pipe)
                try:
                    outcome = pipe.recv()
                except (EOFError, OSError):
                    outcome = Death(_dismiss(pipe, processes.pop(pipe)))
                if isinstance(outcome, Death):
                    tries[job.key] += 1
                    if tries[job.key] < _TRIES:
                        waiting.append(job)
                        continue
                    outcome = Outcome(error=f"its worker died twice, with status {outcome.status}")
                yield job, outcome

    def start_all(self) -> None:
        """Or each starts only once there is a job for it."""
        while len(self._processes) < self._count:
            self._add_one()

    def _add_one(self) -> None:
        # Ctrl-C is raised only in the main thread, so it cannot leave a worker half started.
        with ThreadPoolExecutor(1) as aside:
            aside.submit(_add_worker, self._processes, self._worth_a_copy).result()

    def close(self) -> None:
        for pipe, process in self._processes.items():
            _dismiss(pipe, process)


def _add_worker(processes: dict[Connection, BaseProcess], worth_a_copy: float) -> None:
    """It inherits this thread's blocked signals, and so is deaf to Ctrl-C while it imports its modules."""
    if sys.platform != "win32":
        # The first worker would start the tracker, which unblocks the signal.
        resource_tracker.ensure_running()
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    context = multiprocessing.get_context(START_METHOD)
    pipe, far_end = context.Pipe()
    process = context.Process(target=_work, args=[far_end, worth_a_copy], daemon=True)
    process.start()
    far_end.close()
    processes[pipe] = process


def _work(pipe: Connection, worth_a_copy: float) -> None:
    # Ctrl-C and a hang-up are the parent's to deal with. If that dies, the pipe closes.
    for number in {signal.SIGINT, getattr(signal, "SIGHUP", signal.SIGINT)}:
        signal.signal(number, signal.SIG_IGN)
    # A router's own prints are kept out of the study's result.
    with (
        suppress(EOFError, BrokenPipeError),
        redirect_stdout(sys.stderr),
        closing(SharedStart(worth_a_copy)) as start,
    ):
        while True:
            job = pipe.recv()
            if job.setup.keeps_real_time:
                _end_with_parent()
            pipe.send(start.carry_out(job))


@cache
def _end_with_parent() -> None:
    """Or a study that was killed would leave its daemons running to the end of their run."""

    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    Thread(target=watch, daemon=True).start()


def _dismiss(pipe: Connection, process: BaseProcess) -> int | None:
    pipe.close()
    process.terminate()
    process.join()
    return process.exitcode
