"""RED and CoDel against their papers, and under TCP against ns-3."""

import random
from itertools import accumulate, pairwise

import pytest

import emulator
from emulator.network.packet import AQM, CONGESTION_EXPERIENCED, ECN_CAPABLE, QUEUE_FULL, Packet
from emulator.network.topology import Link
from emulator.queues.catalogue import DISCIPLINES
from tests.helpers import drops, scenario, steady


class Bench:
    """A discipline on a busy link that takes 1 ms for 1,000 bytes."""

    def __init__(self, name, queue=1_000_000, **settings):
        kind, self.now, self.lost, self.count = DISCIPLINES[name], 0.0, [], 0
        link, draw = Link("l", 0, 1, 1, 8e6, queue), random.Random(1).random
        self.discipline = kind(link, kind.Settings(**settings), (), draw, self.lose)
        self.discipline.byte_time, self.discipline.is_idle = 1e-3, False
        self.discipline.start()

    def lose(self, packet, reason):
        self.lost.append((self.now, packet, reason))

    def offer(self, count=1, conversation=0, size=1000, ecn=0):
        for _ in range(count):
            packet = Packet(0, self.count, 0, 1, size, 0, 0, 9, conversation, 1)
            packet.queued_at, packet.ecn, self.count = self.now, ecn, self.count + 1
            self.discipline.enqueue(packet, self.now)

    def serve(self):
        packet = self.discipline.dequeue(self.now)
        self.now += 1
        return packet


def test_codel_drops_an_interval_after_the_wait_passes_its_target_and_then_by_the_square_root():
    bench = Bench("codel")
    bench.offer(2_000)
    while bench.now < 600:
        bench.serve()
    expected = accumulate([5 + 100, *(100 / count**0.5 for count in range(1, 10))])
    assert [at for at, _, _ in bench.lost] == pytest.approx([at + 0.5 for at in expected], abs=0.5)
    assert {reason for _, _, reason in bench.lost} == {AQM}


def test_codel_marks_when_it_would_have_dropped_unless_the_sender_would_not_understand():
    dropping, marking = Bench("codel", ecn=True), Bench("codel", ecn=True)
    dropping.offer(2_000)
    marking.offer(2_000, ecn=ECN_CAPABLE)
    marked_at = [
        now for now in range(600) if dropping.serve() and marking.serve().ecn == CONGESTION_EXPERIENCED
    ]
    assert (marked_at, marking.lost) == ([at for at, _, _ in dropping.lost], [])
    assert len(marked_at) == 10


@pytest.mark.parametrize(("pause", "count"), [(200, 9), (2_000, 1)])
def test_codel_takes_up_its_last_rate_if_the_queue_soon_stands_again(pause, count):
    bench = Bench("codel")
    bench.offer(600)
    while bench.serve():
        pass
    assert len(bench.lost) == 10
    bench.now += pause
    bench.offer(600)
    while len(bench.lost) < 12:
        bench.serve()
    assert bench.lost[11][0] - bench.lost[10][0] == pytest.approx(100 / count**0.5, abs=1)


def test_codel_never_drops_the_last_packet_of_a_slow_link():
    bench = Bench("codel")
    bench.offer()
    for _ in range(50):
        bench.offer()
        bench.now += 50
        assert bench.serve()
    assert not bench.lost


@pytest.mark.parametrize(
    ("length", "gentle", "p_b"), [(4, True, 0), (10, True, 0.05), (18, True, 0.28), (18, False, 1)]
)
def test_red_spaces_its_drops_evenly_up_to_one_over_its_chance(length, gentle, p_b):
    bench = Bench("red", min_th=5, max_th=15, gentle=gentle, w_q=0.001)
    bench.offer(length)
    for _ in range(40_000):
        before = len(bench.lost)
        bench.offer()
        if len(bench.lost) == before:
            bench.serve()
    gaps = [b.number - a.number for (_, a, _), (_, b, _) in pairwise(bench.lost) if a.number > 15_000]
    # Floyd and Jacobson, section 7: the gap is uniform, and its mean is half of 1/p_b.
    assert set(gaps) == set(range(1, max(round(1 / p_b), 2))) if p_b else not bench.lost
    assert not p_b or sum(gaps) / len(gaps) == pytest.approx(max(0.5 / p_b, 1), rel=0.06)


def test_red_forgets_while_the_link_is_idle():
    def lost_after(pause):
        bench = Bench("red", min_th=5, max_th=15, w_q=0.01)
        bench.offer(300)
        while bench.serve():
            pass
        bench.lost, bench.now, bench.discipline.is_idle = [], bench.now + pause, True
        bench.offer()
        bench.discipline.is_idle = False
        bench.offer(10)
        return len(bench.lost)

    assert lost_after(0) > 5
    assert lost_after(300) == 0


def test_fq_codel_serves_a_new_conversation_first_and_the_rest_by_bytes():
    bench = Bench("fq-codel", target_ms=1e6)
    bench.offer(300, conversation=1, size=1500)
    bench.offer(900, conversation=2, size=300)
    served = [bench.serve() for _ in range(600)]
    assert sum(one.size * (1 if one.conversation == 1 else -1) for one in served) == pytest.approx(
        0, abs=3028
    )
    bench.offer(conversation=3)
    assert bench.serve().conversation == 3


def test_a_full_fq_codel_drops_half_of_its_fattest_queue_from_the_head():
    bench = Bench("fq-codel", queue=50)
    bench.offer(20, conversation=1, size=1500)
    bench.offer(31, conversation=2, size=100)
    assert [(one.number, reason) for _, one, reason in bench.lost] == [(n, QUEUE_FULL) for n in range(10)]


@pytest.mark.parametrize("step", [1, 1_024, 999_999_937 // 700])
def test_conversations_share_fq_codels_queues_as_by_chance(step):
    bench = Bench("fq-codel", quantum=1000, target_ms=1e6)
    for number in range(700):
        bench.offer(conversation=number * step)
    # One that shares a queue waits for the second round.
    numbers = [bench.serve().number for _ in range(700)]
    first_round = next(count for count, (a, b) in enumerate(pairwise(numbers), 1) if b < a)
    assert first_round == pytest.approx(1_024 * (1 - (1 - 1 / 1_024) ** 700), rel=0.05)


def dumbbell(discipline, *traffic, round_trip=40, duration=40):
    side = {"latency": round_trip / 8, "bandwidth": "200M", "queue": 10_000}
    middle = {"latency": round_trip / 4, "bandwidth": "20M", "queue": 200, "discipline": discipline}
    links = [
        {"from": "S", "to": "L", **side},
        {"from": "L", "to": "R", **middle},
        {"from": "R", "to": "D", **side},
    ]
    given = {
        "topology": {"links": links},
        "traffic": list(traffic),
        "duration": duration,
        "warmup": duration / 4,
    }
    return emulator.run(given, router="shortest-path")


def bulk(tcp="cubic"):
    return {"from": "S", "to": "D", "tcp": tcp, "conversations": 4}


# Measured on ns-3 3.44 by tools/queue_figures.py.
@pytest.mark.parametrize(
    ("name", "marks", "wait_ms", "megabits"),
    [
        ("red", False, 8.0, 18.6),
        ("red", True, 8.3, 18.9),
        ("codel", False, 5.8, 19.2),
        ("codel", True, 6.0, 19.4),
        ("fq-codel", False, 4.3, 19.2),
        ("fq-codel", True, 5.2, 19.4),
    ],
)
def test_tcp_fares_as_on_ns3(name, marks, wait_ms, megabits):
    summary = dumbbell({"name": name, "ecn": marks}, bulk())
    assert summary["flows"][0]["delay_ms"]["mean"] - 20.72 == pytest.approx(wait_ms, rel=0.2)
    assert summary["tcp"]["goodput_bps"] == pytest.approx(megabits * 1e6, rel=0.1)
    assert (summary["tcp"]["retransmitted"] == 0) == (not drops(summary)) == marks


def test_a_sparse_flow_beside_bulk_waits_for_about_one_packet_under_fq_codel():
    sparse = {"from": "S", "to": "D", "rate": 50, "size": 200}
    fair, fifo = (dumbbell(name, sparse, bulk(), duration=12)["flows"][0] for name in ("fq-codel", "fifo"))
    # A full packet takes 0.6 ms, and its own takes 0.096 over the three links.
    assert 0.2 < fair["delay_ms"]["mean"] - 20.096 < 0.6
    assert fifo["delay_ms"]["mean"] > 80
    assert fair["delivered"] == fair["sent"]


@pytest.mark.parametrize("name", ["red", "codel", "fq-codel"])
def test_traffic_that_never_slows_down_still_fills_the_link(name):
    defaults = {"bandwidth": "8Mbps", "discipline": name}
    given = scenario("A B 1", traffic=[steady("A", "B", "10Mbps")], defaults=defaults, duration=20)
    summary = emulator.run(given, router="shortest-path")
    assert summary["loss"] == pytest.approx(0.2, abs=0.005)
    assert drops(summary)["aqm"] > 1_000


@pytest.mark.parametrize("discipline", ["fifo", "priority", "drr", "red", "codel", "fq-codel"])
def test_utilisation_counts_what_is_still_queued_at_the_end(discipline):
    flow = {"from": "A", "to": "B", "rate": "1.6Mbps", "arrivals": "constant"}
    link = {"bandwidth": "1M", "queue": 100, "discipline": discipline}
    summary = emulator.run(
        scenario("A B 1", traffic=[flow], defaults=link, duration=1), router="shortest-path"
    )
    assert summary["utilisation"]["max"] == pytest.approx(1.6, abs=0.01)
