"""Which routers can start from what was learned before, and from which part of it."""

from dataclasses import replace

from emulator.errors import InputError
from emulator.formats.learned_tables import Tables
from emulator.network.topology import Topology
from emulator.routers.interface import Router
from emulator.scenario.plan import RouterChoice


def _keeps_arrays_by_node(kind: type[Router]) -> bool:
    return kind.saves_state and kind.loads_state


def keeps_arrays(kind: type[Router]) -> bool:
    return _keeps_arrays_by_node(kind) or kind.Shared.loads_state


def is_learner(kind: type[Router]) -> bool:
    return kind.loads_state or kind.Shared.loads_state


def suits_any_network(kind: type[Router]) -> bool:
    return kind.Shared.loads_state and not _keeps_arrays_by_node(kind)


def starting_from(router: RouterChoice, tables: Tables, topology: Topology) -> RouterChoice:
    if not is_learner(router.kind):
        raise InputError(f"the router {router.name} learns no tables, so it cannot start from any")
    if keeps_arrays(router.kind) and tables.router == router.name:
        tables.check_nodes(topology)
        by_node = tables.by_node if _keeps_arrays_by_node(router.kind) else {}
        return replace(router, tables=replace(tables.state_alone(), by_node=by_node))
    if keeps_arrays(router.kind) or not tables.links:
        maker = f"by {tables.router}" if tables.router else "as Q-tables"
        raise InputError(f"this was learned {maker}, and the router {router.name} cannot start from it")
    return replace(router, tables=replace(tables, shared={}, by_node={}).fitted_to(topology))


def check_freezes(router: RouterChoice) -> None:
    """Otherwise a user's router would go on learning, and its result pass for a frozen one."""
    if router.sha256 and not router.kind.can_freeze:
        raise InputError(
            f"the router {router.name} must set `can_freeze = True`, and learn nothing while `self.is_frozen`"
        )
