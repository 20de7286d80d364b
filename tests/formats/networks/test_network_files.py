import json
import math
import random
import re

import networkx
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import emulator
from emulator import InputError
from emulator.formats.networks.export import as_graphml, table_files
from emulator.network.description import describe
from emulator.scenario.loader import load
from emulator.scenario.resolved import scenario_files

# Each is Zürich - B at 1.5 ms, and B - C at 20 ms.
FILES = {
    "a.gml": """# drawn by hand
graph [ node [ id 7 label "Z&#252;rich" graphics [ x 1.0 y 2 ] ] node [ id 8 label "B" ]
  node [ id 9 label "C" ] edge [ source 7 target 8 delay "1500us" ] edge [ source 8 target 9 delay 20 ] ]""",
    "a.graphml": """<graphml xmlns="http://graphml.graphdrawing.org/xmlns">
<key id="k" for="edge" attr.name="LatencyMs"><default>20</default></key>
<key id="n" for="node" attr.name="name"/>
<graph edgedefault="undirected"><node id="0"><data key="n">Zürich</data></node><node id="B"/><node id="C"/>
<edge source="0" target="B"><data key="k">1.5</data></edge><edge source="B" target="C"/></graph></graphml>""",
    "a.json": """{"nodes": [{"name": "Zürich"}, {"name": "B"}, {"name": "C"}], "links": [
{"source": 0, "target": 1, "weight": 1.5, "cost_usd": 9}, {"source": 1, "target": 2, "weight": 20}]}""",
    "d3.json": """{"nodes": [{"id": "Zürich"}, {"id": "B"}, {"id": "C"}], "links": [
{"source": 0, "target": 1, "delay": 1.5}, {"source": 1, "target": 2, "delay": 20}]}""",
    "a.dot": """/* two links */ strict Graph "a b" { rankdir=LR; node [shape=box]
  "Zür" + "ich":e -- B [label="eth0\\n1.5 ms"]  // the short one
  subgraph cluster { edge [label=20]; B -- {C} } C -- B }""",
    "a.clab.yml": """topology:
  nodes: {Zürich: {kind: linux}, B: , C: }
  links:
    - {endpoints: ["Zürich:e1", "B:e1"], vars: {delay: 1.5ms}}
    - {type: veth, endpoints: [{node: B, interface: e2}, {node: C, interface: e1}], vars: {delay: 20}}
    - endpoints: ["C:e2", "host:c"]
    - {type: dummy, endpoint: {node: C, interface: e3}}""",
    "a.graph": "NODES 3\nlabel x y\nZürich 8.5 47.4\nB 9 48\nC 0 0\n\n"
    "EDGES 4\nlabel src dest weight bw delay\n"
    "a 0 1 5 100 1500\nb 1 0 5 100 1500\nc 1 2 7 100 20000\nd 2 1 7 100 20000\n",
    "latencies.intra": "Zürich B 1.5\nB Zürich 1.5\nB C 20\nC B 20\n",
    "matrix.csv": "Latencies\n;Zürich;B;C\nZürich;0;1,5;\nB;1,5;0;20\nC;-;20;0\n",
    "remarks.csv": ",ZÜRICH,b,c,Remarks\nZürich,0E+00,1.5,0,old\nB,1.50,0,2E+01,\nC,0,20,0,new\n",
    "triangle.txt": "Zürich B C\nZürich 0\nB 1.5 0\nC 0 20 0\n",
    "pandas.csv": "Zürich,B,C\n0,1.5,0\n1.5,0,20\n0,20,0\n",
    "bare.edges": "# no header\nZürich B 1.5\nB C 20\n",
    "data.edgelist": "Zürich B {'weight': 1.5, 'color': 'red'}\nB C {'weight': np.float64(20.0)}\n",
    "sheet.csv": "Circuit,Site A,Site B,Delay (ms)\nx,Zürich,B,1.5\ny,B,C,20\n",
    "table.txt": "| A end | Z end | Latency |\n|---|---|---|\n| Zürich | B | 1.5 |\n| B | C | 20 |\n",
}
SNDLIB = """?SNDlib native format; type: network; version: 1.0
META ( unit = GBITPERSEC )
NODES ( A ( 0.5 0.0 )  B ( 9.5 0.0 )
  C )
LINKS ( ab ( A B ) 2.00 0 0 0 ( 40 1 )
  bc ( B C ) 0.00 0 0 0 ( 10 1 40 3 ) )
DEMANDS ( d ( A C ) 1 7.5 UNLIMITED )
ADMISSIBLE_PATHS ( d ( p ( ab bc ) ) )
"""


@pytest.fixture
def read(tmp_path):
    def read(name, text, **settings):
        (tmp_path / name).write_text(text, "utf-8")
        return load(
            tmp_path / name, overrides={f"topology.{key}": value for key, value in settings.items()}
        ).topology

    return read


def links_of(topology):
    names = [node.name for node in topology.nodes]
    return [(names[link.source], names[link.target], link.latency / 1e6) for link in topology.links]


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize("saved", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")])
def test_every_format_gives_the_same_network(read, name, saved):
    topology = read(name, saved(FILES[name]), directed=False)
    assert {(frozenset(ends), latency) for *ends, latency in links_of(topology)} == {
        (frozenset(["Zürich", "B"]), 1.5),
        (frozenset("BC"), 20),
    }
    assert (len(topology.nodes), len(topology.links)) == (3, 2)


def test_sndlib_capacities_demands_and_distance(read):
    facts = describe(read("a.txt", SNDLIB))
    first, second = facts["link_details"]
    assert (first["bandwidth_bps"], second["bandwidth_bps"], facts["total_demand"]) == (2e9, 40e9, 7.5)
    # Nine degrees of the equator are a fortieth of 40,030 km.
    assert first["latency_ms"] == pytest.approx(40_030 / 40 / 200, rel=1e-3)
    assert (first["latency_from"], second["latency_from"], second["latency_ms"]) == ("distance", "default", 1)


def test_igp_weights_are_never_latencies(read):
    assert [link.metric for link in read("a.graph", FILES["a.graph"]).links] == [5, 5, 7, 7]
    assert [(link.metric, link.latency) for link in read("weights.intra", "A B 7\nB A 9\n").links] == [
        (7, 1e6),
        (9, 1e6),
    ]


def test_repetitas_delays_are_in_ms_unless_they_fit_the_distances_as_microseconds(read):
    text = "NODES 2\nlabel x y\nA 1 2\nB 1 3\nEDGES 1\nlabel src dest weight bw delay\nedge_0 0 1 1 9 {}\n"
    # The nodes are 111 km apart.
    assert [read("a.graph", text.format(delay)).links[0].latency for delay in (8, 185)] == [8e6, 185e3]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (
            "yed.graphml",
            """<graphml xmlns:y="y"><key id="d" for="edge"/><graph edgedefault="directed"><node id="A"/>
            <node id="B"/><edge source="A" target="B"><data key="d"><y:Arrows source="none" target="none"/>
            <y:EdgeLabel>1Gbps 5 ms</y:EdgeLabel></data></edge></graph></graphml>""",
        ),
        (
            "yed.gml",
            """Creator "yFiles" graph [ directed 1 node [ id 0 label "A" ] node [ id 1 label "B" ]
            edge [ source 0 target 1 label "5ms, 1G" graphics [ fill "#000000" ] ] ]""",
        ),
        ("a.dot", 'digraph { subgraph s { B } A -> subgraph s {} [dir=none label="Gi0/1\\n5\\n1 Gbit/s"] }'),
    ],
)
def test_a_line_without_arrowheads_goes_both_ways(read, name, text):
    topology = read(name, text)
    assert [(link.one_way, link.latency, link.bandwidth) for link in topology.links] == [(False, 5e6, 1e9)]
    assert not topology.directed


def test_rocketfuel_router_maps(read):
    text = "1 @Perth + bb (1) &1 -> <2> {-5} =a.net r0\n2 @Perth (1) -> <1> =b.net! r1\n-5 =out.net r2\n"
    assert links_of(read("1221.cch", text)) == [("1", "2", 1), ("2", "1", 1)]


def test_zoo_habits(read):
    topology = read(
        "zoo.gml",
        """graph [ node [ id 0 label "Troy" Longitude -70.0 Latitude 0.0 ] node [ id 1 label "None" ]
        node [ id 2 label "Troy" Longitude -10.0 Latitude 0.0 ]
        edge [ source 0 target 1 LinkLabel "OC-192c" ] edge [ source 1 target 2 LinkSpeedRaw 2.5E9 ]
        edge [ source 0 target 0 ] edge [ source 0 target 2 LinkLabel "Dark Blue" ]
        edge [ source 0 target 2 ] ]""",
    )
    assert [node.name for node in topology.nodes] == ["Troy", "1", "Troy#2"]
    assert [link.bandwidth for link in topology.links] == [9953.28e6, 2.5e9, math.inf, math.inf]
    # The way through the junction is no short cut.
    first, second, direct, _ = (link.latency for link in topology.links)
    assert first + second == pytest.approx(direct, rel=1e-4)
    assert len(topology.notes) == 7


@pytest.mark.parametrize("opened", ["net [Edges].csv", "net [Nodes].csv"])
def test_gephi_tables_find_each_other(tmp_path, opened):
    (tmp_path / "net [Nodes].csv").write_text(
        "Id,Label,timeset,latitude,longitude\n0,A,,0,1\n1,B,,0,10\n2,Alone,,,\n"
    )
    (tmp_path / "net [Edges].csv").write_text(
        "Source,Target,Type,Id,Label,timeset,Weight\n0,1,Directed,0,,,1.0\n"
    )
    topology = load(tmp_path / opened).topology
    assert (len(topology.nodes), topology.directed) == (3, True)
    assert links_of(topology) == [("A", "B", pytest.approx(5.004, rel=1e-3))]


def test_a_matrix_without_names_is_directed_if_it_is_lopsided(read):
    assert links_of(read("m.txt", "0 2 0\n0 0 3\n4 0 0\n")) == [("0", "1", 2), ("1", "2", 3), ("2", "0", 4)]
    assert read("m.txt", "0 2 0\n0 0 3\n4 0 0\n").directed
    assert {link.latency_origin for link in read("m.txt", "0 1\n1 0\n").links} == {"default"}


def test_a_first_link_is_never_taken_for_a_header(read):
    assert len(read("a.csv", "node1,node2\nnode2,node3\nnode3,node1\n").links) == 3
    assert len(read("a.csv", "node1,node2\nA,B\n").links) == 1


@pytest.mark.parametrize("seed", range(4))
def test_what_networkx_writes_and_finds(tmp_path, seed):
    graph = networkx.relabel_nodes(networkx.gnm_random_graph(14, 15, seed), "r{}".format)
    for *_, data in graph.edges(data=True):
        data["weight"] = random.Random(str(_)).randint(1, 90) / 8
    networkx.write_gml(graph, tmp_path / "g.gml")
    networkx.write_graphml(graph, tmp_path / "g.graphml")
    (tmp_path / "g.json").write_text(json.dumps(networkx.node_link_data(graph, edges="edges")))
    for source in (graph, *tmp_path.iterdir()):
        facts = describe(load(source).topology)
        assert facts["components"] == networkx.number_connected_components(graph)
        assert {frozenset(link.split("-")) for link in facts["bridges"]} == set(
            map(frozenset, networkx.bridges(graph))
        )
        for key, weight in (("diameter_hops", None), ("diameter_ms", "weight")):
            lengths = networkx.shortest_path_length(graph, weight=weight)
            assert facts[key] == max(max(row.values()) for _, row in lengths)
    assert emulator.run({"topology": graph, "duration": 0.1})["links"] == 15


def test_published_files(published_data):
    expected = json.loads((published_data / "expected.json").read_text())
    names = [
        name
        for name in expected
        if "/" in name and not name.startswith("event") and not name.endswith(".net")
    ]
    assert len(names) > 70
    for name in names:
        facts, figures = describe(load(published_data / name).topology), expected[name]
        assert (facts["demands"], facts["total_demand"]) == pytest.approx(
            (figures.get("demands", 0), figures.get("total_demand", 0))
        ), name
        if "nodes" in figures:
            pairs = {frozenset((link["from"], link["to"])) for link in facts["link_details"]}
            assert (facts["nodes"], facts["links"], len(pairs), facts["components"]) == (
                figures["nodes"],
                figures["edges_in_file"] - figures["self_loops"],
                figures["distinct_undirected_pairs"],
                figures["connected_components"],
            ), name
        if facts["links"] and not name.endswith((".graphml", ".xml", ".demands")):
            summary = emulator.run(published_data / name, router="shortest-path", set={"duration": 0.2})
            assert summary["delivered"] or facts["components"] > 5, name
    for name in (name for name in names if name.endswith(".graphml")):
        twins = (load(published_data / file).topology for file in (name, name.replace(".graphml", ".gml")))
        one, other = (sorted((sorted(ends), latency) for *ends, latency in links_of(twin)) for twin in twins)
        assert one == other, name


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        (
            "a.gml",
            'graph [\n node [ id 1 ]\n node [ id 2 label "B',
            "a.gml:3: a quotation mark is not closed",
        ),
        ("a.gml", "graph [\n node [ id 1 ]\n", "a.gml:2: the file ends where .* cut short"),
        ("a.gml", "graph [ node [ id 1 ]\n node [ id 1 ] ]", "a.gml:2: two nodes have the id '1'"),
        ("a.gml", "graph [ node [ id 1 ]\n edge [ source 1 target 4 ] ]", "a.gml:2: unknown node '4'"),
        ("a.gml", "graph [ node [ id 1 lat 95 lon 4 ] ]", "a.gml:1: .* off the globe"),
        ("a.gml", "a [ " * 5000, "a.gml:1: lists are nested past the limit"),
        ("a.graphml", FILES["a.graphml"][:-30], "a.graphml:5: not valid XML, or cut short"),
        ("a.graphml", '<!DOCTYPE a [<!ENTITY b "c">]><graphml/>', "a.graphml:1: .* never expanded"),
        ("a.graphml", "<a>" * 5000, "a.graphml:1: tags are nested past the limit"),
        ("a.json", FILES["a.json"][:-9], "a.json:2: not valid JSON, or cut short"),
        ("a.json", '{"nodes": ' + "[" * 100_000, "a.json:1: values are nested too deeply"),
        ("a.dot", "graph {\n a -- b\n b --", "a.dot:3: the file ends where"),
        ("a.dot", "graph " + "{" * 5000, "a.dot:1: subgraphs are nested past the limit"),
        (
            "a.dot",
            "graph { {@} -- {@} }".replace("@", " ".join(map(str, range(999)))),
            "too many links",
        ),
        ("a.txt", SNDLIB[:150], "a.txt:5: the file ends where"),
        ("a.txt", SNDLIB.replace("( A C )", "( A c1 )"), "a.txt:7: unknown node 'c1'; did you mean 'C'"),
        ("a.graph", FILES["a.graph"].rsplit("d 2", 1)[0], "a.graph:11: the file ends after 3 of its 4 edges"),
        ("a.graph", "NODES 999999999\n", "a.graph:1: too many nodes"),
        ("latencies.intra", "A B 1\nB A 1\nB C 2\n", "latencies.intra:3: B to C is not listed the other way"),
        ("other.intra", "A B 1\n", "cannot tell what the values are"),
        ("a.clab.yml", FILES["a.clab.yml"].replace("B:e1", "D:e1"), "a.clab.yml:4: unknown node 'D'"),
        ("m.csv", ",A,B,C\nA,0,1,0\nB,1,0,1\n", "m.csv:3: the matrix has no row for 'C'"),
        ("m.csv", ",A,B,C\nA,0,1,0\nB,1,0,1\nC,0", "m.csv:4: the row has 1 values, not 3"),
        ("m.csv", ",A,B,C\nA,0,1,0\nB,1,0,1\nD,0,1,0\n", "m.csv:1: .* do not name the same nodes"),
        ("w.csv", "source,target" + ",c" * 2000 + "\nA,B\n", "w.csv:1: too many columns"),
        ("a.dot", "graph { edge [" + " ".join(f"k{n}=1" for n in range(200)) + "] }", "too many attributes"),
        ("a.xlsx", "PK", "cannot read the workbook"),
        ("a.xls", "PK", "save the sheet as .xlsx or CSV"),
    ],
    ids=lambda value: value[:20],
)
def test_refuses_with_file_line_and_cause(read, name, text, message):
    with pytest.raises(InputError, match=message):
        read(name, text)


@pytest.mark.parametrize("name", [*FILES, "sndlib.txt"])
def test_damage_gives_a_network_or_a_clear_error(read, name):
    rng, whole = random.Random(name), FILES.get(name, SNDLIB)
    pieces = re.findall(r"\w+|\W", whole)
    for _ in range(150):
        damaged = list(pieces)
        for _ in range(rng.randint(1, 3)):
            at = rng.randrange(len(damaged))
            damaged[at : at + rng.randint(0, 2)] = [
                rng.choice([*pieces, "", "-1", "1e999", "nan", "\0", "²"])
            ]
        try:
            assert (
                len(read(name, "".join(damaged)[: rng.choice([None, rng.randrange(len(whole))])]).nodes) >= 2
            )
        except InputError as error:
            assert name in str(error)


_NAMES = st.sampled_from(
    [
        "=1+1",
        "+x",
        "-y",
        "@z",
        "'=q",
        "# a",
        "a,b",
        'say "hi"',
        "<&>",
        "None",
        "007",
        "7",
        "é",
        "É",
        "a;b;c",
        "A#2",
        "source",
    ]
)


@st.composite
def networks(draw):
    names = draw(st.lists(_NAMES, min_size=2, max_size=6, unique=True))
    axes = draw(st.sampled_from([("lon", "lat"), ("x", "y")]))
    place = st.floats(0.001, 80) | st.floats(-80, -0.001)
    limits = {"queue": st.sampled_from([0, 7, "unlimited"])}
    nodes = [
        {"name": name}
        | draw(st.just({}) | st.fixed_dictionaries(dict.fromkeys(axes, place)))
        | draw(st.fixed_dictionaries({}, optional=limits | {"service_rate": st.floats(0.5, 1e6)}))
        for name in names
    ]
    link = st.builds(
        lambda ends, rest: {"from": ends[0], "to": ends[1], **rest},
        st.permutations(names),
        st.fixed_dictionaries(
            {},
            optional=limits
            | {
                "latency": st.floats(0, 5000),
                "bandwidth": st.floats(1, 1e13),
                "loss": st.floats(0, 1),
                "metric": st.floats(0.001, 1e6),
                "one_way": st.booleans(),
            },
        ),
    )
    return {
        "nodes": nodes,
        "links": draw(st.lists(link, min_size=1, max_size=8)),
        "directed": draw(st.booleans()),
    }


@given(networks())
@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
def test_export_then_import_gives_the_same_network(tmp_path, network):
    def essence(topology):
        return topology.nodes, topology.geographic, [list(vars(link).values())[:9] for link in topology.links]

    plan = load({"topology": network})
    files = {tmp_path / "n.graphml": as_graphml(plan.topology)} | scenario_files(
        plan, tmp_path / "n.yaml", None
    )
    files |= (tables := table_files(plan.topology, tmp_path / "n.csv"))
    for path, text in files.items():
        path.write_text(text, "utf-8")
    for path in files:
        assert essence(load(path).topology) == essence(plan.topology), path.name
    assert not re.search(r'(^|,)"?[=+@]|(^|,)"?-y', "".join(tables.values()), re.M)


def test_networkx_reads_the_export_and_nothing_is_replaced(qroute):
    assert qroute("export", "topozoo/Abilene", "--out", "a.graphml").exit_code == 0
    graph = networkx.read_graphml("a.graphml")
    assert graph["New York"]["Chicago"]["latency_ms"] == pytest.approx(1146.16 / 200)
    refused = qroute("export", "ring:nodes=3", "--out", "a.graphml")
    assert (refused.exit_code, len(networkx.read_graphml("a.graphml"))) == (2, 11)
