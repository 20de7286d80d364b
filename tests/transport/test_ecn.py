"""RFC 3168, section 6.1."""

import pytest

import emulator
from emulator.network.packet import ECN_CAPABLE
from emulator.queues.fifo import Fifo
from tests.helpers import scenario


def sent_by_round(marked=(), dropped=(), tcp="reno"):
    """The data segments in each round trip of 100 ms, and whether each that was sent could be marked."""
    rounds, seen = [0] * 8, []

    class Scripted(Fifo):
        def enqueue(self, packet, now):
            if packet.size > 40:
                rounds[min(int(now // 100), 7)] += 1
            seen.append((packet.size > 40, packet.ecn == ECN_CAPABLE))
            number = sum(rounds) if packet.size > 40 else 0
            if number in marked:
                self.mark(packet)
            (self.drop if number in dropped else self.queue.push)(packet)

    defaults, transfer = {"bandwidth": "10G", "discipline": Scripted}, {"from": "A", "to": "B", "tcp": tcp}
    emulator.run(
        scenario("A B 50", traffic=[transfer], defaults=defaults, duration=0.7), router="shortest-path"
    )
    return rounds[1:7], seen


@pytest.mark.parametrize(("tcp", "beta"), [("reno", 0.5), ("cubic", 0.7)])
def test_a_mark_cuts_the_window_once_however_many_its_round_has(tcp, beta):
    assert sent_by_round(tcp=tcp)[0][:4] == [10, 20, 40, 80]
    for marked in ([31], range(31, 71)):
        assert sent_by_round(marked, tcp=tcp)[0][3:5] == pytest.approx([40 * beta] * 2, abs=2.5)


def test_a_mark_in_a_later_round_cuts_it_again():
    assert sent_by_round([31, 72])[0][3:6] == pytest.approx([20, 10, 10], abs=2.5)


def test_a_mark_and_a_loss_in_one_round_cut_it_once():
    assert sent_by_round([31], [40])[0][4:6] == pytest.approx([20, 20], abs=2.5)


def test_only_new_data_may_be_marked():
    _, seen = sent_by_round(dropped=[12])
    assert (seen.count((True, False)), seen.count((False, True))) == (1, 0)
