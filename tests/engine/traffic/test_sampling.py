import polars as pl
import pytest

import emulator
from emulator import InputError
from emulator.engine.measures import reordering
from emulator.errors import Caveat
from emulator.routers.catalogue import ROUTERS
from emulator.scenario.loader import load
from emulator.scenario.resolved import scenario_files
from tests.helpers import TRIANGLE, drops, scenario


def flow(rate, source="A", destination="B", **settings):
    return {"from": source, "to": destination, "rate": rate, **settings}


def at_speed(network, bandwidth, *traffic, events=(), queue=100, **settings):
    settings = {"duration": 0.1, "router": "link-state", **settings}
    defaults = {"bandwidth": bandwidth, "queue": queue}
    return scenario(network, *events, traffic=traffic, defaults=defaults, **settings)


@pytest.mark.parametrize(
    ("rate", "packets"), [("8Gbps", 1e6), ("8000 Mbit/s", 1e6), ("8G", 1e6), ("1 GB/s", 1e6), ("2kpps", 2e3)]
)
def test_a_rate_is_in_bits_or_packets(rate, packets):
    traffic = load(at_speed("A B 1", "10G", flow(rate))).demands[0].traffic
    assert (traffic.rate, traffic.conversations) == (packets, 1 if "pps" in rate else 1000)


@pytest.mark.parametrize("rate", ["5k", "5 GB", "5 Gpbs"])
def test_a_rate_that_could_be_either_is_refused(rate):
    with pytest.raises(InputError, match="unknown rate unit"):
        load(at_speed("A B 1", "10G", flow(rate)))


@pytest.mark.parametrize(
    ("traffic", "duration", "is_sampled"),
    [
        ([flow(4e6)], 2, False),
        ([flow(4e6)], 3, True),
        ([flow("1Tbps")], 0.06, False),
        ([flow("1Tbps")], 0.07, True),
        ([flow(1.6e6)], 200, False),
        ([flow(1.6e6)], 300, True),
        ([flow(1.6e6, stop=5), flow(1.6e6, start=5)], 10, False),
        ([flow("400Gbps", stop="1ms")], 2, False),
        ([flow(4e6, arrivals="bursty")], 10, False),
    ],
)
def test_sampling_is_decided_by_the_packets_of_the_whole_run(traffic, duration, is_sampled):
    assert (load(at_speed("A B 1", "10G", *traffic, duration=duration)).sampling > 1) == is_sampled


def test_a_stored_scenario_keeps_its_sampling(tmp_path):
    given, path = at_speed("A B 1", "10G", flow(1e6), duration=3), tmp_path / "scenario.yaml"
    assert load(given | {"version": 1, "max_hops": 100}).sampling == 25
    for one, sampling, stated in [(given, 1, "auto"), (given | {"traffic": [flow(4e6)]}, 100, 100)]:
        path.write_text(scenario_files(load(one), path, None, keeps_notes=True)[path])
        assert load(path).sampling == sampling and f"sampling: {stated}" in path.read_text()


@pytest.mark.parametrize("gigabits", [10, 1000])
def test_a_link_that_is_not_full_adds_only_its_latency(gigabits):
    summary = emulator.run(
        at_speed("A B 1", f"{gigabits}G", flow(f"{0.7 * gigabits}Gbps"), sampling=gigabits)
    )
    assert summary["sent"] == summary["delivered"] == pytest.approx(gigabits * 8_750, rel=1e-3)
    assert summary["delay_ms"]["mean"] == pytest.approx(1, abs=0.003)
    assert summary["flows"][0]["delay_ms"] == summary["delay_ms"]
    assert summary["utilisation"] == {
        "max": pytest.approx(0.7, abs=0.002),
        "link": "A-B",
        "from": "A",
        "to": "B",
    }


@pytest.mark.parametrize("network", ["A B 0.001", "A C 0.001, C D 0.001, D B 0.001"])
def test_sampled_packets_wait_as_real_ones_do_and_only_once_in_a_chain(network):
    summary = emulator.run(at_speed(network, "10G", flow("8Gbps"), warmup=0.02, sampling=10))
    # M/D/1 at 80%: two transmit times, of 0.8 µs each.
    assert 1e3 * (summary["delay_ms"]["mean"] - summary["cost_ms"]["mean"]) == pytest.approx(1.6, rel=0.15)


@pytest.mark.many_packets
@pytest.mark.parametrize("sampling", [1, 20])
@pytest.mark.parametrize("queue", [250, "250kB", "2ms"])
def test_an_overloaded_link_drops_the_excess_and_delays_by_its_buffer(queue, sampling, tmp_path):
    given = at_speed(
        "A B 1", "1G", flow("1.25Gbps"), queue=queue, sampling=sampling, warmup=0.04, duration=0.2
    )
    summary = emulator.run(given, out=tmp_path / "run")
    assert summary["loss"] == pytest.approx(0.2, abs=0.015)
    assert summary["delay_ms"]["mean"] == pytest.approx(3, rel=0.03)
    forth, back = pl.read_csv(tmp_path / "run/utilisation.csv").rows(named=True)
    assert (forth["utilisation"], back["dropped"]) == (pytest.approx(1.25, abs=0.02), 0)
    assert forth["dropped"] == summary["dropped"]["queue_full"]
    frames = pl.read_parquet(tmp_path / "run/links.parquet").filter(pl.col("time_s").is_between(0.05, 0.2))
    assert frames["utilisation"].mean() == pytest.approx(1.25, abs=0.03)
    assert frames["dropped"].sum() == pytest.approx(forth["dropped"], rel=0.15)
    assert emulator.run(tmp_path / "run")["digest"] == summary["digest"]


def test_flows_that_share_an_overloaded_link_share_its_drops():
    summary = emulator.run(at_speed("A B 1", "10G", flow("10Gbps"), flow("10Gbps"), sampling=25))
    assert [one["delivered"] / one["sent"] for one in summary["flows"]] == pytest.approx([0.5, 0.5], abs=0.03)


def test_a_slow_node_drops_the_excess_of_sampled_traffic():
    given = at_speed("A C 1, C B 1", "100G", flow("16Gbps"), sampling=20)
    given["topology"]["nodes"] = [{"name": "C", "service_rate": "1.5Mpps"}]
    assert emulator.run(given)["loss"] == pytest.approx(0.25, abs=0.01)


@pytest.mark.parametrize(("conversations", "fullest"), [(None, 0.5), (1, 2)])
def test_ecmp_spreads_conversations_at_every_stage(conversations, fullest):
    network = "A C 1, A D 1, C B 1, C B 1, D B 1, D B 1"
    given = at_speed(
        network, "10G", flow("20Gbps", conversations=conversations), duration=0.05, warmup=0.01, sampling=25
    )
    for link in given["topology"]["links"][:2]:
        link["bandwidth"] = "40G"
    summary = emulator.run(given)
    assert (summary["utilisation"]["max"], summary["reordered"]) == (pytest.approx(fullest, abs=0.01), 0)


def test_a_small_flow_beside_a_large_one_sends_the_packets_that_it_would_in_full():
    def run(rate):
        return emulator.run(at_speed("A B 1, B C 2", "1T", flow(rate), flow(200, "A", "C"), by_pair=True))

    summary, in_full = run("800Gbps"), run(1)
    probe = summary["flows"][1]
    assert summary["sampling"] > 1 == in_full["sampling"]
    assert probe["sent"] == probe["delivered"] == in_full["flows"][1]["sent"]
    assert [(pair["to"], round(pair["delay_ms"]["p99"], 2)) for pair in summary["pairs"]] == [
        ("B", 1),
        ("C", 3),
    ]


@pytest.mark.parametrize("arrangement", ["A B 1", "A C 1, C B 1"])
def test_a_short_queue_loses_what_it_would_in_full(arrangement):
    given = at_speed(arrangement, "4.3G", flow(510_000), queue=10, duration=0.15)
    in_full, sampled = (emulator.run(given | {"sampling": sampling}) for sampling in (1, 30))
    assert sampled["loss"] == pytest.approx(in_full["loss"], rel=0.12)


def test_the_tail_of_the_delay_is_not_smoothed_away():
    given = at_speed("A B 0.001", "10G", flow("8Gbps"), warmup=0.02)
    in_full, sampled = (emulator.run(given | {"sampling": sampling})["delay_ms"] for sampling in (1, 20))
    assert sampled["p99"] == pytest.approx(in_full["p99"], rel=0.15)
    assert sampled["max"] == pytest.approx(in_full["max"], rel=0.5)


def test_a_rare_loss_takes_single_packets_out_of_objects(tmp_path):
    given = at_speed("A B 1", "400G", flow("320Gbps"), duration=0.5, sampling=4_000)
    given["topology"]["defaults"]["loss"] = 1e-5
    summary = emulator.run(given, out=tmp_path / "run", packets=True)
    assert drops(summary) == {"link_loss": pytest.approx(200, rel=0.2)}
    rows = pl.read_parquet(tmp_path / "run/packets.parquet")
    assert dict(rows.group_by("fate").agg(pl.sum("weight")).rows()) == {
        "delivered": summary["delivered"],
        **drops(summary),
    }


def test_a_learner_sees_the_loss_of_a_link_that_only_thins_its_objects():
    lossy = {"at": 0.1, "degrade": ["A", "B"], "loss": 0.05}
    given = at_speed(TRIANGLE, "100G", flow("10Gbps"), events=[lossy], router="q-multipath", duration=1)
    assert emulator.run(given | {"sampling": 200})["flows"][0]["route"] == ["A", "C", "B"]


def test_a_large_demand_that_falls_onto_a_thin_link_gets_only_that_links_rate():
    cut = {"at": 0.1, "fail": ["A", "B"], "for": 0.2}
    given = at_speed(TRIANGLE, "400G", flow("300Gbps"), flow(300, "A", "C"), events=[cut], duration=0.6)
    given["topology"]["links"][2] |= {"bandwidth": "10M", "latency": 0.1}
    small = emulator.run(given)["flows"][1]
    # The link is swamped from the signal of the cut until that of the repair.
    assert small["delivered"] / small["sent"] == pytest.approx(2 / 3, abs=0.08)


@pytest.mark.parametrize("sampling", [40, 400])
def test_tcp_gets_only_what_sampled_traffic_leaves(sampling):
    transfer = {"from": "A", "to": "B", "tcp": "cubic", "start": 0.02}
    given = at_speed(
        "A B 0.05", "2G", flow("1.6Gbps"), transfer, sampling=sampling, warmup=0.05, duration=0.2
    )
    summary = emulator.run(given)
    assert summary["sampling"] > 1
    assert 0.3e9 < summary["tcp"]["goodput_bps"] < 0.41e9


def test_reordering_is_null_where_sampling_could_hide_it():
    drain = {"at": 0.05, "drain": ["A", "B"], "for": 0.02}
    given = at_speed(TRIANGLE, "10G", flow("5Gbps"), events=[drain], sampling=50, expect={"reordered": 0})
    summary = emulator.run(given)
    assert (summary["reordered"], summary["expect"][0]["ok"]) == (None, False)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"traffic": [{"from": "A", "to": "B", "tcp": "reno"}]}, "never sampled"),
        ({"traffic": [flow("1Tbps", arrivals="bursty")], "sampling": 1}, "bursty traffic is never sampled"),
        ({"max_packets": 10}, "counts single packets"),
        ({"router": "q-routing", "expect": {"loss": 0}}, "learns from each packet"),
    ],
)
def test_what_cannot_be_sampled_is_refused(settings, message):
    with pytest.raises(InputError, match=message):
        emulator.run(at_speed("A B 1", "10G", flow("1Gbps"), sampling=10) | settings)


def test_too_few_objects_for_each_pair_is_a_warning():
    given = {
        "topology": "ring:nodes=60",
        "traffic": [{"pattern": "uniform", "rate": "1Tbps"}],
        "by_pair": True,
    }
    assert not [note for note in load(given | {"duration": 0.1}).notes if isinstance(note, Caveat)]
    (note,) = (
        note for note in load(given | {"duration": 0.1, "sampling": 10_000}).notes if isinstance(note, Caveat)
    )
    assert "own figures are rough" in note


@pytest.mark.parametrize("router", ROUTERS)
def test_every_router_runs_sampled_through_a_cut(router):
    cut = {"at": 0.02, "fail": ["A", "B"]}
    given = at_speed(TRIANGLE, "100G", flow("40Gbps"), events=[cut], router=router, sampling=500)
    summary = emulator.run(given)
    assert summary["sent"] == summary["delivered"] + sum(summary["dropped"].values()) == 500_000
    # Until the signal 10 ms later, and the 1 ms that was on the wire.
    # A learner that is still exploring sends a few packets there twice.
    # Tuned weights put half of the flow on the other path.
    lost_ms = {"shortest-path": 81, "tuned-link-state": 5.5}.get(router, 11)
    assert lost_ms - 0.2 < drops(summary)["link_down"] / 5_000 < lost_ms + 1.5


def test_utilisation_follows_a_degrade_and_can_be_gated():
    slower = {"at": 0.1, "degrade": ["A", "B"], "bandwidth": "5G"}
    expect = {"utilisation.max": "< 70%", "peak_utilisation.max": "< 70%"}
    summary = emulator.run(
        at_speed("A B 1", "10G", flow("4Gbps"), events=[slower], duration=0.2, expect=expect, sampling=50)
    )
    assert [(check["actual"], check["ok"]) for check in summary["expect"]] == [
        (pytest.approx(0.6, abs=0.01), True),
        (pytest.approx(0.8, abs=0.01), False),
    ]
    assert (summary["peak_utilisation"]["at_s"], summary["loss"]) == (0.1, 0)


def test_links_without_a_bandwidth_have_no_utilisation_to_meet_a_gate():
    summary = emulator.run(scenario("A B 1", traffic=[flow(10)], expect={"utilisation.max": "< 1"}))
    assert (summary["utilisation"]["max"], summary["expect"][0]["ok"]) == (None, False)


def test_a_pair_breaks_its_sla_when_it_is_late_or_nothing_arrives():
    traffic = [flow(100, sla="2ms"), flow(100, "A", "C", sla="2ms"), flow(100, "A", "D", sla="1s")]
    assert emulator.run(scenario("A B 1, B C 2, D E 1", traffic=traffic))["sla_broken"] == 2


def test_reordering_is_within_a_conversation_however_many_are_forgotten(monkeypatch):
    def reordered(conversations):
        quicker = {"at": 0.3, "add_link": {"from": "A", "to": "B", "latency": 1}}
        traffic = [flow(10_000, arrivals="constant", conversations=conversations)]
        return emulator.run(scenario("A B 101", quicker, traffic=traffic, router="oracle"))["reordered"]

    few, many = reordered(1), reordered(100_000)
    assert (few, many) == (pytest.approx(1_000, abs=2), 0)
    some = reordered(700)
    monkeypatch.setattr(reordering, "_LEAST_TO_FORGET", 10)
    assert 0 < reordered(700) == some < few


def test_a_link_that_carries_nothing_sampled_queues_packet_by_packet():
    given = at_speed("A B 1, C D 1", "1T", flow("800Gbps"), flow(150, "C", "D", arrivals="constant"), queue=2)
    given["topology"]["links"][1]["bandwidth"] = "400kbps"
    sampled, alone = (emulator.run(given | {"traffic": given["traffic"][first:]}) for first in (0, 1))
    assert sampled["flows"][1]["delivered"] == alone["flows"][0]["delivered"] < 10


def test_a_link_that_has_carried_only_control_can_be_recorded(tmp_path):
    given = at_speed("A B 1, B C 1", "10G", flow("8Gbps"), cold_start=True, duration=0.01, sampling=10)
    assert emulator.run(given, out=tmp_path / "run")["control"]["messages"] > 0


def test_a_small_first_packet_does_not_shrink_a_sampled_links_buffer():
    transfer = {"from": "B", "to": "A", "tcp": "reno", "bytes": "50kB"}
    given = at_speed("A B 5", "10M", flow("1Mbps"), transfer, sampling=4, duration=0.5)
    assert emulator.run(given)["tcp"]["retransmitted"] == 0


@pytest.mark.many_packets
def test_packets_of_several_sizes_lose_what_they_would_in_full():
    traffic = flow("0.7Gbps", size=1500), flow("0.15Gbps", size=64)
    given = at_speed("A B 1", "1G", *traffic, queue=30, duration=0.6)
    in_full, sampled, skipping = (
        emulator.run(given | settings)
        for settings in ({}, {"sampling": 20, "duration": 2}, {"duration": "1h"})
    )
    assert [sampled["loss"], skipping["loss"]] == pytest.approx([in_full["loss"]] * 2, rel=0.2)


@pytest.mark.parametrize("duration", [0.3, "1h"])
def test_traffic_stays_spaced_across_a_faster_link(duration):
    given = at_speed("A C 1, C D 1, D B 1", "10G", flow("9Gbps"), queue=10, duration=duration)
    given["topology"]["links"][1]["bandwidth"] = "100G"
    summary = emulator.run(given | {"sampling": 30})
    # M/D/1/K at the first link, and nothing after it.
    assert (summary["loss"], summary["warnings"]) == (pytest.approx(0.0131, rel=0.1), [])


def test_a_loss_that_the_formulas_only_bound_is_a_warning():
    given = at_speed("A C 1, C B 1", "10G", flow("9Gbps"), queue=5)
    given["topology"]["links"][0] |= {"bandwidth": "10.5G", "queue": 1_000}
    in_full, sampled = (emulator.run(given | {"sampling": sampling}) for sampling in (1, 30))
    assert sampled["loss"] > in_full["loss"] > 0
    assert (in_full["warnings"], "rough estimate" in sampled["warnings"][0]) == ([], True)


def test_bursts_and_sampled_traffic_share_a_full_queue():
    bursts = flow("50Mbps", arrivals="bursty", burst=200, peak=20)
    given = at_speed("A B 1", "1G", flow("0.8Gbps"), bursts, queue=50, duration=1)
    in_full, sampled = (emulator.run(given | {"sampling": sampling}) for sampling in (1, 30))
    assert sampled["loss"] == pytest.approx(in_full["loss"], abs=0.005)


@pytest.mark.parametrize("sources", ["AAAA", "ABCD"])
def test_constant_flows_are_sampled_only_where_their_waits_for_each_other_are_negligible(sources):
    def delay(latency, sampling):
        network = ", ".join(f"{node} hub {latency}" for node in [*"ABCD", "Z"])
        traffic = [flow("2Gbps", source, "Z", arrivals="constant") for source in sources]
        given = at_speed(network, "10G", *traffic, duration=0.02, warmup=0, sampling=sampling)
        return emulator.run(given)["delay_ms"]["max"]

    assert delay(0.02, 20) == pytest.approx(delay(0.02, 1), rel=0.1)
    with pytest.raises(InputError, match="each other's delay"):
        delay(0.005, 20)


def test_constant_flows_that_could_overflow_a_queue_in_step_are_not_sampled():
    given = at_speed("A B 1", "10G", *[flow("1Gbps", arrivals="constant")] * 5, queue=1, sampling=10)
    with pytest.raises(InputError, match="in step"):
        emulator.run(given)


@pytest.mark.parametrize(
    "behind", [{"service_rate": 100_000, "queue": 20}, {"bandwidth": "50M", "queue": 20}]
)
def test_small_packets_that_leave_a_link_in_trains_overflow_the_queue_behind_it(behind):
    traffic = flow(70_000, "A", "C", size=64), flow("0.8Gbps", size=9_000)
    given = at_speed("A B 1, B C 1", "1G", *traffic, queue=10_000, duration=1)
    if "service_rate" in behind:
        given["topology"]["nodes"] = [{"name": "B", **behind}]
    else:
        given["topology"]["links"][1] |= behind
    in_full, *others = (
        emulator.run(given | one) for one in ({}, {"sampling": 10}, {"duration": "1h", "sampling": 10})
    )
    for other in others:
        assert in_full["loss"] / 3 < other["loss"] < in_full["loss"] * 3
        assert "rough estimate" in other["warnings"][0]
