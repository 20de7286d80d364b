import json

import pytest

import emulator
from emulator import InputError
from emulator.scenario.loader import load
from emulator.scenario.names import network_names

CIRCUITS = """\
Circuit ID,A-End Router,A-End Interface,Z-End Router,Z-End Interface,Capacity (Gbps),IS-IS Metric,SRLG
DF-1,elm,ae1,fir,ae1,100,10,DUCT-1
DF-2,elm,ae2,oak,TenGigE0/1,10,10,duct-1;DUCT-2
DF-3,oak,ae2,fir,ae2,10,10,
"""


def network(tmp_path, text, **settings):
    (tmp_path / "links.csv").write_text(text, "utf-8")
    return {"topology": str(tmp_path / "links.csv"), **settings}


def groups_of(plan):
    names = network_names(plan.scenario.topology, plan.topology)
    return {
        group: [names.links[link].id for link, _ in members]
        + list(map(names.node_name, names.nodes_in(group)))
        for group, members in names.groups.items()
    }


@pytest.mark.parametrize("ending", ["csv", "graphml", "yaml"])
def test_groups_come_from_both_tables_and_outlive_an_export(qroute, tmp_path, ending):
    (tmp_path / "links.nodes.csv").write_text("name,Risk group\nelm,\nfir,\noak,DUCT-2|DF-3\n")
    plan = load(network(tmp_path, CIRCUITS))
    assert groups_of(plan) == {"DUCT-1": ["DF-1", "DF-2"], "DUCT-2": ["DF-2", "oak"], "SRLG DF-3": ["oak"]}
    assert qroute("export", "links.csv", "--out", f"again.{ending}").exit_code == 0
    again = load(f"again.{ending}")
    assert groups_of(again) == groups_of(plan)
    assert [link.target_interface for link in again.topology.links] == ["ae1", "TenGigE0/1", "ae2"]


@pytest.mark.parametrize(
    "text",
    [
        "from,to,bandwidth,metric\nA,B,10G,10\nB,A,10G,20\nB,C,10G,5\nC,B,10G,5\n",
        "Circuit ID,from,to,metric\nx,A,B,10\ny,B,C,5\nx,B,A,20\ny,C,B,5\n",
        "from,to,Metric A->Z,Metric Z->A\nA,B,10,20\nB,C,5,5\n",
        "A-End,Z-End,A-End Metric,Z-End Metric\nA,B,10,20\nB,C,5,\n",
        "from,to,metric,reverse_metric\nA,B,10,20\nB,C,5,\n",
    ],
)
def test_a_circuit_has_a_metric_for_each_direction(qroute, tmp_path, text):
    network(tmp_path, text)
    assert qroute("export", "links.csv", "--out", "again.csv").exit_code == 0
    for name in ("links.csv", "again.csv"):
        links = load(name).topology.links
        assert [(link.metric, link.facing(False).metric, link.one_way) for link in links] == [
            (10, 20, False),
            (5, 5, False),
        ]


def test_opposite_rows_keep_their_own_latency_and_bandwidth_and_fail_together(qroute, tmp_path):
    given = network(
        tmp_path, "from,to,latency,bandwidth\nA,B,1,8M\nB,A,3,4M\n", router="link-state", duration=1
    )
    given["traffic"] = [{"from": a, "to": b, "rate": 100, "arrivals": "constant"} for a, b in ("AB", "BA")]
    summary = emulator.run(given | {"events": [{"at": 0.5, "fail": "B-A"}]}, out=tmp_path / "run")
    assert [(flow["delivered"], flow["delay_ms"]["p50"]) for flow in summary["flows"]] == [(50, 2), (50, 5)]
    assert emulator.run(tmp_path / "run")["digest"] == summary["digest"]
    found = json.loads(
        qroute(
            "whatif", "links.csv", "--only", "links", "--set", "duration=0.1", "--workers", 1, "--json"
        ).stdout
    )
    assert found["single_points"] == ["link A-B"]


def test_tables_learned_on_opposite_rows_fit_their_circuits(qroute, tmp_path):
    network(tmp_path, "from,to,latency,bandwidth\nA,B,1,1G\nB,C,1,1G\nB,A,2,1G\nC,B,1,1G\n")
    assert qroute("train", "links.csv", "--directed", "--out", "apart.npz").exit_code == 0
    assert qroute("train", "links.csv", "--resume", "apart.npz", "--out", "joined.npz").exit_code == 0
    for model in ("apart.npz", "joined.npz"):
        tables = load("links.csv", overrides={"tables": model}).router.tables
        row = list(zip(tables.links, tables.nodes, strict=True)).index(("A-B", "B"))
        assert tables.q[row, 0] == pytest.approx(2.008)


@pytest.mark.parametrize("port", ["elm,ae2", "ELM,AE2.0", "oak,Te0/1"])
def test_an_outage_log_names_a_link_by_an_interface(tmp_path, port):
    log = f"time,host,interface,state\n1,{port},down\n1,fir,xe-0/0/7,down\n46,{port},up\n"
    plan = load(network(tmp_path, CIRCUITS, outages=log))
    assert [(one.at / 1e9, one.kind, one.target) for one in plan.incidents] == [
        (1, "fail", "DF-2"),
        (46, "repair", "DF-2"),
    ]
    assert any("no link has, such as 'fir:xe-0/0/7', which are left out: 1" in note for note in plan.notes)


def test_a_log_that_names_no_known_interface_is_refused(tmp_path):
    with pytest.raises(InputError, match="none has the interface 'elm:ea1'"):
        load(network(tmp_path, CIRCUITS, outages="time,host,interface,state\n1,elm,ea1,down\n"))


@pytest.mark.parametrize(
    ("heading", "cell"),
    [("queue", "125kB"), ("Queue (ms)", "1"), ("Buffer (kB)", "125"), ("queue", "1000 us")],
)
def test_a_queue_is_in_packets_bytes_or_time(tmp_path, heading, cell):
    link = load(network(tmp_path, f"from,to,bandwidth,{heading}\nA,B,1G,{cell}\n")).topology.links[0]
    assert link.queue_bytes == pytest.approx(125_000)


@pytest.mark.parametrize(
    ("table", "settings"),
    [
        ("from,to,Traffic (Mbit/s)\nelm,fir,800\n", {}),
        ("from;to;Gbps\nelm;fir;0,8\n", {}),
        ("from,to,demand\nelm,fir,0.3 Gbps\nelm,fir,500 Mbps\n", {}),
        ("from,to,demand,unit\nelm,fir,100,MB/s\n", {}),
        ("from,to,kbit/s\nelm,fir,800\u00a0000\n", {}),
        ("from,to,pps\nelm,fir,100000\n", {}),
        (",elm,fir\nelm,0,800Mbps\nfir,0,0\n", {}),
        (",elm,fir\nelm,0,800\nfir,0,0\n", {"unit": "Mbps"}),
    ],
)
def test_a_matrix_with_units_is_sent_as_written(tmp_path, table, settings):
    traffic = load(network(tmp_path, CIRCUITS, traffic=[{"matrix": table, **settings}])).demands[0].traffic
    assert (traffic.rate, traffic.conversations) == (pytest.approx(100_000), 1_000)


@pytest.mark.parametrize("heading", ["demand", "Volume (GB)", "bytes"])
def test_a_matrix_that_is_no_rate_needs_one(tmp_path, heading):
    with pytest.raises(InputError, match="states no unit of bits or packets a second"):
        load(network(tmp_path, CIRCUITS, traffic=[{"matrix": f"from,to,{heading}\nelm,fir,8\n"}]))


def test_published_matrices_are_in_their_stated_units(published_data):
    given = {"topology": str(published_data / "sndlib/abilene.xml"), "traffic": [{"pattern": "matrix"}]}
    plan = load(given)
    assert 8_000 * plan.demands[0].traffic.rate == pytest.approx(
        1e6 * sum(one.amount for one in plan.topology.demands)
    )
