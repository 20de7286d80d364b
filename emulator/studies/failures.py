"""The single failures of a scenario, with the links that its events add."""

from collections.abc import Collection
from dataclasses import replace

from emulator.errors import InputError
from emulator.network.topology import Link
from emulator.network.units import NEVER
from emulator.planning.failures.failure import Failure, failures_of
from emulator.scenario.faults.changes import LinkAdded
from emulator.scenario.faults.state import in_time_order
from emulator.scenario.names import network_names
from emulator.scenario.plan import Plan

KINDS = ("links", "nodes", "groups")


def added_links(plan: Plan, by: int) -> list[Link]:
    changes = in_time_order(plan.incidents)
    return [change.link for at, _, change in changes if isinstance(change, LinkAdded) and at <= by]


def single_failures(plan: Plan, kinds: Collection[str], at: int = NEVER) -> list[Failure]:
    """With the links that events have added by that time."""
    groups = network_names(plan.scenario.topology, plan.topology).risk_groups()
    links = [*plan.topology.links, *added_links(plan, at)]
    failures = failures_of(replace(plan.topology, links=links, groups=groups))
    if not (wanted := [failure for failure in failures if f"{failure.kind}s" in kinds]):
        raise InputError(f"the scenario has no {' or '.join(kinds)} to fail", "--only")
    return wanted
