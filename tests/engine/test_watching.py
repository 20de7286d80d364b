"""Watching changes nothing."""

import asyncio
import random

from hypothesis import given, settings
from hypothesis import strategies as st

import emulator
from emulator.record.run import Run
from emulator.scenario.loader import load
from tests.helpers import scenario
from tests.strategies import eventful_scenarios


def figures(summary):
    return {key: value for key, value in summary.items() if key != "cpu_s"}


class RestlessViewer:
    """Stops the run at any moment and reads all the routes, as a live page does."""

    def __init__(self, recorder, seed):
        self.recorder, self.rng = recorder, random.Random(seed)

    async def allow(self, now):
        if now > self.recorder.timeline.frames[-1].end and self.rng.random() < 0.1:
            self.recorder.capture(must_see_routes=True)
        return now + self.rng.randint(1, 3_000_000)


@settings(max_examples=30)
@given(eventful_scenarios(), st.integers(0, 100))
def test_a_viewer_changes_no_figure(given, seed):
    async def watched():
        with Run(load(given), "", watched=True) as run:
            return await run.play(RestlessViewer(run.recorder, seed))

    assert figures(asyncio.run(watched())) == figures(emulator.run(given))


def test_a_recorders_pause_does_not_put_off_a_check_of_the_routes(qroute):
    given = scenario("A B 1", {"at": 1, "restart": "B"}, router="link-state", duration=10)
    plain = emulator.run(given)
    assert figures(emulator.run(given, out="run", packets=True)) == figures(plain)
    assert 0.05 < plain["recovery_s"] < 0.06
