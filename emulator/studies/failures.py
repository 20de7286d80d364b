"""The single failures of a network: each circuit, each node and each risk group."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace

import numpy as np

from emulator.errors import InputError
from emulator.network.topology import Link, Topology
from emulator.network.units import NEVER
from emulator.planning.arcs import Arcs
from emulator.planning.situation import Mask
from emulator.scenario.faults.changes import LinkAdded, LinkFailure
from emulator.scenario.faults.state import in_time_order
from emulator.scenario.names import network_names
from emulator.scenario.plan import Plan

KINDS = ("links", "nodes", "groups")


@dataclass(frozen=True)
class Failure:
    """`events` are the verbs and targets that cause it."""

    kind: str
    name: str
    label: str
    events: tuple[tuple[str, str], ...]
    links: tuple[int, ...] = ()
    nodes: tuple[int, ...] = ()

    @property
    def fault(self) -> LinkFailure:
        return LinkFailure(0, [(link, way) for link in self.links for way in (True, False)], nodes=self.nodes)


def added_links(plan: Plan, by: int) -> list[Link]:
    changes = in_time_order(plan.incidents)
    return [change.link for at, _, change in changes if isinstance(change, LinkAdded) and at <= by]


def arcs_down(failures: Iterable[Failure], arcs: Arcs) -> Mask:
    down = np.zeros(len(arcs.tails), bool)
    for failure in failures:
        down.reshape(-1, 2)[list(failure.links)] = True
        down |= np.isin(arcs.tails, failure.nodes) | np.isin(arcs.heads, failure.nodes)
    return down


def single_failures(plan: Plan, kinds: Collection[str], at: int = NEVER) -> list[Failure]:
    """With the links that events have added by that time."""
    names, failures = network_names(plan.scenario.topology, plan.topology), []
    topology = replace(plan.topology, links=[*plan.topology.links, *added_links(plan, at)])
    for circuit in _circuits(topology):
        links = [topology.links[index] for index in circuit]
        label, events = " and ".join(map(topology.label, links)), tuple(("fail", link.id) for link in links)
        failures.append(Failure("link", links[0].id, label, events, links=circuit))
    for index, node in enumerate(topology.nodes):
        failures.append(Failure("node", node.name, node.name, (("crash", node.name),), nodes=(index,)))
    for group, members in names.groups.items():
        indexes = tuple(dict.fromkeys(link for link, _ in members))
        failures.append(
            Failure("group", group, group, (("fail", group),), indexes, tuple(names.nodes_in(group)))
        )
    if not (wanted := [failure for failure in failures if f"{failure.kind}s" in kinds]):
        raise InputError(f"the scenario has no {' or '.join(kinds)} to fail", "--only")
    return wanted


def _circuits(topology: Topology) -> list[tuple[int, ...]]:
    """Each link, but a one-way link together with one that runs against it."""
    circuits: dict[int, tuple[int, ...]] = {}
    waiting: dict[tuple[int, int], list[int]] = {}
    for index, link in enumerate(topology.links):
        if link.one_way and (opposite := waiting.get((link.target, link.source))):
            circuits[opposite.pop(0)] += (index,)
        else:
            circuits[index] = (index,)
            if link.one_way:
                waiting.setdefault((link.source, link.target), []).append(index)
    return list(circuits.values())
