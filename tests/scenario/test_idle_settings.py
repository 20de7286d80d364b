"""A setting that would have no effect is refused, or gets a warning."""

from pathlib import Path

import pytest

import emulator
from emulator.errors import Caveat, InputError
from emulator.scenario.loader import load
from tests.helpers import CITIES, ROOT, SMALL, steady

AB, FLOW, TCP = {"from": "A", "to": "B"}, steady("A", "B"), {"from": "A", "to": "B", "tcp": "reno"}
MATRIX, BARE_MATRIX = "from,to,demand\nA,B,1Mbps\n", "from,to,demand\nA,B,1\n"
TRACE = "time,from,to,size\n0.1,A,B,100\n"
DATED_LOG = "start,end,link\n2026-03-02 08:00,2026-03-02 08:01,A-B\n"
SCHEDULE = "time,from,to,latency\n0,A,B,1\n1,A,B,2\n"
REFUSED, WARNED = "refused", "warned"


def given(link=None, topology=None, **keys):
    return {"topology": {"links": [AB | (link or {})], **(topology or {})}, "traffic": [FLOW], **keys}


def ring(**keys):
    return {"topology": {"generate": {"kind": "ring", **keys}}}


def routed(name, frozen=False, **settings):
    return given(router={"name": name, **settings}, frozen=frozen)


def with_node(**keys):
    return given(topology={"nodes": [{"name": "A", **keys}]})


def with_defaults(link=None, **defaults):
    return given(link, {"defaults": defaults})


def warnings_of(plan):
    return [note for note in plan.notes if isinstance(note, Caveat)]


FAST, SERVED = {"bandwidth": "1G"}, [{"name": name, "service_rate": 9, "queue": 5} for name in "AB"]
SCALING, METRIC = [{"at": 1, "scale_traffic": 2}], [{"at": 1, "set_metric": "A-B", "metric": 5}]
DUCT = {"groups": {"duct": ["A-B"]}}
ORBITS = {"constellation": SMALL | {"stations": CITIES}}
# The key, the outcome, a scenario in which the key is idle, and one in which it is not.
CASES = [
    ("notice", REFUSED, given(topology={"notice": 1}), given(topology={"notice": 1, "schedule": SCHEDULE})),
    ("scale_bandwidth", REFUSED, given(None, {"scale_bandwidth": 2}), given(FAST, {"scale_bandwidth": 2})),
    ("directed", WARNED, given({"one_way": False}, {"directed": True}), given(None, {"directed": True})),
    ("step", REFUSED, ring(step=1), ring(step=1, latency=[1, 5])),
    ("seed", WARNED, ring(seed=2), ring(seed=2, latency=[1, 5])),
    ("latency", WARNED, with_defaults({"latency": 1}, latency=2), with_defaults(latency=0)),
    ("bandwidth", WARNED, with_defaults(FAST, bandwidth="1M"), with_defaults(bandwidth="1M")),
    ("bandwidth", WARNED, with_defaults(FAST, **FAST), with_defaults(**FAST)),
    ("loss", WARNED, with_defaults({"loss": 0}, loss=0.1), with_defaults(loss=0.1)),
    ("queue", WARNED, with_defaults(FAST | {"queue": 1}, queue=5), with_defaults(FAST, queue=5)),
    ("queue", WARNED, with_defaults(queue=5), with_defaults(queue=5, bandwidth="1M")),
    ("node_queue", WARNED, with_defaults(node_queue=5), with_defaults(node_queue=5, service_rate=9)),
    (
        "service_rate",
        WARNED,
        given(topology={"nodes": SERVED, "defaults": {"service_rate": 5}}),
        given(topology={"nodes": SERVED[:1], "defaults": {"service_rate": 5}}),
    ),
    ("queue", WARNED, given({"queue": 5}), given(FAST | {"queue": 5})),
    ("latency", WARNED, given({"latency": 5}, {"schedule": SCHEDULE}), given({"latency": 5})),
    *(
        (key, REFUSED, given({key: 5, "one_way": True}), given({key: 5}))
        for key in ("reverse_latency", "reverse_bandwidth", "reverse_metric")
    ),
    (
        "reverse_metric",
        REFUSED,
        given(events=[{"at": 1, "add_link": AB | {"one_way": True, "reverse_metric": 5}}]),
        given(events=[{"at": 1, "add_link": AB | {"reverse_metric": 5}}]),
    ),
    ("queue", WARNED, with_node(queue=5), with_node(queue=5, service_rate=9)),
    ("service_rate", REFUSED, with_node(service_rate=9, relays=False), with_node(service_rate=9)),
    (
        "lon",
        REFUSED,
        {"topology": ORBITS | {"nodes": [{"name": "A", "lon": 1, "lat": 1}]}},
        {"topology": ORBITS | {"nodes": ["A"]}},
    ),
    (
        "arrivals",
        REFUSED,
        given(traffic=[TCP | {"arrivals": "bursty", "burst": 5}]),
        given(traffic=[TCP | {"arrivals": "bursty", "bytes": 100, "rate": 5}]),
    ),
    (
        "size",
        REFUSED,
        given(traffic=[{"trace": TRACE, "size": 50}]),
        given(traffic=[{"trace": "time,from,to\n0.1,A,B\n", "size": 50}]),
    ),
    (
        "unit",
        REFUSED,
        given(traffic=[{"matrix": BARE_MATRIX, "unit": "Mbps", "rate": 5}]),
        given(traffic=[{"matrix": BARE_MATRIX, "unit": "Mbps"}]),
    ),
    (
        "unit",
        WARNED,
        given(traffic=[{"matrix": MATRIX, "unit": "Gbps"}]),
        given(traffic=[{"matrix": MATRIX}]),
    ),
    (
        "forecast",
        WARNED,
        given(traffic=[FLOW | {"forecast": "1Mbps"}]),
        given(traffic=[FLOW | {"forecast": "1Mbps"}], router="optimal-splits"),
    ),
    (
        "names",
        REFUSED,
        given(history={"names": {"a": "A"}}),
        given(history={"names": {"a": "A"}}, outages=DATED_LOG),
    ),
    *(
        (
            key,
            REFUSED,
            given(history={key: value}, traffic=[{"matrix": MATRIX}]),
            given(history={key: value}, outages=DATED_LOG),
        )
        for key, value in {
            "start": "0",
            "compress": 2,
            "time_format": "year-first",
            "timezone": "Europe/Oslo",
        }.items()
    ),
    (
        "calendar",
        REFUSED,
        given(calendar={"start": "2026-01-01T00:00"}, outages=DATED_LOG),
        given(calendar={"start": "2026-01-01T00:00"}, traffic=[{"trace": TRACE}]),
    ),
    (
        "scale_traffic",
        REFUSED,
        given(traffic=[TCP], events=SCALING),
        given(traffic=[{"trace": TRACE}], events=SCALING),
    ),
    ("scale_traffic", WARNED, given(traffic=[FLOW, TCP], events=SCALING), given(events=SCALING)),
    *(
        (
            key,
            REFUSED,
            given(duration=1, expect={"loss": 0}, **{section: [entry]}),
            given(duration=2, **{section: [entry]}),
        )
        for key, section, entry in [
            ("at", "events", SCALING[0]),
            ("at", "events", {"at": 1, "fail": "A-B"}),
            ("start", "traffic", FLOW | {"start": 1}),
        ]
    ),
    *(
        (
            key,
            REFUSED,
            *(
                given(events=[event, event | {key: 2, "at": at}], router="link-state", expect={"loss": 0})
                for at in (1, 2)
            ),
        )
        for key, event in [
            ("scale_traffic", SCALING[0]),
            ("metric", METRIC[0]),
            ("latency", {"at": 1, "degrade": "A-B", "latency": 5}),
        ]
    ),
    ("at", WARNED, given(duration=1, events=SCALING), given(duration=2, events=SCALING)),
    (
        "repair",
        WARNED,
        given(topology=DUCT, events=[{"at": 1, "fail": "duct"}, {"at": 2, "repair": "A-B"}]),
        given(topology=DUCT, events=[{"at": 1, "fail": "duct"}, {"at": 2, "repair": "duct"}]),
    ),
    (
        "undrain",
        WARNED,
        given(events=[{"at": 1, "drain": "A"}, {"at": 2, "undrain": "B"}]),
        given(events=[{"at": 1, "drain": "A"}, {"at": 2, "undrain": "A"}]),
    ),
    *(
        ("set_metric", WARNED, given(events=METRIC, router=router), given(events=METRIC, router="link-state"))
        for router in ("q-multipath", "shortest-path", {"name": "distance-vector", "preset": "rip"})
    ),
    ("frozen", WARNED, routed("link-state", frozen=True), routed("deep-q", frozen=True)),
    ("eta", WARNED, routed("q-routing", frozen=True, eta=0.1), routed("q-routing", eta=0.1)),
    ("target", WARNED, routed("q-multipath", frozen=True, target=0.5), routed("q-multipath", frozen=True)),
    ("decay", WARNED, routed("dual-q", decay=0.5), routed("dual-q", decay=0.5, confidence=True)),
    (
        "eta_forward",
        WARNED,
        routed("dual-q", eta_forward=1, confidence=True),
        routed("dual-q", eta_forward=1),
    ),
    (
        "hello_ms",
        WARNED,
        routed("distance-vector", hello_ms=5, bfd=False),
        routed("distance-vector", hello_ms=5),
    ),
    ("drift", WARNED, routed("link-state", drift=0.5), routed("link-state", preset="ospf")),
    (
        "flood_burst",
        WARNED,
        routed("link-state", flood_burst=5, flood_gap_ms=0),
        routed("link-state", flood_burst=5),
    ),
    ("discount", WARNED, routed("deep-q", discount=0.5), routed("deep-q", untrained=True)),
]


@pytest.mark.parametrize(("key", "outcome", "idle", "working"), CASES, ids=[case[0] for case in CASES])
def test_an_idle_setting_is_refused_or_warned_of(key, outcome, idle, working):
    assert not warnings_of(load(working))
    if outcome == REFUSED:
        with pytest.raises(InputError, match=f"`{key}` has no effect, as .*; ."):
            load(idle)
    else:
        assert [f"{key}` has no effect" in warning for warning in warnings_of(load(idle))] == [True]


def test_a_setting_that_the_callers_change_leaves_idle_is_only_warned_of():
    plan = load(given(history={"compress": 2}, outages=DATED_LOG), overrides={"outages": []})
    assert warnings_of(plan) == [
        "`history.compress` has no effect, as there is no matrix, trace or outage log"
    ]


def test_a_trace_can_be_scaled():
    trace = "time,from,to\n" + "".join(f"{tenth / 10},A,B\n" for tenth in range(20))
    doubled = given(traffic=[{"trace": trace}], events=[{"at": 0, "scale_traffic": 2}], duration=0.99)
    assert emulator.run(doubled)["sent"] == 20


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("run net.csv --set topology.defaults.bandwidth=1M", "every link has its own; change the links, or"),
        ("run net.csv --router oracle --set router=link-state", "another cannot be named"),
        ("run net.csv --seed 2 --set seed=3", "keep one of them"),
        ("run net.csv --directed --set topology.directed=false", "keep one of them"),
        ("run net.csv --set record_every=1ms", "no record is kept"),
        ("compare net.csv --routers oracle --set duration=1 --vary duration=2,3", "both set and varied"),
        ("compare net.csv --routers oracle --vary seed=1,2 --seeds 2", "runs would repeat"),
        ("run net.csv --set router.hello_ms=5 --set router=link-state", "router then replaces it"),
        (
            "compare net.csv --routers oracle --vary traffic.0.rate=1,9 --vary traffic.0={pattern:uniform}",
            "traffic.0 then replaces it",
        ),
        ("compare net.csv --routers oracle --vary duration=1 --vary duration=2", "given twice"),
        (
            "compare net.csv --routers oracle --workers 2 --scheduler 127.0.0.1:1",
            "--workers: it has no effect",
        ),
        ("inspect net.csv --seed 2", "--seed: it has no effect"),
        ("inspect net.csv --set router=oracle", "--set router: it has no effect"),
        ("export ring:nodes=3 --seed 2 --out a.csv", "--seed: it has no effect"),
        ("export net.csv --set duration=1 --out a.graphml", "--set duration: it has no effect"),
        ("solve net.csv A B --edges-only", "without --rewards article"),
        ("solve net.csv A B --seed 2", "--seed: it has no effect"),
        ("train net.csv --out m --node A", "without --figures"),
        ("train net.csv --out m --epochs 2 --schedule phases.csv", "--epochs: it has no effect"),
        ("train net.csv --out m --episodes 1 --set expect.loss=0", "--set expect: it has no effect"),
        ("mine log.csv --slack 10% --alternatives 0", "--slack: it has no effect"),
    ],
)
def test_an_idle_option_is_refused(qroute, command, message):
    Path("net.csv").write_text("from,to,bandwidth\nA,B,1Gbps\n")
    result = qroute(*command.split())
    assert result.exit_code == 2 and message in result.stderr


@pytest.mark.parametrize(
    "path", [*ROOT.glob("scenarios/*.yaml"), *ROOT.glob("examples/**/*.yaml")], ids=lambda path: path.name
)
def test_what_ships_has_no_warnings(path):
    # The tutorial on counters explains one in each of its scenarios.
    assert len(warnings_of(load(path))) == (path.parent.name == "own-routers")
