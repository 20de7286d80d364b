import json
import random
from pathlib import Path

import networkx
import pytest

import emulator
from emulator.studies.capacity.ceilings import Ceilings
from tests.helpers import scenario, steady
from tests.studies.capacity.meshes import changed, levels_of, mesh, scenario_of, single_failures, without
from tools.counter_figures import write_counters


def worse(before, after, demands, limit):
    """By networkx: each failure and direction that is past the limit, and fuller than it was."""
    found = {}
    for failure in ("nothing", *single_failures(after)):
        was = levels_of(without(before, failure), demands)
        for way, level in levels_of(without(after, failure), demands).items():
            if level > max(limit, was.get(way, 0)) + 1e-6:
                found[failure, *way] = level
    return found


def overloads(found):
    rows = (one for one in found["regressions"] if one["kind"] == "overload")
    return {(one["failure"], one["from"], one["to"]): one["after"] for one in rows}


@pytest.mark.parametrize(
    "change", [("r0", "r1", {"metric": 9}), ("r2", "r3", {}), ("r1", "r4", {"metric": 1, "gbps": 10})]
)
def test_the_regressions_are_the_overloads_that_are_new_or_worse_however_the_links_are_listed(change):
    before, demands = mesh(1)
    after, earlier = changed(before, *change[:2], **change[2]), scenario_of(before, demands)
    links = earlier["topology"]["links"]
    links[:] = [link | {"from": link["to"], "to": link["from"]} for link in links]
    random.Random(1).shuffle(links)
    earlier["topology"]["nodes"].reverse()
    found = emulator.capacity(scenario_of(after, demands), against=earlier, limit="80%")
    assert overloads(found) == pytest.approx(worse(before, after, demands, 0.8)) != {}
    assert found.frames["regressions"].height == len(found["regressions"])


def test_what_was_bad_already_passes_and_what_is_worse_gets_a_table_in_markdown(qroute):
    links = "id,from,to,Mbps,metric,ms\nmain|1,A,B,10,1,1\nx,A,C,10,1,5\ny,C,B,10,1,5\nspur,B,D,10,1,1\n"
    Path("links.csv").write_text(links)
    traffic = [steady("A", "B", "12Mbps"), steady("C", "D", "1Mbps", sla=50)]
    given = {"topology": "links.csv", "traffic": traffic, "expect": {"loss": 0}}
    Path("net.yaml").write_text(json.dumps(given))

    def ask(*changes):
        return qroute("capacity", "net.yaml", "--against", "net.yaml", "--only=links", *changes)

    assert (ask().exit_code, ask("--set", "traffic.0.rate=11Mbps").exit_code) == (0, 0)
    grown = ask("--set", "traffic.0.rate=13Mbps")
    assert grown.exit_code == 1
    lines = [line for line in grown.stdout.splitlines() if line.startswith("| overload")]
    rows = [[cell.strip() for cell in line[1:-1].split(" | ")] for line in lines]
    assert ["overload", r"main\|1 (A > B)", "link y (C-B)", "130.0%", "140.0%"] in rows
    assert f"The change has {len(rows)} regressions." in grown.stdout
    cut = json.loads(ask("--set", "events=[{at: 0, fail: x}]", "--json").stdout)["regressions"]
    assert {(one["failure"], one["from"], one["after"]) for one in cut if one["kind"] == "cut_off"} == {
        ("main|1", "A", 12e6),
        ("y", "C", 1e6),
    }


def test_a_demand_that_is_newly_past_its_sla_is_one_and_so_under_a_pair_of_failures():
    def network(detour):
        traffic = [steady("A", "B", "1Mbps", sla=9)]
        links = f"A B 1, A C 1, C B 1, A D 2, D B {detour}"
        return scenario(links, traffic=traffic, defaults={"bandwidth": "1G"})

    assert not emulator.capacity(network(20), against=network(2), only="links")["regressions"]
    late = emulator.capacity(network(20), against=network(2), only="links", pairs=True)["regressions"]
    assert {(one["kind"], one["failure"], round(one["after"])) for one in late} == {
        ("sla", "A-B + A-C", 22),
        ("sla", "A-B + C-B", 22),
    }


def test_a_pass_is_refused_for_a_router_that_does_not_follow_the_metrics():
    given = scenario_of(*mesh(1), router="q-multipath")
    for gate in {"against": given}, {"limit": "400%"}:
        with pytest.raises(emulator.InputError, match="cannot tell that this gate is met"):
            emulator.capacity(given, lp=False, **gate)


@pytest.mark.parametrize("event", [{"set_metric": ["r0", "r2"], "metric": 9}, {"fail": ["r2", "r3"]}])
def test_a_changed_network_is_judged_by_the_ceiling_of_the_counters_from_before(event, tmp_path):
    graph, demands = mesh(1)
    before = write_counters(tmp_path, graph, demands[None] * 1e9, with_edges=True)
    after = changed(graph, "r2", "r3") if "fail" in event else changed(graph, "r0", "r2", metric=9)
    (tmp_path / "after").mkdir()
    write_counters(
        tmp_path / "after", networkx.Graph(list(after.edges(data=True))[::-1]), demands[None], True
    )
    asked = {"against": before, "limit": "1%", "only": "nodes"}
    found = emulator.capacity(before | {"topology": str(tmp_path / "after/links.csv")}, **asked)
    by_event = emulator.capacity(before | {"events": [{"at": 0, **event}]}, **asked)
    assert overloads(found) == pytest.approx(overloads(by_event), rel=1e-3) != {}
    size = found["links"][0]["bandwidth_bps"]
    networkx.set_edge_attributes(after, size / 1e9, "gbps")
    for (failure, *way), ceiling in overloads(found).items():
        assert ceiling > levels_of(without(after, failure), demands)[tuple(way)]


def test_a_link_that_gains_traffic_is_worse_though_its_ceiling_stays_past_the_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(Ceilings, "by_arc", lambda self, part, state, floors: 0 * floors + 99.0)
    graph, demands = mesh(1)
    before = write_counters(tmp_path, graph, demands[None] * 1e9, with_edges=True)
    events = [{"at": 0, "set_metric": ["r0", "r2"], "metric": 9}]
    found = emulator.capacity(before, against=before, only="nodes", set={"events": events})
    assert {(one["before"], one["after"]) for one in found["regressions"]} == {(99, 99)}
    assert found["against"]["no_worse"] > 0


def test_a_missed_limit_on_utilisation_is_warned_of_with_the_option_that_judges_by_it(qroute):
    Path("links.csv").write_text("from,to,Mbps,metric\nA,B,10,1\nA,C,10,1\nC,B,10,1\n")
    given = {"topology": "links.csv", "traffic": [steady("A", "B", "6Mbps")]}
    Path("net.yaml").write_text(json.dumps(given | {"expect": {"utilisation.max": "<= 70%"}}))
    asked = "capacity", "net.yaml", "--against=net.yaml", "--only=links", "--set=traffic.0.rate=8Mbps"
    plain, advised = qroute(*asked), qroute(*asked, "--limit", "70%")
    assert (plain.exit_code, "add --limit 70%" in plain.stderr) == (0, True)
    assert (advised.exit_code, "add --limit" in advised.stderr) == (1, False)


def test_many_regressions_are_shown_by_place_with_counts_that_add_up(qroute):
    spurs = "".join(f", B S{number} 1" for number in range(25))
    given = scenario("A B 1" + spurs, traffic=[steady("A", "B", "12Mbps")], defaults={"bandwidth": "10M"})
    Path("net.yaml").write_text(json.dumps(given))
    said = qroute("capacity", "net.yaml", "--against=net.yaml", "--only=links", "--set=traffic.0.rate=13Mbps")
    assert "has 27 regressions" in said.stdout and "They are in 2 places," in said.stdout
    rows = [line.split("|") for line in said.stdout.splitlines() if line.startswith("|")][2:]
    assert {row[1].strip(): int(row[-2]) for row in rows} == {"cut off": 1, "overload": 26}


def one_link(latency=1, **more):
    traffic = [steady("A", "B", "1Mbps", sla=7)]
    return scenario(f"A B {latency}", traffic=traffic, defaults={"bandwidth": "1G"}, **more)


def test_a_demand_that_is_cut_off_counts_once_though_it_has_an_sla():
    cut = one_link(events=[{"at": 0, "fail": "A-B"}])
    for before, after, only, counts in [
        (one_link(), one_link(), "links", (0, 1, 0)),
        (cut, one_link(), "none", (0, 0, 1)),
        (one_link(), cut, "none", (1, 0, 0)),
        (cut, one_link(9), "none", (0, 1, 1)),
        (one_link(9), cut, "none", (1, 0, 0)),
    ]:
        assert tuple(emulator.capacity(after, against=before, only=only)["against"].values()) == counts


def test_a_demand_that_is_cut_off_for_a_while_is_held_to_its_sla_for_the_rest():
    timing = {"events": [{"at": 2, "fail": "A-B", "for": 1}], "duration": 5, "warmup": 0}
    found = emulator.capacity(one_link(9, **timing), against=one_link(**timing), only="none")
    assert [(one["kind"], round(one["after"])) for one in found["regressions"]] == [("sla", 9)]


def drawn(seed, variant=0, is_rough=True):
    """Variants differ in their links' settings. A rough one may be lossy, and may lose links and nodes."""
    graph, demands = mesh(seed, count=5, chords=seed % 3)
    given, rng = scenario_of(graph, demands, duration=5, warmup=0), random.Random(f"{seed} {variant}")
    given["traffic"] += [steady("r0", f"r{end}", "1Mbps", sla=4 + seed % 3) for end in range(1, 5)]
    for link in given["topology"]["links"]:
        link.update(metric=rng.randint(1, 3), latency=rng.randint(1, 3), bandwidth=f"{rng.choice([20, 90])}G")
        link.update(loss=0.01 * (is_rough and rng.random() < 0.2))
    faults = [{"fail": ["r0", "r1"]}, {"crash": "r2"}, {"drain": ["r3", "r4"]}]
    timed = [one | {"at": rng.choice([0, 2])} for one in faults if is_rough and rng.random() < 0.4]
    return given | {"events": timed}


@pytest.mark.parametrize("seed", range(8))
def test_against_itself_nothing_is_worse_and_nothing_is_mended(seed):
    found = emulator.capacity(drawn(seed), against=drawn(seed), pairs=seed == 1)["against"]
    assert (found["worse"], found["mended"]) == (0, 0) and found["no_worse"]


@pytest.mark.parametrize("seed", range(8))
def test_what_a_change_mends_is_a_regression_of_undoing_it(seed):
    is_rough = seed >= 4
    old, new = (drawn(seed, variant, is_rough) for variant in range(2))
    done, undone = emulator.capacity(new, against=old), emulator.capacity(old, against=new)
    for found, back in (done, undone), (undone, done):
        assert found["against"]["mended"] <= back["against"]["worse"]
        # An overload that only shrinks is not mended, nor is a case in which some demand stays late.
        cases = found["baseline"], *found["cases"]
        still_late = {one["failed"] for one in cases if any(late["delay_ms"] for late in one["past_sla"])}
        fresh = [
            one["before"] <= 1 + 1e-9 if one["kind"] == "overload" else one["failure"] not in still_late
            for one in back["regressions"]
        ]
        assert is_rough or found["against"]["mended"] == sum(fresh)
    assert done["regressions"] or undone["regressions"]
