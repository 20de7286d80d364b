import json
import re
from pathlib import Path

import pytest

import emulator
from emulator.api.listener import Abandoned
from emulator.errors import InputError
from emulator.routers.protocols.link_state import LinkState
from emulator.routers.yardsticks.oracle import Oracle
from emulator.studies.search import search as searching
from tests.helpers import HANDOVER, ROOT, TRIANGLE, orbiting, scenario, steady
from tools import planted_faults

LIGHT = [{"pattern": "uniform", "rate": 100}]
RING = "A B 1, B C 1, C D 1, D E 1, E A 1"
MESH = scenario("A B 2, B C 3, C D 1, D E 4, E A 2, A C 4", traffic=LIGHT)
# Once C-D is gone, the triangle counts up to the cost of the long way round.
TAIL = "A B 1, B C 1, C A 1, C D 1, D E 100, E A 1"
PLANTED = ROOT / "tools/planted_faults.py"


def found(given, runs=100, **keywords):
    return emulator.whatif(given, search=runs, **keywords)["found"]


def missed_by(summary):
    return [f"{check['figure']} {check['condition']}" for check in summary["expect"] if not check["ok"]]


@pytest.mark.parametrize(
    "router",
    [
        planted_faults.ForgetsToResend,
        planted_faults.TimerFiresTwice,
        pytest.param(planted_faults.CutCrossesRepair, marks=pytest.mark.end_to_end),
        pytest.param(planted_faults.WithdrawalLostToRepair, marks=pytest.mark.end_to_end),
    ],
)
def test_a_planted_fault_is_found_and_shrunk_and_spares_the_original(router):
    find = found(MESH, 1_000, router=router)
    assert 1 <= len(find["events"]) <= 4
    times = {"duration": find["duration_s"], "warmup": find["warmup_s"]}
    summary = emulator.run(
        MESH | times | {"events": find["events"], "expect": {"pairs_broken": 0}}, router=router.__base__
    )
    assert (summary["pairs_broken"], summary["dropped"]["max_hops"]) == (0, 0)


@pytest.mark.end_to_end
def test_the_command_writes_a_scenario_that_misses_in_the_same_way(qroute):
    Path("net.yaml").write_text(json.dumps(MESH))
    router = f"{PLANTED}:ForgetsToResend"
    result = qroute("whatif", "net.yaml", "--search", 100, "--router", router, "--out", "out", "--json")
    find = json.loads(result.stdout)["found"]
    again = qroute("run", "out/found.yaml", "--router", router, "--json")
    assert (result.exit_code, again.exit_code) == (1, 1)
    assert missed_by(json.loads(again.stdout)) == find["missed"] != []
    assert qroute("run", "out/found.yaml", "--router", "link-state").exit_code == 0
    # On every core, the seed finds what it does in one process.
    assert find == found("net.yaml", router=router)


def test_a_later_search_leaves_no_earlier_find_in_its_place_and_loses_none(qroute):
    given = scenario(RING, traffic=LIGHT)
    assert found(given | {"expect": {"loss": 0}}, out="out") and Path("out/found.yaml").exists()
    with pytest.raises(InputError, match="different study"):
        emulator.whatif(given, out="out")
    assert not found(given, 2, out="out")
    assert not Path("out/found.yaml").exists() and Path("out/earlier/1/found.yaml").exists()


@pytest.mark.parametrize(
    "expect", [{"hops.max": "<= 8"}, {"dropped.max_hops": 0}, {"recovery_s": "< 0.05"}], ids=str
)
def test_it_finds_counting_to_infinity(expect):
    given = scenario(TAIL, traffic=[steady("B", "D", 500)], max_hops=16, expect=expect)
    given["router"] = {"name": "distance-vector", "infinity": 64}
    find = found(given, 300, faults="cuts")
    assert re.search("routes to . loop through", find["story"]) and len(find["events"]) <= 2
    assert not found(given | {"router": "oracle"}, 20, faults="cuts", at_once=1)


@pytest.mark.parametrize("expect", [{"hops.max": "<= 6"}, {"dropped.max_hops": 0}], ids=str)
def test_it_finds_a_microloop(expect):
    given = scenario(RING, traffic=[{"pattern": "uniform", "rate": 500}], max_hops=12, expect=expect)
    assert "loop through" in found(given, router="link-state")["story"]
    assert not found(given, 20, router="oracle", at_once=1, faults="cuts")


def test_the_story_has_the_microloop_as_worked_out_by_hand():
    """B turns to A when the signal comes, 10 ms after the cut. A hears of it 20 ms later."""
    network = "A B 20, B C 20, C D 20, D E 30, E A 20"
    given = scenario(network, traffic=[steady("B", "C")], expect={"hops.max": "<= 4", "loss": "< 0.5%"})
    find = found(given, faults="cuts", only="links", at_once=1)
    assert find["events"] == [{"at": "0.1s", "fail": ["B", "C"]}]
    start, lasts = re.search(
        r"(\S+) s  routes to .*C.* loop through A and B, for (\S+) ms", find["story"]
    ).groups()
    assert (float(start), float(lasts)) == (pytest.approx(0.11, abs=0.0011), pytest.approx(20, abs=1))


def test_finding_nothing_says_what_was_tried(qroute):
    Path("net.yaml").write_text(json.dumps(scenario(f"{TRIANGLE}, C D 1", traffic=LIGHT)))
    arguments = "whatif", "net.yaml", "--search", 12, "--only", "links", "--faults", "cuts", "--workers", 1
    result = qroute(*arguments)
    assert result.exit_code == 0
    assert "Nothing was found in 12 sequences" in result.stdout and "Never failed: link C-D." in result.stdout


class Restless(LinkState):
    """After a second signal, it swaps its equal next hops for ever."""

    signals = 0

    def on_signal(self, port):
        super().on_signal(port)
        self.signals += 1

    def next_hop(self, destination):
        equal = self._working(self.routes.get(destination, ()))
        return equal[int(self.now // 70) % len(equal) * (self.signals > 1)] if equal else None

    revision = property(lambda self: self.now, lambda self, value: None)


class FollowsLoad(Restless):
    def forward(self, packet, came_by):
        self.signals = 2
        return super().forward(packet, came_by)

    on_signal = LinkState.on_signal


def test_routes_that_never_settle_are_a_find_unless_they_follow_the_load():
    given = scenario("A B 1, B C 1, C D 1, D A 1", traffic=LIGHT)
    find = found(given, router=Restless, faults="cuts", at_once=1)
    assert find["missed"] == ["route_changes == 0"] and "still change" in find["story"]
    assert not found(given, 3, router=FollowsLoad)


class Slow(LinkState):
    """It takes 4 s over a change, by a timer that is too short to show that."""

    ticks = 40

    def _spf_soon(self, ticks=None):
        ticks = self.ticks if ticks is None else ticks
        if self.now > 0 and ticks:
            return self.after(100, self._spf_soon, ticks - 1)
        return super()._spf_soon()


def test_a_router_that_is_only_slow_does_no_lasting_harm():
    assert not found(MESH, 6, router=Slow)
    result = emulator.whatif(
        scenario(TRIANGLE), search=3, faults="cuts", router=type("Slower", (Slow,), {"ticks": 300})
    )
    assert result["found"] is None and re.search(r"took 3\d", result["notes"][-1])


@pytest.mark.parametrize("expect", [{}, {"loss": 0, "recovery_s": "< 0.01"}], ids=str)
def test_a_static_router_is_judged_only_once_all_is_repaired(expect):
    class Deaf(emulator.Router):
        sees = "start-up map"

        def next_hop(self, destination):
            return next(one for one in self.exits if one.link == self.map.first_link(self.node, destination))

    given = scenario(RING, traffic=LIGHT, expect=expect)
    assert not found(given, 20, router=Deaf)
    assert found(given, 20, router=type("Claims", (Deaf,), {"is_static": False}))


def test_a_dead_nodes_own_traffic_is_no_find():
    given = scenario("A B 1, B C 1, A C 1", traffic=LIGHT, expect={"loss": 0})
    assert not found(given, 15, only="nodes", faults="crashes")
    assert "is cut off" in found(given, 15, only="nodes", faults="cuts", partitions=True)["story"]


def test_a_scenario_that_misses_unharmed_is_found_with_no_events():
    find = found(scenario(RING, traffic=LIGHT, expect={"hops.max": "<= 1"}))
    assert (find["events"], find["missed"], find["missed_values"]) == ([], ["hops.max <= 1"], [2])


def test_a_run_is_made_longer_for_its_limit_on_recovery_alone():
    given = scenario(RING, traffic=[steady("A", "B", 100)], expect={"recovery_s": "< 3", "sent": "<= 100"})
    assert not found(given, 20, at_once=1)
    given["expect"]["delivered"] = ">= 90"
    find = found(given, 40, only="links", faults="silent", at_once=1)
    assert (find["missed"], find["duration_s"]) == (["delivered >= 90"], 1)


@pytest.mark.parametrize(("start", "stop"), [(0, 0.08), (50, 52), (59.6, 60)])
def test_brief_traffic_meets_faults_whenever_it_flows(start, stop):
    traffic = [steady("A", "B", 200, start=start, stop=stop)]
    assert found(scenario(TRIANGLE, traffic=traffic, expect={"loss": 0}, duration=60), 16, faults="cuts")


@pytest.mark.parametrize("own", [[], [{"at": 1.7, "scale_traffic": 1.1}]], ids=len)
def test_a_stretch_that_misses_by_itself_is_not_blamed_on_the_faults_before_it(own):
    traffic = [steady("A", "C", 20), steady("A", "C", 100, start=1.7)]
    expect = {"utilisation.max": "<= 0.5", "dropped.max_hops": 0}
    given = scenario(RING, *own, traffic=traffic, defaults={"bandwidth": "1Mbps"}, expect=expect, duration=2)
    result = emulator.whatif(given, search=15, faults="cuts", repaired=True)
    assert result["found"] is None and "`utilisation.max <= 0.5` was not judged" in result["warnings"][-1]


class NeedsCompany(Oracle):
    """It drops the packets to B unless C has traffic too."""

    sees_demands = True

    def forward(self, packet, came_by):
        is_idle = packet.destination == 1 and not self.demand_forecast.demands[:, 2].any()
        return None if is_idle else self.next_hop(packet.destination)


def test_a_miss_that_comes_of_leaving_traffic_out_is_no_find():
    traffic = [steady("A", "B", 50), steady("A", "C", 50)]
    given = scenario(
        "A B 1, B C 1, A C 1", traffic=traffic, expect={"flows.0.delivered": ">= 50", "pairs_cut": 0}
    )
    assert not found(given, 15, router=NeedsCompany, faults="crashes")


@pytest.mark.parametrize("router", ["oracle", "shortest-path"])
def test_a_transfer_that_is_left_out_has_no_time_to_miss(router):
    traffic = [{"from": "A", "to": "C", "tcp": "reno", "bytes": 30_000}, steady("B", "D", 50)]
    given = scenario(RING, traffic=traffic, expect={"tcp.completion_ms.max": "< 5000", "dropped.max_hops": 0})
    assert not found(given, 15, router=router, only="nodes", faults="crashes", at_once=1)


def test_a_late_signal_is_waited_for_once_all_is_repaired():
    given = scenario(RING, traffic=[steady("A", "C", 50)], expect={"loss": 0}, detect_after=1.5, duration=3)
    assert not found(given, 15, router="oracle", repaired=True)


def test_a_run_is_long_enough_for_the_routes_that_it_expects_at_its_end():
    given = scenario(RING, router={"name": "link-state", "preset": "ospf"}, expect={"pairs_broken": 0})
    assert not found(given, 10)


@pytest.mark.parametrize("repaired", [False, True])
@pytest.mark.parametrize(
    "gate",
    [{"delivered": ">= 150"}, {"hops.max": "<= 2"}, {"delay_ms.max": "< 50"}, {"loss": "< 20%"}],
    ids=str,
)
def test_traffic_that_the_search_itself_leaves_out_misses_nothing(gate, repaired):
    traffic = [steady("A", "C", 200, start=0.3, stop=0.7), steady("B", "C", 200, start=0.3, stop=0.7)]
    given = scenario(
        "A B 1, B C 1, A C 1", traffic=traffic, expect=gate | {"dropped.max_hops": 0}, duration=2
    )
    result = emulator.whatif(
        given, search=15, router="oracle", only="nodes", faults="crashes", repaired=repaired
    )
    assert result["found"] is None
    assert "delivered" not in gate or any("`delivered >= 150` was not" in note for note in result["warnings"])


@pytest.mark.parametrize(
    "gate", [{"pairs_cut": 0}, {"events.0.pairs_cut": 0}, {"tcp.retransmitted": 0}], ids=str
)
def test_what_came_before_the_repairs_is_not_judged_after_them(gate):
    traffic = [{"from": "A", "to": "B", "tcp": "reno", "bytes": 5_000, "rate": 5}]
    own = {"at": 0.5, "fail": ["C", "D"], "for": 0.2}
    given = scenario(RING, own, traffic=traffic, expect=gate | {"dropped.max_hops": 0})
    result = emulator.whatif(given, search=15, router="oracle", repaired=True, partitions=True)
    assert result["found"] is None and "the time before the repairs" in result["warnings"][-1]


@pytest.mark.parametrize(
    ("keywords", "warning"),
    [({"at": 0.1}, "begin in the warm-up"), ({"repaired": True}, "own events are waited out")],
)
def test_harm_that_is_out_of_the_searchs_sight_gets_a_warning(keywords, warning):
    given = scenario(RING, {"at": 0.6, "drain": "B"}, traffic=LIGHT, expect={"loss": "< 90%"}, warmup=0.5)
    assert warning in emulator.whatif(given, search=2, **keywords)["warnings"][0]


def test_a_search_that_could_fail_nothing_says_so():
    result = emulator.whatif(scenario("A B 1, B C 1", traffic=LIGHT), search=3, only="links")
    assert len(result["untouched"]) == 2 and any("only drains" in one for one in result["warnings"])


def test_once_all_is_repaired_the_routers_have_time_to_notice():
    given = scenario(RING, traffic=[steady("A", "C")], expect={"loss": 0, "route_changes": 0}, duration=2)
    assert not found(given, 30, router="oracle", repaired=True)


def test_a_fault_is_not_said_to_last_if_the_scenario_repairs_it():
    own = {"at": 0.05, "degrade": ["A", "B"], "latency": 2}, {"at": 0.6, "repair": ["A", "B"]}
    given = scenario(TRIANGLE, *own, traffic=[steady("A", "B")], expect={"hops.p50": 1}, duration=2)
    find = found(given, faults="cuts", at_once=1)
    summary = emulator.run(given | {"events": [*own, *find["events"]]}, router="link-state")
    assert "for good" in find["story"] and "the scenario's own repair A-B" in find["story"]
    assert summary["flows"][0]["route"] == ["A", "C", "B"]


def test_each_single_failure_is_among_the_first_that_are_tried():
    given = scenario(f"{RING}, A C 5", traffic=[steady("A", "B", 100)], expect={"loss": "< 15%"}, duration=4)
    assert all(found(given, 40, seed=seed) for seed in range(3))


def test_a_search_that_is_stopped_says_how_far_it_came(monkeypatch):
    note = searching.Search._note

    def stopping(self, verdict):
        if self.runs == 5:
            raise Abandoned
        note(self, verdict)

    monkeypatch.setattr(searching.Search, "_note", stopping)
    result = emulator.whatif(MESH, search=100)
    assert (result["runs"], result["found"], result["warnings"]) == (5, None, ["the search was stopped"])


@pytest.mark.parametrize(
    ("given", "keywords", "cause"),
    [
        (scenario("A B 1, B C 1"), {"only": "links", "faults": "cuts"}, "cut the network apart"),
        (scenario(RING), {"only": "nodes", "faults": "crashes,flaps"}, "no nodes here .*: flaps"),
        (scenario(RING), {"faults": "cutz"}, "did you mean 'cuts'"),
        (scenario(RING), {"search": 0}, "from 1 to"),
        (scenario(RING), {"at_once": 0}, "1 or more"),
        (scenario(RING), {"pairs": True}, "no effect with --search"),
        (scenario(RING), {"search": None, "partitions": True}, "no effect without --search"),
        (scenario(RING), {"router": "q-routing"}, "judged by them"),
        (scenario(RING, expect={"loss": 0}), {"at": 1}, "make it longer"),
        (scenario(RING, {"at": 0, "flap": ["A", "B"], "down": 1, "up": 1}), {}, "give them an end"),
        (
            scenario("A B 1, B C 1", traffic=[steady("A", "C")], expect={"loss": 0}),
            {"faults": "crashes"},
            "needs a crashed node",
        ),
        (orbiting(HANDOVER), {}, "needs an `expect`"),
    ],
)
def test_what_cannot_be_searched_is_refused(given, keywords, cause):
    with pytest.raises(InputError, match=cause):
        emulator.whatif(given, **{"search": 5} | keywords)


def test_a_story_times_a_long_black_hole_as_the_summary_does():
    given = scenario(RING, router={"name": "link-state", "preset": "ospf"}, expect={"recovery_s": "< 1"})
    find = found(given, 30, faults="cuts", at_once=1)
    longest = max(map(float, re.findall(r"lead nowhere .* for ([\d.]+) s", find["story"])))
    assert longest == pytest.approx(find["missed_values"][0], abs=0.0015)


def test_a_story_tells_how_long_packets_to_a_dead_node_wander():
    given = scenario(RING, traffic=[steady("A", "C", 100)])
    story = found(given, router="q-routing", faults="crashes", at_once=1)["story"]
    assert re.search(
        r"Routes to C form [\d,]+ loops in all among nodes that have no path to it, over 10\.\d+ s", story
    )
    assert "0.000 s" not in story


def test_the_story_says_that_the_scenarios_own_fault_is_silent_and_one_way():
    event = {"at": 0.2, "fail": ["A", "B"], "silent": True, "one_way": True}
    given = scenario("A B 1", event, traffic=[steady("A", "B", 100)], expect={"loss": 0})
    assert "the scenario's own silent fail A-B one way" in emulator.whatif(given, search=1)["found"]["story"]
