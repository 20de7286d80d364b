"""qroute, an asyncio network routing emulator.

`run` and `run_async` play a scenario and return its summary. Subclass `Router` to try a routing
algorithm, and put it through `check_router`. `parallel_env` hands the routing to PettingZoo agents.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from emulator.api.agents import parallel_env
    from emulator.api.calls import compare, train, watch, whatif
    from emulator.api.conformance import check_router
    from emulator.api.results import open_results
    from emulator.api.runs import run, run_async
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
    "check_router",
    "compare",
    "open_results",
    "parallel_env",
    "run",
    "run_async",
    "train",
    "watch",
    "whatif",
]

# Imported on first use, so that `qroute --help` does not wait for numpy and scipy.
_HOMES = {
    "HOLD": "routers.interface",
    "InputError": "errors",
    "Packet": "network.packet",
    "Pins": "routers.pins",
    "Port": "routers.port",
    "Router": "routers.interface",
    "RunError": "errors",
    "SharedState": "routers.shared",
    "Socket": "transport.interface",
    "Split": "routers.split",
    "Transport": "transport.interface",
    "check_router": "api.conformance",
    "compare": "api.calls",
    "open_results": "api.results",
    "parallel_env": "api.agents",
    "run": "api.runs",
    "run_async": "api.runs",
    "train": "api.calls",
    "watch": "api.calls",
    "whatif": "api.calls",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'emulator' has no attribute {name!r}")
    return getattr(import_module(f"emulator.{_HOMES[name]}"), name)
