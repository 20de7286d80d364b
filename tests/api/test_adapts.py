"""The part of the conformance check in which faults are not repaired."""

import pytest

import emulator
from emulator.api import conformance
from emulator.routers.yardsticks.oracle import Oracle
from emulator.studies.search.search import Search
from tests.helpers import ROOT

STATIC = """
import emulator

class Static(emulator.Router):
    sees = "start-up map"

    def start(self):
        by = {p.link: p for p in self.exits}
        self.t = [by.get(self.map.first_link(self.node, d)) for d in range(self.node_count)]

    def next_hop(self, d):
        return self.t[d]
"""


@pytest.fixture
def quickly(monkeypatch):
    """Without the other checks, and with less patience."""
    monkeypatch.setattr(conformance, "_basic", lambda kind: [])
    monkeypatch.setattr(conformance, "_LONG_WAIT", 5)


def test_a_static_router_is_said_not_to_adapt_and_fails_only_if_it_must(qroute, quickly, tmp_path):
    (tmp_path / "static.py").write_text(STATIC)
    plain, strict = qroute("check", "static.py"), qroute("check", "--adapts", "static.py")
    assert (plain.exit_code, plain.stdout.count("does not adapt"), "FAIL" in plain.stdout) == (0, 4, False)
    assert (strict.exit_code, strict.stdout.count("FAIL")) == (1, 4)
    assert "handed the start-up map" in plain.stdout


class StuckOnOnePair(Oracle):
    """It loses one pair of twenty, which is 5% of the packets."""

    def next_hop(self, destination):
        if (self.node, destination) == (3, 4):
            return next(port for port in self.exits if port.neighbour == 4)
        return super().next_hop(destination)


class TrustsTheWayIn(Oracle):
    """It keeps its routes if it still hears the neighbour that it can no longer reach."""

    def on_map(self):
        if not any(port.up_inbound and not port.up for port in self.exits):
            self.start()


class Slow(Oracle):
    def on_map(self):
        self.after(8_000, self.start)


@pytest.mark.parametrize(
    ("router", "problem"),
    [
        (
            f"{ROOT / 'examples/tutorial.py'}:Forgetful",
            r"\Aroutes round a silent cut[^\n]*\n.*a one-way cut.*\Z",
        ),
        (TrustsTheWayIn, r"\Aroutes round a one-way cut[^\n]*is cut from A to B[^\n]*\Z"),
        (StuckOnOnePair, r"after D-E is cut, 0 of \d+ packets from D to E"),
    ],
)
def test_a_router_that_adapts_only_in_part_is_told_where_not(quickly, router, problem):
    emulator.check_router(router)
    with pytest.raises(AssertionError, match=problem):
        emulator.check_router(router, adapts=True)


def test_a_router_is_given_the_time_that_its_timers_need(quickly, monkeypatch):
    monkeypatch.setattr(conformance, "_LASTING", {"cut": conformance._LASTING["cut"][:1]})
    assert emulator.check_router(Slow, adapts=True) is None


def test_the_unharmed_run_is_played_once(monkeypatch):
    calls, unharmed = [], Search.unharmed
    monkeypatch.setattr(Search, "unharmed", lambda search: calls.append(search) or unharmed(search))
    monkeypatch.setattr(conformance, "_SEQUENCES", 1)
    monkeypatch.setattr(conformance, "_CASES", {})
    emulator.check_router("oracle")
    assert len(calls) == 1
