import jsonschema
import pytest
from ruamel.yaml import YAML

from emulator.scenario.bundled import bundled_scenarios
from emulator.scenario.json_schema import scenario_schema
from tests.helpers import ROOT
from tests.test_docs import blocks

SCHEMA = scenario_schema()
FILES = [
    *bundled_scenarios().values(),
    *ROOT.glob("examples/**/*.yaml"),
    *ROOT.glob("tests/stored/**/*.yaml"),
]


def is_valid(text):
    return jsonschema.Draft202012Validator(SCHEMA).is_valid(YAML(typ="safe", pure=True).load(text))


def test_it_is_a_schema_that_takes_every_scenario_here():
    jsonschema.Draft202012Validator.check_schema(SCHEMA)
    texts = [*(path.read_text("utf-8") for path in FILES), *blocks("yaml")]
    assert len(texts) > 15 and [text for text in texts if not is_valid(text)] == []
    assert SCHEMA["properties"]["duration"]["default"] == "10s"


@pytest.mark.parametrize(
    "slip",
    [
        "duratoin: 3",
        "router: dijkstra",
        "router: {name: q-routing, hello_ms: 5}",
        "traffic: [{pattern: uniform, rate: 1, share: 0.5}]",
        "traffic: [{rate: 1}]",
        "events: [{fail: [A, B]}]",
        "events: [{at: 1, fail: [A, B, C]}]",
        "events: [{at: 1, flap: x, down: 1}]",
    ],
)
def test_it_catches_slips(slip):
    assert is_valid("topology: x") and not is_valid(f"topology: x\n{slip}")
