"""Rewrite docs/reference.md and docs/scenario.schema.json from the models that check a scenario."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from inspect import getdoc
from pathlib import Path

from pydantic import BaseModel

from emulator.queues.catalogue import DISCIPLINES
from emulator.routers.catalogue import BUILT_IN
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

This page lists every key of a [scenario](scenarios.md), with its default in brackets.
`tools/reference.py` writes it."""


@dataclass(frozen=True)
class Key:
    name: str
    default: str
    meaning: str | None


def keys_of(model: type[BaseModel]) -> list[Key]:
    keys = []
    for name, field in model.model_fields.items():
        default = written_default(field)
        if field.is_required() and name != "pattern":
            shown = "required"
        elif default in (None, "") or name in ("rate", "pattern"):
            shown = ""
        else:
            shown = json.dumps(default).strip('"').removesuffix(".0")
        keys.append(Key(field.alias or name, shown, field.description))
    return keys


def about(kind: type) -> str:
    return (getdoc(kind) or "").splitlines()[0]


def listed(keys: Iterable[Key]) -> list[str]:
    return [f"- `{key.name}`{f' ({key.default})' if key.default else ''}: {key.meaning}" for key in keys]


def section(heading: str, model: type[BaseModel]) -> str:
    return "\n\n".join([heading, about(model), "\n".join(listed(keys_of(model)))])


def choices(kinds: Mapping[str, type], common: Iterable[Key] = ()) -> str:
    """Each key is explained once, under the first choice that has it. The `common` ones are left out."""
    first_with: dict[Key | str, str] = dict.fromkeys(common, "")
    keys_by_choice: dict[str, list[Key]] = {}
    lines = []
    for name, kind in kinds.items():
        model = getattr(kind, "Settings", kind)
        keys = keys_by_choice[name] = [key for key in keys_of(model) if first_with.get(key) != ""]
        explained_under = defaultdict(list)
        for key in keys:
            explained_under[first_with.setdefault(key, name)].append(key)
        details = listed(explained_under.pop(name, []))
        details += [line for line in presets(model) if first_with.setdefault(line, name) == name]
        pointers = [
            pointer(shared, other, keys_by_choice[other], keys) for other, shared in explained_under.items()
        ]
        lines += [" ".join([f"- **{name}**:", about(kind), *pointers]), *(f"  {line}" for line in details)]
    return "\n".join(lines)


def pointer(shared: list[Key], other: str, theirs: list[Key], ours: list[Key]) -> str:
    if len(shared) > 3 and {key.name for key in theirs} <= {key.name for key in ours}:
        return f"It takes every key of `{other}`."
    return f"Like `{other}`, it takes {', '.join(f'`{key.name}`' for key in shared)}."


def presets(model: type[BaseModel]) -> Iterator[str]:
    for name, values in getattr(model, "presets", {}).items():
        settings = ", ".join(f"`{key}` {json.dumps(value)}" for key, value in values.items())
        yield f"- `preset: {name}` sets {settings}."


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
        "These are the kinds.",
        choices(GENERATORS, keys_of(Generator)),
        "## discipline\n\nA link's queue has one of these. Times here are plain numbers, of ms.",
        choices(DISCIPLINES),
        section("## classes", ClassSpec),
        section("## traffic", Traffic),
        "These are the patterns.",
        choices(PATTERNS, keys_of(Traffic)),
        section("### bytes", Sizes),
        section("## events", Event),
        "These are the verbs.",
        choices(VERBS, keys_of(Event)),
        section("## history", HistorySpec),
        section("## calendar", CalendarSpec),
        "## router\n\n[Routers](routers.md) explains each. Times here are plain numbers, of ms.",
        choices(BUILT_IN),
    ]
    return "\n\n".join(sections) + "\n"


def pages() -> dict[Path, str]:
    schema = json.dumps(scenario_schema(), indent=1, ensure_ascii=False)
    return {DOCS / "reference.md": reference(), DOCS / "scenario.schema.json": f"{schema}\n"}


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text, "utf-8")
