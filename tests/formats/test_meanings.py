"""Files from other tools, which are each easy to read as something else."""

import gzip
import json
import zipfile
from collections import Counter
from datetime import datetime
from pathlib import Path

import polars as pl
import pytest
from openpyxl import Workbook

import emulator
from emulator import InputError
from emulator.formats.text import read_lines
from emulator.scenario.loader import load
from tests.helpers import steady

SAMPLES = Path(__file__).with_name("samples")


@pytest.fixture
def read(tmp_path):
    def read(text, name="links.csv"):
        (tmp_path / name).write_text(text, "utf-8")
        return load(tmp_path / name).topology

    return read


def arcs(topology):
    names = [node.name for node in topology.nodes]
    return [f"{names[one.source]}{'>' if one.one_way else '-'}{names[one.target]}" for one in topology.links]


@pytest.mark.parametrize(
    ("name", "setting", "values"),
    [
        ("stacked-tables.csv", "metric", [5, 7]),
        ("length-unit.csv", "latency", [0.05e6, 0.2e6]),
        ("cables-sides.csv", "latency", [0.05e6, 0.2e6]),
        ("ospf-column.csv", "metric", [50, 1, 1]),
        ("cost.csv", "metric", [100, 1000, 10]),
        ("cost.csv", "latency", [0.25e6, 0.25e6, 4.5e6]),
        ("mininet.csv", "loss", [0.01, 0]),
        ("snd-opposite.txt", "bandwidth", [622e6, 40e6]),
        ("snd.xml", "latency", [pytest.approx(31.4e6, rel=0.01)]),
        ("synth.graph", "latency", [8e6, 8e6]),
    ],
)
def test_a_samples_links(name, setting, values):
    assert [getattr(link, setting) for link in load(SAMPLES / name).topology.links] == values


@pytest.mark.parametrize(
    ("name", "nodes", "links", "demands"),
    [
        ("stacked-tables.csv", 3, ["Elm-Fir", "Fir-Oak"], [30]),
        ("routing-unit.txt", 3, ["A-B", "B-C"], [63, 1]),
        ("invis.dot", 3, ["a-b", "b-c"], []),
        ("yed-group.gml", 2, ["A-B"], []),
        ("sndlib-export.gml", 3, ["B-A", "C-B"], []),
    ],
)
def test_a_samples_shape(name, nodes, links, demands):
    found = load(SAMPLES / name).topology
    assert (len(found.nodes), arcs(found), [one.amount for one in found.demands]) == (nodes, links, demands)


@pytest.mark.parametrize(
    ("name", "message"),
    [("counted-edge-list.txt", "txt:1: this line seems to count"), ("label.dot", "'1,500 Mbps' could be")],
)
def test_a_sample_that_is_unclear(name, message):
    with pytest.raises(InputError, match=message):
        load(SAMPLES / name)


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: "Our model\n\n" + text.replace("\t", ";").replace("\n", "\r\n"),
        lambda text: text.replace("\t", ",").replace("\n", ",,,,\n"),
        lambda text: text.lower().replace("\t", " "),
    ],
)
def test_stacked_tables_however_they_are_saved(read, saved):
    topology = read(saved((SAMPLES / "stacked-tables.csv").read_text()))
    assert ([link.metric for link in topology.links], len(topology.demands)) == ([5, 7], 1)


SHARES = {"01": 30, "21": 30, "20": 20, "10": 10, "02": 5, "12": 5}


@pytest.mark.parametrize(
    ("name", "packets"),
    [
        ("order.yaml", {"01": 10}),
        ("diagonal.yaml", SHARES),
        ("units-matrix.yaml", {pair: 10 * count for pair, count in SHARES.items()}),
        ("row-per-matrix.yaml", SHARES | {"01": 45, "21": 15}),
        ("capture.yaml", {"ElmFir": 1}),
    ],
)
def test_a_samples_traffic(name, packets, tmp_path):
    emulator.run(SAMPLES / name, out=tmp_path / "run", packets=True)
    ends = pl.read_parquet(tmp_path / "run/packets.parquet").select("source", "destination").rows()
    assert Counter(map("".join, ends)) == pytest.approx(packets, abs=2)


def test_notes_say_what_was_assumed(qroute):
    assert "in numeric order: 0, 1, 2" in qroute("run", SAMPLES / "order.yaml").stderr
    assert "broadcast" in qroute("run", SAMPLES / "capture.yaml").stderr
    assert "129 of its 203" in qroute("list", "abilene").stderr


@pytest.mark.parametrize(
    ("name", "path", "seconds"),
    [
        ("day-equals-year.csv", ["Open", "Shut"], 3 * 86_400),
        ("withdraw.xes", ["Order", "Ship"], 180),
        ("abort.xes", ["Order", "Check"], 18_000),
        ("one-step-best.csv", ["Admit", "Leave"], 3_600),
    ],
)
def test_a_sample_logs_best_path(qroute, name, path, seconds):
    [best] = json.loads(qroute("mine", SAMPLES / name, "--json", "--figure", "a.svg").stdout)["optima"]
    assert (best["path"], best["duration_s"]) == (path, seconds)


@pytest.mark.parametrize(
    ("headings", "cells", "setting", "value"),
    [
        ("IS-IS Metric", "7", "metric", 7),
        ("OSPF,OSPF area", "7,51", "metric", 7),
        ("Circuit ID", "DF-1", "id", "DF-1"),
        ("RTT (ms)", "9", "latency", 4.5e6),
        ("Fibre km", "400", "latency", 2e6),
        ("Length (m)", "400000", "latency", 2e6),
        ("latency,unit", "250,us", "latency", 250e3),
        ("speed,latency,Speed Unit", "10,3,Gbps", "bandwidth", 10e9),
        ("Capacity,UoM,latency", "10,Mbit/s,3", "bandwidth", 10e6),
        ("loss,loss_unit", "1,%", "loss", 0.01),
        ("weight,delay", "7,3", "metric", 7),
        ("cost,delay", "$700,3", "metric", None),
    ],
)
def test_operators_headings(read, headings, cells, setting, value):
    [link] = read(f"Side A,Side B,{headings}\nA,B,{cells}\n").links
    assert getattr(link, setting) == value


@pytest.mark.parametrize(
    ("text", "name", "lost"),
    [
        ("from,to,Circuit ID\nA,B,DF-1\nB,C,DF-2\n", "A-B", [1, 0]),
        ("from,to,Circuit ID\nA,B,DF-1\nB,C,DF-2\n", "B-A", [0, 1]),
        ((SAMPLES / "snd-opposite.txt").read_text(), "L1", [1, 0]),
        ((SAMPLES / "snd-opposite.txt").read_text(), "L2", [0, 1]),
    ],
)
def test_a_circuit_answers_to_its_ends_and_to_the_id_of_each_direction(tmp_path, text, name, lost):
    (tmp_path / "a.txt").write_text(text)
    given = {
        "topology": str(tmp_path / "a.txt"),
        "traffic": [steady("A", "B", 10), steady("B", "A", 10)],
        "events": [{"at": 0, "fail": name, "one_way": True}],
        "router": "oracle",
        "duration": 1,
    }
    emulator.run(given, out=tmp_path / "run")
    flows = emulator.run(tmp_path / "run")["flows"]
    assert [1 - flow["delivered"] / flow["sent"] for flow in flows] == lost


def test_every_ignored_column_is_listed(read):
    others = [f"thing {number}" for number in range(9)]
    notes = read(f"from,to,{','.join(others)},remarks\nA,B{',p' * 10}\nB,C{',q' * 10}\n").notes
    assert list(notes) == [f"ignored the columns {', '.join(map(repr, others))}"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("from,to,length,unit\nA,B,3,km\nB,C,3,\n", ":3: the unit of '3' is missing"),
        ("from,to,cost,km\nA,B,3,9\nB,C,about 3,9\n", ":3: metric must be a number"),
        ("from,to,bandwidth,members\nA,B,10G,4\n", ":2: 'bandwidth' could be for one"),
        ("from,to,bidirectional\nA,B,yes\nB,C,perhaps\n", ":3: cannot tell the direction"),
        ("from,to,latency\nA,B,1\n\nsource,target,demand\nA,B,90\n", ":4: the file holds several tables"),
        ("id,lon,lat\nA,1,2\nB,3,4\n\nfrom,to,latency\nA,B,1\n", ":5: the file holds several tables"),
        ("from,to,latency\nA,B,1\n\nid,lon,lat\nA,1,2\n", ":4: the file holds several tables"),
        ("from,latency\nA,fast\nB,slow\n", ":1: no column gives the target, among 'from', 'latency'"),
    ],
)
def test_a_table_that_could_be_misread_is_refused(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


@pytest.mark.parametrize(
    ("label", "latency_ms", "bandwidth"),
    [
        ("0,5 ms", 0.5, None),
        (".5ms", 0.5, None),
        ("10 MB/s", 1, 80e6),
        ("1 500 Mbps", 1, 1.5e9),
        ("Gi0/1 2.5G 7ms", 7, 2.5e9),
        ("RTT 8 ms", 4, None),
        ("5-10 ms", 1, None),
        ("2x10G", 1, None),
    ],
)
def test_a_number_in_a_label_is_read_whole_or_not_at_all(read, label, latency_ms, bandwidth):
    [link] = read(f'graph {{ a -- b [label="{label}"] }}', "a.dot").links
    assert (link.latency, link.bandwidth) == (latency_ms * 1e6, bandwidth or float("inf"))


def drawn_in_dot(edges):
    lines = [
        f"{a} -> {b} [dir=both arrowtail={tail} arrowhead={head} style={'solid' if shown else 'invis'}]"
        for a, b, tail, head, shown in edges
    ]
    return f"digraph {{ subgraph cluster_site {{ A; B }} {' '.join(lines)} }}"


def drawn_in_gml(edges):
    nodes = [f'node [ id "{name}" label "{name}" gid "site" ]' for name in "ABCD"]
    lines = [
        f'edge [ source "{a}" target "{b}" '
        f'graphics [ sourceArrow "{tail}" targetArrow "{head}" visible {shown:d} ] ]'
        for a, b, tail, head, shown in edges
    ]
    return f'graph [ directed 1 node [ id "site" isGroup 1 ] {" ".join(nodes + lines)} ]'


def drawn_in_graphml(edges):
    nodes = "".join(f'<node id="{name}"/>' for name in "ABCD")
    lines = [
        f'<edge source="{a}" target="{b}"><data key="d"><y:Arrows source="{tail}" target="{head}"/>'
        f'<y:LineStyle hasColor="{str(shown).lower()}"/></data></edge>'
        for a, b, tail, head, shown in edges
    ]
    return (
        '<graphml xmlns:y="y"><key id="d" for="edge"/><graph edgedefault="directed">'
        f'<node id="site"><graph>{nodes}</graph></node>{"".join(lines)}</graph></graphml>'
    )


@pytest.mark.parametrize(
    ("name", "drawn"), [("a.dot", drawn_in_dot), ("a.gml", drawn_in_gml), ("a.graphml", drawn_in_graphml)]
)
def test_a_drawing_means_the_same_in_each_format(read, name, drawn):
    edges = [
        ("A", "B", "none", "normal", True),
        ("B", "C", "normal", "none", True),
        ("C", "D", "normal", "normal", True),
        ("D", "A", "none", "none", True),
        ("A", "C", "none", "normal", False),
    ]
    topology = read(drawn(edges), name)
    assert (len(topology.nodes), arcs(topology)) == (4, ["A>B", "C>B", "C-D", "D-A"])


def save(path, rows):
    if path.suffix == ".xlsx":
        book = Workbook()
        for row in [["A title"], [], *rows]:
            book.active.append(row)
        book.create_sheet("Empty")
        book.save(path)
    else:
        path.write_bytes(gzip.compress("\n".join(",".join(map(str, row)) for row in rows).encode()))
    return path.name


@pytest.mark.parametrize("ending", [".csv.gz", ".xlsx"])
def test_any_table_may_be_gzipped_or_a_sheet(qroute, tmp_path, ending):
    nine, ten = datetime(2024, 3, 1, 9), datetime(2024, 3, 1, 10)
    tables = {
        "links": [["From", "To", "Latency"], ["A", "B", 1.5], ["B", "C", 2]],
        "demands": [["", "A", "C"], ["A", 0, 3], ["C", 0, 0]],
        "trace": [["time", "source", "target"], [0.25, "A", "C"]],
        "outages": [["start", "end", "node"], [2, 3, "B"]],
        "log": [["case", "activity", "time"], [1, "Open", nine], [1, "Shut", ten]],
    }
    links, demands, trace, outages, log = (save(tmp_path / (one + ending), tables[one]) for one in tables)
    traffic = [{"matrix": demands, "rate": 10, "arrivals": "constant", "stop": 1}, {"trace": trace}]
    summary = emulator.run({"topology": links, "traffic": traffic, "outages": outages, "duration": 4})
    assert (summary["delivered"], summary["delay_ms"]["mean"]) == (11, pytest.approx(3.5))
    assert [event["at_s"] for event in summary["events"]] == [2, 3]
    assert json.loads(qroute("mine", log, "--json").stdout)["optima"][0]["duration_s"] == 3_600


def test_percentages_formulas_and_second_sheets(tmp_path):
    book = Workbook()
    for row in [["from", "to", "loss (%)"], ["A", "B", 0.02]]:
        book.active.append(row)
    book.active["C2"].number_format = "0%"
    book.save(tmp_path / "a.xlsx")
    assert load(tmp_path / "a.xlsx").topology.links[0].loss == 0.02
    book.active["C2"] = "=1/50"
    book.save(tmp_path / "a.xlsx")
    with pytest.raises(InputError, match="the formula in C2 has no value"):
        load(tmp_path / "a.xlsx")
    book.create_sheet("Metro").append(["from", "to"])
    book.save(tmp_path / "a.xlsx")
    with pytest.raises(InputError, match="any of the sheets 'Sheet', 'Metro'"):
        load(tmp_path / "a.xlsx")


def test_the_size_limit_is_on_what_a_file_unpacks_to(tmp_path):
    (tmp_path / "a.csv.gz").write_bytes(gzip.compress(b"a,b\n" * 2**20))
    with zipfile.ZipFile(tmp_path / "a.xlsx", "w", zipfile.ZIP_DEFLATED) as book:
        book.writestr("xl/sharedStrings.xml", " " * (2**28 + 1))
    for name, limit in (("a.csv.gz", 1), ("a.xlsx", 256)):
        with pytest.raises(InputError, match=f"size limit of {limit} MiB"):
            next(read_lines(tmp_path / name, 2**20))
