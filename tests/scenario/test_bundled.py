import pytest

import emulator
from emulator.scenario.bundled import bundled_scenarios
from tests.helpers import drops


@pytest.mark.parametrize("name", bundled_scenarios())
@pytest.mark.end_to_end
def test_meets_its_expectations(name):
    # Two seconds of a constellation have handovers enough.
    shorter = {"duration": 2} if name in ("starlink", "kuiper", "telesat") else {}
    checks = emulator.run(name, seed=7, set=shorter)["expect"]
    assert checks
    assert [check for check in checks if not check["ok"]] == []


def test_small_world_loses_only_packets_for_nodes_1_and_7():
    to_each = [{"from": 0, "to": node, "rate": 100} for node in range(1, 12)]
    for router, reason in (("q-routing", "max_hops"), ("q-multipath", "no_route")):
        summary = emulator.run("small-world", router=router, set={"traffic": to_each, "duration": 3})
        assert {flow["to"] for flow in summary["flows"] if not flow["delivered"]} == {"1", "7"}
        assert list(drops(summary)) == [reason]
        assert summary["flows"][7]["route"] == ["0", "4", "10", "2", "9", "8"]


def test_voice_is_lost_with_the_bulk_unless_it_has_priority():
    vary = {"topology.defaults.discipline": ["fifo", "priority"]}
    fifo, priority = (
        run["classes"] for run in emulator.compare("voice-and-bulk", ["link-state"], vary=vary)["runs"]
    )
    # For 4 s of the 10, a link of 10 Mbit/s is offered 15, of which 2 are voice.
    assert [one["loss"] for one in fifo.values()] == pytest.approx([0.4 * 5 / 15] * 2, abs=0.015)
    assert [one["loss"] for one in priority.values()] == pytest.approx([0, 0.4 * 5 / 13], abs=0.015)
