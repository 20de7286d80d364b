import json
from pathlib import Path

import pytest

import emulator
from emulator.errors import InputError
from tests.helpers import steady


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def network(ducts=("", "", ""), ids=("C1", "C2", "C3"), **more):
    """A triangle, and D on a spur from C."""
    rows = zip((*ids, "C4"), ("A,B", "B,C", "A,C", "C,D"), (*ducts, ""), strict=True)
    links = "".join(f"{name},{ends},10,10,{duct}\n" for name, ends, duct in rows)
    Path("links.csv").write_text(f"id,from,to,Mbps,metric,Shared duct\n{links}")
    traffic = [steady("A", "D", "2Mbps"), steady("C", "D", "1Mbps")]
    return {"topology": "links.csv", "router": "link-state", "duration": 3, "traffic": traffic, **more}


@pytest.mark.parametrize(
    "given",
    [[("C3", "", "C1")], [("c3", "", "")], [("C2 and C3", "", "")], [("3", "", "1"), ("1", "2", "3")]],
)
def test_circuits_that_name_each_other_fail_together(given):
    found = emulator.capacity(network(*given))
    assert [case["unrouted_bps"] for case in found["cases"] if case["kind"] == "group"] == [2e6]


def test_a_duct_that_only_mentions_a_circuit_is_refused():
    with pytest.raises(InputError, match="fails with the circuit C3"):
        emulator.capacity(network(("diverse from C3", "", "")))


def with_ticket(heading, cell, **more):
    Path("log.csv").write_text(f"Ticket,Circuit,Start,End,{heading}\nT1,C1,1,2,{cell}\n")
    return emulator.capacity(network(outages="log.csv", **more), only="none")["warnings"]


@pytest.mark.parametrize(("heading", "cell"), [("Also affected", "C3"), ("Notes", "c1; c3")])
def test_a_spare_column_of_other_circuits_is_refused_unless_ignored(heading, cell):
    with pytest.raises(InputError, match="names the circuit C3"):
        with_ticket(heading, cell)
    assert not with_ticket(heading, cell, columns={heading: "ignore"})


@pytest.mark.parametrize(("ducts", "warnings"), [(("M1", "", "M1"), 1), (("M1", "", "M2"), 0)])
@pytest.mark.parametrize("remark", [("Duct", "m1"), ("Notes", "Whole of duct M1 cut")])
def test_a_ticket_that_names_a_duct_and_fails_part_of_it_is_warned_of(ducts, warnings, remark):
    assert sum("such as M1" in one for one in with_ticket(*remark, ducts=ducts)) == warnings


@pytest.mark.parametrize(("only", "is_warned"), [("links", True), ("none", False)])
def test_failures_that_could_fall_back_on_a_drained_link_are_warned_of(only, is_warned):
    found = emulator.capacity(network(events=[{"at": 0, "drain": "C3"}]), only=only)
    assert any("use `fail`" in one for one in found["warnings"]) == is_warned


def test_a_load_under_the_scenarios_own_outage_is_not_called_intact(qroute):
    Path("s.json").write_text(json.dumps(network(events=[{"at": 1, "fail": "C3", "for": 1}])))
    printed = qroute("capacity", "s.json", "--only", "none").stdout
    assert "With its events" in printed and "Intact" not in printed


def test_a_ticket_that_may_hide_an_outage_is_warned_of():
    assert "C3 in" in with_ticket("Notes", "C3 also down")[0]
    assert not with_ticket("Notes", "C1 spliced by crew C30")
    assert "did not affect service" in with_ticket("Service affecting", "No")[0]


@pytest.mark.parametrize(
    ("part", "words", "left"),
    [
        ("C4", "link C4 still carries 3", [3e6]),
        ("C", "node C still relays 2", [2e6]),
        ("C3", "", []),
        ("A", "", []),
    ],
)
@pytest.mark.parametrize("at", [0, 1])
def test_what_a_drain_leaves_in_place_is_a_warning_and_a_regression(part, words, left, at):
    drained = network(events=[{"at": at, "drain": part}])
    found = emulator.capacity(drained, against=network(), only="none")
    assert [one["after"] for one in found["regressions"]] == pytest.approx(left)
    assert emulator.capacity(drained, against=drained, only="none").is_ok
    for warnings in (found["warnings"], emulator.run(drained)["warnings"]):
        assert [words in one for one in warnings if "drained" in one] == [True] * len(left)


def test_slow_demands_are_listed_before_those_that_are_cut_off():
    slow = steady("A", "C", "1Mbps") | {"sla": "2ms"}
    given = network(events=[{"at": 0, "fail": "C4"}, {"at": 0, "fail": "C3"}])
    given["traffic"] = [steady("A", "D", "2Mbps") | {"sla": "1s"}, slow]
    assert [one["to"] for one in emulator.capacity(given, only="none")["baseline"]["past_sla"]] == ["C", "D"]


@pytest.mark.parametrize("remark", ["each way", "in both directions", "customer ceased"])
def test_a_remark_that_doubles_or_ends_a_demand_is_refused(remark):
    Path("demands.csv").write_text(f"From,To,Mbps,Notes\nA,B,2,{remark}\nA,C,1,\n")
    with pytest.raises(InputError, match=remark):
        emulator.capacity(network(traffic=[{"matrix": "demands.csv"}]), only="none")
