"""Files that a reader could get wrong in silence, with their right values."""

import json
from pathlib import Path

import pytest

import emulator
from emulator import InputError
from emulator.scenario.loader import load
from tests.helpers import ROOT, steady

FILES = ROOT / "tests/files"


@pytest.fixture
def capacity(qroute):
    return lambda name, *options: json.loads(qroute("capacity", str(FILES / name), "--json", *options).stdout)


@pytest.mark.parametrize(
    ("name", "utilisation"),
    [
        ("own-demands/model.csv", 1.3),
        ("status/s.yaml", 1.5),
        ("lag-members/s.yaml", 1.2),
        ("interval/s.yaml", 0.3),
        ("ospf-cost/s.yaml", 0.75),
        ("zero-capacity/s.yaml", 1.5),
        ("relays-column/s.yaml", 0.8),
    ],
)
def test_the_busiest_link_of_the_intact_network(capacity, name, utilisation):
    assert capacity(name)["baseline"]["utilisation"]["max"] == pytest.approx(utilisation)


def test_a_link_at_the_maximum_metric_is_no_way_round(capacity):
    cases = capacity("maximum-metric/s.yaml", "--only", "links")["cases"]
    assert sorted(case["failed"] for case in cases if case["unrouted_bps"]) == ["A-B", "B-C"]


def test_a_placeholder_is_no_risk_group():
    assert list(load(FILES / "duct-names/s.yaml").topology.groups) == ["M62 East"]


@pytest.mark.parametrize(
    ("name", "key", "value", "message", "utilisation"),
    [
        ("blank-metric", "metric", "10", "links.csv:3: the links on lines 3, 4 have no metric", 1.5),
        ("blank-capacity", "bandwidth", "100G", "links.csv:2: the link has no bandwidth", 1.5),
    ],
)
def test_a_blank_is_refused_unless_a_default_settles_it(
    qroute, capacity, name, key, value, message, utilisation
):
    scenario = str(FILES / name / "s.yaml")
    for command in ("run", "capacity", "whatif"):
        assert message in qroute(command, scenario).stderr
    settled = capacity(scenario, "--set", f"topology.defaults.{key}={value}")
    assert settled["baseline"]["utilisation"]["max"] == pytest.approx(utilisation)
    for done in (qroute("inspect", scenario), qroute("export", scenario, "--out", "again.csv")):
        assert done.exit_code == 0 and f"warning: links that state no {key}" in done.stderr
    assert f"no {key}" in qroute("capacity", scenario, "--set", "topology=again.csv").stderr


def test_a_blank_metric_matters_only_where_metrics_are_followed(qroute):
    learner = (str(FILES / "blank-metric/s.yaml"), "--set", "router=q-multipath")
    assert load(learner[0], "q-multipath").router.name == "q-multipath"
    assert "have no metric" in qroute("capacity", *learner).stderr


@pytest.mark.parametrize("key", ["bandwidth", "metric"])
def test_an_added_link_must_have_what_all_the_others_have(key):
    whole = {"from": "A", "to": "B", "bandwidth": "1G", "metric": 5}
    given = {"topology": {"links": [whole]}, "traffic": [steady("A", "B")]}
    assert load(given | {"events": [{"at": 1, "add_link": whole}]})
    with pytest.raises(InputError, match=f"the added link has no {key}"):
        load(given | {"events": [{"at": 1, "add_link": whole | {key: None}}]})


def test_the_maximum_metric_is_refused_in_a_scenario():
    given = {"topology": "ring:nodes=3", "events": [{"at": 1, "set_metric": "0-1", "metric": 2**24 - 1}]}
    with pytest.raises(InputError, match="IS-IS does not use"):
        load(given)


def test_a_graph_whose_capacities_are_all_0_is_not_unlimited(tmp_path):
    text = (FILES / "zero-capacity/net.gml").read_text().replace("10000000000", "0")
    (tmp_path / "a.gml").write_text(text)
    with pytest.raises(InputError, match="have no bandwidth"):
        load(tmp_path / "a.gml")


def test_a_network_with_demands_of_its_own_carries_those():
    plan = load("sndlib/abilene")
    assert [entry.pattern for entry in plan.scenario.traffic] == ["matrix"]
    uniform = load("sndlib/abilene", overrides={"traffic.0.pattern": "uniform"})
    assert [entry.pattern for entry in uniform.scenario.traffic] == ["uniform"]


def test_a_refusal_shows_the_line_that_settles_it(tmp_path):
    (tmp_path / "a.csv").write_text("From,To,Capacity (Gbps),Metric,Bearer #\nA,B,1,5,x1\nA,B,1,5,x2\n")
    with pytest.raises(InputError, match="'Bearer #' could change the answer") as refusal:
        load(tmp_path / "a.csv")
    line = refusal.value.cause.split("`")[1]
    (tmp_path / "s.yaml").write_text(f"topology: a.csv\n{line}\n")
    assert [link.id for link in load(tmp_path / "s.yaml").topology.links] == ["x1", "x2"]


def test_stated_meanings_hold_in_every_table_and_in_a_record(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("l.csv").write_text("Van,Naar,Breedte (Mbps),Bearer,Status\nA,B,10,b1,x\nA,B,10,b2,y\n")
    Path("d.csv").write_text("Van,Naar,Last\nA,B,2\n")
    Path("o.csv").write_text("Start,End,Bearer\n1,2,b2\n")
    columns = {
        "van": "from",
        "Naar": "target",
        "Breedte (Mbps)": "bandwidth",
        "Bearer": "id",
        "Status": "ignore",
    }
    given = {"topology": "l.csv", "traffic": [{"matrix": "d.csv"}], "outages": "o.csv", "duration": 3}
    summary = emulator.run(given | {"columns": columns | {"Last": "Demand (Mbps)"}}, out="run")
    assert (summary["sent"], summary["events"][0]["target"]) == (pytest.approx(750, rel=0.15), "b2")
    assert emulator.run("run")["digest"] == summary["digest"]


@pytest.mark.parametrize(("cells", "message"), [("x,x", "has a use for 'idd'"), ("x,y", "did you mean 'id'")])
def test_a_misspelt_meaning_is_refused(tmp_path, cells, message):
    (tmp_path / "a.csv").write_text("From,To,Bearer\nA,B,{}\nA,B,{}\n".format(*cells.split(",")))
    with pytest.raises(InputError, match=message):
        load({"topology": tmp_path / "a.csv", "columns": {"Bearer": "idd"}})


def test_columns_can_settle_a_word_of_a_status_column(tmp_path):
    (tmp_path / "a.csv").write_text("From,To,Status\nA,B,Live\nB,C,Soak test\n")
    with pytest.raises(InputError, match="Soak test: in_service"):
        load(tmp_path / "a.csv")
    for meaning, links in (("in_service", 2), ("out_of_service", 1)):
        given = {"topology": tmp_path / "a.csv", "columns": {"Soak test": meaning}}
        assert len(load(given).topology.links) == links
