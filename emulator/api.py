"""Running a scenario from Python."""

import asyncio
import gc
import sys
from collections.abc import Callable, Coroutine, Mapping
from typing import Any, TypeVar

from emulator.engine.clocks import Clock, PacedClock, VirtualClock
from emulator.engine.emulation import Emulation
from emulator.engine.summary import Summary, summarise
from emulator.errors import InputError, quoted
from emulator.routers.interface import Router
from emulator.scenario.loader import ScenarioSource, load
from emulator.scenario.plan import Plan

Result = TypeVar("Result")

_ALLOCATIONS_BETWEEN_COLLECTIONS = 100_000


def run(
    scenario: ScenarioSource,
    *,
    router: str | type[Router] | None = None,
    seed: int | None = None,
    set: Mapping[str, object] | None = None,
    speed: float | None = None,
) -> Summary:
    """Run a scenario file, a bundled scenario, a bare topology or a dict, and return the summary.

    `set` overrides values by dotted key, as in `{"traffic.0.rate": 500}`. With `speed`, the run is paced
    to the wall clock (1 is real time), which does not change its result.
    """
    return on_new_loop(lambda: run_async(scenario, router=router, seed=seed, set=set, speed=speed))


async def run_async(
    scenario: ScenarioSource,
    *,
    router: str | type[Router] | None = None,
    seed: int | None = None,
    set: Mapping[str, object] | None = None,
    speed: float | None = None,
) -> Summary:
    """`run`, inside an event loop that is already running, such as a notebook's."""
    if speed is not None and not 1e-6 <= speed <= 1e9:
        raise InputError(f"speed must be a positive number, such as 1 for real time, not {quoted(speed)}")
    clock = VirtualClock() if speed is None else PacedClock(speed)
    return await play(load(scenario, router, seed, set), clock)


async def play(
    plan: Plan, clock: Clock | None = None, on_progress: Callable[[float], None] | None = None
) -> Summary:
    emulation = Emulation(plan, clock)
    await emulation.run(on_progress)
    return summarise(emulation)


def on_new_loop(main: Callable[[], Coroutine[Any, Any, Result]]) -> Result:
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        pass
    else:
        raise RuntimeError("an event loop is already running here; use `await emulator.run_async(...)`")
    # Packets and events are many, short-lived and free of cycles. At its usual threshold the garbage
    # collector spends a tenth of the run looking at them.
    thresholds = gc.get_threshold()
    gc.set_threshold(_ALLOCATIONS_BETWEEN_COLLECTIONS)
    try:
        if sys.platform == "win32":
            return asyncio.run(main())
        import uvloop

        return uvloop.run(main())
    finally:
        gc.set_threshold(*thresholds)
