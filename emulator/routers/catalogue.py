"""Routers by name, and a user's own by `file.py:Class`."""

import hashlib
import inspect
import sys
from dataclasses import dataclass
from pathlib import Path

from emulator.errors import InputError, quoted, unknown
from emulator.routers.backpressure import Backpressure
from emulator.routers.distance_vector import DistanceVector
from emulator.routers.dual_q import DualQ
from emulator.routers.full_echo import FullEcho
from emulator.routers.interface import Router
from emulator.routers.link_state import LinkState
from emulator.routers.optimal_splits import OptimalSplits
from emulator.routers.oracle import Oracle
from emulator.routers.predictive_q import PredictiveQ
from emulator.routers.q_learning import QLearning
from emulator.routers.q_multipath import QMultipath
from emulator.routers.q_routing import QRouting
from emulator.routers.shortest_path import ShortestPath
from emulator.routers.tuned_link_state import TunedLinkState
from emulator.routers.user_files import run_file

DEFAULT_ROUTER = "q-multipath"
ROUTERS: dict[str, type[Router]] = {
    "q-multipath": QMultipath,
    "q-routing": QRouting,
    "q-learning": QLearning,
    "full-echo": FullEcho,
    "predictive-q": PredictiveQ,
    "dual-q": DualQ,
    "shortest-path": ShortestPath,
    "link-state": LinkState,
    "tuned-link-state": TunedLinkState,
    "backpressure": Backpressure,
    "distance-vector": DistanceVector,
    "oracle": Oracle,
    "optimal-splits": OptimalSplits,
}


@dataclass(frozen=True)
class NamedRouter:
    name: str
    kind: type[Router]
    sha256: str | None = None


def canonical(name: str) -> str:
    return name.strip().casefold().replace("_", "-")


def built_in(name: str) -> NamedRouter:
    if _names_a_file(name):
        raise InputError(f"a scenario cannot load code; pass {quoted(name)} with --router")
    spelling = canonical(name)
    if spelling not in ROUTERS:
        raise unknown("router", name, ROUTERS)
    return NamedRouter(spelling, ROUTERS[spelling])


def find_router(router: str | type[Router]) -> NamedRouter:
    """A router chosen by the caller, never by a scenario: this may run a user's file."""
    if not isinstance(router, str):
        return _named(_checked(router))
    if not _names_a_file(router):
        return built_in(router)
    file, _, class_name = router.rpartition(".py")
    return _named(_load(Path(f"{file}.py"), class_name.removeprefix(":")))


def _named(kind: type[Router]) -> NamedRouter:
    for name, known in ROUTERS.items():
        if kind is known:
            return NamedRouter(name, kind)
    # A class typed into a notebook has no file.
    file = Path(getattr(sys.modules.get(kind.__module__), "__file__", None) or "")
    return NamedRouter(
        kind.__name__, kind, hashlib.sha256(file.read_bytes()).hexdigest() if file.is_file() else "unknown"
    )


def _names_a_file(name: str) -> bool:
    return name.endswith(".py") or ".py:" in name


def _load(path: Path, class_name: str) -> type[Router]:
    module = run_file(path)
    classes = {
        name: value
        for name, value in vars(module).items()
        if inspect.isclass(value) and issubclass(value, Router) and value.__module__ == module.__name__
    }
    if not classes:
        raise InputError("the file defines no subclass of emulator.Router", str(path))
    if not class_name and len(classes) == 1:
        (class_name,) = classes
    if class_name not in classes:
        raise InputError(unknown("router class", class_name, classes).cause, str(path))
    return _checked(classes[class_name])


def _checked(kind: type[Router]) -> type[Router]:
    if not (inspect.isclass(kind) and issubclass(kind, Router)):
        raise InputError(f"{quoted(kind)} is not a subclass of emulator.Router")
    if inspect.isabstract(kind):
        raise InputError(f"{kind.__name__} must define {', '.join(sorted(kind.__abstractmethods__))}")
    return kind
