"""Sampling, skipping and the model of rates, against playing every packet of random scenarios."""

import pytest

import emulator
from tools import differential


@pytest.mark.parametrize("seed", range(12))
def test_shortcuts_agree_with_playing_every_packet(seed):
    assert [fault for fault in differential.faults_of(seed) if not fault.startswith("chance")] == []


def test_that_comparison_notices_a_wrong_result():
    given, _ = differential.case(1)
    full = emulator.run(given | {"duration": 5, "events": []})
    flows = [flow | {"sent": 2 * flow["sent"]} for flow in full["flows"]]
    assert {one.split(":")[0] for one in differential.differences(full, full | {"flows": flows})} == {
        "sent",
        "share",
    }
