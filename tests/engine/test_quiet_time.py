import polars as pl
import pytest

import emulator
from emulator.scenario.loader import load
from tests.helpers import TRIANGLE, drops, scenario, steady

DAY = 86_400
MATRICES = "time,source,target,Mbps\n2026-12-22 00:00,A,B,4\n2026-12-22 12:00,A,B,12\n"
OUTAGES = "start,end,link\n2026-12-22 09:00:00,2026-12-22 09:00:45,A-B\n"


def a_day(**settings):
    traffic = [{"matrix": MATRICES, "arrivals": "constant"}]
    settings = {"router": "link-state", "duration": None, "outages": OUTAGES, **settings}
    return scenario(TRIANGLE, traffic=traffic, defaults={"bandwidth": "100M"}, **settings)


@pytest.mark.parametrize("router", ["link-state", "q-multipath", "distance-vector"])
def test_a_day_is_played_at_its_true_speed(router, tmp_path):
    summary = emulator.run(a_day(router=router), out=tmp_path / "day")
    assert summary["duration_s"] == DAY > summary["skipped_s"] > DAY - 60
    assert summary["sent"] == pytest.approx(1_000 * DAY, rel=2e-3)
    # One reroute: 10 ms to the signal and 1 ms on the wire, at 500 packets a second.
    assert drops(summary)["link_down"] == pytest.approx(5.5, abs=1)
    assert summary["loss"] < 3e-7
    assert summary["hops"]["mean"] == pytest.approx(1 + 45 * 500 / (1_000 * DAY), abs=1e-5)
    assert [event["time"] for event in summary["events"]] == [
        "2026-12-22T09:00:00+00:00",
        "2026-12-22T09:00:45+00:00",
    ]
    assert summary["utilisation"]["max"] == pytest.approx(0.08, abs=0.001)
    assert summary["peak_utilisation"]["time"] == "2026-12-22T12:00:00+00:00"
    series = pl.read_parquet(tmp_path / "day/series.parquet")
    assert (series["sent"].sum(), series["delivered"].sum()) == (summary["sent"], summary["delivered"])
    assert {**emulator.run(tmp_path / "day"), "cpu_s": 0} == {**summary, "cpu_s": 0}


def test_a_warmup_comes_before_the_day_and_takes_none_of_it():
    summary = emulator.run(a_day(warmup=15, history={"timezone": "Europe/Oslo"}))
    assert summary["duration_s"] == DAY + 15
    assert summary["sent"] == pytest.approx(1_000 * DAY, rel=2e-3)
    assert (summary["events"][0]["at_s"], summary["events"][0]["time"]) == (
        32_415,
        "2026-12-22T09:00:00+01:00",
    )


def test_a_day_that_is_squeezed_still_shows_calendar_times(qroute, tmp_path):
    summary = emulator.run(a_day(duration=2), out=tmp_path / "day")
    assert (summary["events"][0]["at_s"], summary["skipped_s"]) == (0.75, 0)
    assert "09:00:00 fail A-B" in qroute("run", "day").stdout


@pytest.mark.parametrize(
    ("router", "fault"),
    [
        ("link-state", {"fail": ["A", "B"], "silent": True}),
        ({"name": "link-state", "preset": "ospf"}, {"fail": ["A", "B"], "silent": True}),
        ({"name": "distance-vector", "preset": "rip"}, {"crash": "B"}),
        ("shortest-path", {"fail": ["A", "B"]}),
        ("q-multipath", {"degrade": ["A", "B"], "latency": 50}),
        ("link-state", {"degrade": ["A", "B"], "bandwidth": "0.75M"}),
    ],
)
def test_skipping_agrees_with_playing_every_moment(router, fault):
    events = [{"at": 20, "for": 100, **fault}]
    given = scenario(TRIANGLE, *events, traffic=[steady("A", "C", 100)], router=router, duration=200)
    given["topology"]["defaults"] = {"bandwidth": "10M", "queue": 20}
    whole, skipping = (emulator.run(given | {"skip_quiet": skip}) for skip in (False, True))
    assert (whole["skipped_s"], skipping["skipped_s"] > 20) == (0, True)
    assert skipping["sent"] == pytest.approx(whole["sent"], rel=0.01)
    # Slow timers are at another phase, as they stood still.
    is_slow = "preset" in router and isinstance(router, dict)
    assert skipping["loss"] == pytest.approx(whole["loss"], abs=0.06 if is_slow else 0.003)
    assert skipping["delay_ms"]["mean"] == pytest.approx(
        whole["delay_ms"]["mean"], rel=0.15 if is_slow else 0.03
    )


def test_a_deep_buffer_is_left_to_fill_before_time_is_skipped():
    traffic = [{"from": "A", "to": "B", "rate": "10.5Gbps"}]
    given = scenario("A B 1", traffic=traffic, defaults={"bandwidth": "10G", "queue": "20ms"}, duration="1h")
    summary = emulator.run(given, router="shortest-path")
    assert (summary["loss"], summary["delay_ms"]["mean"]) == pytest.approx((0.05 / 1.05, 21), rel=0.03)


def test_only_a_long_run_that_is_sampled_or_dated_skips():
    def skips(rate, duration):
        return load(scenario("A B 1", traffic=[steady("A", "B", rate)], duration=duration)).skips_quiet

    assert [skips(1e7, 10), skips(1e7, 60), skips(100, DAY)] == [False, True, False]


def test_a_router_that_follows_load_is_left_to_learn_before_time_is_skipped():
    traffic = [{"from": "A", "to": "B", "rate": "15Gbps"}]
    given = scenario("A B 1, A C 20, C B 20", traffic=traffic, defaults={"bandwidth": "10G"}, duration=600)
    learner, fixed = (emulator.run(given, router=router) for router in ("q-multipath", "link-state"))
    assert learner["skipped_s"] > 590 < fixed["skipped_s"]
    assert (learner["loss"], fixed["loss"]) == (pytest.approx(0, abs=1e-3), pytest.approx(1 / 3, abs=0.01))
