"""No gate passes a broken network, and none fails a healthy one."""

import itertools
import random

import networkx
import pytest

import emulator
from emulator.reports.run.summary_sheet import outcome
from emulator.routers.catalogue import ROUTERS
from tests.helpers import TRIANGLE, drops, scenario, steady

AB = ["A", "B"]
ADAPTIVE = ["q-multipath", "link-state", "distance-vector", "oracle"]


class Holder(emulator.Router):
    def next_hop(self, destination):
        return None

    def forward(self, packet, came_by):
        return emulator.HOLD


def random_case(rng):
    """A scenario, its arcs, and for each fault its start, its end, the arcs it takes and any crashed node."""
    count = rng.randint(3, 7)
    links = [
        {
            "id": f"l{index}",
            "from": a,
            "to": b,
            "latency": rng.choice([0.01, 1, 40]),
            "one_way": rng.random() < 0.2,
        }
        for index in range(rng.randint(count - 1, count + 3))
        for a, b in [rng.sample(range(count), 2)]
    ]
    arcs = {(link["from"], link["to"], link["id"]) for link in links}
    arcs |= {(link["to"], link["from"], link["id"]) for link in links if not link["one_way"]}
    events, faults = [], []
    for at in sorted(rng.sample(range(5, 600, 10), rng.randint(1, 4))):
        link, node, silent = rng.choice(links), rng.randrange(count), rng.random() < 0.5
        own = {arc for arc in arcs if arc[2] == link["id"]}
        event, gone = rng.choice(
            [
                ({"fail": link["id"], "silent": silent}, own),
                ({"fail": link["id"], "one_way": True}, {(link["from"], link["to"], link["id"])}),
                ({"degrade": link["id"], "loss": 1}, own),
                ({"crash": node, "silent": silent}, {arc for arc in arcs if node in arc[:2]}),
            ]
        )
        lasts = rng.choice([None, None, 101, 203])
        events.append({"at": f"{at}ms", **event, "for": lasts and f"{lasts}ms"})
        faults.append((at, at + lasts if lasts and at + lasts < 600 else 10**9, gone, event.get("crash")))
    given = {
        "topology": {"nodes": list(range(count)), "links": links, "defaults": {"bandwidth": "10Mbps"}},
        "traffic": [steady(*rng.sample(range(count), 2), 100) for _ in range(3)],
        "events": events,
        "duration": "600ms",
    }
    return given, arcs, faults


def graph_with(count, arcs):
    graph = networkx.empty_graph(count, networkx.DiGraph)
    graph.add_edges_from(arc[:2] for arc in arcs)
    return graph


@pytest.mark.parametrize("seed", range(100))
def test_a_gate_on_loss_fails_whenever_reachability_says_that_it_must(seed):
    given, arcs, faults = random_case(random.Random(seed))
    count = len(given["topology"]["nodes"])
    doomed = 0
    for sent_at in range(0, 600, 10):
        # A packet may be held, so it is doomed only by what is down from its sending to the end.
        gone = set().union(*(gone for at, until, gone, _ in faults if at <= sent_at and until > 600))
        graph = graph_with(count, arcs - gone)
        doomed += sum(not networkx.has_path(graph, flow["from"], flow["to"]) for flow in given["traffic"])
    given["expect"] = {"loss": f"< {doomed / 180}"}
    summary = emulator.run(given, router=list(ROUTERS)[seed % len(ROUTERS)])
    assert (summary["sent"], summary["expect"][0]["ok"]) == (180, False)

    def reachable(graph):
        return {(a, b) for a in graph for b in networkx.descendants(graph, a)}

    def cut_at(time):
        in_force = [fault for fault in faults if fault[0] <= time < fault[1]]
        graph = graph_with(count, arcs - set().union(*(fault[2] for fault in in_force)))
        crashed = {fault[3] for fault in in_force}
        return {
            pair for pair in reachable(graph_with(count, arcs)) - reachable(graph) if not crashed & {*pair}
        }

    times = [round(event["at_s"] * 1000) for event in summary["events"]]
    assert [event["pairs_cut"] for event in summary["events"]] == [
        len(cut_at(time) - cut_at(time - 1)) for time in times
    ]
    assert summary["pairs_cut"] == max(len(cut_at(time)) for time in times)


@pytest.mark.parametrize("router", [*ADAPTIVE, {"name": "link-state", "preset": "ospf"}], ids=str)
@pytest.mark.parametrize(
    ("latency", "bandwidth", "rate"),
    [("10us", "100Gbps", 500), ("1ms", "10Mbps", 500), ("3s", "9.6kbps", 0.5)],
)
def test_a_healthy_network_loses_nothing_at_any_speed(router, latency, bandwidth, rate):
    topology = {"source": "topozoo/Abilene", "defaults": {"latency": latency, "bandwidth": bandwidth}}
    traffic = [{"pattern": "uniform", "rate": rate}]
    summary = emulator.run(
        {"topology": topology, "router": router, "traffic": traffic, "duration": 50 / rate}
    )
    assert summary["delivered"] == summary["sent"] > 30
    assert (summary["loss"], summary["routes_optimal"], summary["pairs_cut"]) == (0, 1, 0)


def test_a_cold_start_is_there_for_the_asking():
    given = scenario("A B 5, B C 5", traffic=[steady("A", "C")], router="link-state")
    settled, cold = emulator.run(given), emulator.run({**given, "cold_start": True})
    assert (drops(settled), settled["settling_s"]) == ({}, 2.5)
    assert (list(drops(cold)), cold["settling_s"]) == (["no_route"], 0)


@pytest.mark.parametrize(("interval", "nodes"), [(400, 16), (20_000, 3)])
def test_routers_with_slow_timers_get_longer_to_settle(interval, nodes):
    class Slow(emulator.Router):
        def start(self):
            self.routes = {}
            self.after(interval, self.advertise)

        def advertise(self):
            for port in self.ports:
                self.send(port, [self.node, *self.routes])
            self.after(interval, self.advertise)

        def on_message(self, port, known):
            self.routes = dict.fromkeys(known, port) | self.routes

        def next_hop(self, destination):
            return self.routes.get(destination)

    line = ", ".join(f"{node} {node + 1} 1" for node in range(nodes - 1))
    assert emulator.run(scenario(line, traffic=[steady(0, nodes - 1, 10)]), router=Slow)["loss"] == 0


def test_packets_that_are_still_held_or_looping_are_lost():
    class Bouncer(emulator.Router):
        def next_hop(self, destination):
            return self.exits[0]

    given = scenario("A B 100, B C 1", traffic=[steady("A", "C", 10)], max_hops=100_000)
    for router in (Holder, Bouncer):
        summary = emulator.run(given, router=router)
        assert (summary["in_flight"], summary["loss"]) == (10, 1)


def test_a_backlog_that_no_healthy_link_could_have_is_lost():
    slow = {"at": 0.5, "degrade": AB, "bandwidth": "1kbps"}
    given = scenario("A B 1", slow, traffic=[steady("A", "B", 100)], defaults={"bandwidth": "10Mbps"})
    summary = emulator.run(given, router="shortest-path")
    # The drain waits for two crossings of 8 s.
    assert (summary["delivered"], summary["in_flight"], summary["events"][0]["lost"]) == (52, 48, 48)


def test_the_backlog_of_a_slow_node_is_waited_for():
    given = scenario("A B 1, B C 1", traffic=[steady("A", "C", 60)], router="shortest-path")
    given["topology"]["nodes"] = [{"name": "B", "service_rate": 10, "queue": 60}]
    assert emulator.run(given)["delivered"] == 60


def test_with_nothing_sent_or_nothing_reachable_there_is_no_figure_to_meet():
    gates = {"loss": "<= 1%", "routes_optimal": 1}
    traffic = [steady("A", "B", stop=0.2)]
    summary = emulator.run(
        scenario("A B 1", {"at": 0.1, "fail": AB}, traffic=traffic, warmup=0.3, expect=gates)
    )
    assert [(check["actual"], check["ok"]) for check in summary["expect"]] == [(None, False)] * 2


def test_being_cut_off_is_said_and_can_be_forbidden():
    gates = {"pairs_cut": 0, "events.0.pairs_cut": 0, "events.1.pairs_cut": 0}
    summary = emulator.run(scenario("A B 1, B C 1", {"at": 0.5, "fail": AB, "for": 0.2}, expect=gates))
    assert [(check["actual"], check["ok"]) for check in summary["expect"]] == [
        (4, False),
        (4, False),
        (0, True),
    ]
    assert outcome(summary["events"][0]) == "lost 0, A is cut off (4 pairs)"


def test_of_faults_at_one_instant_only_what_outlasts_it_cuts_pairs():
    def cut_by(*events):
        return [event["pairs_cut"] for event in emulator.run(scenario(TRIANGLE, *events))["events"]]

    first, second = {"at": 0.5, "fail": AB}, {"at": 0.5, "fail": ["A", "C"]}
    assert cut_by(first, second) == [0, 4]
    assert cut_by({**first, "at": 0.1}, second, {"at": 0.5, "repair": AB}) == [0, 0, 0]


def test_the_default_hop_limit_lets_a_packet_go_round_a_long_ring():
    given = {"topology": "ring:nodes=120", "traffic": [steady(0, 1, 100)], "duration": 1, "router": "oracle"}
    given["events"] = [{"at": "505ms", "fail": [0, 1]}]
    summary = emulator.run({**given, "detect_after": 0})
    assert (summary["loss"], summary["hops"]["max"], summary["routes_optimal"]) == (0, 119, 1)

    limited = emulator.run({**given, "max_hops": 100})
    too_far = sum(abs(a - b) > 100 for a, b in itertools.permutations(range(120), 2))
    assert limited["routes_optimal"] == pytest.approx(1 - too_far / (120 * 119))
    assert (limited["flows"][0]["works"], limited["recovery_s"]) == (False, None)


@pytest.mark.parametrize("link", ["A-B", "A-B#2"])
def test_a_route_is_broken_while_any_of_its_equal_branches_is(link):
    cut = {"at": 0.5, "fail": link, "silent": True}
    assert (
        0.6
        < emulator.run(scenario("A B 1, A B 1", cut, duration=2), router="link-state")["recovery_s"]
        < 0.91
    )


def test_a_run_that_loses_track_of_a_packet_gives_no_summary():
    class Forgetful(Holder):
        def forward(self, packet, came_by):
            packet.sent_at = -1
            return

    with pytest.raises(emulator.RunError, match="10 packets were sent but 0 are accounted for"):
        emulator.run(scenario("A B 1", traffic=[steady("A", "B", 10)]), router=Forgetful)


def test_a_permanent_fault_outlasts_repairs_and_restarts():
    for fault, cure in (({"fail": AB}, {"repair": AB}), ({"crash": "B"}, {"restart": "B"})):
        events = {"at": 0.505, **fault, "permanent": True}, {"at": 0.6, **cure}
        assert emulator.run(scenario("A B 1", *events, traffic=[steady("A", "B", 100)]))["delivered"] == 51
    with pytest.raises(emulator.InputError, match="takes no `for`"):
        emulator.run(scenario("A B 1", {"at": 0, "fail": AB, "permanent": True, "for": 0.1}))


@pytest.mark.parametrize("event", [{"fail": ["A", "B"]}, {"drain": ["A", "B"]}])
def test_a_peak_is_not_diluted_by_the_time_before_the_routes_moved(event):
    router = {"name": "link-state", "spf_delay_ms": 100}
    given = scenario("A B 1, A C 1, C B 1", {"at": 0.2, **event}, router=router, duration=0.5)
    given["topology"]["defaults"] = {"bandwidth": "100G"}
    given["topology"]["links"][1]["bandwidth"] = "10G"
    summary = emulator.run(given | {"traffic": [{"from": "A", "to": "B", "rate": "11Gbps"}], "sampling": 50})
    assert summary["peak_utilisation"]["max"] == pytest.approx(1.1, abs=0.01)


def test_other_traffic_between_its_nodes_does_not_outvote_a_flows_sla():
    traffic = steady("A", "B", 10, stop=0.2, sla="5ms"), steady("A", "B", 5_000, start=0.3)
    slow = {"at": 0, "degrade": ["A", "B"], "latency": 10, "for": 0.25}
    summary = emulator.run(scenario("A B 1", slow, traffic=traffic, router="shortest-path"))
    assert (summary["sla_broken"], "differ in their SLA" in summary["warnings"][0]) == (1, True)


@pytest.mark.parametrize(("sla", "broken"), [("6ms", 1), ("8ms", 0)])
def test_a_pair_that_happened_to_send_nothing_is_judged_by_its_route(sla, broken):
    rare = {"from": "A", "to": "B", "rate": 1e-6, "sla": sla}
    summary = emulator.run(scenario("A B 7", traffic=[rare]))
    assert (summary["sent"], summary["sla_broken"]) == (0, broken)


def test_routers_settle_for_a_timer_that_they_set_only_after_booting():
    slow = {"name": "link-state", "spf_delay_ms": 20_000}
    assert emulator.run(scenario("A B 1", traffic=[steady("A", "B")], router=slow))["loss"] == 0
