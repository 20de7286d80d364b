"""Rewrite docs/reference.md and docs/scenario.schema.json from the models that check a scenario."""

import json
from inspect import getdoc
from pathlib import Path

from pydantic import BaseModel

from emulator.queues.catalogue import DISCIPLINES
from emulator.routers.catalogue import ROUTERS
from emulator.scenario.faults.events import VERBS, Event
from emulator.scenario.history.spec import CalendarSpec, HistorySpec
from emulator.scenario.json_schema import scenario_schema, written_default
from emulator.scenario.schema import Scenario
from emulator.scenario.topology.constellation_spec import ConstellationSpec, StationSpec
from emulator.scenario.topology.generators import GENERATORS, Generator
from emulator.scenario.topology.spec import (
    DefaultsSpec,
    LinkSpec,
    NodeSpec,
    TopologySpec,
)
from emulator.scenario.traffic.classes import ClassSpec
from emulator.scenario.traffic.spec import PATTERNS, Traffic
from emulator.scenario.traffic.tcp.sizes import Sizes

DOCS = Path(__file__).parents[1] / "docs"
INTRODUCTION = """# Scenario reference

Every key of a [scenario](scenarios.md), which also gives the units. `tools/reference.py` writes this page
from the models that check a scenario, so change those."""


def section(
    heading: str, model: type[BaseModel], beyond: type[BaseModel] = BaseModel, about: str = ""
) -> str:
    """Keys that are as in `beyond` are left out."""
    rows = []
    for name, field in model.model_fields.items():
        if name not in beyond.model_fields or beyond.model_fields[name].description != field.description:
            default = written_default(field)
            shown = (
                ""
                if default in (None, "") or name == "rate"
                else json.dumps(default).strip('"').removesuffix(".0")
            )
            needed = field.is_required() and name != "pattern"
            rows.append(
                f"| `{field.alias or name}` | {'required' if needed else shown} | {field.description} |"
            )
    presets = [
        f"`preset: {name}` sets {', '.join(f'`{key}` {json.dumps(value)}' for key, value in values.items())}."
        for name, values in getattr(model, "presets", {}).items()
    ]
    table = ["\n".join(["| Key | Default | Meaning |", "|---|---|---|", *rows])] if rows else []
    return "\n\n".join([heading, about or model.__doc__, *table, *presets])


def reference() -> str:
    sections = [
        INTRODUCTION,
        section("## Scenario", Scenario),
        section("## topology", TopologySpec),
        section("### topology.links", LinkSpec),
        section("### topology.constellation", ConstellationSpec),
        section("### topology.constellation.stations", StationSpec),
        section("### topology.nodes", NodeSpec),
        section("### topology.defaults", DefaultsSpec),
        section("### topology.generate", Generator),
        *(section(f"#### kind: {name}", model, Generator) for name, model in GENERATORS.items()),
        "## discipline\n\nOf a link, or in `topology.defaults`. Times here are plain numbers, of ms.",
        *(
            section(f"### {name}", kind.Settings, about=getdoc(kind).splitlines()[0])
            for name, kind in DISCIPLINES.items()
        ),
        section("## classes", ClassSpec),
        section("## traffic", Traffic),
        *(section(f"### pattern: {name}", model, Traffic) for name, model in PATTERNS.items()),
        section("### bytes", Sizes),
        section("## events", Event),
        *(section(f"### {name}", model, Event) for name, model in VERBS.items()),
        section("## history", HistorySpec),
        section("## calendar", CalendarSpec),
        "## router\n\n[Routers](routers.md) explains each. Times here are plain numbers, of ms.",
        *(
            section(f"### {name}", kind.Settings, about=kind.__doc__.splitlines()[0])
            for name, kind in ROUTERS.items()
        ),
    ]
    return "\n\n".join(sections) + "\n"


def pages() -> dict[Path, str]:
    schema = json.dumps(scenario_schema(), indent=1, ensure_ascii=False)
    return {DOCS / "reference.md": reference(), DOCS / "scenario.schema.json": f"{schema}\n"}


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text, "utf-8")
