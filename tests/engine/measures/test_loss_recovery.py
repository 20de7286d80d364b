import polars as pl
import pytest

import emulator
from tests.helpers import scenario, steady

# The oracle leaves a cut link after 100 ms, and never a lossy one. Each route loses 2% anyway.
LOSSY = {"loss": 0.01, "bandwidth": "10G"}
SCALES = {
    "played": (2_000, 1, {}),
    "sampled": (1e6, 1, {"sampling": 1_000, "skip_quiet": False}),
    "skipped": (1e6, 600, {}),
}
ON_ROUTE, OFF_ROUTE = ["A", "B"], ["A", "D"]


def square(*events, rate=2_000, **settings):
    traffic = [{"from": "A", "to": "C", "rate": rate}]
    settings = {"defaults": LOSSY, "router": "oracle", "detect_after": "100ms", **settings}
    return scenario("A B 1, B C 1, A D 2, D C 2", *events, traffic=traffic, **settings)


def times(summary):
    return [event["loss_recovery_s"] for event in summary["events"]]


@pytest.mark.parametrize("scale", SCALES)
def test_loss_is_back_when_its_cause_is_gone_whatever_else_is_lost(scale):
    rate, unit, settings = SCALES[scale]
    events = [
        {"at": 1 * unit, "fail": OFF_ROUTE, "for": unit / 4},
        {"at": 1.5 * unit, "degrade": ON_ROUTE, "loss": 0.3, "for": unit / 2},
        {"at": 2.5 * unit, "fail": ON_ROUTE},
        {"at": 3 * unit, "degrade": OFF_ROUTE, "loss": 0.1},
    ]
    summary = emulator.run(square(*events, rate=rate, duration=4 * unit, **settings))
    assert (summary["sampling"] > 1, summary["skipped_s"] > 0) == (scale != "played", scale == "skipped")
    assert times(summary) == pytest.approx([0, 0, unit / 2, 0, 0.1, None], abs=0.015)
    assert summary["loss_recovery_s"] is None and summary["recovery_s"] < 0.11


def test_a_small_loss_that_never_ends_is_not_hidden_by_a_great_one_before_it():
    # The way round can take only 95% of the packets.
    events = [{"at": 0, "degrade": OFF_ROUTE, "bandwidth": "15.2M"}, {"at": 0.5, "fail": ON_ROUTE}]
    given = square(
        *events, defaults={"bandwidth": "1G", "queue": 10}, duration=2, expect={"loss_recovery_s": "< 9"}
    )
    summary = emulator.run(given)
    assert (times(summary), summary["expect"][0]["ok"]) == ([0, None], False)


def test_an_event_that_loses_nothing_has_nothing_to_recover_from():
    events = [{"at": 0.5, "fail": ON_ROUTE, "for": 1}, {"at": 1, "fail": OFF_ROUTE}]
    summary = emulator.run(square(*events, duration=2, router="shortest-path"))
    assert times(summary) == pytest.approx([1, 0, 0], abs=0.005)


@pytest.mark.parametrize("scale", SCALES)
def test_an_event_does_not_inherit_the_lasting_loss_of_an_earlier_one(scale):
    rate, unit, settings = SCALES[scale]
    events = [
        {"at": 1 * unit, "degrade": ["B", "C"], "loss": 0.2},
        {"at": 2 * unit, "fail": OFF_ROUTE, "for": unit},
        {"at": 4 * unit, "fail": ON_ROUTE},
    ]
    summary = emulator.run(square(*events, rate=rate, duration=5 * unit, **settings))
    # The last cut moves the traffic off the lossy link, which ends the first event's loss too.
    assert times(summary) == pytest.approx([3 * unit + 0.1, 0, 0, 0.1], abs=0.015)


@pytest.mark.parametrize("ending", [[{"for": 2}], [{}, {"at": 3, "repair": ON_ROUTE}]], ids=["for", "repair"])
def test_a_repair_may_bring_back_the_loss_from_before_its_fault(ending):
    cut, *repair = ending
    events = [{"at": 1, "fail": ON_ROUTE, **cut}, *repair, {"at": 5, "fail": OFF_ROUTE}]
    given = square(*events, {"at": 6, "degrade": ["B", "C"], "loss": 0.2}, duration=7)
    given["topology"]["links"][0]["loss"] = 0.1
    assert times(emulator.run(given)) == pytest.approx([0.1, 0, 0, None], abs=0.015)


def test_a_flap_of_a_lossy_link_counts_only_the_loss_that_it_adds():
    given = square({"at": 1, "flap": ON_ROUTE, "down": "1s", "up": "1s"}, duration=4.9)
    given["topology"]["links"][0]["loss"] = 0.1
    assert times(emulator.run(given)) == [pytest.approx(0.2, abs=0.015)]


def test_a_flaps_spells_add_up_though_the_run_ends_in_one():
    flap = {"at": 0.5, "flap": ON_ROUTE, "down": "200ms", "up": "200ms"}
    assert times(emulator.run(square(flap, duration=1.35))) == [pytest.approx(0.25, abs=0.01)]


CUTS = [{"at": 3, "fail": link.split()} for link in ("Poznan Wroclaw", "Gdansk Warsaw", "Krakow Warsaw")]
FLAP = [{"at": 2, "flap": ["Poznan", "Wroclaw"], "down": "150ms", "up": "150ms", "silent": True}]


@pytest.mark.parametrize(("load", "events"), [(0.6, CUTS), (0.7, FLAP)], ids=["three cuts", "silent flap"])
def test_routers_rank_as_their_loss_does_though_the_worse_ones_routes_work_at_once(load, events):
    given = {
        "topology": {"source": "sndlib/polska", "defaults": {"bandwidth": "5M"}},
        "traffic": [{"pattern": "uniform", "load": load}],
        "events": events,
        "duration": 6,
        "warmup": events[0]["at"],
    }
    adaptive, blind = (emulator.run(given, router=router) for router in ("q-multipath", "link-state"))
    assert blind["recovery_s"] < 0.2 and blind["loss"] > 3 * adaptive["loss"]
    assert adaptive["loss_recovery_s"] is not None and blind["loss_recovery_s"] is None


def test_a_lone_packet_with_no_route_ends_the_spell_of_those_that_the_cut_destroyed(tmp_path):
    flow = {"from": "A", "to": "D", "rate": 100, "arrivals": "constant"}
    cut = {"at": 1.055, "fail": ["B", "D"], "silent": True}
    given = scenario("A B 2, B D 3, A C 4, C E 4, E D 5", traffic=[flow], events=[cut], duration=4)
    summary = emulator.run(given, router="distance-vector", out=tmp_path / "run", packets=True)
    lost = emulator.open_results(tmp_path / "run")["packets"].filter(pl.col("fate") != "delivered")
    assert summary["dropped"]["no_route"] == 1
    assert summary["loss_recovery_s"] == pytest.approx(lost["ended_s"].max() - 1.055, abs=0.001)


def test_a_heavy_loss_that_grows_heavier_has_not_recovered():
    """It goes from 80% to 95%, which is under a fifth more, but leaves a quarter of what was delivered."""
    given = square({"at": 2, "degrade": ["B", "C"], "loss": 0.75}, duration=4)
    given["topology"]["links"][0]["loss"] = 0.8
    assert times(emulator.run(given)) == [None]


def test_a_cut_that_deepens_an_overload_of_a_second_has_not_recovered_and_begins_the_peak():
    flows = [steady("A", "B", 300), steady("A", "C", 150)]
    given = scenario("A B 1, B C 1, A C 1", {"at": 1, "fail": ["A", "C"]}, traffic=flows, duration=2)
    given["topology"]["defaults"] = {"bandwidth": "2M", "queue": 20}
    summary = emulator.run(given, router="link-state")
    assert (summary["loss_recovery_s"], summary["peak_utilisation"]["at_s"]) == (None, 1)


@pytest.mark.parametrize(("lasting", "expected"), [({"for": 6}, [2, 6, 0, 0]), ({}, [2, None, 0])])
def test_a_fault_that_takes_over_anothers_loss_has_its_own_time(lasting, expected):
    events = {"at": 1, "fail": ["A", "B"], "for": 2}, {"at": 2, "fail": ["B", "C"], **lasting}
    given = scenario("A B 1, B C 1", *events, traffic=[steady("A", "C", 100)], duration=10)
    assert times(emulator.run(given, router="shortest-path")) == pytest.approx(expected, abs=0.02)
