"""A plan written out as a scenario that needs no other topology file, named network or generator."""

import csv
import io
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.nodes import ScalarNode
from ruamel.yaml.representer import SafeRepresenter

from emulator.formats.writing import as_spreadsheet_text, replacing, write_texts
from emulator.network.limits import MAX_SCENARIO_BYTES
from emulator.network.units import amount_text
from emulator.scenario.notes import as_recorded
from emulator.scenario.plan import Plan
from emulator.scenario.schema import VERSION
from emulator.scenario.topology.kinds import source_of
from emulator.scenario.traffic.pairs import Pair, Series
from emulator.scenario.traffic.spec import Recorded, Trace, Traffic

_SHORTCUTS = {"skip_quiet", "instant_control", "max_packets"}
_WRITTEN_IF_UNUSUAL = {"calendar", "by_pair", "frozen", "cold_start", *_SHORTCUTS}


def resolved(plan: Plan, tables_file: str | None) -> dict[str, Any]:
    scenario, router = plan.scenario, plan.router
    topology = {
        "directed": plan.topology.directed,
        "defaults": scenario.topology.scaled_defaults.model_dump(exclude_none=True),
        **({"groups": groups} if (groups := _groups(plan)) else {}),
        **source_of(scenario.topology).written(plan.topology),
    }
    return {
        "version": VERSION,
        **scenario.model_dump(include={"description", "duration", "warmup", "detect_after", "seed"}),
        "max_hops": plan.max_hops,
        "sampling": scenario.sampling or "auto",
        **scenario.model_dump(include={"record_every"}, exclude_none=True),
        **scenario.model_dump(mode="json", include=_WRITTEN_IF_UNUSUAL, exclude_defaults=True),
        "router": {
            "name": router.name,
            **({"sha256": router.sha256} if router.sha256 else {}),
            **router.settings.model_dump(mode="json", by_alias=True, exclude_none=True),
        },
        **({"tables": tables_file} if tables_file else {}),
        **({"classes": [one.as_written() for one in scenario.classes]} if scenario.classes else {}),
        "traffic": [_entry(entry, plan) for entry in scenario.traffic],
        "events": [event.as_written() for event in scenario.events],
        "expect": scenario.expect,
        "topology": topology,
    }


def scenario_files(
    plan: Plan, path: Path, tables_file: str | None, keeps_notes: bool = False
) -> dict[Path, str]:
    """The scenario as YAML at `path`. A matrix or trace too long for a scenario goes in a file beside it."""
    scenario, files = resolved(plan, tables_file), {path: ""}
    if keeps_notes:
        scenario["notes"] = list(map(as_recorded, plan.notes))
        scenario |= {"sampling": plan.sampling} if plan.sampling > 1 else {}
    room = MAX_SCENARIO_BYTES // 8
    for index, entry in enumerate(scenario["traffic"]):
        key = entry["pattern"]
        table = entry[key] if key in ("matrix", "trace") else ""
        room -= len(table)
        if table and room < 0:
            entry[key] = f"{path.stem}.traffic-{index}.csv"
            files[path.with_name(entry[key])] = table
    for key in source_of(plan.scenario.topology).table_keys:
        if len(table := scenario["topology"][key]) > room:
            scenario["topology"][key] = f"{path.stem}.{key}.csv"
            files[path.with_name(scenario["topology"][key])] = table
    yaml = YAML(typ="safe", pure=True)
    yaml.Representer = _Representer
    yaml.representer.sort_base_mapping_type_on_output = False
    yaml.default_flow_style = None
    yaml.width = 4096
    text = io.StringIO()
    yaml.dump(scenario, text)
    return files | {path: text.getvalue()}


def write_scenario(plan: Plan, path: Path, check: Callable[[Path], None] | None = None) -> list[Path]:
    """With the files that it needs beside it. `check` may refuse each of them before any is written."""
    tables, tables_file = plan.router.tables, path.with_suffix(".tables.npz")
    files = scenario_files(plan, path, tables_file.name if tables else None)
    written = [*files, tables_file] if tables else list(files)
    if check:
        for file in written:
            check(file)
    if tables:
        with replacing(tables_file) as partial:
            tables.write(partial)
    write_texts(files)
    return written


class _Representer(SafeRepresenter):
    def ignore_aliases(self, data: Any) -> bool:
        return True

    def represent_str(self, data: str) -> ScalarNode:
        return self.represent_scalar("tag:yaml.org,2002:str", data, "|" if "\n" in data else None)


_Representer.add_representer(str, _Representer.represent_str)


def _groups(plan: Plan) -> dict[str, list[Any]]:
    """Those of the network's file, then the scenario's own."""
    topology, groups = plan.topology, dict[str, list[Any]]()
    for name, (links, nodes) in topology.groups.items():
        groups[name] = [topology.links[link].id for link in links]
        groups[name] += [{"node": topology.nodes[node].name} for node in nodes]
    for name, members in plan.scenario.topology.groups.items():
        groups.setdefault(name, []).extend(list(one) if isinstance(one, tuple) else one for one in members)
    return groups


def _entry(entry: Traffic, plan: Plan) -> dict[str, Any]:
    written = entry.as_written()
    if isinstance(entry, Recorded):
        pattern = "trace" if isinstance(entry, Trace) else "matrix"
        written = {key: value for key, value in written.items() if key in Traffic.known_keys()}
        written |= {"pattern": pattern, pattern: _table(entry, plan)}
    return written


def _table(entry: Recorded, plan: Plan) -> str:
    rows, names = entry.rows, [as_spreadsheet_text(node.name) for node in plan.topology.nodes]
    text = io.StringIO()
    table = csv.writer(text, lineterminator="\n")
    sources, targets = rows.sources.tolist(), rows.destinations.tolist()
    columns: dict[str, Iterable[object]] = {
        "time_ns": rows.times.tolist(),
        "source": map(names.__getitem__, sources),
        "target": map(names.__getitem__, targets),
        "size" if isinstance(entry, Trace) else "demand": map(amount_text, rows.amounts.tolist()),
    }
    if isinstance(rows, Series) and rows.slas:
        columns["sla_ns"] = map(rows.slas.get, map(Pair, sources, targets))
    table.writerow(columns)
    table.writerows(zip(*columns.values(), strict=True))
    return text.getvalue()
