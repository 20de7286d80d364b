"""What a node does for its router: it holds packets, serves them in turn, and passes on signals."""

import emulator
from tests.helpers import drops, scenario, steady


class Direct(emulator.Router):
    def next_hop(self, destination):
        return self.exits[-1]


class Holding(Direct):
    """Lets its packets go every 100 ms."""

    opened_at = None

    def start(self):
        self.after(100, self.open)

    def open(self):
        self.opened_at = self.now
        self.release()
        self.after(100, self.open)

    def forward(self, packet, came_by):
        return self.exits[0] if self.now == self.opened_at else emulator.HOLD


def burst(count, start, destination="B"):
    return steady("A", destination, 1e6, start=f"{start}ms", stop=f"{1000 * start + count}us")


def test_a_node_holds_a_thousand_packets_and_has_room_again_once_they_have_left():
    given = scenario("A B 1", traffic=[burst(1200, 10), burst(1000, 110)], cold_start=True)
    summary = emulator.run(given, router=Holding)
    assert (summary["delivered"], drops(summary)) == (2000, {"no_route": 200})


def test_a_crash_loses_the_held_packets_once_and_frees_their_room():
    crash = {"at": "50ms", "crash": "A", "for": "10ms"}
    given = scenario("A B 1", crash, traffic=[burst(1000, 10), burst(1000, 110)], cold_start=True)
    summary = emulator.run(given, router=Holding)
    assert (summary["delivered"], drops(summary)) == (1000, {"node_down": 1000})


def test_a_restarted_node_has_an_empty_service_queue():
    crash, served = {"at": "50ms", "crash": "B", "for": "10ms"}, {"service_rate": 10, "node_queue": 3}
    given = scenario("A B 1, B C 1", crash, traffic=[burst(4, 10, "C"), burst(4, 100, "C")], defaults=served)
    summary = emulator.run(given, router=Direct)
    assert ([flow["delivered"] for flow in summary["flows"]], drops(summary)) == ([1, 4], {"node_down": 3})


def test_only_the_end_whose_own_direction_fails_is_signalled():
    signals = []

    class Listening(Direct):
        def on_signal(self, port):
            signals.append((self.node, port.up, port.up_inbound))

    emulator.run(scenario("A B 1", {"at": 0.5, "fail": ["A", "B"], "one_way": True}), router=Listening)
    assert signals == [(0, False, True)]
