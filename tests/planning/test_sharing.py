"""Classes and disciplines as rates: `capacity`, sampling and skipping, against theory and every packet."""

import csv
import re
from math import inf

import pytest

import emulator
from emulator.errors import InputError
from emulator.planning.sharing import divided
from emulator.queues.priority import Priority
from emulator.scenario.loader import load
from emulator.scenario.traffic.packet_limits import check_packet_limits, check_programs_can_queue
from emulator.studies.capacity.study import CapacityStudy
from tests.helpers import scenario
from tools import class_differential

NAMES = ("voice", "video", "bulk")
DETOUR = "A B 1, B C 1, A D 3, D C 3"


def classed(discipline, *loads, network="A B 1", bandwidth=1e11, queue=100, weights=(1, 1, 1), **settings):
    """Each load is a share of the bandwidth, from A to the end of the first path."""
    flow = {"from": "A", "to": "C" if "C" in network else "B"}
    traffic = [
        flow | {"rate": share * bandwidth / 8_000, "class": name}
        for name, share in zip(NAMES, loads, strict=False)
    ]
    classes = [{"name": NAMES[place], "weight": weights[place]} for place in range(len(loads))]
    defaults = {"discipline": discipline, "bandwidth": bandwidth, "queue": queue}
    return (
        scenario(network, traffic=traffic, defaults=defaults, classes=classes, router="link-state") | settings
    )


def planned(given):
    return CapacityStudy(load(given), []).cases(with_lp=False)[0].figures


def losses(figures):
    return [one["loss"] for one in figures["classes"].values()]


def waits_ms(figures, empty_ms):
    return [one["delay_ms"]["mean"] - empty_ms for one in figures["classes"].values()]


def test_a_link_is_divided_by_rank_or_by_max_min_fairness():
    assert divided(10, [4, 7, 2], [inf] * 3) == [4, 6, 0]
    assert divided(10, [1, 20, 20], [1, 1, 2]) == [1, 3, 6]
    assert divided(10, [1, 2, 3], [5, 1, 1]) == [1, 2, 3]


def test_waits_under_priority_are_cobhams():
    # A packet takes 1 ms, so what is left of the one being sent is 0.8 / 2 ms.
    found = planned(classed("priority", 0.3, 0.3, 0.2, bandwidth=8e6, queue=10_000, duration=100))
    assert waits_ms(found, 2) == pytest.approx([0.4 / 0.7, 0.4 / (0.7 * 0.4), 0.4 / (0.4 * 0.2)], rel=0.001)


@pytest.mark.parametrize(
    ("discipline", "loads", "weights"),
    [
        ("drr", (0.8, 0.1), (1, 1)),
        ("drr", (0.4, 0.4), (1, 4)),
        ("drr", (1.2, 0.3), (3, 1)),
        ("priority", (0.5, 0.3, 0.5), (1, 1, 1)),
    ],
)
def test_loss_and_waits_are_those_of_every_packet(discipline, loads, weights):
    given = classed(discipline, *loads, bandwidth=8e8, weights=weights, warmup=0.1)
    truth = emulator.run(given | {"sampling": 1})
    for ours in (planned(given), emulator.run(given | {"sampling": 20})):
        assert losses(ours) == pytest.approx(losses(truth), abs=0.012)
        assert waits_ms(ours, 1.01) == pytest.approx(waits_ms(truth, 1.01), rel=0.25)


@pytest.mark.parametrize(
    ("discipline", "loads", "lost"),
    [
        ("priority", (0.3, 0.9), (0, 2 / 9)),
        ("priority", (1.2, 0.01), (1 / 6, 1)),
        ("priority", (1.02, 0.02), (1 / 51, 1)),
        ("drr", (0.2, 0.6, 1.2), (0, 1 / 3, 2 / 3)),
        ("fifo", (0.3, 0.9), (1 / 6, 1 / 6)),
    ],
)
def test_at_100_gbit_each_class_loses_its_excess_over_two_hops(discipline, loads, lost):
    given = classed(discipline, *loads, network="A B 1, B C 1", duration=0.6, sampling=400)
    assert losses(planned(given)) == pytest.approx(lost, abs=0.001)
    assert losses(emulator.run(given)) == pytest.approx(lost, abs=0.01)


def test_a_link_behind_is_offered_only_what_each_class_got_through():
    given = classed("priority", 0.6, 0.8, network="A B 1, B C 1")
    given["topology"]["links"][1] |= {"bandwidth": 5e10, "discipline": "fifo"}
    assert losses(planned(given)) == pytest.approx([0.5, 0.75], abs=0.001)


def test_a_link_that_the_one_before_it_just_fills_builds_no_queue():
    given = classed("drr", 0.9, 0.4, network="A B 1, B C 1", bandwidth=1e9, queue="1MB")
    given["topology"]["links"][0] |= {"discipline": "fifo", "queue": 10}
    given["traffic"][1]["size"] = 500
    assert max(waits_ms(planned(given), 2)) < 0.15
    assert "lose alike" in emulator.capacity(given, only="links", lp=False)["warnings"][-1]


def test_a_class_loses_nothing_to_chance_once_the_one_before_it_has_stopped():
    given = classed("priority", 0.9, 0.5, bandwidth=2e8, queue=30, sampling=20, warmup=0.55, duration=0.7)
    given["traffic"][0]["stop"] = 0.5
    video = emulator.run(given)["classes"]["video"]
    assert (video["loss"], video["delay_ms"]["mean"]) == (0, pytest.approx(1.06, abs=0.03))


@pytest.mark.parametrize("duration", [1, 3_600])
def test_a_starved_class_keeps_its_buffer_until_its_share_returns(duration):
    events = [{"at": duration / 2, "scale_traffic": 0.5}]
    summary = emulator.run(classed("priority", 1.5, 0.1, events=events, duration=duration))
    assert losses(summary) == pytest.approx([0.5 / 2.25, 2 / 3], abs=0.01)
    assert summary["classes"]["video"]["delay_ms"]["max"] == pytest.approx(500 * duration, rel=0.02)
    assert summary["sampling"] > 1 and summary["skipped_s"] >= duration - 10


def through_a_cut(discipline, **settings):
    given = classed(discipline, 0.4, 0.8, network=DETOUR, **settings)
    given["traffic"][1]["to"] = "D"
    return given


def test_a_cut_costs_a_sampled_run_what_capacity_says():
    given = through_a_cut("priority", events=[{"at": 0.05, "fail": ["B", "C"]}], warmup=0.2, duration=0.6)
    assert losses(emulator.run(given)) == pytest.approx([0, 0.25], abs=0.01) == losses(planned(given))


def test_capacity_reports_and_judges_each_class(tmp_path):
    expect = {"classes.voice.loss": 0, "classes.video.loss": "< 10%", "classes.voice.delay_ms.mean": "< 7"}
    given = through_a_cut("priority", expect=expect)
    found = emulator.capacity(given, only="links", out=tmp_path / "out")
    cut = next(case for case in found["cases"] if case["failed"] == "B-C")
    assert (losses(found["baseline"]), losses(cut)) == ([0, 0], [0, pytest.approx(0.25)])
    assert cut["missed"] == ["classes.video.loss < 10%"]
    with (tmp_path / "out/cases.csv").open(encoding="utf-8-sig") as table:
        rows = {row["failed"]: row for row in csv.DictReader(table)}
    assert float(rows["B-C"]["classes.video.loss"]) == pytest.approx(0.25)


class Own(Priority):
    pass


@pytest.mark.parametrize(
    ("discipline", "lost"), [("red", 1 / 6), ("codel", 1 / 6), ("fq-codel", None), (Own, None)]
)
def test_capacity_guesses_nothing_of_a_discipline_that_may_act(discipline, lost):
    given = classed(discipline, 0.3, 0.9, network=DETOUR)
    case = emulator.capacity(given, only="links", lp=False)["baseline"]
    assert case["utilisation"]["max"] == pytest.approx(1.2)
    assert case["classes"]["voice"] == {
        "loss": pytest.approx(lost, abs=0.01),
        "delay_ms": {"mean": None, "max": None},
    }
    for gate in ({"delay_ms.mean": "< 500"}, {"classes.voice.loss": "< 90%"}):
        with pytest.raises(InputError, match="may act on single packets"):
            emulator.capacity(given | {"expect": gate}, only="links", lp=False)


BURSTS = {"from": "A", "to": "B", "rate": 1_000, "arrivals": "bursty"}


@pytest.mark.parametrize(
    ("discipline", "more", "cause"),
    [
        ("codel", [], "codel on A-B acts on single packets"),
        (Own, [], "Own on A-B acts on single packets"),
        ("drr", [BURSTS], "drr on A-B cannot queue bursty traffic beside sampled traffic"),
    ],
)
def test_what_sampling_would_get_wrong_is_played_in_full_or_refused(discipline, more, cause):
    given = classed(discipline, 0.5, 0.6)
    given["traffic"] += more
    plan = load(given)
    assert plan.sampling == 1 and f"no run of this is sampled, as {cause}" in plan.notes
    for change in ({"sampling": 100}, {"duration": 500, "skip_quiet": False}):
        with pytest.raises(InputError, match=cause):
            emulator.run(given | change)


def test_real_programs_are_refused_beside_sampled_classes():
    with pytest.raises(InputError, match="priority on A-B cannot queue real programs' packets"):
        check_programs_can_queue(load(classed("priority", 0.5, 0.6)))


def test_an_aqm_that_sampled_traffic_cannot_load_or_reach_forbids_nothing():
    light = emulator.run(classed("codel", 0.2, 0.3, duration=3_600))
    assert (light["sampling"] > 1, light["skipped_s"] > 3_590, light["loss"]) == (True, True, 0)
    given = classed("fifo", 0.5, 0.6, network="A B 1, B E 1")
    given["topology"]["links"][1] |= {"discipline": "fq-codel", "bandwidth": "10M"}
    given["traffic"].append(BURSTS | {"to": "E"})
    check_packet_limits(plan := load(given))
    assert plan.sampling > 1


def test_time_is_skipped_only_while_an_aqm_is_idle():
    events = [{"at": 10, "scale_traffic": 0.2}]
    given = classed("codel", 0.5, 0.6, bandwidth=2e7, events=events, duration=60, skip_quiet=True)
    summary, truth = emulator.run(given), emulator.run(given | {"duration": 11, "skip_quiet": False})
    assert 40 < summary["skipped_s"] < 50
    assert summary["dropped"]["aqm"] == pytest.approx(truth["dropped"]["aqm"], rel=0.1) != 0


@pytest.mark.parametrize("seed", [2, 3])
@pytest.mark.parametrize("kind", class_differential.KINDS)
def test_each_class_of_a_random_network_fares_as_with_every_packet(kind, seed):
    found = list(class_differential.differences(kind, seed))
    assert [one for one in found if abs(one.loss) > 0.03 or abs(one.delay) > 0.2] == []


@pytest.mark.parametrize("weights", [[10], [2, 5], [1, 1, 1, 1]])
def test_a_light_class_beside_full_ones_waits_for_the_rest_of_a_round_and_no_longer(weights):
    def voice(**settings):
        names = [f"bulk {place}" for place in range(len(weights))]
        given = {
            "topology": {"links": [{"from": "A", "to": "B", "latency": 1, "discipline": "drr"}]},
            "classes": ["voice", *({"name": n, "weight": w} for n, w in zip(names, weights, strict=True))],
            "traffic": [{"from": "A", "to": "B", "rate": 30, "size": 200, "class": "voice"}]
            + [{"from": "A", "to": "B", "rate": 700, "size": 1500, "class": name} for name in names],
            "duration": 200,
            "expect": {"classes.voice.delay_ms.p99": "< 50"},
        }
        given["topology"]["defaults"] = {"bandwidth": "8M"}
        summary = emulator.run(given | settings, router="shortest-path")
        delays = summary["classes"]["voice"]["delay_ms"]
        return [delays["mean"], delays["p99"]], any("under drr" in one for one in summary["warnings"])

    (played, is_warned), (skipped, is_warned_too) = voice(skip_quiet=False), voice(skip_quiet=True)
    assert (skipped, is_warned, is_warned_too) == (pytest.approx(played, rel=0.25), False, True)


@pytest.mark.parametrize("discipline", ["priority", "drr"])
def test_small_packets_overflow_a_short_queue_behind_a_large_one(discipline):
    given = classed(discipline, 0.03, 0.5, bandwidth=1e8, queue=20, duration=1)
    given["traffic"][0] |= {"rate": "30Mbps", "size": 100}
    given["traffic"][1] |= {"rate": "50Mbps", "size": 9000}
    truth, found = emulator.run(given | {"sampling": 1}), emulator.capacity(given, only="links", lp=False)
    assert losses(found["baseline"]) == pytest.approx(losses(truth), abs=0.025) != [0, 0]
    assert "overflows by chance" in found["warnings"][-1]
    sampled = emulator.run(given | {"sampling": 10})
    assert losses(sampled) == pytest.approx(losses(truth), abs=0.04)
    assert any("short queue" in one for one in sampled["warnings"])


@pytest.mark.parametrize(("place", "broken"), [(0, 0), (1, 1)])
def test_a_starved_class_breaks_its_own_sla_and_no_other(place, broken):
    given = classed("priority", 1.2, 0.1)
    given["traffic"][place]["sla"] = "10ms"
    assert planned(given)["sla_broken"] == broken


@pytest.mark.parametrize(
    "figure", ["classes.video.delay_ms.max", "classes.video.delay_ms.mean", "delay_ms.max"]
)
def test_a_class_that_is_starved_for_a_while_meets_no_limit_on_delay(figure):
    given = classed(
        "priority", 1.2, 0.1, duration=4, expect={figure: "< 5", "classes.voice.delay_ms.max": "< 5"}
    )
    given["traffic"][0] |= {"start": 1, "stop": 3}
    assert planned(given)["missed"] == [f"{figure} < 5"]


@pytest.mark.parametrize("figure", ["classes.video.loss", "classes.video.delay_ms.mean", "sla_broken"])
def test_a_figure_that_never_has_a_value_misses_its_gate(figure):
    given = classed("priority", 0.2, 0.1, expect={figure: "< 1"})
    del given["traffic"][1]
    found = emulator.capacity(given, only="links", lp=False)
    assert found["baseline"]["missed"] == [f"{figure} < 1"]
    assert "no value" in found["warnings"][-1]


def test_the_advice_on_an_aqm_names_every_link_and_a_run_that_can_be_played():
    given = classed("codel", 0.9, 0.9, network="A B 1, B C 1", duration=10, expect={"loss": "<= 100%"})
    with pytest.raises(InputError, match=r"not at this size.*codel on A-B, B-C act") as refusal:
        emulator.capacity(given, only="links", lp=False)
    seconds = float(re.search(r"shorten the run to (\S+) s", str(refusal.value))[1])
    check_packet_limits(load(given | {"duration": seconds}))
    with pytest.raises(InputError, match="past the limit"):
        check_packet_limits(load(given | {"duration": 1.1 * seconds}))


def test_the_first_class_waits_for_no_more_than_one_packet_of_another():
    def wait(**settings):
        given = classed("priority", 0.15, 0.65, bandwidth=8e6, duration=100, **settings)
        given["traffic"][0] |= {"size": 200, "rate": 750}
        delays = emulator.run(given)["classes"]["voice"]["delay_ms"]
        return [delays["p99"] - 1.2, delays["max"] - 1.2]

    assert wait(skip_quiet=True) == pytest.approx(wait(skip_quiet=False), rel=0.3)


@pytest.mark.parametrize(("discipline", "is_warned"), [("drr", True), ("priority", False)])
def test_capacity_says_when_a_delay_that_it_judges_is_an_estimate(discipline, is_warned):
    given = classed(discipline, 0.2, 0.5, bandwidth=1e7, expect={"classes.voice.delay_ms.mean": "< 9"})
    warnings = emulator.capacity(given, lp=False)["warnings"]
    assert sum("under drr" in one for one in warnings) == is_warned


def behind_a_full_link(sizes, **settings):
    traffic = [
        {"from": "A", "to": "C", "rate": "65Gbps", "size": size, "class": name}
        for name, size in zip(NAMES, sizes, strict=False)
    ]
    defaults = {"bandwidth": "100G", "queue": "1ms"}
    given = scenario("A B 1, B C 1", traffic=traffic, defaults=defaults, classes=NAMES[:2], warmup=0.2)
    return emulator.run(given | {"duration": 0.6} | settings, router="shortest-path")


@pytest.mark.parametrize("sizes", [(1000, 1000), (200, 1500)])
def test_a_sampled_link_that_only_a_full_one_feeds_has_no_queue(sizes):
    delays = behind_a_full_link(sizes)["delay_ms"]
    assert [delays["mean"], delays["p99"]] == pytest.approx([3, 3], abs=0.03)


@pytest.mark.parametrize(
    ("figure", "is_named"), [("classes.voice.loss", True), ("flows.0.delivered", True), ("loss", False)]
)
def test_a_sampled_run_says_that_it_cannot_tell_whose_packets_a_shared_queue_drops(figure, is_named):
    (warning,) = behind_a_full_link((200, 1500), expect={figure: "< 0.3"})["warnings"]
    assert ("lose alike" in warning, f"`{figure}`" in warning) == (True, is_named)


@pytest.mark.parametrize(
    ("source", "discipline", "is_warned"), [("A", "fifo", True), ("B", "fifo", False), ("A", "drr", False)]
)
def test_shares_are_in_doubt_only_where_unlike_traffic_is_in_one_queue(source, discipline, is_warned):
    traffic = [
        {"from": node, "to": "C", "rate": "65Gbps", "class": name}
        for node, name in zip((source, "B"), NAMES, strict=False)
    ]
    defaults = {"bandwidth": "100G", "queue": "1ms", "discipline": discipline}
    given = scenario("A B 1, B C 1", traffic=traffic, defaults=defaults, classes=NAMES[:2], sampling=400)
    summary = emulator.run(given | {"duration": 0.1}, router="shortest-path")
    assert (summary["loss"] > 0.1, bool(summary["warnings"])) == (True, is_warned)
