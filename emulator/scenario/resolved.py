"""A plan written out as a scenario that needs no other topology file, named network or generator."""

import io
from typing import Any

from pydantic import BaseModel
from ruamel.yaml import YAML

from emulator.network.topology import Link, Node
from emulator.network.units import amount_text, time_text
from emulator.scenario.plan import Plan
from emulator.scenario.schema import VERSION


def resolved(plan: Plan, tables_file: str | None) -> dict[str, Any]:
    scenario, router = plan.scenario, plan.router
    topology = {
        "directed": plan.topology.directed,
        "defaults": scenario.topology.defaults.model_dump(exclude_none=True),
        **scenario.topology.model_dump(mode="json", include={"groups"}, exclude_defaults=True),
        "nodes": [_node(node, plan) for node in plan.topology.nodes],
        "links": [_link(link, plan) for link in plan.topology.links],
    }
    return {
        "version": VERSION,
        **scenario.model_dump(
            include={"description", "duration", "warmup", "detect_after", "max_hops", "seed"}
        ),
        **scenario.model_dump(include={"instant_control", "max_packets"}, exclude_defaults=True),
        "router": {
            "name": router.name,
            **({"sha256": router.sha256} if router.sha256 else {}),
            **router.settings.model_dump(mode="json", by_alias=True, exclude_none=True),
        },
        **({"tables": tables_file} if tables_file else {}),
        "traffic": [_as_written(entry) for entry in scenario.traffic],
        "events": [_as_written(event) for event in scenario.events],
        "expect": scenario.expect,
        "topology": topology,
    }


def resolved_yaml(plan: Plan, tables_file: str | None) -> str:
    yaml = YAML(typ="safe", pure=True)
    yaml.representer.sort_base_mapping_type_on_output = False
    yaml.representer.ignore_aliases = lambda data: True
    yaml.width = 4096
    text = io.StringIO()
    yaml.dump(resolved(plan, tables_file), text)
    return text.getvalue()


def _as_written(model: BaseModel) -> dict[str, Any]:
    return model.model_dump(mode="json", by_alias=True, exclude_unset=True, exclude_none=True)


def _node(node: Node, plan: Plan) -> dict[str, Any]:
    defaults = plan.scenario.topology.defaults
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
    defaults, nodes = plan.scenario.topology.defaults, plan.topology.nodes
    settings = {
        key: (getattr(link, key), getattr(defaults, key, None))
        for key in ("bandwidth", "queue", "loss", "metric")
    }
    return {
        "from": nodes[link.source].name,
        "to": nodes[link.target].name,
        "id": link.id,
        "latency": time_text(link.latency),
        **_unlike_defaults(settings),
        **({"one_way": link.one_way} if link.one_way != plan.topology.directed else {}),
    }


def _unlike_defaults(settings: dict[str, tuple[Any, Any]]) -> dict[str, Any]:
    return {key: amount_text(value) for key, (value, default) in settings.items() if value != default}
