"""Measure the search for faults: the runs it needs, its speed, and what the routers withstand."""

import random
import time
from collections import Counter
from dataclasses import replace
from math import inf
from pathlib import Path
from statistics import median
from typing import Any

from measuring import command_line
from planted_faults import PLANTED

from emulator.routers.catalogue import ROUTERS
from emulator.scenario.loader import load
from emulator.studies.failures import KINDS as PARTS
from emulator.studies.search.explorer import Explorer
from emulator.studies.search.judges import LastingHarm
from emulator.studies.search.search import Search
from emulator.studies.search.sequences import KINDS, Fault, FaultSequence, events_of, in_order
from emulator.studies.search.space import SearchRules
from emulator.studies.search.study import longest_timer, search_of
from emulator.studies.study import Study
from emulator.studies.workers import Crew

USUAL = SearchRules(PARTS, KINDS, at_once=2, may_partition=False, repairs_all=False)
HARSH = replace(USUAL, at_once=3, may_partition=True)
# With light traffic, these must also end on the best routes.
EXACT = ("q-multipath", "deep-q", "link-state", "distance-vector", "oracle", "shortest-path")


def network(links: str, bandwidth: str = "10Mbps", **topology: Any) -> dict[str, Any]:
    """Each link is its two nodes' letters and its latency in ms."""
    listed = [{"from": one[0], "to": one[1], "latency": float(one[2:])} for one in links.split()]
    return {
        "description": links,
        "topology": {"links": listed, "defaults": {"bandwidth": bandwidth}, **topology},
        "traffic": [{"pattern": "uniform", "rate": 100, "size": 200}],
    }


TEN = network("AB2 BC3 CD1 DE4 EF2 FG5 GH2 HI3 IJ1 JA6 AC4 CH9 EG3 DJ12")
# Each with its rules, and its share of a router's runs.
SOAK = [
    (network("AB1 BC2 CA2 CD1 CD3 DE9 EA4 BE30", "2Mbps"), USUAL, 0.35),
    (network("AB1 BC1 CD1 DA1 AE1 EC1", "500kbps"), HARSH, 0.35),
    (network("AB1 BC2 CD1 DE3 EA2 AC5 CE4 EB6 BD2 DA7", "1Mbps", directed=True), USUAL, 0.25),
    (TEN, USUAL, 0.05),
]


class PlainRandom(Explorer):
    """One to five faults anywhere, whose times and lengths are uniform within the longest gap."""

    def _single_failures(self) -> list[Fault]:
        return []

    def _drawn(self) -> FaultSequence:
        rng, start = self._rng, self._first_time()
        times = [start, *(start + self._gap() for _ in range(rng.randrange(5)))]
        self._weights = dict.fromkeys(KINDS, 1)
        return in_order(self._fault(rng.choice(self._space.parts), at) for at in times)

    def _gap(self, after: Fault | None = None) -> int:
        return self._rng.randint(1, self._space.window.longest_gap)

    def learn(self, *anything: Any) -> None:
        pass


class Exacting(LastingHarm):
    def gates(self, faults: FaultSequence) -> list[tuple[str, str]]:
        # No router need use a link that works one way only, and with no pair left there is no figure.
        lasting = [fault for fault in faults if fault.lasts is None]
        is_exempt = any(fault.way for fault in lasting) or (self._may_partition and len(lasting) > 1)
        return [*super().gates(faults), *[("routes_optimal", "== 1")] * (not is_exempt)]


def runs_to_find(router: str, seed: int, most_runs: int, crew: Crew, is_plain: bool) -> tuple[float, int]:
    """With the events that the find was shrunk to."""
    search = search_of(load(TEN, router, seed), USUAL, None, crew)
    if is_plain:
        search.explorer = PlainRandom(search.space, random.Random(seed))
    assert not search.unharmed().symptoms
    if not (found := next(search.finds(most_runs), None)):
        return inf, 0
    return search.runs, 0 if is_plain else len(events_of(search.shrunk(found).trial.faults))


def planted(crew: Crew, kinds: list[type], seeds: int, most_runs: int) -> None:
    print("| Planted fault | Found | Median runs | Most events | Plain random: found | Median runs |")
    for kind in kinds:
        router, cells = f"{Path(__file__).with_name('planted_faults.py')}:{kind.__name__}", []
        for is_plain in (False, True):
            finds = [runs_to_find(router, seed, most_runs, crew, is_plain) for seed in range(1, seeds + 1)]
            runs, events = zip(*finds, strict=True)
            cells += [sum(one < inf for one in runs), median(runs), *[max(events)] * (not is_plain)]
        print(f"| {kind.__name__} | {' | '.join(map(str, cells))} |", flush=True)


def speed(crew: Crew, runs: int) -> None:
    print("| Router | Runs a second |")
    for router in ("link-state", "distance-vector", "q-multipath"):
        search, start = search_of(load(TEN, router), USUAL, None, crew), time.perf_counter()
        assert not list(search.finds(runs))
        print(f"| {router} | {search.runs / (time.perf_counter() - start):.0f} |", flush=True)


def soak(crew: Crew, router: str, runs: int, seed: int, settings: dict[str, str]) -> None:
    """Goes on past a find, and shrinks the first two of each sort."""
    tried, sorts = 0, Counter[str]()
    for scenario, rules, share in SOAK:
        plan = load(scenario, router, seed, settings)
        # Those that learn from packets are blind to much that lasts, which would hide all else.
        search = search_of(plan, replace(rules, repairs_all=plan.router.kind.learns_from_packets), None, crew)
        if router in EXACT:
            search = Search(
                Exacting(plan, longest_timer(plan), None, rules.may_partition), search.space.rules, crew
            )
        assert not search.unharmed().symptoms
        for found in search.finds(round(share * runs)):
            sorts[sort := " and ".join(sorted(found.symptoms))] += 1
            if sorts[sort] <= 2:
                simplest = search.shrunk(found)
                print(
                    scenario["description"], simplest.outcome.error or sort, events_of(simplest.trial.faults)
                )
        tried += search.runs
    print(f"| {router} | {tried:,} | {dict(sorts) or 'nothing'} |", flush=True)


def main() -> None:
    parser = command_line(__doc__)
    parser.add_argument("--only", choices=["planted", "speed", "routers"])
    parser.add_argument("--routers", default=",".join(ROUTERS))
    parser.add_argument("--runs", type=int, default=20_000, help="for each of the routers")
    parser.add_argument("--seed", type=int, default=1, help="for the routers")
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE", help="for the routers")
    options = parser.parse_args()
    is_brief, settings = options.brief, dict(one.split("=", 1) for one in options.set)
    with Study().crew(for_many_short_jobs=True) as crew:
        if options.only in (None, "speed"):
            speed(crew, 4 if is_brief else 1_000)
        if options.only in (None, "planted"):
            planted(crew, *((PLANTED[:1], 1, 4) if is_brief else (PLANTED, 5, 1_000)))
        if options.only in (None, "routers"):
            print("| Router | Runs | Found |")
            for router in options.routers.split(",")[: 1 if is_brief else None]:
                soak(crew, router, 20 if is_brief else options.runs, options.seed, settings)


if __name__ == "__main__":
    main()
