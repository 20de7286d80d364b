"""Hold sampled and skipped runs, `capacity` and `whatif` to runs of every packet, on random networks."""

import argparse
import logging
import math
import random
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import cache

import networkx

import emulator
from emulator.scenario.loader import load
from emulator.studies.capacity.study import CapacityStudy
from emulator.studies.failures import single_failures

KINDS = ("sampled", "skipped", "sampled", "skipped", "both", "planned")
ROUTERS = ("link-state", "link-state", "q-multipath", "distance-vector", "shortest-path")
GATES = {
    "loss": [0, "< 2%"],
    "utilisation.max": "< 100%",
    "peak_utilisation.max": "< 100%",
    "sla_broken": 0,
    "pairs_cut": 0,
}
# For each kind: the seconds, the packets a second of all pairs together, and what makes the run shorter.
_SIZES = {
    "sampled": (0.4, 120_000, {"sampling": 20}),
    "skipped": (20, 2_000, {"skip_quiet": True}),
    "planned": (3, 4_000, {}),
    "both": (3, 60_000, {"sampling": 20, "skip_quiet": True}),
}
_PLAYED_IN_FULL = {"sampling": 1, "skip_quiet": False}
_DIFFERENCES = {
    "sent": "A pair's `sent`, by over 3% and three standard deviations",
    "share": "A pair's delivered share, by over 3 points and three standard deviations",
    "gate": "A gate is met that the run of every packet misses",
    "planned loss": "`capacity`'s loss, by over 3 points from that of `whatif`",
    "planned gate": "`capacity` meets a gate that `whatif` misses",
}
_OTHER_SEEDS = range(1, 6)


def random_scenario(rng: random.Random, seconds: float, total_rate: float) -> dict:
    """Its links' speeds are four orders of magnitude apart, and each pair suits the slowest on its way."""
    names = list("ABCDEFG"[: rng.randint(3, 7)])
    ends = [(name, rng.choice(names[:index])) for index, name in enumerate(names) if index]
    ends += [tuple(rng.sample(names, 2)) for _ in range(rng.randint(1, 3))]
    links, graph = [], networkx.MultiGraph()
    for index, (here, there) in enumerate(ends):
        speed = 8_000 * total_rate * 10 ** rng.choice([1, 0, rng.uniform(-1, 0), rng.uniform(-3, 0), -3])
        latency, queue = round(rng.uniform(0.2, 3), 3), rng.choice([10, 30, 100, 100])
        links.append({"id": f"L{index}", "from": here, "to": there, "bandwidth": round(speed)})
        links[-1] |= {"latency": latency, "queue": queue, "loss": rng.choice([0] * 8 + [0.001, 0.03])}
        graph.add_edge(here, there, weight=latency + 8e6 / speed, speed=speed)
    pairs = rng.sample([(a, b) for a in names for b in names if a != b], rng.randint(2, 6))
    traffic = []
    for source, destination in pairs:
        path = networkx.shortest_path(graph, source, destination, weight="weight")
        steps = [
            min(graph[a][b].values(), key=lambda one: one["weight"]) for a, b in networkx.utils.pairwise(path)
        ]
        slowest = min(step["speed"] for step in steps) / 8_000
        rate = min(slowest * rng.choice([0.002, 0.1, 0.4, 0.7, 0.95, 1.3]), total_rate / 2)
        sla = sum(step["weight"] for step in steps) * rng.choice([1.5, 3, 10])
        traffic.append({"from": source, "to": destination, "rate": rate, "sla": round(sla, 3)})
    events = [_random_event(rng, links, names, seconds) for _ in range(rng.randint(0, 2))]
    return {
        "topology": {"links": links},
        "router": rng.choice(ROUTERS),
        "traffic": traffic,
        "events": events,
        "duration": seconds,
        "seed": rng.randrange(1_000),
        "expect": GATES,
    }


def _random_event(rng: random.Random, links: list[dict], names: list[str], seconds: float) -> dict:
    link, when = rng.choice(links), {"at": round(rng.uniform(0.1, 0.7) * seconds, 4)}
    passing = when | {"for": round(rng.uniform(0.05, 0.5) * seconds, 4)}
    return rng.choice(
        [
            when | {"fail": link["id"]},
            passing | {"fail": link["id"], "silent": rng.random() < 0.3},
            passing | {"crash": rng.choice(names)},
            passing | {"degrade": link["id"], "bandwidth": link["bandwidth"] // 3},
            passing | {"degrade": link["id"], "loss": 0.05},
            when | {"scale_traffic": rng.choice([0.5, 1.6])},
        ]
    )


def case(seed: int) -> tuple[dict, dict]:
    """A scenario, and the settings that shorten it."""
    seconds, rate, shortcut = _SIZES[KINDS[seed % len(KINDS)]]
    return random_scenario(random.Random(seed), seconds, rate), shortcut


def differences(full: dict, short: dict) -> Iterator[str]:
    """Beyond 3% of a pair's packets or 3 points of its delivered share, and beyond three deviations."""
    for ours, truth in zip(short["flows"], full["flows"], strict=True):
        pair, sent = f"{truth['from']} to {truth['to']}", (ours["sent"], truth["sent"])
        if abs(sent[0] - sent[1]) > max(0.03 * sent[1], 3 * math.sqrt(sum(sent))):
            yield f"sent: {pair} has {sent[0]:,} for {sent[1]:,}"
        if min(sent):
            shares = [flow["delivered"] / flow["sent"] for flow in (ours, truth)]
            both = (ours["delivered"] + truth["delivered"]) / sum(sent)
            deviation = math.sqrt(both * (1 - both) * (1 / sent[0] + 1 / sent[1]))
            if abs(shares[0] - shares[1]) > max(0.03, 3 * deviation):
                yield f"share: {pair} has {shares[0]:.1%} for {shares[1]:.1%} of {sent[1]:,}"


def gates_wrongly_met(full: dict, short: dict) -> set[str]:
    checks = zip(short["expect"], full["expect"], strict=True)
    return {
        f"{ours['figure']} {ours['condition']}" for ours, truth in checks if ours["ok"] and not truth["ok"]
    }


def planning_faults(scenario: dict) -> Iterator[str]:
    """`capacity` gives the settled state, so all happens in the warm-up, and no link takes longer to fill."""
    events = [
        {key: value for key, value in one.items() if key != "for"} | {"at": 0} for one in scenario["events"]
    ]
    links = [
        link | {"queue": max(min(link["queue"], link["bandwidth"] // 240_000), 1)}
        for link in scenario["topology"]["links"]
    ]
    scenario = (
        scenario | _PLAYED_IN_FULL | {"topology": {"links": links}, "router": "link-state", "warmup": 1.5}
    )
    # A run counts a dead node's own traffic as lost, and planning does not.
    events = [event for event in events if "crash" not in event]
    # Of two that set the same thing at one time, the first would be refused as having no effect.
    by_aim = {(*event, event.get("fail"), event.get("degrade")): event for event in events}
    scenario["events"] = list(by_aim.values())
    plan = load(scenario)
    planned = [
        one.figures for one in CapacityStudy(plan, single_failures(plan, ["links"])).cases(with_lp=False)
    ]
    sent = sum(flow["rate"] for flow in scenario["traffic"]) * (scenario["duration"] - scenario["warmup"])

    @cache
    def played(step: int) -> dict[str, dict]:
        found = emulator.whatif(scenario, only="links", at=0, seed=scenario["seed"] + step)
        return {"nothing": found["baseline"]} | {case["failed"]: case for case in found["cases"]}

    for ours in planned:
        truth = played(0)[failed := ours["failed"]]
        if truth["loss"] is None:
            continue
        if abs(ours["loss"] - truth["loss"]) > max(0.03, 3 / math.sqrt(sent)):
            yield f"planned loss: {ours['loss']:.1%} for {truth['loss']:.1%}, with {failed} failed"
        for gate in sorted(_gates(truth) - _gates(ours)):
            is_lucky = any(gate not in _gates(played(step)[failed]) for step in _OTHER_SEEDS)
            yield f"{'chance, ' * is_lucky}planned gate: {gate}, with {failed} failed"


def _gates(case: dict) -> set[str]:
    return {missed.partition(" (")[0] for missed in case["missed"]}


def faults_of(seed: int) -> list[str]:
    """A gate that the full run itself meets with another seed is a matter of chance, and is marked so."""
    scenario, shortcut = case(seed)
    if not shortcut:
        return list(planning_faults(scenario))
    full, short = (emulator.run(scenario | settings) for settings in (_PLAYED_IN_FULL, shortcut))
    found, gates = list(differences(full, short)), gates_wrongly_met(full, short)
    if not (found or gates):
        return []
    others = [emulator.run(scenario | _PLAYED_IN_FULL, seed=scenario["seed"] + step) for step in _OTHER_SEEDS]
    lucky_gates = set().union(*(gates_wrongly_met(full, other) for other in others))
    is_unsteady = any(any(differences(full, other)) for other in others)
    return [
        *(f"chance, {one}" if is_unsteady else one for one in found),
        *(f"chance, gate: {one}" if one in lucky_gates else f"gate: {one}" for one in sorted(gates)),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", type=int, default=2_000)
    parser.add_argument("--first", type=int, default=0, help="the first case's seed")
    parser.add_argument("--workers", type=int)
    parser.add_argument("--brief", action="store_true", help="one case of each kind, to see that this works")
    options = parser.parse_args()
    seeds, counts = (
        range(options.first, options.first + (len(KINDS) if options.brief else options.cases)),
        Counter(),
    )
    with ProcessPoolExecutor(options.workers, initializer=logging.disable) as pool:
        for seed, faults in zip(seeds, pool.map(faults_of, seeds), strict=True):
            counts.update({fault.partition(":")[0] for fault in faults})
            for fault in faults:
                print(f"{seed}, {KINDS[seed % len(KINDS)]}, {case(seed)[0]['router']}: {fault}", flush=True)
    print("| What differs | Cases | And by chance |\n|---|---|---|")
    for kind, what in _DIFFERENCES.items():
        print(f"| {what} | {counts[kind]:,} | {counts[f'chance, {kind}']:,} |")


if __name__ == "__main__":
    main()
