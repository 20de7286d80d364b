"""qroute, an asyncio network routing emulator.

`run` and `run_async` play a scenario and return its summary, and the other commands have their calls too.
Subclass `Router` to try a routing algorithm, and put it through `check_router`. `parallel_env` hands the
routing to PettingZoo agents.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from emulator.api.agents import parallel_env
    from emulator.api.capacity import capacity
    from emulator.api.conformance import check_router
    from emulator.api.mining import mine
    from emulator.api.networks import export, inspect
    from emulator.api.paths import path, solve
    from emulator.api.programs import execute
    from emulator.api.report import report
    from emulator.api.results import open_results
    from emulator.api.runs import run, run_async, watch
    from emulator.api.studies import compare, whatif
    from emulator.api.training import learn_paths, train
    from emulator.errors import InputError, RunError
    from emulator.network.packet import Packet
    from emulator.routers.interface import HOLD, Router
    from emulator.routers.pins import Pins
    from emulator.routers.port import Port
    from emulator.routers.shared import SharedState
    from emulator.routers.split import Split
    from emulator.transport.interface import Socket, Transport

__all__ = [
    "HOLD",
    "InputError",
    "Packet",
    "Pins",
    "Port",
    "Router",
    "RunError",
    "SharedState",
    "Socket",
    "Split",
    "Transport",
    "capacity",
    "check_router",
    "compare",
    "execute",
    "export",
    "inspect",
    "learn_paths",
    "mine",
    "open_results",
    "parallel_env",
    "path",
    "report",
    "run",
    "run_async",
    "solve",
    "train",
    "watch",
    "whatif",
]

# Imported on first use, so that `qroute --help` does not wait for numpy and scipy.
_HOMES = {
    "api.agents": ["parallel_env"],
    "api.capacity": ["capacity"],
    "api.conformance": ["check_router"],
    "api.mining": ["mine"],
    "api.networks": ["export", "inspect"],
    "api.paths": ["path", "solve"],
    "api.programs": ["execute"],
    "api.report": ["report"],
    "api.results": ["open_results"],
    "api.runs": ["run", "run_async", "watch"],
    "api.studies": ["compare", "whatif"],
    "api.training": ["learn_paths", "train"],
    "errors": ["InputError", "RunError"],
    "network.packet": ["Packet"],
    "routers.interface": ["HOLD", "Router"],
    "routers.pins": ["Pins"],
    "routers.port": ["Port"],
    "routers.shared": ["SharedState"],
    "routers.split": ["Split"],
    "transport.interface": ["Socket", "Transport"],
}


def __getattr__(name: str) -> object:
    for home, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"emulator.{home}"), name)
    raise AttributeError(f"module 'emulator' has no attribute {name!r}")
