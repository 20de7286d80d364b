"""Routers by name, and a user's own by `file.py:Class`."""

from dataclasses import dataclass
from typing import get_args

from emulator.errors import InputError, quoted, unknown
from emulator.formats.user_files import checked_class, class_in_file, file_hash, names_a_file
from emulator.routers.daemons.bird import BirdOspf
from emulator.routers.daemons.frr import FrrBgp, FrrIsis, FrrOspf
from emulator.routers.interface import Router, Sight
from emulator.routers.learners.backpressure import Backpressure
from emulator.routers.learners.deep_q import DeepQ
from emulator.routers.learners.dual_q import DualQ
from emulator.routers.learners.full_echo import FullEcho
from emulator.routers.learners.predictive_q import PredictiveQ
from emulator.routers.learners.q_learning import QLearning
from emulator.routers.learners.q_multipath import QMultipath
from emulator.routers.learners.q_routing import QRouting
from emulator.routers.protocols.central_te import CentralTE
from emulator.routers.protocols.deflection import Deflection
from emulator.routers.protocols.distance_vector import DistanceVector
from emulator.routers.protocols.link_state import LinkState
from emulator.routers.yardsticks.optimal_splits import OptimalSplits
from emulator.routers.yardsticks.oracle import Oracle
from emulator.routers.yardsticks.shortest_path import ShortestPath
from emulator.routers.yardsticks.tuned_link_state import TunedLinkState

DEFAULT_ROUTER = "q-multipath"
ROUTERS: dict[str, type[Router]] = {
    "q-multipath": QMultipath,
    "q-routing": QRouting,
    "q-learning": QLearning,
    "full-echo": FullEcho,
    "predictive-q": PredictiveQ,
    "dual-q": DualQ,
    "deep-q": DeepQ,
    "shortest-path": ShortestPath,
    "link-state": LinkState,
    "tuned-link-state": TunedLinkState,
    "deflection": Deflection,
    "central-te": CentralTE,
    "backpressure": Backpressure,
    "distance-vector": DistanceVector,
    "oracle": Oracle,
    "optimal-splits": OptimalSplits,
}
# These need their software, and keep real time.
DAEMONS: dict[str, type[Router]] = {
    "frr-ospf": FrrOspf,
    "frr-isis": FrrIsis,
    "frr-bgp": FrrBgp,
    "bird-ospf": BirdOspf,
}
BUILT_IN = ROUTERS | DAEMONS


@dataclass(frozen=True)
class NamedRouter:
    name: str
    kind: type[Router]
    sha256: str | None = None


def canonical(name: str) -> str:
    return name.strip().casefold().replace("_", "-")


def built_in(name: str) -> NamedRouter:
    if names_a_file(name):
        raise InputError(f"a scenario cannot load code; pass {quoted(name)} with --router")
    spelling = canonical(name)
    if spelling not in BUILT_IN:
        raise unknown("router", name, BUILT_IN)
    return NamedRouter(spelling, BUILT_IN[spelling])


def find_router(router: str | type[Router]) -> NamedRouter:
    """A router chosen by the caller, never by a scenario: this may run a user's file."""
    if not isinstance(router, str):
        return _named(checked_class(router, Router))
    if not names_a_file(router):
        return built_in(router)
    return _named(class_in_file(router, Router))


def _named(kind: type[Router]) -> NamedRouter:
    for name, known in BUILT_IN.items():
        if kind is known:
            return NamedRouter(name, kind)
    if kind.sees not in get_args(Sight):
        sights = ", ".join(map(quoted, get_args(Sight)))
        raise InputError(f"{kind.__name__}.sees is {quoted(str(kind.sees))}, but must be one of {sights}")
    if hasattr(kind, "restore"):
        raise InputError(
            f"{kind.__name__} defines `restore`, which is not called. If it has `save_state`, keep the "
            "estimates there, and delete `restore`. If not, replace it with `load_state(arrays)`, "
            'in which row i of arrays["estimates"] is for the port self.exits[arrays["exits"][i]]'
        )
    return NamedRouter(kind.__name__, kind, file_hash(kind))
