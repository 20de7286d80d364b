"""A network's nodes and links, as a scenario would list them."""

import math
from typing import Any

from emulator.formats.networks.export import reliability_texts
from emulator.network.topology import FIFO, Link, NodeConfig, Topology
from emulator.network.units import amount_text, time_text
from emulator.queues.catalogue import as_written
from emulator.scenario.topology.spec import DefaultsSpec


def nodes_and_links(topology: Topology, defaults: DefaultsSpec) -> dict[str, Any]:
    names = [node.name for node in topology.nodes]
    loops = [{"from": names[node], "to": names[node]} for node in topology.self_loops]
    states_latency = not topology.has_only_metrics
    return {
        "nodes": [_node(node, topology, defaults) for node in topology.nodes],
        "links": [_link(link, topology, defaults, states_latency) for link in topology.links] + loops,
    }


def _node(node: NodeConfig, topology: Topology, defaults: DefaultsSpec) -> dict[str, Any]:
    axes = ("lon", "lat") if topology.geographic else ("x", "y")
    settings = {
        "service_rate": (node.service_rate, defaults.service_rate),
        "queue": (node.queue, defaults.node_queue),
        "relays": (node.relays, True),
    }
    position = dict(zip(axes, node.position or (), strict=False))
    return {"name": node.name, **position, **_unlike_defaults(settings), **reliability_texts(node)}


def _link(link: Link, topology: Topology, defaults: DefaultsSpec, states_latency: bool) -> dict[str, Any]:
    nodes = topology.nodes
    settings = {
        key: (getattr(link, key), getattr(defaults, key, None))
        for key in ("bandwidth", "queue", "loss", "metric", "reverse_bandwidth", "reverse_metric")
    }
    settings["one_way"] = link.one_way, topology.directed
    is_unlimited = link.bandwidth == math.inf and link.bandwidth_origin == "stated"
    texts = {
        "reverse_id": link.reverse_id,
        "latency": states_latency and time_text(link.latency),
        "reverse_latency": link.reverse_latency and time_text(link.reverse_latency),
        "from_interface": link.source_interface,
        "to_interface": link.target_interface,
        "from_address": link.source_address,
        "to_address": link.target_address,
        "bandwidth": "unlimited" if is_unlimited else None,
        "discipline": link.discipline != (defaults.discipline or FIFO) and as_written(link.discipline),
    }
    return {
        "from": nodes[link.source].name,
        "to": nodes[link.target].name,
        "id": link.id,
        **{key: text for key, text in texts.items() if text},
        **_unlike_defaults(settings),
        **reliability_texts(link),
    }


def _unlike_defaults(settings: dict[str, tuple[Any, Any]]) -> dict[str, Any]:
    own = {key: value for key, (value, default) in settings.items() if value != default}
    return {key: value if isinstance(value, bool) else amount_text(value) for key, value in own.items()}
