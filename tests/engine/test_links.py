import math

import pytest

import emulator
from tests.helpers import drops, scenario, steady

# One packet of 1000 bytes takes 1 ms.
SLOW = {"bandwidth": "8Mbps"}


def run(*arguments, router="shortest-path", **settings):
    return emulator.run(scenario(*arguments, router=router, **settings))


def test_cost_is_latency_plus_transmit_time():
    summary = run("A B 5, B C 2", traffic=[steady("A", "C", 10, size=500)], defaults=SLOW)
    assert summary["cost_ms"] == summary["delay_ms"] == {"mean": 8, "p50": 8, "p99": 8, "max": 8}
    assert (summary["sent"], summary["delivered"], summary["hops_total"], summary["stretch"]) == (
        10,
        10,
        20,
        1,
    )


@pytest.mark.parametrize("queue", [0, 3, 100])
def test_a_queue_holds_its_size_besides_the_packet_being_sent(queue):
    burst = steady("A", "B", 1e6, stop="200us")
    summary = run("A B 1", traffic=[burst], defaults={**SLOW, "queue": queue})
    assert (summary["delivered"], drops(summary)) == (queue + 1, {"queue_full": 199 - queue})


@pytest.mark.many_packets
@pytest.mark.parametrize(
    ("utilisation", "router"), [(0.3, "shortest-path"), (0.7, "shortest-path"), (0.5, "q-multipath")]
)
def test_mean_wait_under_poisson_load_is_that_of_an_md1_queue(utilisation, router):
    traffic = [{"from": "A", "to": "B", "rate": 1000 * utilisation}]
    summary = run("A B 1", traffic=traffic, defaults=SLOW, duration=400, warmup=1, router=router)
    wait = summary["delay_ms"]["mean"] - summary["cost_ms"]["mean"]
    assert wait == pytest.approx(utilisation / (2 * (1 - utilisation)), rel=0.03)


def test_with_no_queue_blocking_follows_erlangs_formula():
    summary = run(
        "A B 1", traffic=[{"from": "A", "to": "B", "rate": 2000}], defaults={**SLOW, "queue": 0}, duration=20
    )
    assert summary["loss"] == pytest.approx(2 / 3, abs=0.01)


def test_loss_applies_on_each_link():
    summary = run("A B 1, B C 1", traffic=[steady("A", "C", 20_000)], defaults={"loss": 0.1})
    assert list(drops(summary)) == ["link_loss"]
    assert summary["loss"] == pytest.approx(1 - 0.9**2, abs=4 * math.sqrt(0.19 * 0.81 / 20_000))


def test_the_two_directions_do_not_share_bandwidth():
    summary = run("A B 1", traffic=[steady("A", "B"), steady("B", "A")], defaults=SLOW)
    assert summary["delay_ms"]["max"] == 2


def test_a_one_way_link_carries_no_data_backwards():
    summary = run("A B 1", traffic=[steady("A", "B", 10), steady("B", "A", 10)], directed=True)
    assert ([flow["delivered"] for flow in summary["flows"]], drops(summary)) == ([10, 0], {"no_route": 10})


def test_a_packet_may_use_exactly_max_hops():
    flows = [steady("A", "C", 10), steady("A", "D", 10)]
    summary = run("A B 1, B C 1, C D 1", traffic=flows, max_hops=2)
    assert (summary["delivered"], drops(summary)) == (10, {"max_hops": 10})


@pytest.mark.parametrize(("to", "is_idle"), [("B", True), ("C", False)])
def test_a_service_rate_that_no_packet_meets_is_warned_of(to, is_idle):
    given = scenario("A B 1, B C 1", traffic=[steady("A", to)], defaults={"service_rate": 100}, duration=1)
    assert any("`service_rate` had no effect" in one for one in emulator.run(given)["warnings"]) == is_idle


def test_a_service_rate_spaces_passing_packets_only():
    burst = steady("A", "C", 1e6, stop="5us")
    summary = run("A B 1, B C 1", traffic=[burst], defaults={"service_rate": 1000, "node_queue": 3})
    assert (summary["delivered"], drops(summary)) == (4, {"queue_full": 1})
    assert summary["delay_ms"]["max"] == pytest.approx(2 + 3 - 0.003)


def test_control_goes_ahead_of_queued_data_and_delays_later_data():
    heard = []

    class Talker(emulator.Router):
        def start(self):
            if self.node == 0:
                self.after(0.5, self.send, self.ports[0], "hello", 2000)

        def next_hop(self, destination):
            return self.exits[0]

        def on_message(self, port, message):
            heard.append((self.now, message, port.expected, port.received))

    traffic = [steady("A", "B", 1e6, stop="10us"), steady("A", "B", 1, start="1ms")]
    summary = emulator.run(scenario("A B 5", traffic=traffic, defaults=SLOW, cold_start=True), router=Talker)
    assert heard == [(0.5 + 2 + 5, "hello", 3, 3)]
    assert summary["delay_ms"]["max"] == (10 + 2 + 1 + 5) - 1
    assert summary["control"] == {"messages": 1, "bytes": 2000}


@pytest.mark.parametrize("discipline", ["fifo", "priority"])
@pytest.mark.parametrize(("arrives_at", "delivered"), [("0.000999999", 3), ("0.001", 4)])
def test_at_a_full_queue_a_departure_goes_before_an_arrival(discipline, arrives_at, delivered):
    """One packet is being sent, which takes 1 ms, and two wait."""
    trace = "time,from,to,size\n" + "".join(f"{at},A,B,1000\n" for at in (0, 0, 0, arrives_at))
    defaults = {"bandwidth": "8M", "queue": 2, "discipline": discipline}
    given = scenario("A B 1", traffic=[{"trace": trace}], defaults=defaults, duration=0.1)
    assert emulator.run(given, router="shortest-path")["delivered"] == delivered


@pytest.mark.parametrize("size", [100, 1000])
def test_a_second_with_room_for_a_thousand_packets_has_a_peak_of_its_own(size):
    flows, speed = [steady("A", "B", 100, size=size)], {"bandwidth": 8_000 * size}
    summary = run("A B 1", {"at": 1, "scale_traffic": 12}, traffic=flows, defaults=speed, duration=2)
    assert (summary["peak_utilisation"]["max"], summary["peak_utilisation"]["at_s"]) == (
        pytest.approx(1.2, abs=0.02),
        1,
    )


def test_a_short_overload_that_is_beyond_chance_has_a_peak_of_its_own():
    surge = {"at": 4, "scale_traffic": 10}, {"at": 5.5, "scale_traffic": 1}
    summary = run("A B 1", *surge, traffic=[steady("A", "B", 50)], defaults={"bandwidth": "2M"}, duration=20)
    assert summary["peak_utilisation"]["max"] == pytest.approx(2, abs=0.02)
