import pytest

import emulator
from emulator import InputError
from emulator.scenario.faults.state import FaultState
from emulator.scenario.loader import load
from tests.helpers import scenario, steady

EVENTS = [
    {"at": 1, "fail": ["A", "B"], "one_way": True, "silent": True, "for": 3},
    {"at": 2, "degrade": ["B", "C"], "latency": 9, "for": 1},
    {"at": 3, "crash": "B", "for": 2},
    {"at": 6, "add_link": {"from": "A", "to": "C"}},
    {"at": 7, "crash": "B"},
]


@pytest.mark.parametrize(
    ("second", "a_to_b", "b_to_c_ms", "reached_from_a"),
    [
        (0, (True, True), 2, 0b111),
        (1, (False, True), 2, 0b001),
        (2, (False, True), 9, 0b001),
        (3, (False, False), 2, 0b001),
        (4, (False, False), 2, 0b001),
        (5, (True, True), 2, 0b111),
        (7, (False, False), 2, 0b101),
    ],
)
def test_the_state_of_links_at_any_time_needs_no_run(second, a_to_b, b_to_c_ms, reached_from_a):
    plan = load(scenario("A B 1, B C 2", *EVENTS, duration=8))
    state = FaultState.at(second * 10**9, plan.topology, plan.incidents)
    first, second = state.of((0, True)), state.of((1, True))
    assert ((first.up, first.signal_up), second.latency / 1e6) == (a_to_b, b_to_c_ms)
    assert state.reachable()[0] == reached_from_a


@pytest.mark.parametrize(
    ("rate", "duration", "message"),
    [(2e7, 1, "past the limit of 10,000,000"), (1e6, "1d", "too many packets to play")],
)
def test_limits_on_packets_apply_only_when_they_are_run(rate, duration, message):
    given = scenario("A B 1", traffic=[steady("A", "B", rate)], duration=duration, sampling=1)
    assert load(given).demands[0].traffic.rate == rate
    with pytest.raises(InputError, match=f"traffic.0: .*{message}"):
        emulator.run(given)
