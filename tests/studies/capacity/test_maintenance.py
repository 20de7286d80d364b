import json
from pathlib import Path

import pytest

import emulator
from emulator.planning.lp import priced_trees
from tests.helpers import steady


def triangle(*events, gbps=(100, 40, 40), demand=60, ducts=("", "", "")):
    rows = zip(("AB,A,B", "AC,A,C", "CB,C,B"), gbps, ducts, strict=True)
    links = "".join(f"{ends},{size},10,{duct}\n" for ends, size, duct in rows)
    Path("links.csv").write_text(f"id,from,to,Gbps,metric,Duct\n{links}")
    traffic = [steady("A", "B", f"{demand}Gbps")]
    return {"topology": "links.csv", "traffic": traffic, "events": [{"at": 0, **one} for one in events]}


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    ("events", "kind", "after"),
    [
        ([{"crash": "B"}], "cut_off", 60e9),
        ([{"crash": "A", "at": 1, "for": 1}], "cut_off", 60e9),
        ([{"degrade": "AB", "loss": "5%"}], "loss", 0.05),
        ([{"drain": "AB"}, {"degrade": "AC", "loss": 0.02}, {"degrade": "CB", "loss": 0.02}], "loss", 0.0396),
    ],
)
def test_a_change_that_loses_more_traffic_is_a_regression_that_mends_nothing(events, kind, after):
    found = emulator.capacity(triangle(*events), against=triangle())
    intact = {one["kind"]: one["after"] for one in found["regressions"] if one["failure"] == "nothing"}
    assert (found.is_ok, intact[kind], found["against"]["mended"]) == (False, pytest.approx(after), 0)
    assert emulator.capacity(triangle(*events), against=triangle(*events)).is_ok


@pytest.mark.parametrize(
    ("change", "failure"), [({"max_hops": 1}, "AB"), ({"topology.defaults.queue": 1}, "nothing")]
)
def test_so_is_a_tighter_limit_that_drops_packets(change, failure):
    given = triangle() | {"traffic": [{"from": "A", "to": "B", "rate": "30Gbps"}]}
    found = emulator.capacity(given, against=given, set=change)
    assert ("loss", failure) in {(one["kind"], one["failure"]) for one in found["regressions"]}
    assert emulator.capacity(given, against=given, set={"max_hops": 2}).is_ok


def test_a_group_that_is_only_renamed_is_no_regression():
    before = triangle(ducts=("D1", "", ""))
    Path("new.csv").write_text(Path("links.csv").read_text().replace("D1", "West"))
    assert emulator.capacity(before, against=before, set={"topology": "new.csv"}).is_ok


def test_a_lossy_path_is_better_than_none():
    lossy, cut = {"degrade": "AB", "loss": "5%"}, {"crash": "C"}
    assert emulator.capacity(triangle(lossy, cut), against=triangle({"fail": "AB"}, cut)).is_ok


def test_a_limit_is_not_kept_by_crashing_the_node_that_has_the_traffic():
    assert emulator.capacity(triangle(demand=20), limit="80%").is_ok
    assert not emulator.capacity(triangle({"crash": "B"}, demand=20), limit="80%").is_ok
    assert not emulator.capacity(triangle({"crash": "B"}), limit="80%", better_metrics="new.csv").is_ok
    expected = triangle({"crash": "B"}) | {"expect": {"utilisation.max": "<= 80%"}}
    assert "loads no link" in emulator.capacity(expected)["warnings"][0]


@pytest.mark.parametrize(
    ("gbps", "demand", "failure", "blamed"),
    [
        ((100, 40, 40), 60, "AB", {"AC", "CB"}),
        ((100, 50, 40), 60, "AB", {"AC", "CB"}),
        ((100, 60, 40), 60, "AB", {"CB"}),
        ((100, 50, 40), 200, "nothing", {"AB", "AC", "CB"}),
        ((100, 400, 40), 200, "nothing", {"AB", "CB"}),
    ],
)
def test_every_link_that_is_too_small_is_blamed(gbps, demand, failure, blamed):
    found = emulator.capacity(triangle(gbps=gbps, demand=demand), only="links")
    (case,) = (one for one in [found["baseline"], *found["cases"]] if one["failed"] == failure)
    assert set(case["bottleneck"]) == blamed


@pytest.mark.parametrize("rounds", [0, 20], ids=["whole program", "by trees"])
@pytest.mark.parametrize(
    ("event", "best"),
    [
        ({"drain": "AB"}, {"nothing": 1.5, "AC": 0.6}),
        ({"set_metric": "AB", "metric": 65535}, {"nothing": 1.5, "AC": 0.6}),
        ({"drain": "C"}, {"nothing": 0.6, "AB": 1.5}),
        ({"drain": "A"}, {"nothing": 60 / 140, "AB": 1.5}),
    ],
)
def test_the_best_routing_uses_what_is_drained_only_as_a_last_resort(event, best, rounds, monkeypatch):
    monkeypatch.setattr(priced_trees, "_MOST_ROUNDS", rounds)
    found = emulator.capacity(triangle(event), only="links")
    cases = {one["failed"]: one for one in [found["baseline"], *found["cases"]]}
    assert {name: cases[name]["best_possible"] for name in best} == pytest.approx(best)
    assert all(cases[name]["cure"] == ("capacity" if level > 1 else None) for name, level in best.items())


def groups_of(*ducts):
    found = emulator.capacity(triangle(ducts=ducts), only="groups", lp=False)
    return {one["failed"]: bool(one["unrouted_bps"]) for one in found["cases"]}, found


@pytest.mark.parametrize(
    ("both", "other", "first", "second"),
    [
        *((f"D1{between}D2", "D2", "D1", "D2") for between in ("/", " / ", "&", " + ", " and ", " ", "\\")),
        ("D1/D2", "d2 & D1", "D1", "D2"),
        ("Duct 1 & 2", "Duct 2", "Duct 1", "Duct 2"),
        ("101/102", "102", "101", "102"),
        ("A&B", "B", "A", "B"),
        ("North and South", "South", "North", "South"),
    ],
)
def test_a_cell_that_lists_groups_which_are_named_elsewhere_is_in_each(both, other, first, second):
    assert groups_of(both, other, "")[0] == {first: first in other, second: True}


@pytest.mark.parametrize(
    "names",
    [("R&D duct", "R&D lab", "R"), ("Gi0/0/1", "Gi0/0/2", "1"), ("D1/D2", "D3", "Rock and Roll")],
)
def test_a_name_with_such_a_mark_in_it_stays_whole(names):
    groups, found = groups_of(*names)
    assert (groups, found["warnings"]) == (dict.fromkeys(names, False), [])


@pytest.mark.parametrize("names", [("LON/PAR", "LON/AMS"), ("M4 bridge + D2", "D2")])
def test_a_cell_that_may_be_one_group_or_two_is_refused(names):
    with pytest.raises(emulator.InputError, match="one group or several"):
        groups_of(*names, "")


@pytest.mark.parametrize("other", ["D-2", "D 02", "D2 (part)", "D2?", "D1-D2"])
def test_two_spellings_of_what_may_be_one_group_are_warned_of(other):
    assert "fail apart" in groups_of("D2", other, "")[1]["warnings"][0]


@pytest.mark.parametrize("remark", ["Yes", "Same duct as above", "shared with the railway"])
def test_so_is_a_remark_in_place_of_a_name(remark):
    assert "taken as the name" in groups_of("D2", remark, "")[1]["warnings"][0]


@pytest.mark.parametrize(("demand", "is_ok"), [(30, True), (60, False)])
def test_the_state_of_maintenance_can_be_judged_with_no_further_failure(qroute, demand, is_ok):
    Path("net.yaml").write_text(json.dumps(triangle({"drain": "AB"}, demand=demand)))
    found = emulator.capacity("net.yaml", only="none", limit="80%")
    assert (found.is_ok, found["cases"]) == (is_ok, [])
    assert found["baseline"]["utilisation"]["max"] == pytest.approx(demand / 40)
    said = qroute("capacity", "net.yaml", "--only=none", "--limit=80%", "--out=plan")
    assert said.exit_code == (not is_ok)
    assert f"does {'not ' * is_ok}take a link past 80" in " ".join(said.stdout.split())
    sized = emulator.capacity("net.yaml", only="none", upgrade="new.csv", step="10G")
    assert {one["link"] for one in sized["upgrades"]} == (set() if is_ok else {"AC", "CB"})


@pytest.mark.parametrize(
    ("call", "asked", "cause"),
    [
        (emulator.capacity, {"only": "none,links"}, "cannot go with another"),
        (emulator.capacity, {"only": "none", "pairs": True}, "--pairs: it needs failures"),
        (emulator.capacity, {"only": "none", "availability": True}, "--availability: it needs failures"),
        (emulator.whatif, {"only": "none"}, "use `run`"),
    ],
)
def test_what_needs_failures_is_refused_without_any(call, asked, cause):
    with pytest.raises(emulator.InputError, match=cause):
        call(triangle(), **asked)
