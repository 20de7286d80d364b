"""Routes that break again for less than the time between two looks at them."""

import pytest

import emulator
from emulator import Router
from emulator.engine.measures import convergence
from emulator.network.units import MS
from tests.helpers import scenario

LINE = "A B 1, B C 1"
HARMLESS = {"at": 0.1, "degrade": ["A", "B"], "latency": 2}


def lapsing(wrong_way, in_order, from_ms=543.2, for_ms=0.3):
    """On the line, B has no way to C for a moment, or sends its packets back to A."""

    class Lapsing(Router):
        revision, keeps_order, is_lapsed = 0, in_order, False

        def start(self):
            if self.node == 1:
                self.after(from_ms - self.now, self.turn)
                self.after(from_ms + for_ms - self.now, self.turn)

        def turn(self):
            self.is_lapsed, self.revision = not self.is_lapsed, self.revision + 1

        def next_hop(self, destination):
            if self.is_lapsed and destination == 2:
                return self.exits[0] if wrong_way else None
            return self.exits[-1 if destination > self.node else 0]

    return Lapsing


def recoveries(router, *events):
    summary = emulator.run(scenario(LINE, HARMLESS, *events, cold_start=True), router=router)
    return [event["recovery_s"] for event in summary["events"]]


@pytest.mark.parametrize(
    ("wrong_way", "in_order", "seconds"),
    [(False, True, 0.444), (True, True, 0.444), (False, False, 0.444), (True, False, 0)],
)
def test_a_dead_end_counts_and_so_does_a_loop_where_paths_are_fixed(wrong_way, in_order, seconds):
    assert recoveries(lapsing(wrong_way, in_order)) == [seconds]


@pytest.mark.parametrize(("at", "seconds"), [(0.543, [0, 0.001]), (0.5436, [0.444, 0])])
def test_a_break_belongs_to_the_event_before_it(at, seconds):
    assert recoveries(lapsing(False, True), HARMLESS | {"at": at, "latency": 3}) == seconds


def test_a_break_is_judged_by_the_links_as_they_were():
    assert recoveries(lapsing(False, True), {"at": 0.5436, "fail": ["B", "C"]}) == [0.444, 0]


def test_the_loop_after_a_restart_is_timed_as_by_looking_every_millisecond(monkeypatch):
    def restart():
        return emulator.run("node-crash", router="link-state")["events"][1]["recovery_s"]

    replayed = restart()
    monkeypatch.setattr(convergence.Recovery, "_start_replay", lambda _: None)
    seldom = restart()
    monkeypatch.setattr(convergence, "_rest_after", lambda _: MS)
    monkeypatch.setattr(convergence, "_REST_A_ROUTE", 0)
    assert replayed == restart() > seldom
