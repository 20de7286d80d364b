"""Demands from counters, against the matrices that the counters were made from."""

import json
import random
from pathlib import Path

import networkx
import numpy as np
import pytest
from scipy.optimize import linprog

import emulator
from emulator.errors import InputError
from emulator.scenario.loader import load
from tests.helpers import ROOT
from tools import counter_figures as made
from tools.backbones import ecmp_loads

T0 = made.FIRST_POLL
# A ring of four. Only A sends: to B, and to C by way of B.
RING = [("A", "B", 1), ("B", "C", 1), ("C", "D", 2), ("D", "A", 2)]
LINKS = [
    {"from": a, "to": b, "metric": metric, "from_interface": "Gi0/1", "to_interface": "Gi0/2"}
    for a, b, metric in RING
]
UNNAMED = [
    {"from": a, "to": b, "metric": metric, "from_address": f"10.0.{at}.1", "to_address": f"10.0.{at}.2"}
    for at, (a, b, metric) in enumerate(RING)
]
MEGABITS = {("A", "B"): 60, ("B", "C"): 20}
PORTS = [
    (here, f"GigabitEthernet0/{side}", there, f"10.0.{at}.{side}", MEGABITS.get((here, there), 0.001))
    for at, (a, b, _) in enumerate(RING)
    for side, (here, there) in enumerate([(a, b), (b, a)], start=1)
]


def polls(count=3):
    """Time, router, interface, neighbour, address, octets and Mbit/s."""
    return [
        (T0 + 300 * poll, *port[:4], round(10**10 + poll * 300 * port[4] * 1e6 / 8), port[4])
        for poll in range(count)
        for port in PORTS
    ]


def written(header, row, rows=None):
    return "\n".join([*filter(None, [header]), *(row.format(*one) for one in rows or polls())]) + "\n"


def snmp(rows=None, heading="ifHCOutOctets"):
    return written(f"timestamp,hostname,ifName,{heading}", "{0},{1},{2},{5}", rows)


def scenario(counters, links=LINKS, bandwidth="100Mbps", entry=None, **more):
    topology = {"links": links, "defaults": {"bandwidth": bandwidth}}
    return {"topology": topology, "traffic": [{"counters": counters, **(entry or {})}], **more}


def studied(*given, **more):
    return emulator.capacity(scenario(*given, **more), only="links", lp=False)


def intact(found):
    return {
        (one["from"], one["to"]): round(100 * one["utilisation"])
        for one in found["links"]
        if one["utilisation"] > 0.005
    }


def prometheus(name, values):
    result = [
        {"metric": {**name, "instance": f"{router}:9116", "ifName": port}, "values": values(router, port)}
        for router, port, *_ in PORTS
    ]
    return json.dumps({"status": "success", "data": {"resultType": "matrix", "result": result}}, indent=1)


def series(column, scale=1):
    return lambda *port: [[row[0], str(row[column] * scale)] for row in polls() if row[1:3] == port]


GRAFANA = ",".join(
    ['"Time"', *(f'"ifHCOutOctets{{instance=""{one[0]}"", ifName=""{one[1]}""}}"' for one in PORTS)]
)
GRAFANA += "".join(
    f"\n2026-03-02 08:{5 * at:02}:00," + ",".join(str(row[5]) for row in polls()[8 * at : 8 * at + 8])
    for at in range(3)
)
FORMS = {
    "poller": (snmp(), {}),
    "newest first": (snmp(polls()[::-1]), {}),
    "received": (
        written(
            "Polled;Device;Interface;rx_bytes;rx_errors",
            "{0};{3};Gi0/{7};{5};0",
            [(*one, 3 - int(one[2][-1])) for one in polls()],
        ),
        {},
    ),
    "long": (written("time,host,ifDescr,oid,value", "{0},{1},{2},IF-MIB::ifHCOutOctets,Counter64: {5}"), {}),
    "rates": (written("Router,Port,Out (Mbit/s),Out pps", "{1},{2},{6},7", polls(1)), {}),
    "rates with their units": (written("Time,Router,Port,Transmit", "{0},{1},{2},{6} Mb/s"), {}),
    "bare rates": (
        written("router,interface,rate", "{1},{2},{6}", polls(1)),
        {"unit": "Mbps", "direction": "out"},
    ),
    "LibreNMS": (
        written(
            "poll_time,sysName,ifName,ifOutOctets_rate",
            "{0},{1},{2},{7}",
            [(*one, one[6] * 125e3) for one in polls()],
        ),
        {},
    ),
    "Prometheus": (prometheus({"__name__": "ifHCOutOctets"}, series(5)), {}),
    "Prometheus's rate()": (prometheus({}, series(6, 125e3)), {"unit": "B/s", "direction": "out"}),
    "exposition": (
        written(
            "# TYPE ifHCOutOctets counter",
            'ifHCOutOctets{{ifAlias="a \\"b\\" }}",ifName="{2}",instance="{1}"}} {5:e} {0}000',
        ),
        {},
    ),
    "node exporter": (
        written("", 'node_network_transmit_bytes_total{{device="{2}",instance="{1}:9100"}} {5} {0}'),
        {},
    ),
    "Grafana": (GRAFANA, {}),
    "Grafana, with a title and the time last": (
        "Core links\n" + "\n".join(",".join(line.split(",", 1)[::-1]) for line in GRAFANA.split("\n")),
        {},
    ),
    "Grafana, formatted": (
        GRAFANA.split("\n")[0]
        + "".join(
            f"\n2026-03-02 08:0{at}:00,"
            + ",".join({60: "60.0 Mb/s", 20: "2.38 MiB/s"}.get(one[4], "1 kb/s") for one in PORTS)
            for at in (0, 5)
        ),
        {},
    ),
    "Telegraf": (
        written(
            "",
            'interface,host=poller,hostname={1},ifName={2} ifAlias="a b",ifHCOutOctets={5}i,ifMtu=1500i '
            "{0}000000000",
        ),
        {},
    ),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_counted_loads(form):
    text, entry = FORMS[form]
    found = studied(text, entry=entry)
    assert intact(found) == MEGABITS and found["warnings"] == [] and found["counters"]["misfit"] < 1e-3
    # Without A-B, all that it carried goes by D.
    ceilings = {case["failed"]: case["ceiling"] for case in found["cases"]}
    assert ceilings["A-B"] == pytest.approx(0.6 / 0.95, rel=3e-3)


@pytest.mark.parametrize(
    ("column", "cell"), [("neighbor", "{3}"), ("address", "{4}/30"), ("ifAlias", "CORE: to_{3} 100M")]
)
def test_ports_are_joined_to_links_that_name_none(column, cell):
    text = written(f"timestamp,hostname,ifName,ifHCOutOctets,{column}", "{0},{1},{2},{5}," + cell)
    assert intact(studied(text, UNNAMED)) == MEGABITS


def test_counters_that_no_route_explains_are_refused():
    """An estimate with no demands would be run as no traffic, and its record could not be read."""
    given = scenario("router,interface,out_Mbps\nA,Gi0/1,60\nD,Gi0/1,0\nA,Gi0/2,0\n")
    given["topology"]["endpoints"] = ["A", "D"]
    with pytest.raises(InputError, match="no traffic that the routes explain"):
        emulator.run(given)


def test_ports_that_cannot_be_joined_are_refused_until_they_are_named():
    with pytest.raises(InputError, match="cannot tell which port has the link A-B"):
        studied(snmp(), UNNAMED)
    vague = written("timestamp,hostname,ifName,ifHCOutOctets,ifAlias", "{0},{1},{2},{5},core")
    with pytest.raises(InputError, match="no description, such as 'core', names B") as refusal:
        studied(vague, UNNAMED)
    assert "ifAlias" not in str(refusal.value)
    names = {f"{here}:Gi0/{port[-1]}": [here, there] for here, port, there, *_ in PORTS}
    assert intact(studied(snmp(), UNNAMED, history={"names": names})) == MEGABITS


def test_parallel_links_that_are_alike_need_only_their_neighbour():
    text = "router,interface,neighbour,out_Mbps\nA,ae1,B,30\nA,ae2,B,20\nB,ae7,A,10\nB,ae8,A,10\n"
    links = [{"from": "A", "to": "B", "metric": 1}] * 2
    found = studied(text, links)
    assert found["cases"][0]["utilisation"]["max"] == pytest.approx(0.5, rel=1e-3)
    assert (
        found["baseline"]["ceiling"] > 0.3 and "misses the links' counters by 14.3%" in found["warnings"][0]
    )
    with pytest.raises(InputError, match="fits the counters badly"):
        studied(text, links, expect={"utilisation.max": "< 90%"})
    with pytest.raises(InputError, match="to know which lead to B is not enough"):
        studied(text, [links[0], links[1] | {"bandwidth": "1Gbps"}])


def test_a_bundle_is_the_sum_of_its_members(tmp_path):
    (tmp_path / "links.csv").write_text(
        "From,A Port,To,Z Port,Mbps,LAG\nA,et1,B,et1,50,ae1\nA,et2,B,et2,50,ae1\n"
    )
    text = "router,interface,out_Mbps,in_Mbps\nA,et1,30,1\nA,et2,25,2\n"
    found = emulator.capacity({"topology": str(tmp_path / "links.csv"), "traffic": [{"counters": text}]})
    assert intact(found) == {("A", "B"): 55, ("B", "A"): 3}


def spoiled(change):
    """The polls of A's port to B go through `change`, with their number."""
    rows = [(*row[:5], change((row[0] - T0) // 300, row[5]) if row[6] == 60 else row[5]) for row in polls(8)]
    return [row for row in rows if row[5] is not None]


@pytest.mark.parametrize(
    ("change", "heading", "note"),
    [
        (lambda poll, octets: octets % 2**32, "ifOutOctets", "wraps: 3"),
        (lambda poll, octets: (octets - 15 * 10**9) % 2**64, "ifHCOutOctets", "wraps: 1"),
        (lambda poll, octets: octets - 16 * 10**9 * (poll > 2), "ifHCOutOctets", "resets: 1"),
        (lambda poll, octets: None if poll in (2, 3) else octets, "ifHCOutOctets", "missed polls: 2"),
        (lambda poll, octets: "U" if poll == 4 else octets, "ifHCOutOctets", "missed polls: 1"),
        (lambda poll, octets: 0 if poll == 4 else octets, "ifHCOutOctets", "resets: 1"),
    ],
)
def test_wraps_resets_and_missed_polls_leave_every_matrix_right(change, heading, note):
    plan = load(scenario(snmp(spoiled(change), heading)))
    rows = plan.demands[0].pairs
    over_a_b = np.bincount(rows.times // (300 * 10**9), rows.amounts * (rows.sources == 0))
    assert over_a_b == pytest.approx([60e6] * 7, rel=1e-3) and note in " ".join(plan.notes)


def test_a_narrow_counter_that_missed_a_poll_was_not_reset():
    for missed in range(1, 7):
        rows = spoiled(lambda poll, octets, missed=missed: None if poll == missed else octets % 2**32)
        notes = " ".join(load(scenario(snmp(rows, "ifOutOctets"))).notes)
        assert "missed polls: 1" in notes and "resets" not in notes


@pytest.mark.parametrize("apart", [11, 41, -41])
def test_a_poller_may_take_a_while_over_its_round(apart):
    delays = {port[:2]: apart * at for at, port in enumerate(PORTS)}
    found = studied(snmp([(row[0] + delays[row[1:3]], *row[1:]) for row in polls(6)]))
    assert intact(found) == MEGABITS and found["counters"]["intervals"] == 5 and found["warnings"] == []
    assert found["baseline"]["ceiling"] == pytest.approx(0.6 / 0.95, rel=3e-3)


@pytest.mark.parametrize(
    ("text", "keys", "cause"),
    [
        (snmp(polls(1)), {}, "takes two polls"),
        (snmp(spoiled(lambda _, octets: octets % 2**32), "ifOutOctets"), {"bandwidth": "1Gbps"}, "32 bits"),
        (snmp(spoiled(lambda poll, _: 10**9 - poll)), {}, "so it is no counter"),
        (snmp(spoiled(lambda _, octets: f"{octets:.2E}")), {}, "a spreadsheet has rounded"),
        (snmp(spoiled(lambda _, octets: "many")), {}, "'many' is not a number"),
        (snmp() + f"{T0},A,GigabitEthernet0/1,5\n", {}, "two values"),
        (snmp(heading="ifOutErrors"), {}, "no column gives the octets"),
        (FORMS["bare rates"][0], {"entry": {"unit": "Mbps"}}, "sent or received"),
        (FORMS["bare rates"][0], {"entry": {"direction": "in"}}, "has no unit"),
        (snmp(), {"entry": {"unit": "Mbps"}}, "`unit` has no effect"),
        (snmp(), {"entry": {"tcp": "reno"}}, "cannot be TCP"),
        (written("time,host,ifName,out_bps", "{0},x{1},{2},5"), {}, "none of these routers"),
        ('{"data": {"result": [1]}}\n', {}, "not Prometheus's answer"),
        ('ifHCOutOctets{instance="A",ifName="Gi0/1"} 5\n', {}, "each poll needs its time"),
    ],
)
def test_refusals(text, keys, cause):
    with pytest.raises(InputError, match=cause):
        studied(text, **keys)


def test_a_link_that_nothing_counts_may_have_been_full():
    found = studied(snmp([row for row in polls() if row[6] != 20]))
    assert found["baseline"]["ceiling"] == pytest.approx(1, rel=3e-3)
    assert (
        "nothing counts, and that the ceiling takes as full: 1, such as B-C (B > C)" in found["warnings"][0]
    )


def test_gates_are_judged_by_the_ceiling():
    def passes(**expect):
        found = studied(snmp(), expect=expect, events=[{"at": 0, "scale_traffic": 100 / 62}])
        assert max(case["utilisation"]["max"] for case in found["cases"]) < 0.98
        return all(case["ok"] for case in found["cases"])

    assert not passes(utilisation={"max": "< 100%"}) and passes(utilisation={"max": "< 103%"})
    assert not passes(loss="< 1%") and passes(loss="< 2%")
    with pytest.raises(InputError, match="delays depend on single demands"):
        passes(delay_ms={"mean": "< 100"})


def test_the_ceiling_follows_growth_other_traffic_and_what_is_left_out():
    def ceiling(*others, **more):
        given = scenario(snmp(), **more)
        return emulator.capacity(given | {"traffic": [*given["traffic"], *others]}, lp=False)["baseline"][
            "ceiling"
        ]

    plain = 0.6 / 0.95
    assert ceiling(events=[{"at": 0, "scale_traffic": 2}]) == pytest.approx(2 * plain, rel=3e-3)
    assert ceiling({"from": "A", "to": "B", "rate": "10Mbps"}) == pytest.approx(plain + 0.1, rel=3e-3)
    assert ceiling(entry={"without": "B"}) == pytest.approx(plain / 3, rel=3e-3)
    shortcut = {"at": 0, "add_link": {"from": "A", "to": "C", "metric": 1, "bandwidth": "10Mbps"}}
    assert ceiling(events=[shortcut]) == pytest.approx(2 / 0.95, rel=3e-3)


@pytest.mark.parametrize("bandwidth", [100, 60])
def test_traffic_that_went_round_an_outage_is_not_taken_for_new_demands(bandwidth):
    """For the middle 450 s of 1,500, A's 60 Mbit/s go by D. A full link counts less than it is offered."""
    rows, down = ["time,router,interface,out_Mbps"], [0, 0.5, 1, 0, 0]
    detour = {("A", "D"): 60, ("D", "C"): 60, ("C", "B"): 40}
    for poll, share in enumerate(down, start=1):
        for here, port, there, _, usual in PORTS:
            rate = (1 - share) * usual + share * detour.get((here, there), 0) * (
                1 if bandwidth == 100 else 0.5
            )
            rows.append(f"{T0 + 300 * poll},{here},{port},{rate}")
    links = [*LINKS[:3], LINKS[3] | {"bandwidth": f"{100 if bandwidth == 100 else 30}Mbps"}]
    outages = f"time,link,state\n{T0 + 450},A-B,down\n{T0 + 900},A-B,up\n"
    found = studied("\n".join(rows), links, outages=outages)
    assert found["baseline"]["utilisation"]["max"] == pytest.approx(0.6 if bandwidth == 100 else 2, rel=0.01)
    series = load(scenario("\n".join(rows), links, outages=outages)).demands[0].pairs
    assert series.amounts[series.sources == 0].sum() / len(series.estimate.origins) == pytest.approx(
        60e6, rel=0.02
    )


def test_edge_ports_lower_the_ceiling_only_if_they_are_said_to_be_all(tmp_path):
    graph, matrices = (
        networkx.cycle_graph(5),
        np.random.default_rng(1).lognormal(19, 1, (1, 5, 5)) * (1 - np.eye(5)),
    )
    networkx.set_edge_attributes(graph, 1, "metric")
    given, truth = made.write_counters(tmp_path, graph, matrices, True), made.true_levels(graph, matrices)
    tight = made.measure(given, truth)
    del given["traffic"][0]["all_edge_ports"]
    assert 1 < tight["least"] < tight["greatest"] < 0.9 * made.measure(given, truth)["greatest"]


def test_an_ospf_dump_is_joined_by_addresses_and_ids():
    """It has neither hostnames nor interfaces."""
    dump = ROOT / "tests/formats/samples/databases/frr-ospf-2.txt"
    topology = load(dump).topology
    link = next(one for one in topology.links if one.target_address)
    rows = ["time,host,ifName,ip,out_Mbps"] + [
        f"{T0 + 60 * poll},h{node},eth{at},{address},1"
        for poll in (1, 2)
        for at, one in enumerate(topology.links)
        for node, address in ((one.source, one.source_address), (one.target, one.target_address))
        if address
    ]
    log = f"<5>1 2026-03-02T08:01:00Z h{link.source} - - - - "
    log += f"%LINK-3-UPDOWN: Interface eth{topology.links.index(link)}"
    network = {"source": dump, "defaults": {"bandwidth": "1Gbps"}}
    plan = load(
        {
            "topology": network,
            "traffic": [{"counters": "\n".join(rows)}],
            "outages": f"{log}, changed state to down\n",
        }
    )
    assert [event.as_written() for event in plan.scenario.events] == [{"at": "60s", "fail": link.id}]


def test_the_estimate_is_played_and_exported(qroute):
    Path("snmp.csv").write_text(snmp())
    Path("s.json").write_text(json.dumps(scenario("snmp.csv", duration=0.5)))
    summary = emulator.run("s.json", out="played")
    assert summary["utilisation"]["max"] == pytest.approx(0.6, rel=0.05)
    assert "gives no ceiling" in qroute("export", "s.json", "--out", "estimate.yaml").stderr
    Path("snmp.csv").unlink()
    assert emulator.run("played")["digest"] == summary["digest"]
    assert intact(emulator.capacity("estimate.yaml", lp=False)) == MEGABITS


def routing_matrix(graph, arcs):
    count, columns = len(graph), []
    for source, destination in np.ndindex(count, count):
        one = np.zeros((count, count))
        one[source, destination] = source != destination
        columns.append(ecmp_loads(graph, one)[tuple(np.transpose(arcs))])
    return np.transpose(columns)


@pytest.mark.parametrize("seed", range(4))
def test_the_ceiling_is_what_a_program_for_every_link_and_matrix_gives(seed, tmp_path):
    graph, rng = networkx.connected_watts_strogatz_graph(6, 4, 0.5, seed=seed), random.Random(seed)
    graph.remove_edges_from(rng.sample(list(graph.edges), 3))
    networkx.set_edge_attributes(graph, {edge: rng.randint(1, 3) for edge in graph.edges}, "metric")
    matrices = np.random.default_rng(seed).lognormal(18, 1, (2, 6, 6)) * (1 - np.eye(6))
    given = made.write_counters(tmp_path, graph, matrices, with_edges=seed % 2 == 1)
    given["traffic"][0]["tolerance"] = 1e-6
    cases = {case["failed"]: case["ceiling"] for case in emulator.capacity(given, lp=False)["cases"]}
    before = routing_matrix(graph, arcs := list(graph.to_directed().edges))
    if seed % 2:
        before = np.vstack([before, np.kron(np.eye(6), np.ones(6)), np.kron(np.ones(6), np.eye(6))])
    failures = {f"r{a}-r{b}": [(a, b)] for a, b in rng.sample(list(graph.edges), 2)} | {
        "r0": list(graph.edges(0))
    }
    for name, links in failures.items():
        after = routing_matrix(networkx.restricted_view(graph, [], links).copy(), arcs)
        most = max(
            -linprog(-row, before, before @ one.ravel() / made.BANDWIDTH).fun
            for row in after
            for one in matrices
        )
        assert most * (1 - 1e-6) <= cases[name] <= most * 1.005


@pytest.mark.parametrize("noise", [0, 0.02])
@pytest.mark.parametrize("name", ["sndlib/abilene", *made.MEASURED])
def test_no_ceiling_is_below_the_truth_and_the_worst_is_near_it(name, noise, tmp_path, request):
    measured = made.MEASURED.get(name, ())
    files = [request.getfixturevalue("published_data") / "sndlib" / file for file in measured]
    graph, matrices = made.network_and_matrices(*files or [name] * 2)
    found = made.measure(
        made.write_counters(tmp_path, graph, matrices, not noise, noise), made.true_levels(graph, matrices)
    )
    assert found["least"] >= 1 and found["ceiling"] < 1.3 and found["estimate"] == pytest.approx(1, abs=0.15)
