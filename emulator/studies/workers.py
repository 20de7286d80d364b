"""Where jobs run: on local processes, or on a Dask cluster. Each yields outcomes as they come."""

import multiprocessing
import os
import signal
from collections import Counter, deque
from collections.abc import Generator
from contextlib import suppress
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess

from emulator.errors import InputError, quoted, require_extra
from emulator.studies.job import Job, Outcome, carry_out

Outcomes = Generator[tuple[Job, Outcome], None, None]
_TRIES = 2
_CONNECT_TIMEOUT_S = 10


def on_processes(jobs: list[Job], workers: int | None = None) -> Outcomes:
    """Not the standard pool, in which one worker's death takes every other job with it."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    waiting, context = deque(jobs), multiprocessing.get_context("spawn")
    tries: Counter[str] = Counter()
    processes: dict[Connection, BaseProcess] = {}
    busy: dict[Connection, Job] = {}
    try:
        while waiting or busy:
            while waiting and len(busy) < (workers or cores):
                pipe = next((pipe for pipe in processes if pipe not in busy), None)
                if pipe is None:
                    pipe, far_end = context.Pipe()
                    processes[pipe] = context.Process(target=_work, args=[far_end], daemon=True)
                    processes[pipe].start()
                    far_end.close()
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
                    status = _dismiss(pipe, processes.pop(pipe))
                    tries[job.key] += 1
                    if tries[job.key] < _TRIES:
                        waiting.append(job)
                        continue
                    outcome = Outcome(error=f"its worker died twice, with status {status}")
                yield job, outcome
    finally:
        for pipe, process in processes.items():
            _dismiss(pipe, process)


def on_cluster(jobs: list[Job], scheduler: str) -> Outcomes:
    require_extra("distributed", "cluster", "a cluster")
    import distributed

    try:
        client = distributed.Client(scheduler, timeout=_CONNECT_TIMEOUT_S, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot reach the scheduler {quoted(scheduler)}: {error}", "--scheduler") from None
    with client:
        futures = {client.submit(carry_out, job, pure=False): job for job in jobs}
        for future in distributed.as_completed(futures, loop=client.loop):
            try:
                outcome = future.result()
            except Exception as error:
                outcome = Outcome(error=f"{type(error).__name__}: {error}")
            yield futures[future], outcome


def _work(pipe: Connection) -> None:
    # Ctrl-C is the parent's to deal with. If that dies, the pipe closes.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    with suppress(EOFError, BrokenPipeError):
        while True:
            pipe.send(carry_out(pipe.recv()))


def _dismiss(pipe: Connection, process: BaseProcess) -> int | None:
    pipe.close()
    process.terminate()
    process.join()
    return process.exitcode
