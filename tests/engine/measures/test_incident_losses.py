"""Each loss is under the event that caused it."""

import random

import pytest

import emulator
from emulator.engine.measures.losses import fault_excess
from emulator.reports.run.summary_sheet import summary_sheet
from tests.helpers import scenario, steady

CUT = {"at": 1, "fail": ["A", "B"], "for": 1}


def network(direct, detour, *events, rate=1000, **settings):
    """A to B directly, or by C, at so many packets a second."""
    given = scenario("A B 1, A C 2, C B 2", *events, traffic=[steady("A", "B", rate)], duration=3)
    for link, speed in zip(given["topology"]["links"], (direct, detour, 10_000), strict=True):
        link |= {"bandwidth": 8_000 * speed, "queue": 10}
    return given | {"router": "link-state"} | settings


def lost(summary):
    return [event["lost"] for event in summary["events"]]


@pytest.mark.parametrize("settings", [{}, {"sampling": 5}, {"skip_quiet": True}], ids=str)
def test_congestion_that_outlasts_a_cut_is_the_cuts(settings):
    summary = emulator.run(network(2000, 500, CUT, **settings))
    assert lost(summary) == [sum(summary["dropped"].values()), 0]
    assert lost(summary)[0] > 520


def test_a_black_hole_that_outlasts_a_crash_is_the_crashs():
    given = scenario("A B 1, B C 1", {"at": 1, "crash": "B", "for": 1}, traffic=[steady("A", "C")])
    summary = emulator.run(given | {"duration": 3, "router": "link-state"})
    assert lost(summary) == [sum(summary["dropped"].values()), 0]
    assert lost(summary)[0] > 1020


def test_a_repair_that_draws_traffic_onto_a_link_that_was_always_too_small_is_not_blamed():
    summary = emulator.run(network(500, 2000, {**CUT, "at": 0, "for": 2}))
    assert lost(summary)[1] == 0
    assert summary["no_event"]["lost"] == summary["dropped"]["queue_full"] == pytest.approx(460, abs=40)


def test_a_later_peak_is_neither_the_cuts_nor_the_repairs():
    given = network(2000, 500, CUT, duration=6)
    before = lost(emulator.run(given))
    given["traffic"] += [steady("A", "B", 2000, start=5), steady("A", "C", 900, start=5)]
    summary = emulator.run(given)
    assert lost(summary) == before
    assert summary["dropped"]["queue_full"] > before[0] + 1000


def test_loss_from_before_a_fault_is_not_the_faults():
    given = network(500, 2000, {"at": 1, "fail": ["A", "C"], "for": 1})
    assert lost(emulator.run(given)) == [0, 0]


def test_a_fault_beside_a_repair_has_the_loss_whichever_is_written_last():
    events = {"at": 0, "fail": ["C", "B"]}, {"at": 1, "fail": ["A", "B"]}, {"at": 1, "repair": ["C", "B"]}
    summary = emulator.run(network(2000, 500, *events))
    assert lost(summary) == [0, sum(summary["dropped"].values()), 0]


@pytest.fixture(params=["by the model", "as seen"])
def either_way(request, monkeypatch):
    if request.param == "as seen":
        monkeypatch.setattr(fault_excess, "_MOST_WORK", 0)


def parallel(count, *events, rate, duration, conversations=1000):
    """A to C by B, over parallel links of 200 packets a second, or else by a roomy way round."""
    links = [{"id": f"P{n}", "from": "B", "to": "C", "bandwidth": 8_000 * 200} for n in range(1, count + 1)]
    links += [{"id": "AB", "from": "A", "to": "B"}, {"id": "AC", "from": "A", "to": "C", "metric": 50}]
    defaults = {"latency": 1, "metric": 10, "bandwidth": "100M", "queue": 5}
    return {
        "topology": {"links": links, "defaults": defaults},
        "traffic": [steady("A", "C", rate, conversations=conversations)],
        "events": list(events),
        "duration": duration,
    }


def adds_up(summary):
    return sum(lost(summary)) + summary["no_event"]["lost"] == summary["sent"] - summary["delivered"]


def test_an_overload_that_a_repair_brings_back_is_of_the_fault_behind_it(either_way):
    events = {"at": 1, "fail": "P1", "for": 6}, {"at": 2, "fail": "AB", "for": 1}
    summary = emulator.run(parallel(2, *events, rate=300, duration=8))
    overloads = [event["lost_to_overload"] for event in summary["events"]]
    # 100 a second too many, for 5 s.
    assert overloads == [pytest.approx(500, abs=20), 0, 0, 0]
    assert lost(summary)[2:] == [0, 0] and adds_up(summary)


def test_faults_share_an_overload_by_what_each_adds_and_the_story_agrees(either_way):
    events = [
        {"at": 2, "fail": "P1", "for": 6},
        {"at": 4, "degrade": "P2", "bandwidth": 8_000 * 50, "for": 2},
    ]
    given = parallel(2, *events, rate=300, duration=9)
    summary = emulator.run(given)
    # The cut costs 100 a second for 6 s, and the slowing 150 more for 2 s.
    assert lost(summary) == [pytest.approx(600, abs=30), pytest.approx(300, abs=30), 0, 0]
    stories = emulator.story(given)["events"]
    assert [sum(one["lost"] for one in story["losses"]) for story in stories] == lost(summary)
    places = [place["packets"] for story in stories for one in story["losses"] for place in one["places"]]
    assert places == [event["lost_to_overload"] for event in summary["events"][:2]]


def test_a_fault_has_only_what_it_adds_to_an_overload_that_was_there(either_way):
    slower = {"at": 2, "degrade": "P1", "bandwidth": 8_000 * 150, "for": 2}
    summary = emulator.run(parallel(1, slower, rate=300, duration=6))
    assert lost(summary) == [pytest.approx(100, abs=15), 0] and adds_up(summary)
    rows = dict(summary_sheet([summary]))
    assert rows["  no event"] == [f"lost {summary['no_event']['lost']} to overload"]
    assert "loss up" not in rows["  4 s repair P1"][0]


@pytest.mark.parametrize(("cut", "own"), [("P1", 200), ("AC", 0)])
def test_a_later_rise_in_traffic_is_a_faults_only_if_the_link_would_have_had_room(cut, own):
    given = parallel(2, {"at": 1, "fail": cut}, rate=100, duration=6)
    given["traffic"].append(steady("A", "C", 200, start=4, conversations=1000))
    summary = emulator.run(given)
    (event,) = summary["events"]
    assert event["lost_to_overload"] == pytest.approx(own, abs=15)
    assert summary["no_event"]["lost"] == 0
    assert event.get("overloads_later", False) == bool(own)


def test_a_rise_in_traffic_that_overloads_a_link_by_itself_is_no_faults(either_way):
    given = parallel(1, {"at": 1, "fail": "AC"}, rate=100, duration=6)
    given["traffic"].append(steady("A", "C", 200, start=4, conversations=1000))
    summary = emulator.run(given)
    assert lost(summary) == [0] and summary["no_event"]["lost"] == pytest.approx(200, abs=15)


def test_scaled_traffic_keeps_its_overload_past_a_later_fault(either_way):
    events = {"at": 1, "scale_traffic": 3}, {"at": 3, "fail": "AC"}
    assert lost(emulator.run(parallel(1, *events, rate=100, duration=5))) == pytest.approx([400, 0], abs=15)


def test_a_cut_is_not_blamed_for_an_overload_that_hashing_had_made_already():
    runs = [
        parallel(2, {"at": 2, "fail": cut}, rate=300, duration=4, conversations=1) for cut in ("P1", "P2")
    ]
    # The one conversation was on one of the two links, and cutting the other changes nothing.
    assert min(lost(emulator.run(given))[0] for given in runs) < 15


@pytest.mark.parametrize("router", ["oracle", "distance-vector", "link-state"])
@pytest.mark.parametrize("at", [2, 5])
def test_a_cut_elsewhere_is_not_blamed_for_an_overload_whose_queue_was_still_filling(router, at):
    flows = [{"from": "A", "to": "B", "rate": 300}]
    given = scenario(
        "A B 1, C D 1", {"at": at, "fail": ["C", "D"]}, traffic=flows, defaults={"bandwidth": "2M"}
    )
    for seed in range(1, 4):
        summary = emulator.run(given | {"duration": 10}, router=router, seed=seed)
        assert (lost(summary), summary["loss_recovery_s"]) == ([0], 0)
        assert summary["no_event"]["lost"] > 250


def test_an_overload_that_a_long_queue_hides_until_after_the_next_event_is_of_the_first(either_way):
    given = parallel(2, {"at": 1, "fail": "P1"}, {"at": 3, "fail": "AC"}, rate=300, duration=8)
    given["topology"]["defaults"]["queue"] = 300
    summary = emulator.run(given)
    assert lost(summary) == [pytest.approx(400, abs=15), 0] and summary["loss_recovery_s"] is None


def test_drops_at_the_hop_limit_are_not_taken_over_by_a_cut_elsewhere():
    flows = [{"from": "A", "to": "C", "rate": 50}]
    given = scenario("A B 1, B C 1, C D 1, D B 1", {"at": 2, "fail": ["C", "D"]}, traffic=flows, max_hops=1)
    summary = emulator.run(given | {"duration": 10}, router="link-state")
    assert lost(summary) == [0] and summary["no_event"]["lost"] == summary["sent"]


@pytest.mark.parametrize("router", ["link-state", "q-multipath"])
def test_each_cut_keeps_the_traffic_that_it_cut_off_through_later_events(router):
    events = [
        {"at": 1, "fail": ["A", "B"]},
        {"at": 4, "fail": ["D", "E"], "for": 3},
        {"at": 4.1, "fail": ["A", "E"], "for": 0.2},
        {"at": 10, "fail": ["A", "C"]},
    ]
    flows = [steady("A", "B", 100), steady("A", "C", 200), steady("A", "B", 100, start=8)]
    given = scenario("A B 1, A C 1, A D 1, D E 1, A E 1", *events, traffic=flows, duration=13, router=router)
    summary = emulator.run(given)
    assert lost(summary) == pytest.approx([1700, 0, 0, 0, 0, 600], rel=0.01, abs=0) and adds_up(summary)


@pytest.mark.parametrize("skip_quiet", [False, True])
def test_a_pair_that_two_cuts_part_is_the_older_ones_until_that_is_repaired(skip_quiet):
    events = {"at": 10, "fail": ["A", "B"], "for": 30}, {"at": 20, "fail": ["B", "C"]}
    given = scenario("A B 1, B C 1", *events, traffic=[steady("A", "C", 100)], duration=60)
    summary = emulator.run(given | {"skip_quiet": skip_quiet}, router="link-state")
    assert lost(summary) == pytest.approx([3000, 2000, 0], abs=3)
    assert (summary["skipped_s"] > 0) == skip_quiet


def test_a_share_that_is_told_from_a_rise_in_drops_is_called_an_estimate(either_way, request):
    slower = {"at": 2, "degrade": "P1", "bandwidth": 8_000 * 150}
    text = dict(summary_sheet([emulator.run(parallel(1, slower, rate=300, duration=4))]))["  2 s degrade P1"]
    assert text[0].startswith("lost about") == (request.node.callspec.id == "as seen")


@pytest.mark.parametrize("seed", range(8))
def test_a_cut_of_an_idle_spur_has_no_loss_among_other_faults(seed):
    rng, links = random.Random(seed), "A B 1, B C 2, C D 1, D A 3, A C 4, A S 1"
    pairs = [rng.sample("ABCD", 2) for _ in range(5)]
    flows = [
        {"from": a, "to": b, "rate": rng.choice([60, 240]), "start": rng.choice([0, 3])} for a, b in pairs
    ]
    events = [{"at": 2.5, "fail": ["A", "B"], "for": 2}, {"at": 4, "crash": "D"}]
    events.append({"at": round(rng.uniform(2, 6), 3), "fail": ["A", "S"]})
    given = scenario(links, *events, traffic=flows, defaults={"bandwidth": "2M", "loss": 0.01}, duration=7)
    summary = emulator.run(given, router=rng.choice(["oracle", "q-multipath", "distance-vector"]))
    (spur,) = (event for event in summary["events"] if "S" in event["target"])
    assert (spur["lost"], spur["loss_recovery_s"]) == (0, 0) and adds_up(summary)


def test_a_repair_is_not_blamed_for_a_link_that_the_traffic_has_nearly_filled_meanwhile(either_way):
    given = network(1000, 10_000, {**CUT, "for": 2}, rate=100, duration=12)
    given["traffic"].append({"from": "A", "to": "B", "rate": 880, "start": 2})
    summary = emulator.run(given)
    cut, repair = summary["events"]
    assert summary["no_event"]["lost"] == summary["dropped"]["queue_full"] > 100
    assert (repair["lost"], repair["loss_recovery_s"]) == (0, 0) and cut["loss_recovery_s"] < 0.1


def test_a_fault_that_is_over_has_recovered_though_more_traffic_keeps_the_loss_up(either_way):
    given = parallel(2, {"at": 1, "fail": "P1", "for": 3}, rate=300, duration=9)
    given["traffic"].append(steady("A", "C", 200, start=3, conversations=1000))
    assert [event["loss_recovery_s"] for event in emulator.run(given)["events"]] == pytest.approx(
        [3, 0], abs=0.1
    )


@pytest.mark.parametrize("discipline", ["fifo", "priority"])
def test_a_full_queue_behind_another_is_shared_by_what_reaches_it(either_way, discipline):
    """A offers 400 a second, of which 200 reach B and 100 pass it. Then D adds 80 at B."""
    links = [
        ("A", "C", 1, 9000),
        ("A", "B", 10, 200),
        ("B", "C", 10, 100),
        ("D", "C", 1, 9000),
        ("D", "B", 99, 9000),
    ]
    topology = [
        {"from": a, "to": b, "metric": m, "bandwidth": 8_000 * speed, "queue": 5} for a, b, m, speed in links
    ]
    given = {
        "topology": {"links": topology, "defaults": {"discipline": discipline}},
        "classes": ["first", "second"],
        "traffic": [steady("A", "C", 400), steady("D", "C", 80) | {"class": "first"}],
        "events": [{"at": 1, "fail": ["A", "C"]}, {"at": 6, "fail": ["D", "C"]}],
        "duration": 11,
    }
    assert lost(emulator.run(given)) == pytest.approx([3000, 400], abs=25)
