"""Running a scenario from Python."""

import os
from collections.abc import Mapping
from pathlib import Path

from emulator.engine.clocks import PacedClock, checked_speed
from emulator.engine.event_loop import on_new_loop
from emulator.engine.measures.summary_types import Summary
from emulator.record.run import Run, check_record_is_kept, title_of
from emulator.routers.interface import Router
from emulator.scenario.loader import ScenarioSource, load
from emulator.scenario.notes import later_notes, log_notes
from emulator.scenario.starting_state import with_model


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
