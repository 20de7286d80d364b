"""Running a scenario from Python."""

import asyncio
import logging
import os
import sys
from collections.abc import Callable, Coroutine, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, TypeVar

from emulator.engine.clocks import PacedClock, checked_speed
from emulator.engine.summary_types import Summary
from emulator.errors import Caveat
from emulator.network.garbage import collecting_seldom
from emulator.record.run import Run, check_record_is_kept, title_of
from emulator.routers.interface import Router
from emulator.scenario.loader import ScenarioSource, load
from emulator.scenario.notes import later_notes
from emulator.scenario.starting_state import with_model

Result = TypeVar("Result")


def run(
    scenario: ScenarioSource,
    *,
    router: str | type[Router] | None = None,
    seed: int | None = None,
    set: Mapping[str, object] | None = None,
    tables: str | os.PathLike[str] | None = None,
    frozen: bool = False,
    speed: float | None = None,
    out: str | os.PathLike[str] | None = None,
    packets: bool = False,
) -> Summary:
    """Run a scenario file, a bundled scenario, a bare topology or a dict, and return the summary.

    `set` overrides values by dotted key, as in `{"traffic.0.rate": 500}`. With `speed`, the run is paced
    to the wall clock (1 is real time), which does not change its result. `out` names a run folder to
    write, which with `packets` has a row for every packet. The routers start from the model or run folder
    `tables`, and learn no more if `frozen`.
    """
    return on_new_loop(
        lambda: run_async(
            scenario,
            router=router,
            seed=seed,
            set=set,
            tables=tables,
            frozen=frozen,
            speed=speed,
            out=out,
            packets=packets,
        )
    )


async def run_async(
    scenario: ScenarioSource,
    *,
    router: str | type[Router] | None = None,
    seed: int | None = None,
    set: Mapping[str, object] | None = None,
    tables: str | os.PathLike[str] | None = None,
    frozen: bool = False,
    speed: float | None = None,
    out: str | os.PathLike[str] | None = None,
    packets: bool = False,
) -> Summary:
    """`run`, inside an event loop that is already running, such as a notebook's."""
    clock = None if speed is None else PacedClock(checked_speed(speed))
    plan = load(scenario, router, seed, with_model(set, tables, frozen))
    check_record_is_kept(set or {}, out is not None)
    log_notes(plan.notes)
    with Run(plan, title_of(scenario), None if out is None else Path(out), packets) as one:
        summary = await one.play(clock)
    log_notes(later_notes(summary, plan.notes))
    return summary


def log_notes(notes: Iterable[str]) -> None:
    logger = logging.getLogger("qroute")
    for note in notes:
        if isinstance(note, Caveat):
            logger.warning("warning: %s", note)
        else:
            logger.info("note: %s", note)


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
