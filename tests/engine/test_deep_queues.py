"""Delays through skipped time, against what the queues can hold."""

import math

import pytest

import emulator
from emulator.network.packet import HiddenWait


def link(source, target, bandwidth, latency=1, **more):
    return {"from": source, "to": target, "bandwidth": bandwidth, "latency": latency, "metric": 10, **more}


def skipped(links, traffic, queue, duration, **more):
    flows = [dict(zip(("from", "to", "rate", "sla"), flow, strict=False)) for flow in traffic]
    topology = {"links": links, "defaults": {"queue": queue}}
    summary = emulator.run(
        {"topology": topology, "traffic": flows, "duration": duration, "skip_quiet": True, **more}
    )
    assert summary["skipped_s"] > duration / 2
    return summary


@pytest.mark.parametrize(("queue_ms", "duration"), [(50, 3_600), (500, 4)])
def test_deep_buffers_that_stay_empty_add_nothing_to_one_that_fills(queue_ms, duration):
    links = (
        link("A", "B", "100G", 2),
        link("A", "C", "400G", 3),
        link("C", "B", "40G", 4),
        link("B", "D", "10G"),
    )
    most = 8 + queue_ms
    traffic = [
        (*flow, 1.01 * most) for flow in (("A", "B", "50Gbps"), ("A", "D", "500Mbps"), ("C", "D", "50kbps"))
    ]
    events = [{"at": duration / 4, "fail": "A-B", "for": 0.6 * duration}]
    summary = skipped(list(links), traffic, f"{queue_ms}ms", duration, events=events)
    assert (summary["delay_ms"]["max"], summary["sla_broken"]) == (pytest.approx(most, rel=0.003), 0)


def test_queues_in_a_row_fill_at_the_same_time():
    # In 100 s, the first gains 100 s / 10 and the second 100 s / 4, and neither is full by then.
    links = [link("A", "B", "10G", 0), link("B", "C", "8G", 0)]
    delays = skipped(links, [("A", "C", "11Gbps")], "60s", 100, sampling=34)["delay_ms"]
    assert (delays["mean"], delays["p99"]) == pytest.approx((35_000 / 2, 35_000 * 0.99), rel=0.1)


def test_a_link_that_is_just_full_does_not_settle_at_once():
    # The mean of a reflected random walk, over a minute of packets that each take 0.08 us.
    walk_ms = 2 / 3 * math.sqrt(2 / math.pi * 8e-5 * 60_000)
    delays = skipped([link("A", "B", "100G", 0)], [("A", "B", "100Gbps")], "500ms", 60)["delay_ms"]
    assert delays["mean"] == pytest.approx(walk_ms, rel=0.25)


def test_a_hidden_wait_is_not_lengthened_by_an_empty_buffer():
    short, deep = HiddenWait(4e6, 5e12, 8e6), HiddenWait(100, 1e5, 5e9)
    assert short.plus(deep).most == deep.plus(short).most == pytest.approx(8e6, rel=0.01)


def test_a_cut_loses_what_was_queued_in_skipped_time():
    links = [link("A", "B", "100G", 5), link("A", "B", "400G", 5, metric=20)]
    summary = skipped(links, [("A", "B", "100.1Gbps")], "50ms", 1_200, events=[{"at": 45, "fail": "A-B"}])
    queued, on_the_wire_or_unnoticed = 0.1e9 * 45, 100.1e9 * 0.015
    assert summary["dropped"]["link_down"] == pytest.approx(
        (queued + on_the_wire_or_unnoticed) / 8_000, rel=0.02
    )


def test_what_was_queued_in_skipped_time_leaves_at_the_restored_speed():
    slow = {"at": 100, "degrade": "A-B", "bandwidth": "25G", "for": 2}
    summary = skipped([link("A", "B", "100G")], [("A", "B", "32Gbps")], "5s", 1_200, events=[slow])
    # The longest wait is that of the packet which leaves just as the speed returns.
    assert summary["delay_ms"]["max"] == pytest.approx(1 + 2_000 * (1 - 25 / 32), rel=0.03)


@pytest.mark.parametrize(("rates", "sizes"), [((110, 1), (1_000, 1_000)), ((100, 10), (9_000, 200))])
def test_a_full_sampled_queue_is_no_harder_on_a_small_demand(rates, sizes):
    flows = [
        {"from": "A", "to": "B", "rate": f"{rate}Gbps", "size": size}
        for rate, size in zip(rates, sizes, strict=True)
    ]
    network = {"links": [link("A", "B", "100G", queue="1ms")]}
    times = {"duration": 0.5, "warmup": 0.1, "sampling": 150}
    summary = emulator.run({"topology": network, "traffic": flows, **times})
    delivered = [flow["delivered"] / flow["sent"] for flow in summary["flows"]]
    assert delivered == pytest.approx([100 / sum(rates)] * 2, abs=0.01)


@pytest.mark.parametrize("duration", [3, 3_600])
def test_an_sla_sees_waits_that_are_small_beside_the_latency(duration):
    flow = {"from": "A", "to": "B", "rate": "9Gbps", "sla": "30.01ms"}
    network = {"links": [link("A", "B", "10G", 30, queue=1_000)]}
    summary = emulator.run({"topology": network, "traffic": [flow], "duration": duration, "sampling": 100})
    # At 90% load, an M/D/1 queue's p99 wait is about 22 packets, and each takes 0.8 us.
    assert summary["sla_broken"] == 1 and summary["delay_ms"]["p99"] > 30.018


def in_full_and_skipping(links, flows, **more):
    traffic = [{"from": a, "to": b, "rate": rate, "arrivals": "constant"} for a, b, rate in flows]
    given = {"topology": {"links": links}, "traffic": traffic, "router": "link-state", **more}
    return [emulator.run(given | {"skip_quiet": skips}) for skips in (False, True)]


@pytest.mark.parametrize("events", [[], [{"at": 390, "fail": "B-C"}]])
def test_deep_buffers_that_fill_one_behind_the_other(events):
    links = [link("A", "B", "1.05M", queue="3s"), link("B", "C", "1M", queue="3s")]
    flows = [("A", "C", "1.1Mbps")]
    in_full, skipping = in_full_and_skipping(links, flows, duration=400, events=events)
    assert skipping["skipped_s"] > 100
    assert skipping["delay_ms"] == pytest.approx(in_full["delay_ms"], rel=0.02)
    assert skipping["dropped"] == pytest.approx(in_full["dropped"], rel=0.02)


def test_constant_flows_wait_for_each_other_though_time_may_be_skipped():
    flows = [("A", "B", 125 + 1.63 * turn) for turn in range(8)]
    in_full, skipping = in_full_and_skipping([link("A", "B", "10M", 10)], flows, duration=30)
    assert skipping["delay_ms"] == pytest.approx(in_full["delay_ms"], rel=0.02)
