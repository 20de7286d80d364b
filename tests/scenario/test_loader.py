import copy

import pytest
from hypothesis import given
from hypothesis import strategies as st

from emulator import InputError
from emulator.scenario.bundled import bundled_scenarios
from emulator.scenario.document import read_document
from emulator.scenario.loader import load
from tests.helpers import TRIANGLE, scenario, steady

START = """\
topology:
  links:
    - {from: Oslo, to: Bergen, id: fjord}
    - {from: Bergen, to: Molde}
"""
BOMB = "a0: &a0 [x, x, x, x, x, x, x, x, x]\n" + "".join(
    f"a{n + 1}: &a{n + 1} [{', '.join([f'*a{n}'] * 9)}]\n" for n in range(12)
)


@pytest.fixture
def load_text(tmp_path):
    def load_text(text, **options):
        (tmp_path / "s.yaml").write_text(text, encoding="utf-8")
        return load(tmp_path / "s.yaml", **options)

    return load_text


@pytest.mark.parametrize(
    ("rest", "line", "cause"),
    [
        ("duraton: 5s", 5, "unknown key 'duraton'; did you mean 'duration'"),
        ("    - {from: A, to: B, latncy: 1}", 5, "did you mean 'latency'"),
        ("    - from: A\n      to: B\n      latency: -5ms", 7, "cannot be negative"),
        ("    - {from: A, to: B, bandwidth: 5Mpbs}", 5, "unknown bandwidth unit"),
        ("    - {from: A, to: B, id: fjord}", 5, "two links have the id"),
        ("    - {source: A, to: B}", 5, "unknown key 'source'; did you mean 'from'"),
        ("    - {from: A, target: B}", 5, "did you mean 'to'"),
        ("    - {from: A, to: B, capacity: 1G}", 5, "did you mean 'bandwidth'"),
        ("    - {from: A, to: B, colour: red}", 5, "unknown key 'colour'; choose from from, to, id"),
        ("  file: links.csv", 5, "unknown key 'file'; did you mean 'source'"),
        ("    - {from: A}", 5, "'to' is missing"),
        ("  source: topozoo/Abilene", 1, "exactly one of"),
        ("  groups: {west: [[Oslo, Molde]]}", 5, "no link joins Oslo and Molde"),
        ("traffic:\n  - {from: Olso, to: Molde, rate: 1}", 6, "unknown node 'Olso'; did you mean 'Oslo'"),
        ("traffic:\n  - {from: Oslo, to: Oslo, rate: 1}", 6, "same node"),
        ("traffic:\n  - {pattern: unifrom, rate: 1}", 6, "did you mean 'uniform'"),
        ("traffic:\n  - {pattern: uniform, rate: 1, start: 11}", 6, "past the end"),
        ("traffic:\n  - {pattern: uniform, rate: 1e13}", 6, "past the limit"),
        ("events:\n  - {at: 1, fail: fjord}\n  - {at: 11s, repair: fjord}", 7, "11s is past the end"),
        ("events:\n  - {at: 1, fail: fjrod}", 6, "did you mean 'fjord'"),
        ("events:\n  - {at: 1, fial: fjord}", 6, "did you mean 'fail'"),
        ("events:\n  - {at: 1, fail: fjord, crash: Oslo}", 6, "does one thing"),
        ("events:\n  - {at: 1, degrade: fjord}", 6, "needs `latency`"),
        ("events:\n  - {at: 1, flap: fjord, down: 1us, up: 1us}", 6, "too many changes"),
        (
            "events:\n  - {at: 1, fail: new}\n  - {at: 2, add_link: {from: Oslo, to: Molde, id: new}}",
            6,
            "'new'",
        ),
        ("router: q-rooting", 5, "did you mean 'q-routing'"),
        ("router:\n  name: q-routing\n  eta: 2", 7, "less than or equal to 1"),
        ("router: mine.py:Mine", 5, "cannot load code"),
        ("warmup: 10s", 5, "shorter than `duration`"),
        ("version: 2", 5, "reads scenario version 1"),
        ("seed: 1\nseed: 2", 6, "given twice"),
        ("expect: {los: '< 1'}", 5, "did you mean 'loss'"),
        ("expect: {loss: small}", 5, "expected a condition"),
        ("expect:\n  loss: >= 0", 6, "needs quotes"),
        ("seed: !!python/object/apply:os.getpid []", 5, "not allowed"),
        ("events:\n\t- {at: 1}", 6, "use spaces"),
        ("seed: &self [*self]", 5, "nested past the limit"),
        pytest.param("seed: " + "[" * 5000, 5, "nested past the limit", id="deep"),
        pytest.param(BOMB, 11, "aliases expanded", id="bomb"),
    ],
)
def test_refuses_with_file_line_and_cause(load_text, rest, line, cause):
    with pytest.raises(InputError) as refusal:
        load_text(START + rest + "\n")
    assert f"s.yaml:{line}:" in str(refusal.value)
    assert cause in str(refusal.value)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "the file is empty"),
        ("# nothing\n", "holds no scenario"),
        ("- a list\n", "expected keys and values"),
        ("topology: {source: gone.csv}", r"s.yaml:1: topology.source: no such file"),
        ("topology: {generate: {kind: ring, nodes: 1000000}}", "less than or equal to 20000"),
        ("topology: {generate: {kind: sparse, nodes: 5000, out_degree: 4000}}", "too many links"),
        pytest.param("#" * 9_000_000, "past the size limit", id="huge"),
    ],
)
def test_refuses_whole_files(load_text, text, cause):
    with pytest.raises(InputError, match=cause):
        load_text(text)


def test_names_are_always_text(load_text):
    plan = load_text("topology: {links: [{from: NO, to: 007}, {from: 7, to: 1.10}, {from: true, to: 1e3}]}")
    assert [node.name for node in plan.topology.nodes] == ["NO", "007", "7", "1.10", "true", "1e3"]


def test_letter_case_anchors_and_empty_sections_are_fine(load_text):
    plan = load_text(
        START + "Traffic:\n  - &one {From: OSLO, to: molde, rate: 5, arrivals: Constant}\n"
        "  - {<<: *one, rate: 6}\nevents:\nROUTER:\xa0Q_Routing\n"
    )
    assert [(demand.pairs, demand.traffic.rate) for demand in plan.demands] == [((0, 2), 5), ((0, 2), 6)]
    assert plan.router.name == "q-routing"


def test_a_source_is_relative_to_its_scenario(load_text, tmp_path):
    (tmp_path / "net.csv").write_text("source,target\nA,B\n")
    assert len(load_text("topology: net.csv").topology.nodes) == 2


def test_overrides_reach_into_lists_and_leave_the_callers_dict_alone():
    given = scenario(TRIANGLE, traffic=[steady("A", "B")], router="q-routing")
    before = copy.deepcopy(given)
    overrides = {
        "traffic.0.rate": "7",
        "router.eta": 0.25,
        "events.0": "{at: 0.5, crash: A}",
        "expect.delay_ms.p99": ">= 1",
    }
    plan = load(given, seed=9, overrides=overrides)
    assert (plan.demands[0].traffic.rate, plan.router.settings.eta, plan.scenario.seed) == (7, 0.25, 9)
    assert (plan.incidents[0].kind, plan.expectations[0].figure) == ("crash", "delay_ms.p99")
    assert given == before


@pytest.mark.parametrize(
    ("key", "cause"),
    [("traffic.3.rate", "list of 1"), ("traffic.0.rat", "did you mean 'rate'"), ("duration.x", "single")],
)
def test_a_bad_override_is_blamed_on_its_option(key, cause):
    with pytest.raises(InputError, match=f"^--set {key}: .*{cause}"):
        load(scenario(TRIANGLE, traffic=[steady("A", "B")]), overrides={key: "1"})


def test_another_router_drops_the_scenarios_router_settings():
    given = scenario(TRIANGLE, router={"name": "q-routing", "eta": 0.1})
    assert load(given, router="q-routing").router.settings.eta == 0.1
    assert load(given, router="oracle").router.name == "oracle"


def test_a_bare_topologys_traffic_is_light_for_its_slowest_link(tmp_path):
    (tmp_path / "slow.csv").write_text("source,target,bandwidth\nA,B,64kbps\nB,C,1Gbps\n")
    assert load(tmp_path / "slow.csv").demands[0].traffic.rate == 2


def paths(value, path=()):
    children = (
        value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    )
    return [path] + [deeper for key, child in children for deeper in paths(child, (*path, key))]


JUNK = st.recursive(
    st.none() | st.booleans() | st.floats() | st.integers() | st.text(max_size=5),
    lambda inner: (
        st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=3) | st.integers(), inner, max_size=2)
    ),
    max_leaves=3,
)


@pytest.mark.parametrize("name", ["geant-fibre-cut", "flapping-link"])
@given(data=st.data(), junk=JUNK)
def test_junk_anywhere_loads_or_is_refused_with_a_place(name, data, junk):
    document = read_document(bundled_scenarios()[name]).data
    *parents, last = data.draw(st.sampled_from(paths(document)[1:]))
    parent = document
    for key in parents:
        parent = parent[key]
    parent[last] = junk
    try:
        assert load(document).topology.nodes
    except InputError as error:
        assert error.where and error.cause


@pytest.mark.parametrize(("key", "is_kept"), [("install_ms", True), ("hello_ms", False), ("no_such", False)])
def test_settings_under_no_name_are_kept_for_the_only_router_that_has_them_or_warned_of(key, is_kept):
    plan = load({"topology": "ring:nodes=4", "router": {key: 200}}, router="link-state")
    assert (getattr(plan.router.settings, key, None) == 200) == is_kept
    assert any(f"link-state is not given `router.{key}`" in note for note in plan.notes) != is_kept


def test_a_rate_that_is_cleared_leaves_the_load_that_replaced_it():
    given = {"topology": {"links": [{"from": 0, "to": 1, "bandwidth": "8M"}]}}
    given["traffic"] = [{"from": 0, "to": 1, "rate": 5}]
    plan = load(given, overrides={"traffic.0.load": "0.5", "traffic.0.rate": "null"})
    assert plan.demands[0].traffic.rate == pytest.approx(500)


def test_naming_the_same_router_again_keeps_its_settings():
    given = {"topology": "ring:nodes=3", "router": {"name": "Q_routing", "eta": 0.1}}
    assert load(given, "q-routing").router.settings.eta == 0.1


def test_every_bandwidth_is_scaled_alike():
    links = [{"from": "A", "to": "B", "bandwidth": "10G"}, {"from": "B", "to": "C"}]
    topology = {"links": links, "defaults": {"bandwidth": "1G"}, "scale_bandwidth": 0.001}
    assert [link.bandwidth for link in load({"topology": topology}).topology.links] == [10e6, 1e6]
