"""Plays only once what a series of jobs have in common: the routers' settling, and the time up to a failure.

A run is held where the jobs part, and each is finished in a copy of the process. Its outcome is the very one
that it has alone.
"""

import asyncio
import gc
import selectors
import sys
from collections.abc import Iterable

from emulator.engine.emulation import Emulation
from emulator.engine.event_loop import on_new_loop
from emulator.engine.measures.summary import summarise
from emulator.engine.measures.summary_types import Summary
from emulator.errors import InputError, RunError
from emulator.network.garbage import collecting_seldom
from emulator.network.units import NEVER
from emulator.scenario.past import have_same_past
from emulator.scenario.plan import Plan
from emulator.studies.forks import Death, has_other_threads, in_a_copy, open_files
from emulator.studies.job import Job, Outcome, carry_out

# A past that takes fewer CPU seconds is played again more quickly than a process is copied.
WORTH_A_COPY = 0.03
# A process's first run can take so many times as long as the rest.
_COLD = 5


def in_sharing_order(jobs: Iterable[Job]) -> list[Job]:
    """Those that may have a common past together, and the first to leave it first."""
    families: dict[object, list[Job]] = {}
    for job in jobs:
        families.setdefault((_origin(job), job.amendment and job.amendment.family), []).append(job)
    return [job for family in families.values() for job in sorted(family, key=lambda job: job.begins_at)]


def _origin(job: Job) -> object:
    return job.setup.fingerprint, job.seed


class SharedStart:
    """For a process that does nothing else."""

    def __init__(self, worth_a_copy: float) -> None:
        self._worth_a_copy = worth_a_copy
        # Other kinds of loop keep state in the system, which a copy would share.
        self._loop = asyncio.SelectorEventLoop(selectors.SelectSelector())
        # The usual loop leaves some files open the first time that it runs.
        on_new_loop(lambda: asyncio.sleep(0))
        self._files = open_files() if sys.platform == "linux" else None
        self._held: _HeldRun | None = None
        self._is_cold = True
        # An origin, and a time up to which its past has proved too cheap to share.
        self._cheap: tuple[object, int] = None, 0

    def carry_out(self, job: Job) -> Outcome | Death:
        files = job.setup.router_files
        is_cheap = self._cheap[0] == _origin(job) and job.begins_at <= self._cheap[1]
        is_alone = is_cheap or job.recorded_as or (files and not files.are_in_place())
        if is_alone or job.setup.keeps_real_time or not (self._files and job.amendment):
            self._let_go()
            return carry_out(job)
        with collecting_seldom():
            try:
                held = self._held_for(job)
            except (InputError, RunError) as error:
                return job.failed_with(error)
            is_worth_it = held.emulation.cpu_seconds >= self._worth_a_copy * (_COLD if self._is_cold else 1)
            was_cold, self._is_cold = self._is_cold, False
            # A user's code may have opened a file or started a thread.
            if is_worth_it and open_files() == self._files and not held.has_other_threads():
                return in_a_copy(lambda: _finished_in_a_copy(held, job))
            self._held = None
            if not (is_worth_it or was_cold):
                self._cheap = _origin(job), held.at
            return held.finish(job)

    def close(self) -> None:
        self._let_go()
        self._loop.close()

    def _held_for(self, job: Job) -> "_HeldRun":
        """A run of this job, at the last moment that it has in common with others."""
        held = self._held
        if not (held and held.turns_to(job)):
            self._let_go()
            held = _HeldRun(job, self._loop)
        self._held = None
        held.play_on()
        self._held = held
        return held

    def _let_go(self) -> None:
        if self._held:
            self._held.abandon()
        self._held = None


def _finished_in_a_copy(held: "_HeldRun", job: Job) -> Outcome:
    # Each page that the collector looked at would have to be copied.
    gc.freeze()
    return held.finish(job)


class _HeldRun:
    """It is its own emulation's `Checkpoint`. The loop runs only while the run is played on."""

    def __init__(self, job: Job, loop: asyncio.AbstractEventLoop) -> None:
        self._origin, self._intact = _origin(job), job.setup.plan(job.seed)
        plan = job.amended(self._intact)
        self.at = self._parting(job, plan)
        self.emulation: Emulation
        self._loop, self._task = loop, loop.create_task(self._play(plan))
        self._reached, self._released = loop.create_future(), loop.create_future()
        self._has_other_threads: bool | None = None

    def turns_to(self, job: Job) -> bool:
        """Makes it a run of this job, if it has been one so far."""
        if _origin(job) != self._origin or self._task.done():
            return False
        plan = job.amended(self._intact)
        now, parting = self.at, self._parting(job, plan)
        if parting < now or not have_same_past(self.emulation.plan, plan, now):
            return False
        self.emulation.switch_to(plan)
        self.at = parting
        return True

    def play_on(self) -> None:
        """Until `at`. Raises what the run does."""
        if self._reached.done():
            if self.at == self.emulation.now:
                return
            self._reached, self._has_other_threads = self._loop.create_future(), None
            self._released.set_result(None)
        self._loop.run_until_complete(
            asyncio.wait([self._task, self._reached], return_when=asyncio.FIRST_COMPLETED)
        )
        if self._task.done():
            self._task.result()

    async def wait(self) -> None:
        self._released = self._loop.create_future()
        self._reached.set_result(None)
        await self._released

    def has_other_threads(self) -> bool:
        if self._has_other_threads is None:
            self._has_other_threads = has_other_threads()
        return self._has_other_threads

    def finish(self, job: Job) -> Outcome:
        self.at = NEVER
        try:
            self.play_on()
        except (InputError, RunError) as error:
            return job.failed_with(error)
        return Outcome(self._task.result())

    def abandon(self) -> None:
        self._task.cancel()
        self._loop.run_until_complete(asyncio.wait([self._task]))

    def _parting(self, job: Job, plan: Plan) -> int:
        """A node that is to crash has no traffic from the start."""
        return job.begins_at if plan.scenario.traffic == self._intact.scenario.traffic else 0

    async def _play(self, plan: Plan) -> Summary:
        self.emulation = Emulation(plan)
        self.emulation.checkpoint = self
        await self.emulation.run()
        return summarise(self.emulation)
