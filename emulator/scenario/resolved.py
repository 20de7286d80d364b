"""A plan written out as a scenario that needs no other topology file, named network or generator."""

import csv
import io
from pathlib import Path
from typing import Any

from pydantic import BaseModel
from ruamel.yaml import YAML
from ruamel.yaml.nodes import ScalarNode
from ruamel.yaml.representer import SafeRepresenter

from emulator.formats.writing import as_spreadsheet_text
from emulator.network.limits import MAX_SCENARIO_BYTES
from emulator.network.topology import Link, NodeConfig
from emulator.network.units import amount_text, time_text
from emulator.scenario.plan import Plan
from emulator.scenario.schema import VERSION
from emulator.scenario.traffic import Recorded, Trace, Traffic


def resolved(plan: Plan, tables_file: str | None) -> dict[str, Any]:
    scenario, router = plan.scenario, plan.router
    topology = {
        "directed": plan.topology.directed,
        "defaults": scenario.topology.scaled_defaults.model_dump(exclude_none=True),
        **scenario.topology.model_dump(mode="json", include={"groups"}, exclude_defaults=True),
        "nodes": [_node(node, plan) for node in plan.topology.nodes],
        "links": [_link(link, plan) for link in plan.topology.links],
    }
    return {
        "version": VERSION,
        **scenario.model_dump(include={"description", "duration", "warmup", "detect_after", "seed"}),
        "max_hops": plan.max_hops,
        **scenario.model_dump(
            include={"cold_start", "instant_control", "max_packets"}, exclude_defaults=True
        ),
        "router": {
            "name": router.name,
            **({"sha256": router.sha256} if router.sha256 else {}),
            **router.settings.model_dump(mode="json", by_alias=True, exclude_none=True),
        },
        **({"tables": tables_file} if tables_file else {}),
        "traffic": [_entry(entry, plan) for entry in scenario.traffic],
        "events": [_as_written(event) for event in scenario.events],
        "expect": scenario.expect,
        "topology": topology,
    }


def scenario_files(plan: Plan, path: Path, tables_file: str | None) -> dict[Path, str]:
    """The scenario as YAML at `path`. A matrix or trace too long for a scenario goes in a file beside it."""
    scenario, files = resolved(plan, tables_file), {path: ""}
    room = MAX_SCENARIO_BYTES // 8
    for index, entry in enumerate(scenario["traffic"]):
        if (
            (table := entry.get(key := entry["pattern"]))
            and key in ("matrix", "trace")
            and (room := room - len(table)) < 0
        ):
            entry[key] = f"{path.stem}.traffic-{index}.csv"
            files[path.with_name(entry[key])] = table
    yaml = YAML(typ="safe", pure=True)
    yaml.Representer = _Representer
    yaml.representer.sort_base_mapping_type_on_output = False
    yaml.default_flow_style = None
    yaml.width = 4096
    text = io.StringIO()
    yaml.dump(scenario, text)
    return files | {path: text.getvalue()}


class _Representer(SafeRepresenter):
    def ignore_aliases(self, data: Any) -> bool:
        return True

    def represent_str(self, data: str) -> ScalarNode:
        return self.represent_scalar("tag:yaml.org,2002:str", data, "|" if "\n" in data else None)


_Representer.add_representer(str, _Representer.represent_str)


def _entry(entry: Traffic, plan: Plan) -> dict[str, Any]:
    written = _as_written(entry)
    if isinstance(entry, Recorded):
        written.pop("both_ways", None)
        written[entry.pattern] = _table(entry, plan)
    return written


def _table(entry: Recorded, plan: Plan) -> str:
    rows, names = entry.rows, [as_spreadsheet_text(node.name) for node in plan.topology.nodes]
    text = io.StringIO()
    table = csv.writer(text, lineterminator="\n")
    table.writerow(["time_ns", "source", "target", "size" if isinstance(entry, Trace) else "demand"])
    sources, targets = (map(names.__getitem__, nodes.tolist()) for nodes in (rows.sources, rows.destinations))
    table.writerows(
        zip(rows.times.tolist(), sources, targets, map(amount_text, rows.amounts.tolist()), strict=True)
    )
    return text.getvalue()


def _as_written(model: BaseModel) -> dict[str, Any]:
    return model.model_dump(mode="json", by_alias=True, exclude_unset=True, exclude_none=True)


def _node(node: NodeConfig, plan: Plan) -> dict[str, Any]:
    defaults = plan.scenario.topology.scaled_defaults
    axes = ("lon", "lat") if plan.topology.geographic else ("x", "y")
    settings = {
        "service_rate": (node.service_rate, defaults.service_rate),
        "queue": (node.queue, defaults.node_queue),
    }
    return {
        "name": node.name,
        **dict(zip(axes, node.position or (), strict=False)),
        **_unlike_defaults(settings),
    }


def _link(link: Link, plan: Plan) -> dict[str, Any]:
    defaults, nodes = plan.scenario.topology.scaled_defaults, plan.topology.nodes
    settings = {
        key: (getattr(link, key), getattr(defaults, key, None))
        for key in ("bandwidth", "queue", "loss", "metric")
    }
    return {
        "from": nodes[link.source].name,
        "to": nodes[link.target].name,
        "id": link.id,
        **({"reverse_id": link.reverse_id} if link.reverse_id else {}),
        "latency": time_text(link.latency),
        **_unlike_defaults(settings),
        **({"one_way": link.one_way} if link.one_way != plan.topology.directed else {}),
    }


def _unlike_defaults(settings: dict[str, tuple[Any, Any]]) -> dict[str, Any]:
    return {key: amount_text(value) for key, (value, default) in settings.items() if value != default}
