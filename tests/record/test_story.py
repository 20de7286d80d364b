import json
import random
import re
from collections import Counter
from pathlib import Path

import networkx
import pytest

import emulator
from emulator import HOLD, InputError, RepairPath, Router
from emulator.engine.emulation import Emulation
from emulator.engine.event_loop import on_new_loop
from emulator.engine.seams import Observer
from emulator.network.units import MS, SECOND
from emulator.record.folder import read_record
from emulator.record.story import retelling, telling, watch
from emulator.reports.run.story_sheet import headline, loss_rows, sentence
from emulator.routers.catalogue import ROUTERS
from emulator.scenario.loader import load
from tests.helpers import HANDOVER, orbiting, scenario, steady

# With B-C cut, B turns to A when the signal comes. A turns to E when B's update has crossed 20.000123 ms.
RING = "A B 20.000123, B C 20, C D 7.5, D E 42, E A 20"
CUT = {"at": 0.3, "fail": ["B", "C"]}


def ring(*events, **settings):
    return scenario(RING, *(events or [CUT]), **{"router": "link-state"} | settings)


def entries(story, kind):
    return [one for one in story["timeline"] if one["kind"] == kind]


def ns(seconds):
    return round(seconds * SECOND)


def losses(story):
    return {one["cause"]: one["lost"] for one in story["losses"]}


def test_a_microloop_has_the_nodes_and_the_nanoseconds_worked_out_by_hand():
    story = emulator.story(ring(), event=0)
    loops = {
        (*one["nodes"], "to", *one["destinations"]): (ns(one["at_s"]), ns(one["duration_s"]))
        for one in entries(story, "loop")
    }
    assert loops == {
        ("A", "B", "to", "C", "D"): (310 * MS, 20_000_123),
        ("C", "D", "to", "A", "B"): (310 * MS, 7_500_000),
    }
    holes = [(*one["nodes"], one["dead_link"], ns(one["duration_s"])) for one in entries(story, "black hole")]
    assert holes == [("B", "B-C", 10 * MS), ("C", "B-C", 10 * MS)]
    assert [(one["node"], ns(one["at_s"]), one["how"], one["from"]) for one in entries(story, "notice")] == [
        ("B", 310 * MS, "signal", None),
        ("C", 310 * MS, "signal", None),
        ("D", 317_500_000, "message", "C"),
        ("A", 330_000_123, "message", "B"),
        ("E", 350_000_123, "message", "A"),
    ]
    (at_a,) = (one for one in entries(story, "route") if one["node"] == "A")
    assert (at_a["destinations"], at_a["before"], at_a["after"]) == (["C", "D"], ["B"], ["E"])
    assert at_a["because"] == {"how": "message", "link": "A-B", "from": "B"}
    crossings = [
        (one["from"], one["to"], ns(one["at_s"]), ns(one["until_s"])) for one in entries(story, "message")
    ]
    assert crossings[:2] == [("B", "A", 310 * MS, 330_000_123), ("C", "D", 310 * MS, 317_500_000)]
    assert {one["type"] for one in entries(story, "message")} == {"Update"}


def test_each_cause_has_the_packets_worked_out_by_hand():
    """One a ms from C to B. They are 20 ms on the wire and 10 ms unsignalled.

    D turns 7.5 ms after C does, which is when the first packet gets there, so none goes round the loop.
    From A, those sent from 290 to 330 ms are turned back by B, and have too few hops left for the long way.
    """
    story = emulator.story(ring(traffic=[steady("C", "B")]), event=0)
    assert losses(story) == {"in transit": 20, "black hole": 10}
    story = emulator.story(ring(traffic=[steady("A", "C")], max_hops=3), event=0)
    assert losses(story) == {"in transit": 20, "black hole": 10, "loop": 41}
    costly = [(one["kind"], one["nodes"], one["lost"]) for one in story["timeline"] if one.get("lost")]
    assert costly == [("black hole", ["B"], 10), ("loop", ["A", "B"], 41)]


def test_a_story_follows_its_black_hole_past_a_later_event():
    given = ring(
        CUT | {"silent": True}, {"at": 0.4, "scale_traffic": 2}, duration=2, traffic=[steady("B", "C", 100)]
    )
    summary = emulator.run(given, story=True)
    story = summary["story"]["events"][0]
    first = entries(story, "notice")[0]
    assert first["how"] == "timer" and first["node"] in "BC" and 0.6 < first["at_s"] - 0.3 < 0.93
    assert [one["event"] for one in entries(story, "change")] == [0, 1]
    longest = max(one["duration_s"] for one in entries(story, "black hole"))
    assert 0 <= summary["events"][0]["recovery_s"] - longest < 0.03


SQUARE = "A B 10, B C 10, A D 20, D C 25"
SILENT = {"at": 1, "fail": "B-C", "silent": True}


def square(*events, **settings):
    usual = {"router": "link-state", "traffic": [steady("A", "C")], "duration": 2.2}
    return emulator.story(scenario(SQUARE, *events, **usual | settings))["events"]


def reactions(story):
    """With their times in ms from the event."""
    return [
        (round(1000 * (one["at_s"] - story["at_s"]), 2), one["node"], one.get("how") or one["after"])
        for one in story["timeline"]
        if one["kind"] in ("notice", "route")
    ]


def test_a_timer_that_beats_the_signal_is_what_notices():
    (slow,), (silent,) = square(SILENT | {"silent": False}, detect_after=1), square(SILENT)
    assert reactions(slow) == reactions(silent)
    assert reactions(slow)[:2] == [(671.01, "B", "timer"), (671.01, "B", ["A"])]


@pytest.mark.parametrize("router", ["link-state", "distance-vector"])
@pytest.mark.parametrize(
    "other", [{"degrade": "A-D", "latency": 20}, {"degrade": "B-C", "latency": 12}, {"scale_traffic": 1}]
)
def test_an_event_that_no_router_notices_takes_nothing_from_a_silent_cut(router, other):
    (alone,), (cut, later) = (
        square(SILENT, router=router),
        square(SILENT, {"at": 1.2, **other}, router=router),
    )
    assert reactions(cut) == reactions(alone)
    assert sum(losses(cut).values()) == pytest.approx(sum(losses(alone).values()), abs=1)
    assert ([one["kind"] for one in later["timeline"]], later["losses"]) == (["change"], [])


def test_a_fault_before_a_silent_cut_is_noticed_has_only_its_own_reactions():
    cut, later = square(SILENT, {"at": 1.2, "fail": "A-D"})
    assert [(at, node) for at, node, how in reactions(later) if isinstance(how, str)] == [
        (10, "A"),
        (10, "D"),
        (20, "B"),
        (35, "C"),
    ]
    assert max(at for at, _, _ in reactions(later)) == 35
    assert reactions(cut)[:4] == [
        (671.01, "B", "timer"),
        (671.01, "B", []),
        (681.01, "A", "message"),
        (681.01, "A", []),
    ]
    assert (len(entries(cut, "loop")), len(entries(later, "loop"))) == (0, 1)


def test_a_cut_that_is_over_before_its_signal_still_has_its_reactions():
    def moves(story):
        return [(node, *after) for _, node, after in reactions(story) if isinstance(after, list)]

    brief = {"at": 1, "fail": "B-C", "for": "5ms"}
    (cut, repair), (lasting,) = square(brief), square({"at": 1, "fail": "B-C"})
    assert reactions(cut) == reactions(lasting)
    assert reactions(repair)[:2] == [(10, "B", "signal"), (10, "C", "signal")]
    assert sorted(moves(repair)) == [("A", "B"), ("B", "C"), ("C", "B")]
    (flap,) = square({"at": 1, "flap": "B-C", "down": "5ms", "up": 1, "count": 1})
    assert headline(flap)[:2] == ["The first time: B and C noticed after 10 ms.", headline(lasting)[1]]


def random_fault(rng, nodes):
    link, silent = f"{nodes[1]}-{nodes[2]}", {"silent": rng.random() < 0.5}
    faults = [
        {"fail": link, "one_way": rng.random() < 0.3, **silent},
        {"crash": rng.choice(nodes), **silent},
        {"drain": nodes[1]},
        {"set_metric": link, "metric": 90},
    ]
    return {"at": round(rng.uniform(0.1, 0.6), 2), "for": rng.choice([0.005, 0.5, 1.2]), **rng.choice(faults)}


@pytest.mark.parametrize("router", ["link-state", "distance-vector"])
def test_events_in_two_networks_that_never_meet_have_the_stories_that_they_have_alone(router):
    def told(*events):
        given = scenario(f"{SQUARE}, W X 4, X Y 7, W Z 9, Z Y 30", *events, router=router, duration=3)
        return sorted(
            json.dumps([story["at_s"], [one for one in story["timeline"] if one["kind"] != "change"]])
            for story in emulator.story(given)["events"]
        )

    for seed in 0, 1, 22, 28:
        one, other = (random_fault(random.Random(f"{seed}{nodes}"), nodes) for nodes in ("ABCD", "WXYZ"))
        assert told(one, other) == sorted(told(one) + told(other))


def test_a_wait_for_spf_does_not_give_one_cuts_changes_to_the_cut_before():
    given = scenario(
        f"{SQUARE}, C E 2", {"at": 0.1, "fail": "B-C"}, {"at": 0.12, "fail": "C-E"}, router="link-state"
    )
    first, second = (
        [one for one in entries(story, "route") if not one["after"]]
        for story in emulator.story(given)["events"]
    )
    assert (first, {one["node"] for one in second}) == ([], {*"ABCDE"})


def test_a_restart_keeps_its_reactions_from_a_silent_crash_that_its_node_never_knew_of():
    crash, _ = square({"at": 0.1, "crash": "B", "silent": True, "for": 1}, router="distance-vector")
    assert max(at for at, _, _ in reactions(crash)) < 1000


def test_two_cuts_of_one_instant_each_have_their_own_notices():
    stories = square({"at": 1, "fail": "B-C"}, {"at": 1, "fail": "A-D"})
    assert [headline(one)[0] for one in stories] == [
        f"{ends} noticed after 10 ms." for ends in ("B and C", "A and D")
    ]


def test_news_of_a_silent_repair_starts_with_the_first_hello_to_cross():
    _, repair = square(SILENT | {"at": 0.1, "for": 1})
    first, second = entries(repair, "notice")[:2]
    assert (first["how"], first["link"], second["how"]) == ("arrival", "B-C", "message")
    assert (second["from"], ns(second["at_s"] - first["at_s"])) == (first["node"], 10 * MS)
    assert entries(repair, "message")[0]["type"] == "BfdControl"


def test_counting_to_infinity_shows_its_costs():
    story = emulator.story("count-to-infinity", event=0)
    assert sorted({cost for one in entries(story, "route") for cost in one["costs"] or ()}) == [*range(3, 16)]
    assert "A now sends packets for D to B, instead of C, at a cost of 3" in str(story)
    line = scenario("A B 1, B C 1", {"at": 0.1, "set_metric": "B-C", "metric": 7}, router="distance-vector")
    rises = entries(emulator.story(line, event=0), "cost")
    assert [(one["node"], one["before"], one["after"]) for one in rises if one["destination"] == "C"] == [
        ("B", 1, 7),
        ("A", 2, 8),
    ]


def test_losses_say_which_queue_was_full_and_that_a_restarted_router_had_no_route():
    given = scenario(SQUARE, {"at": 0.1, "degrade": "B-C", "bandwidth": "1M"}, traffic=[steady("A", "C")])
    given["topology"]["defaults"] = {"bandwidth": "100M", "queue": 10}
    story = emulator.story(given, router="link-state", event=0)
    assert loss_rows(story["losses"])[0][0] == "met a full queue: B-C from B"
    assert not story["warnings"]
    given["events"].append({"at": 0.5, "fail": "A-D"})
    assert not emulator.story(given, router="link-state", event=1)["losses"]
    (restart,) = square({"at": 1, "restart": "B"})
    (hole,) = entries(restart, "black hole")
    assert not hole["began_earlier"]
    assert ["reached a router that had no route yet", str(hole["lost"])] in loss_rows(
        restart["losses"], restart
    )


class Restless(Router):
    """Far from the cut, it keeps changing its mind and saying so, as a router that follows load does."""

    def start(self):
        self.turn, self.revision = 0, 0
        if self.node == 4:
            self.fidget()

    def fidget(self):
        self.turn, self.revision = 1 - self.turn, self.revision + 1
        self.send(self.exits[0], "moved")
        self.after(3, self.fidget)

    def next_hop(self, destination):
        return self.exits[self.turn]


@pytest.mark.parametrize(("silent", "noticed"), [(False, ["B", "C", "E"]), (True, [])])
def test_routes_that_change_anyway_are_no_sign_of_noticing_first(silent, noticed):
    story = emulator.story(ring(CUT | {"silent": silent}), router=Restless, event=0)
    assert entries(story, "route")[0]["at_s"] < 0.304
    assert [one["node"] for one in entries(story, "notice")] == noticed
    assert not any(one["is_traced"] for one in entries(story, "route"))
    assert "changed routes" not in " ".join(headline(story))


def test_a_router_that_follows_load_is_not_said_to_take_seconds_over_a_cut():
    story = emulator.story("busy-cut", event=0, set={"duration": 3})
    routes = entries(story, "route")
    assert routes[-1]["at_s"] > 2.8
    assert re.search(r"changed routes within [\d.]+ ms\. \d+ other route changes", " ".join(headline(story)))


class Gossip(Router):
    """A user's router. It has no `revision`, and its messages are plain text."""

    def start(self):
        self.exit = self.exits[0]

    def next_hop(self, destination):
        return next((port for port in self.exits if port.neighbour == destination), self.exit)

    def on_signal(self, port):
        self.after(3.25, lambda: [self.send(other, "turn") for other in self.exits])

    def on_message(self, port, message):
        self.exit = self.exits[-1]


def test_a_users_router_has_a_story():
    story = emulator.story(ring(), router=Gossip, event=0)
    (move,) = (one for one in entries(story, "route") if one["node"] == "D")
    assert (ns(move["at_s"]), move["after"], move["because"]["from"]) == (320_750_000, ["E"], "C")
    assert [(one["from"], one["to"]) for one in entries(story, "message")] == [("B", "A"), ("C", "D")]


class ByTheClock(Gossip):
    """As a program of its own would be: its routes move with no event, and nothing links its messages."""

    def start(self):
        self.beat()

    def beat(self):
        self.send(self.exits[0], b"frame")
        self.after(25, self.beat)

    def next_hop(self, destination):
        return self.exits[self.now > 355]

    on_signal = on_message = lambda *_: None


def test_routes_that_move_with_no_event_are_told_with_all_the_messages():
    story = emulator.story(ring(), router=ByTheClock, event=0)
    assert {one["node"] for one in entries(story, "route")} == {*"ABCDE"}
    assert all(0.355 < one["at_s"] <= 0.365 for one in entries(story, "route"))
    assert len(entries(story, "message")) > 4


LONG_WAY = "A B 10, B C 10, C D 10, A D 100"
LAST_HOP = {"at": 1, "fail": "C-D"}


def long_way(*events, **settings):
    usual = {"router": "link-state", "traffic": [steady("A", "D")], "duration": 1.8}
    return emulator.story(scenario(LONG_WAY, *events, **usual | settings))["events"]


def spells_at(node, story):
    """With their starts and lengths in ms."""
    return [
        (one.get("way", one["kind"]), (ns(one["at_s"]) - SECOND) / MS, ns(one["duration_s"]) / MS)
        for one in story["timeline"]
        if node in one.get("nodes", ())
    ]


@pytest.mark.parametrize("lasting", [{}, {"for": 0.15}])
def test_a_router_notices_when_it_stops_using_a_silent_link(lasting):
    """A packet comes each ms, so those that are lost say for how long the link was used."""
    story = long_way(LAST_HOP | {"silent": True} | lasting, router="q-multipath")[0]
    (hole, _, used_for), (way, held_from, _) = spells_at("C", story)
    assert (hole, way, held_from) == ("black hole", "held", used_for)
    assert 100 < used_for < 150 and losses(story)["black hole"] == pytest.approx(used_for, abs=1)
    assert headline(story)[0] == f"C noticed after {used_for:.5g} ms."
    assert all(one["is_traced"] for one in entries(story, "route"))


def test_a_router_that_holds_packets_or_has_another_exit_is_no_black_hole():
    (story,) = long_way(LAST_HOP, router="q-multipath")
    assert {ns(one["duration_s"]) for one in entries(story, "black hole")} == {10 * MS}
    assert [spells_at(node, story)[-1][:2] for node in "CBA"] == [
        ("held", 10),
        ("held", 20),
        ("other exit", 30),
    ]


@pytest.mark.parametrize("delay", [0, 100])
def test_fast_reroute_ends_the_black_hole_and_makes_no_loop(delay):
    """The repair begins with the signal, and outlasts SPF by 200 ms."""
    (story,) = long_way(LAST_HOP, router={"name": "link-state", "fast_reroute": True, "spf_delay_ms": delay})
    assert spells_at("C", story) == [("black hole", 0, 10), ("repair path", 10, delay + 200)]
    assert sentence(entries(story, "stopgap")[0], story).startswith(
        "C sends packets for D on a repair path by B"
    )
    assert {ns(one["waited_s"]) for one in entries(story, "route") if one["after"]} == {delay * MS}
    assert not [one for one in entries(story, "loop") if "C" in one["nodes"]]


@pytest.mark.parametrize(("holds", "words"), [(True, "were held"), (False, "went another way")])
def test_packets_show_a_stopgap_that_the_router_does_not_declare(holds, words):
    class Secretive(Router):
        def next_hop(self, destination):
            return next((port for port in self.exits if port.neighbour == destination and port.up), None)

        def forward(self, packet, came_by):
            return self.next_hop(packet.destination) or (HOLD if holds else self.exits[-1])

    given = scenario("A B 1, A C 1, C B 1", {"at": 0.1, "fail": "A-B"}, traffic=[steady("A", "B")])
    story = emulator.story(given | {"detect_after": 0, "duration": 0.3}, router=Secretive, event=0)
    told = " ".join(str(story).split())
    assert f"A has no working preferred route to B, and that has not ended; some packets {words}" in told
    assert "black hole: A" not in told
    assert {"B was a black hole.", "A had no working preferred route."} <= set(headline(story))


@pytest.mark.parametrize("second_at", [1.005, 1.5])
def test_loss_that_a_repair_ends_is_that_faults_however_soon_it_followed_another(second_at):
    cut, second, repair = long_way(
        LAST_HOP, {"at": second_at, "fail": "A-D"}, {"at": 2, "repair": "A-D"}, duration=3
    )
    (wait,) = (one for one in entries(repair, "black hole") if one["nodes"] == ["A"])
    assert wait["lost_to_others"] == round(1000 * wait["duration_s"]) == losses(second)["black hole"]
    assert sum(losses(cut).values()) == pytest.approx(20, abs=1)


def test_a_partition_keeps_its_loss_after_a_fault_that_came_just_after_it():
    events = LAST_HOP, {"at": 1.005, "fail": "E-A", "for": 0.5}
    given = scenario("A C 10, C D 10, E A 1", *events, router="link-state", traffic=[steady("A", "D")])
    assert emulator.run(given | {"duration": 3})["events"][0]["lost"] >= 1500


def test_a_black_hole_that_resumes_is_its_cuts_and_the_headline_has_it():
    cut, _, repair = long_way(
        LAST_HOP | {"silent": True}, {"at": 1.2, "fail": "A-B", "for": 0.1}, duration=2.2
    )
    longest = max(entries(cut, "black hole"), key=lambda one: one["duration_s"])
    assert longest["at_s"] == 1.3
    assert f"C and D were black holes for up to {1000 * longest['duration_s']:.5g} ms." in headline(cut)
    assert not [one for one in entries(repair, "black hole") if one["at_s"] == 1.3 and one["dead_link"]]


def test_a_short_story_has_the_last_cost_of_counting_to_infinity():
    given = scenario("A B 10, B C 10, A C 35, C D 10", LAST_HOP, duration=1.5)
    given["topology"]["defaults"] = {"metric": 1}
    told = str(emulator.story(given | {"router": {"name": "distance-vector", "infinity": 16}}))
    assert "at a cost of 15" in told and "at a cost of 12" not in told


def mixed(seed):
    rng = random.Random(seed)
    count = rng.randint(4, 6)
    pairs = [(n, (n + 1) % count) for n in range(count)] + [(0, 2)] * rng.randint(0, 2)
    links = [
        {"id": f"l{i}", "from": a, "to": b, "latency": rng.uniform(1, 9)} for i, (a, b) in enumerate(pairs)
    ]
    mode = ["plain", "sampled", "tcp", "classes", "skipped"][seed % 5]
    length = 300 if mode == "skipped" else 0.5

    def event():
        link, at = rng.choice(links)["id"], round(rng.uniform(0, 0.8) * length, 2)
        lasting = {"at": at, **rng.choice([{}, {"for": length / 10}])}
        return rng.choice(
            [
                {"fail": link, "silent": rng.random() < 0.3, "one_way": rng.random() < 0.3, **lasting},
                {"crash": rng.randrange(count), **lasting},
                {"degrade": link, "loss": rng.choice([0.3, 1] if length < 1 else [1]), **lasting},
                {"flap": link, "at": at, "down": length / 30, "up": length / 50, "count": 2},
                {"add_link": {"from": 1, "to": 3, "latency": 2}, "at": at},
            ]
        )

    given = {
        "topology": {
            "links": links,
            "defaults": {"bandwidth": "2Mbps", "queue": 5, "loss": 0.01 * (seed % 3 == 0)},
        },
        "router": list(ROUTERS)[seed % len(ROUTERS)] if seed % 2 else "link-state",
        "traffic": [{"pattern": "uniform", "rate": 1000}],
        "events": [event() for _ in range(4)],
        "duration": length,
        "warmup": rng.choice([0, length / 3]),
        "detect_after": rng.choice([0, 0.01]),
        "max_hops": 5,
        "seed": seed,
    }
    if mode == "tcp":
        given["traffic"].append({"from": 0, "to": 2, "tcp": "cubic"})
    if mode == "classes":
        given["classes"], given["topology"]["defaults"]["discipline"] = ["voice", "bulk"], "priority"
        given["traffic"].append({"from": 0, "to": 2, "rate": 300, "class": "voice"})
    if mode in ("sampled", "skipped"):
        given["topology"]["defaults"] |= {"bandwidth": "1Gbps", "queue": 1000, "loss": 0}
        given["traffic"][0]["rate"], given["sampling"] = (20_000, 10) if length < 1 else (2_000, 10)
    if mode == "skipped":
        given |= {"router": rng.choice(["shortest-path", "oracle", "link-state"]), "skip_quiet": True}
    return given


def check_accounts(given):
    summary = emulator.run(given, story=True)
    whole = summary.pop("story")
    assert summary | {"cpu_s": 0} == emulator.run(given) | {"cpu_s": 0}
    everything = [*whole["other_losses"], *(one for story in whole["events"] for one in story["losses"])]
    assert sum(one["lost"] for one in everything) == summary["sent"] - summary["delivered"]
    for story, event in zip(whole["events"], summary["events"], strict=True):
        for key in ("lost", "lost_in_warmup"):
            assert sum(one[key] for one in story["losses"]) == event[key]
        for kind in ("loop", "black hole", "no path"):
            assert sum(one["lost"] for one in entries(story, kind)) == losses(story).get(kind, 0)
    json.dumps(whole, allow_nan=False)
    return summary, everything


def test_the_causes_sum_to_the_summarys_losses_and_the_run_is_the_same():
    seen = Counter()
    for seed in range(20):
        summary, everything = check_accounts(mixed(seed))
        seen.update(one["cause"] for one in everything)
        seen.update(skipped=summary["skipped_s"] > 0, early=any(one["lost_in_warmup"] for one in everything))
    assert {"loop", "black hole", "no path", "in transit", "queue_full", "skipped", "early"} <= set(+seen)


def test_links_that_move_have_a_story():
    given = orbiting(
        HANDOVER, steady("A", "B", 200), router="oracle", duration=3.5, events=[{"at": 1, "crash": "B"}]
    )
    _, everything = check_accounts(given)
    assert max(everything, key=lambda one: one["lost"])["cause"] == "no path"


class Looker(Observer):
    """Finds the loops and dead ends afresh, with networkx, every few milliseconds."""

    def __init__(self, network):
        self.network, self.seen, self.at = network, {}, 1

    def next_pause(self):
        return self.at

    def on_pause(self, ended, changed):
        network = self.network
        if network.now != self.at:
            return
        self.at += 7 * MS
        wrong = self.seen[network.now] = set()
        working = [one for one in network.channel_list if one.carries_data]
        graph = networkx.DiGraph([(one.source, one.target) for one in working])
        graph.add_nodes_from(network.endpoints)
        for d in network.endpoints:
            only, steps, with_path = range(d, d + 1), networkx.DiGraph(), networkx.ancestors(graph, d)
            for node in network.nodes:
                hops = [
                    network.channel_list[i] for i in node.routes.next_channels(only, network.now) if i >= 0
                ]
                hops += [channel for _, channel in node.routes.other_channels(only, network.now)]
                stopgap = node.router.stopgaps().get(d) if node.running else None
                if stopgap is HOLD or isinstance(stopgap, RepairPath):
                    continue
                hops = [node.channels[stopgap]] if stopgap else hops
                steps.add_edges_from((node.index, one.target) for one in hops if one.carries_data)
                if node.index in with_path and not (hops and all(one.carries_data for one in hops)):
                    wrong.add(("black hole", frozenset([node.name]), network.nodes[d].name))
            for loop in networkx.strongly_connected_components(steps):
                if len(loop) > 1:
                    names = frozenset(network.nodes[node].name for node in loop)
                    wrong.add(("loop", names, network.nodes[d].name))


@pytest.mark.parametrize("router", ["link-state", "distance-vector", "q-routing", "dual-q", "q-multipath"])
def test_its_loops_and_black_holes_are_those_that_a_fresh_look_finds(router):
    async def look(given):
        emulation = Emulation(load(given))
        await emulation.run(None, looker := Looker(emulation.network))
        return looker.seen

    found = 0
    for seed in (0, 10):
        given = mixed(seed) | {"router": router, "detect_after": 0.01}
        given["events"].append({"at": 0, "scale_traffic": 0.5})
        spells = [
            one
            for story in emulator.story(given)["events"]
            for one in story["timeline"]
            if one["kind"] in ("loop", "black hole")
        ]
        for at, wrong in on_new_loop(lambda given=given: look(given)).items():
            lasting = [one for one in spells if ns(one["at_s"]) < at <= ns(one["until_s"] or 1)]
            assert {
                (one["kind"], frozenset(one["nodes"]), d) for one in lasting for d in one["destinations"]
            } == wrong
            found += len(wrong)
    assert found > 10


def test_a_limit_is_said_and_the_losses_stay_whole(monkeypatch):
    given = ring(
        CUT | {"silent": True}, {"at": 1.5, "crash": "E"}, duration=2, traffic=[steady("B", "C", 100)]
    )
    whole = emulator.story(given)["events"]
    assert not any(story["warnings"] for story in whole)
    monkeypatch.setattr(telling, "MOST_OF_A_KIND", 3)
    monkeypatch.setattr(telling, "MOST_ENTRIES", 5)
    first, second = emulator.story(given)["events"]
    assert (len(entries(first, "notice")), first["counts"]["notice"]) == (3, 5)
    assert "of 5 entries of the kind `notice`, only the first 3 are listed" in first["warnings"]
    assert not second["timeline"] and "left out" in second["warnings"][0]
    assert [first["losses"], second["losses"]] == [story["losses"] for story in whole]

    monkeypatch.setattr(watch, "MOST_WORK_A_CHANGE", 500)
    first = emulator.story(given, event=0)
    assert first["warnings"][0].startswith("routes are not followed from 0.")
    assert all(one["went_on"] for one in entries(first, "black hole"))
    assert losses(first)["link_down"] and sum(losses(first).values()) == sum(losses(whole[0]).values())


def test_a_network_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(telling, "MOST_ROUTES", 24)
    with pytest.raises(InputError, match=r"too many routes for a story .* 25 is past the limit of 24"):
        emulator.story(ring())


def test_the_command_tells_a_scenario_and_a_record_alike(qroute):
    given = ring(traffic=[steady("A", "C")], max_hops=3)
    emulator.run(given, out="plain")
    emulator.run(given, out="told", story=True)
    for folder in ("told", "plain"):
        printed = qroute("story", folder, "--json")
        assert (json.loads(printed.stdout), printed.stderr) == (emulator.story(given), "")
    assert not entries(emulator.story("told", router="oracle", event=0), "loop")
    assert emulator.open_results("told")["summary"].height == 1
    short, full, run = (
        " ".join(qroute(*arguments).stdout.split())
        for arguments in (
            ["story", "told"],
            ["story", "told", "--event", 0],
            ["run", "plain/scenario.yaml", "--story"],
        )
    )
    for text in (short, full, run):
        assert "10 ms loop: packets for C and D circle between A and B, for 20 ms; 41 lost" in text
        assert ("B sends A a message" in text) == (text is full)
    refused = qroute("story", "told", "--event", 1)
    assert refused.exit_code == 2 and "numbered from 0 to 0" in refused.stderr


def test_a_record_is_played_again_for_its_page_only_if_that_is_cheap_safe_and_the_same(qroute, monkeypatch):
    def is_told(folder):
        return "story" in retelling.with_story(read_record(Path(folder)), Path(folder)).summary

    Path("own.py").write_text(
        "import emulator, pathlib\npathlib.Path('ran').touch()\n"
        "class Own(emulator.Router):\n    next_hop = lambda *_: None"
    )
    emulator.run(ring(traffic=[steady("A", "C")]), out="plain")
    emulator.run(ring(), router="own.py", out="own")
    Path("ran").unlink()
    assert is_told("plain") and not is_told("own") and not Path("ran").exists()
    with monkeypatch.context() as patch:
        patch.setattr(retelling, "MOST_CPU_S", 0)
        assert not is_told("plain")
    monkeypatch.setattr("emulator.routers.protocols.link_state.LinkState.on_signal", lambda *_: None)
    assert not is_told("plain")
    assert "the story of another run" in qroute("story", "plain").stderr


def test_a_wait_for_a_timer_that_earlier_news_started_counts_from_the_events_own_news():
    blip = scenario("A B 10, B C 10, C D 10, D E 10, E A 50", {"at": 0.5, "fail": ["C", "D"], "for": "5ms"})
    _, repair = emulator.run(blip, router="link-state", story=True)["story"]["events"]
    heard = {one["node"]: ns(one["at_s"]) for one in reversed(entries(repair, "notice"))}
    waits = [one for one in entries(repair, "route") if one["waited_s"]]
    assert waits and all(ns(one["at_s"] - one["waited_s"]) >= heard[one["node"]] for one in waits)


def test_packets_that_left_a_loop_with_too_few_hops_are_not_charged_to_a_later_one():
    """B and C turn back those sent from 20 ms before the signal. Each then dies at A, after four hops."""
    cut, flow = {"at": 0.5, "fail": ["C", "D"]}, steady("A", "D")
    given = scenario("A B 10, B C 10, C D 10, D E 10, E A 50", cut, traffic=[flow], max_hops=4)
    (story,) = emulator.run(given, router="link-state", story=True)["story"]["events"]
    lost = {"".join(sorted(one["nodes"])): one["lost"] for one in entries(story, "loop")}
    assert lost["BC"] >= 19 and lost["AB"] <= 1


def test_a_crashs_headline_leaves_out_the_wait_for_routes_after_the_restart():
    given = ring({"at": 0.3, "crash": "B", "for": 0.5}, traffic=[steady("E", "B")], duration=1.2)
    crash, _ = emulator.story(given)["events"]
    late = [one for one in entries(crash, "black hole") if one["at_s"] == 0.8]
    assert late and all("has no route yet" in sentence(one, crash) for one in late)
    # Its neighbours send to it until their signals come.
    assert [one for one in headline(crash) if "for up to" in one] == [
        "A and C were black holes for up to 10 ms."
    ]


def test_a_wait_for_routes_after_each_repair_of_a_flap_is_no_black_hole():
    flap = {"at": 0.3, "flap": "B-C", "down": 0.2, "up": 0.3, "count": 2}
    story = emulator.story(scenario("A B 1, B C 1", flap, router="link-state", duration=1.5), event=0)
    assert {(one["at_s"], one["awaits_route"]) for one in entries(story, "black hole")} == {
        (0.5, True),
        (1, True),
    }


def test_the_default_routers_messages_have_names():
    story = emulator.story(ring(router="q-multipath"), event=0)
    assert {one["type"] for one in entries(story, "message")} - {"LoadAdvert"} == {"Hello"}


def test_parallel_links_are_named_and_their_neighbour_only_once():
    ends = [("A", "B"), ("A", "B"), ("B", "D"), ("A", "C"), ("C", "D")]
    scenario = {
        "topology": {"links": [{"from": a, "to": b, "latency": "1ms", "metric": 1} for a, b in ends]},
        "traffic": [{"from": "A", "to": "D", "rate": 10}],
        "router": {"name": "link-state", "ecmp": True},
        "events": [{"at": 0.5, "fail": ["C", "D"]}],
        "duration": 1,
    }
    told = " ".join(str(emulator.story(scenario)).split())
    assert "for D to B on links A-B and A-B#2, instead of B (2 links) and C" in told


def test_a_dated_story_gives_the_time_that_the_summary_does():
    dated = ring(calendar={"start": "2026-03-02T23:59+01:00", "pace": 600})
    story = emulator.story(dated, event=0)
    assert story["time"] == emulator.run(dated)["events"][0]["time"] == "2026-03-03T00:02:00+01:00"
    assert "Event 0: fail B-C at 2026-03-03 00:02:00\n" in str(story)
