"""Draws tiny scenarios that mix all of qroute's features, for `feature_pairs.py`.

Each feature draws from a stream of its own, so a case can be made again with just one left out.
"""

import random
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import NamedTuple

from emulator.queues.catalogue import DISCIPLINES
from emulator.routers.catalogue import ROUTERS
from emulator.scenario.starting_state import is_learner

COMMANDS = ("report", "story", "compare", "whatif", "search", "capacity", "branch", "inspect", "export")
COMMANDS += ("tables", "train", "watch")
# Every case is run, recorded and run again, and these in turn do more. Their count shares no factor with the
# routers', so the two meet in every way.
_TURNS = (*COMMANDS, "capacity", "branch", "whatif", "story", "inspect", *[""] * 24)


class _Pace(NamedTuple):
    """`full` packets a second fill a link. Events come within `busy` seconds, and the rest is `quiet`."""

    full: int
    load: float
    busy: float
    quiet: float


# By whether a case samples, and whether it skips. Each is about the least in which those act. Time in which
# a queue is busy is often played, so most cases that skip have light traffic.
_PACES = {
    (False, False): [_Pace(600, 1, 0.3, 0.1)],
    (True, False): [_Pace(40_000, 1, 0.1, 0.02)],
    (False, True): [*[_Pace(6_000, 0.01, 0.4, 9)] * 3, _Pace(300, 1, 0.4, 9)],
    (True, True): [*[_Pace(200_000, 0.1, 0.1, 4)] * 3, _Pace(40_000, 1, 0.1, 1.6)],
}
_TCP = {"one transfer", "endless transfer", "arriving transfers"}
_AQM = {"red", "codel", "fq-codel"}
_HANDOVERS = [{"nearest": 1, "start": 3379}, {"nearest": 2, "start": 2583.6}]
_FEATURES: dict[str, tuple[float, Callable[["Sketch", random.Random], object]]] = {}
_NEEDS = {
    "repair": "fail",
    "heal": "partition",
    "undrain": "drain",
    "silent": "fail",
    "one-way fault": "fail",
}

# A constellation makes its own links and endpoints, so a scenario has no way to give it these.
_OF_THE_RING = {"parallel links", "one-way links", "uneven links", "no latency", "metrics", "endpoints"}
_OF_THE_RING |= {"timetable", "counters"}
_ALTERNATIVES = [set(ROUTERS), set(DISCIPLINES), set(COMMANDS)]
_LEARN_FROM_PACKETS = {name for name, kind in ROUTERS.items() if kind.learns_from_packets}
_SHARE_THAT_CLASH = 0.08

# What the manual says is refused: a feature from each set, in a message with these words.
_CLASHES = [
    ({"skipping"}, {*_TCP, "trace", "bursty", "timetable", "constellation", "max_packets"}, "skip"),
    ({"sampling"}, {*_AQM, "max_packets"}, "sampl"),
    ({"sampling"}, {*_TCP, "bursty", "trace"}, {"priority", "drr"}, "beside sampled traffic"),
    ({"sampling"}, {"expect", "search"}, _LEARN_FROM_PACKETS, "learns from each packet"),
    ({"capacity"}, {"one transfer", "endless transfer"}, "TCP"),
    ({"capacity"}, {"constellation"}, "constellation"),
    ({"capacity"}, {"timetable"}, "drifts"),
    ({"counters"}, {"timetable"}, "fixed links"),
    ({"tables", "train"}, {name for name, kind in ROUTERS.items() if not is_learner(kind)}, "learn"),
]


class Sketch:
    """A ring with a chord. A sends to C, most often by B."""

    def __init__(self, rng: random.Random, features: frozenset[str]) -> None:
        self.features, self.names = features, list("ABCDE"[: rng.randint(4, 5)])
        self.full, load, self.busy, quiet = rng.choice(_PACES["sampling" in features, "skipping" in features])
        self.rate = self.full * load
        self.begins, duration = (
            rng.choice([0, 0, quiet * ("skipping" in features)]),
            round(self.busy + quiet, 6),
        )
        self.ends, self.relay = ["A", "C", self.names[-1]], "B"
        ring = zip(self.names, self.names[1:] + self.names[:1], strict=True)
        self.links = [
            {"id": f"L{index}", "from": here, "to": there, "latency": round(rng.uniform(1, 2 + index), 1)}
            for index, (here, there) in enumerate([*ring, ("B", "D")])
        ]
        self.defaults = {"bandwidth": 8_000 * self.full, "queue": rng.choice([8, 20])}
        self.link_ids = [link["id"] for link in self.links]
        groups = {"duct": ["L0", rng.choice([rng.choice(self.links[1:])["id"], {"node": "B"}])]}
        self.topology = {"links": self.links, "defaults": self.defaults, "groups": groups}
        self.traffic = [{"from": "A", "to": "C", "rate": self.rate * rng.choice([0.3, 0.7, 1.3])}]
        self.events: list[dict] = []
        self.scenario = {"topology": self.topology, "traffic": self.traffic, "events": self.events}
        self.scenario |= {"duration": duration, "seed": rng.randrange(1_000), "by_pair": True}

    def send(self, rng: random.Random, **entry: object) -> None:
        self.traffic.append(entry | ({"start": self.time(rng)} if rng.random() < 0.15 else {}))

    def pair(self, rng: random.Random) -> dict:
        return dict(zip(("from", "to"), rng.sample(self.ends, 2), strict=True))

    def link(self, rng: random.Random) -> str:
        return rng.choice([*self.link_ids[:2], "duct", rng.choice(self.link_ids)])

    def time(self, rng: random.Random) -> float:
        """Round times, so that things often happen at once."""
        return round(self.begins + rng.randrange(12) * self.busy / 16, 6)

    def happen(self, rng: random.Random, may_pass: bool = False, **event: object) -> None:
        passing = (
            {"for": rng.choice([0.002, self.busy / 8, self.busy / 4])}
            if may_pass and rng.random() < 0.6
            else {}
        )
        self.events.append({"at": self.time(rng), **event, **passing})

    def event(self, verb: str) -> dict:
        return next(one for one in self.events if verb in one)

    def undo(self, rng: random.Random, verb: str, undoing: str) -> None:
        (event := self.event(verb)).pop("for", None)
        self.events.append(
            {"at": round(event["at"] + rng.choice([0.005, self.busy / 4]), 6), undoing: event[verb]}
        )


def _feature(name: str, chance: float, add: Callable[[Sketch, random.Random], object]) -> None:
    """They are added in this order."""
    _FEATURES[name] = chance, add


def _table(heading: str, rows: Iterable[Iterable[object]]) -> str:
    return "\n".join([heading, *(",".join(map(str, row)) for row in rows)]) + "\n"


def _timetable(case: Sketch, rng: random.Random) -> None:
    later = rng.choice([1, rng.randint(2, 9)])
    rows = [(0, 1), (case.busy / 4, later), (case.busy / 2, "down"), (case.busy * 3 / 4, 1)]
    case.topology["schedule"] = _table("time,from,to,latency", ((at, "A", "C", ms) for at, ms in rows))
    case.topology["notice"] = rng.choice([0, 0.05, 2])


def _constellation(case: Sketch, rng: random.Random) -> None:
    """It takes the ring's place. One of A's contacts ends 0.1 s into the run."""
    places = zip(case.ends, (48.9, 40.7, 6.5), (2.4, -74, 3.4), strict=True)
    shell = {"planes": 3, "per_plane": 4, "inclination": 60, "revolutions_per_day": 4, "reach_km": 15_000}
    shell |= {"stations": _table("name,latitude,longitude", places), **rng.choice(_HANDOVERS)}
    case.topology |= {"constellation": shell, "groups": {"duct": ["A terminal 1", {"node": "sat5"}]}}
    del case.topology["links"]
    case.names, case.relay = [*case.ends, "sat1", "sat9"], "sat1"
    case.link_ids = ["A terminal 1", "sat9-sat1", "C terminal 1"]


def _lossy(case: Sketch, rng: random.Random) -> dict:
    return case.links[0] if "links" in case.topology and rng.random() < 0.6 else case.defaults


def _series(case: Sketch, rng: random.Random) -> None:
    times = (0, case.time(rng) + 0.01)
    rows = [(at, *case.pair(rng).values(), rng.randint(1, 9)) for at in times]
    case.traffic.append({"matrix": _table("time,source,target,demand", rows), "rate": case.rate / 3})


def _counters(case: Sketch, rng: random.Random) -> None:
    rows = []
    for link in case.links:
        link |= {"from_interface": f"{link['id']}a", "to_interface": f"{link['id']}b"}
        ends = [(link["from"], link["from_interface"]), (link["to"], link["to_interface"])]
        share = rng.choice([0.02, 0.1, 0.1])
        rows += [(*end, 8_000 * case.rate * share) for end in ends[: 2 - link.get("one_way", False)]]
    case.traffic.append({"counters": _table("hostname,ifName,Out (bit/s)", rows)})


def _trace(case: Sketch, rng: random.Random) -> None:
    rows = sorted((case.time(rng), *case.pair(rng).values(), rng.choice([64, 1500])) for _ in range(20))
    case.traffic.append({"trace": _table("time,source,target,size", rows)})


def _outages(case: Sketch, rng: random.Random) -> None:
    start = case.time(rng)
    case.scenario["outages"] = _table("start,end,link", [(start, round(start + 0.05, 6), case.link(rng))])


def _classes(case: Sketch, rng: random.Random) -> None:
    case.scenario["classes"] = ["voice", {"name": "bulk", "weight": 3 if "drr" in case.features else 1}]
    case.traffic.append({"from": "A", "to": "C", "rate": case.rate / 2, "size": 400, "class": "voice"})
    for entry in case.traffic[1:-1]:
        entry["class"] = rng.choice(["voice", "bulk"])


def _discipline(name: str) -> Callable[[Sketch, random.Random], None]:
    """Quicker to act than by default, as the runs are short."""
    settings = {"red": {"w_q": 0.1}, "codel": {"interval_ms": 20}, "fq-codel": {"interval_ms": 20}}

    def add(case: Sketch, rng: random.Random) -> None:
        marks = {"ecn": True} if name in _AQM and case.features & _TCP and rng.random() < 0.5 else {}
        case.defaults["discipline"] = {"name": name, **settings.get(name, {}), **marks}

    return add


def _transfers(case: Sketch, rng: random.Random, **entry: object) -> None:
    case.send(rng, tcp=rng.choice(["cubic", "reno"]), **entry)


def _random_failures(case: Sketch, rng: random.Random) -> None:
    what = rng.choice(["links", "nodes", "duct"])
    case.happen(rng, random_failures=what, mtbf=case.busy, mttr=case.busy / 10, until=case.begins + case.busy)


def _add_link(case: Sketch, rng: random.Random) -> None:
    metric = {"metric": 1} if "metric" in case.links[0] else {}
    case.happen(rng, add_link={"from": "A", "to": "C", "id": "new", "latency": 0.5, **metric})


_feature("constellation", 0.1, _constellation)
_feature("parallel links", 0.25, lambda c, r: c.links.append(r.choice(c.links[:2]) | {"id": "twin"}))
_feature("one-way links", 0.25, lambda c, r: r.choice(c.links[:3]).update(one_way=True))
_feature(
    "uneven links", 0.2, lambda c, r: c.links[1].update(bandwidth=r.choice([4_000 * c.full, "unlimited"]))
)
_feature("no latency", 0.15, lambda c, r: r.choice(c.links[:2]).update(latency=0))
_feature("metrics", 0.2, lambda c, r: [link.update(metric=r.randint(1, 3)) for link in c.links])
_feature("loss", 0.25, lambda c, r: _lossy(c, r).update(loss=r.choice([0.01, 0.2])))
_feature("queue size", 0.2, lambda c, r: c.defaults.update(queue=r.choice(["9kB", "20ms", 1, "unlimited"])))
_feature("service rate", 0.2, lambda c, r: c.defaults.update(service_rate=c.full * 0.6, node_queue=5))
_feature("endpoints", 0.25, lambda c, r: c.topology.update(endpoints=c.ends))
_feature("stub", 0.2, lambda c, r: c.topology.update(nodes=[{"name": c.relay, "relays": False}]))
_feature("timetable", 0.2, _timetable)

_feature("constant", 0.25, lambda c, r: c.traffic[0].update(arrivals="constant"))
_feature("conversations", 0.2, lambda c, r: c.traffic[0].update(conversations=r.choice([7, 1_000])))
_feature("sla", 0.2, lambda c, r: c.traffic[0].update(sla=r.choice([5, 50])))
_feature("bursty", 0.15, lambda c, r: c.send(r, **c.pair(r), rate=200, arrivals="bursty", burst=5))
_feature("uniform", 0.25, lambda c, r: c.send(r, pattern="uniform", rate=c.rate / 2, size=500))
_feature("hotspot", 0.12, lambda c, r: c.send(r, pattern="hotspot", hotspot="C", rate=c.rate / 3))
_feature("gravity by load", 0.12, lambda c, r: c.send(r, pattern="gravity", load=c.rate / c.full / 20))
_feature("matrices", 0.15, _series)
_feature("counters", 0.12, _counters)
_feature("trace", 0.15, _trace)
_feature("one transfer", 0.15, lambda c, r: _transfers(c, r, **c.pair(r), bytes="30kB"))
_feature("endless transfer", 0.12, lambda c, r: _transfers(c, r, **c.pair(r), window="30kB"))
_feature("arriving transfers", 0.15, lambda c, r: _transfers(c, r, pattern="uniform", rate=20, bytes="5kB"))
_feature("classes", 0.25, _classes)
for _name in DISCIPLINES:
    _feature(_name, 0, _discipline(_name))

_feature("fail", 0.15, lambda c, r: c.happen(r, True, fail=c.link(r)))
_feature("silent", 0.15, lambda c, r: c.event("fail").update(silent=True))
_feature("one-way fault", 0.12, lambda c, r: c.event("fail").update(one_way=True))
_feature("repair", 0.15, lambda c, r: c.undo(r, "fail", "repair"))
_feature("degrade", 0.2, lambda c, r: c.happen(r, True, degrade=c.link(r), **r.choice(_degrades(c))))
_feature("flap", 0.15, lambda c, r: c.happen(r, flap=c.link(r), down=0.015, up=0.025, count=r.randint(1, 3)))
_feature("crash", 0.2, lambda c, r: c.happen(r, True, crash=r.choice(c.names), silent=r.random() < 0.2))
_feature("restart", 0.15, lambda c, r: c.happen(r, restart=r.choice(c.names)))
_feature("partition", 0.08, lambda c, r: c.happen(r, True, partition=r.sample(c.names, r.randint(1, 2))))
_feature("heal", 0.12, lambda c, r: c.undo(r, "partition", "heal"))
_feature("set_metric", 0.15, lambda c, r: c.happen(r, True, set_metric=c.link(r), metric=r.choice([1, 900])))
_feature("drain", 0.1, lambda c, r: c.happen(r, True, drain=r.choice([c.link(r), c.relay])))
_feature("undrain", 0.12, lambda c, r: c.undo(r, "drain", "undrain"))
_feature("add_link", 0.15, _add_link)
_feature("random_failures", 0.15, _random_failures)
_feature("scale_traffic", 0.15, lambda c, r: c.happen(r, scale_traffic=r.choice([0.3, 1.5])))
_feature("outage log", 0.12, _outages)

_feature("sampling", 0.17, lambda c, r: c.scenario.update(sampling=20))
_feature("skipping", 0.15, lambda c, r: c.scenario.update(skip_quiet=True))
_feature("warmup", 0.25, lambda c, r: c.scenario.update(warmup=c.busy / r.choice([4, 8])))
_feature("cold_start", 0.15, lambda c, r: c.scenario.update(cold_start=True))
_feature("instant_control", 0.12, lambda c, r: c.scenario.update(instant_control=True))
_feature("max_packets", 0.12, lambda c, r: c.scenario.update(max_packets=r.choice([3, 10])))
_feature("max_hops", 0.12, lambda c, r: c.scenario.update(max_hops=r.choice([2, 3])))
_feature("record_every", 0.6, lambda c, r: c.scenario.update(record_every=c.scenario["duration"] / 5))
_feature("calendar", 0.12, lambda c, r: c.scenario.update(calendar={"start": "2026-03-02T08:00+01:00"}))
_feature("expect", 0.2, lambda c, r: c.scenario.update(expect={"loss": "< 5%", "pairs_cut": 0}))


def _degrades(case: Sketch) -> list[dict]:
    return [{"latency": 20}, {"bandwidth": 2_000 * case.full}, {"loss": 0.3}, {"loss": 1}]


FEATURES = (*ROUTERS, *_FEATURES, *COMMANDS)


def cannot_be_written(first: str, second: str) -> bool:
    both = {first, second}
    return any(both <= one for one in _ALTERNATIVES) or (
        "constellation" in both and bool(both & _OF_THE_RING)
    )


def refusals(features: set[str] | frozenset[str]) -> list[str]:
    """Words of each message with which these features may be refused."""
    return [words for *sets, words in _CLASHES if all(one & features for one in sets)]


@dataclass(frozen=True)
class Case:
    seed: int
    router: str
    command: str
    features: frozenset[str]

    @classmethod
    def drawn(cls, seed: int) -> "Case":
        rng = random.Random(seed)
        router, command = list(ROUTERS)[seed % len(ROUTERS)], _TURNS[seed % len(_TURNS)]
        features = {name for name, (chance, _) in _FEATURES.items() if rng.random() < chance}
        features |= {router, command, rng.choice(["fifo", *DISCIPLINES])} - {""}
        features |= {_NEEDS[name] for name in features & _NEEDS.keys()}
        if "constellation" in features:
            features -= _OF_THE_RING
        if rng.random() > _SHARE_THAT_CLASH:
            for *sets, _ in _CLASHES:
                if all(one & features for one in sets):
                    features -= next(one for one in reversed(sets) if router not in one)
        return cls(seed, router, command if command in features else "", frozenset(features))

    @property
    def additions(self) -> list[str]:
        """The features that its scenario could be without."""
        return [name for name in _FEATURES if name in self.features and name != "fifo"] or ["sampling"]

    def scenario(self, without: str = "") -> dict:
        sketch = Sketch(random.Random(f"{self.seed} sketch"), self.features)
        for name, (_, add) in _FEATURES.items():
            if name in self.features and without not in (name, _NEEDS.get(name)):
                add(sketch, random.Random(f"{self.seed} {name}"))
        return sketch.scenario | {"router": self.router}
