from pathlib import Path

import pytest

import emulator
from tests.helpers import TRIANGLE, scenario, steady


def test_counting_to_infinity_is_one_command(qroute):
    result = qroute("run", "count-to-infinity", "--follow", "a", "D", "--figure", "count.svg", "--out", "run")
    assert "A B A (loops), estimate 3" in result.stdout and Path("count.svg").stat().st_size
    estimates = emulator.open_results("run")["followed"]["estimate"]
    # Each lap of the triangle adds its three hops, and 16 is infinity.
    assert estimates.drop_nulls().unique(maintain_order=True).to_list() == [2, 3, 6, 9, 12, 15]
    assert estimates[-1] is None


@pytest.mark.parametrize(
    ("settings", "node", "counted"),
    [
        ({"split_horizon": False}, "A", [2, 4, 6, 8, 10, 12, 14]),
        ({"split_horizon": False}, "B", [1, 3, 5, 7, 9, 11, 13, 15]),
        ({}, "A", [2]),
        ({}, "B", [1]),
    ],
)
def test_two_nodes_count_to_infinity_only_without_split_horizon(settings, node, counted):
    router = {"name": "distance-vector", "count_hops": True, "infinity": 16, **settings}
    given = scenario("A B 10, B C 10", {"at": 0.1, "fail": ["B", "C"]}, router=router)
    history = emulator.run(given, follow=(node, "C"))["followed"]["history"]
    assert list(dict.fromkeys(one["estimate"] for one in history)) == [*counted, None]


@pytest.mark.parametrize(("router", "estimates"), [("q-multipath", [1, 6]), ("link-state", [None, None])])
def test_a_cut_is_followed_to_the_millisecond_and_the_run_is_the_same(router, estimates):
    given = scenario(TRIANGLE, {"at": 0.5, "fail": ["A", "B"]}, traffic=[steady("A", "B")], router=router)
    summary, plain = emulator.run(given, follow=("A", "B")), emulator.run(given)
    first, cut, *_, last = history = summary.pop("followed")["history"]
    assert summary | {"cpu_s": 0} == plain | {"cpu_s": 0}
    assert [(one["route"], one["state"]) for one in (first, cut, last)] == [
        (["A", "B"], "works"),
        (["A", "B"], "broken"),
        (["A", "C", "B"], "works"),
    ]
    assert [first["estimate"], last["estimate"]] == pytest.approx(estimates, abs=0.1)
    mended_at = next(one["at_s"] for one in history[1:] if one["state"] == "works")
    assert cut["at_s"] == 0.5 < mended_at <= 0.5 + summary["recovery_s"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--follow A Z", "--follow: unknown node"),
        ("--follow A a", "two different nodes"),
        ("--figure a.png", "no effect without --follow"),
        ("--follow A D --figure a.txt", "must end in"),
    ],
)
def test_bad_options_are_refused(qroute, options, message):
    result = qroute("run", "count-to-infinity", *options.split())
    assert (result.exit_code, message in result.stderr) == (2, True)
