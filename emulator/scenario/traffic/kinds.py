"""The kinds of traffic entry."""

from collections.abc import Mapping
from typing import Any

from emulator.scenario.traffic.demand import Demand
from emulator.scenario.traffic.spec import Traffic
from emulator.scenario.traffic.tcp.demand import TcpDemand
from emulator.scenario.traffic.trace import TraceDemand

# By the key that makes an entry one of them.
KINDS: dict[str, type[Demand]] = {"tcp": TcpDemand, "trace": TraceDemand}
# The figures that only a run with some kind of entry has, and why any other run lacks them.
OPTIONAL_FIGURES = {figure: kind.why_no_figures for kind in KINDS.values() for figure in kind.figures}


def kind_of(entry: Traffic) -> type[Demand]:
    return next((kind for key, kind in KINDS.items() if getattr(entry, key, None)), Demand)


def optional_sections(summary: Mapping[str, Any]) -> dict[str, Any]:
    """Those that the run's kinds of traffic have added to its summary."""
    return {key: summary[key] for key in KINDS if key in summary}


def harm_to_traffic(sections: Mapping[str, Any]) -> tuple[float, ...]:
    """What `optional_sections` show and loss does not, to sort runs by. The worst is the greatest."""
    return tuple(part for key, kind in KINDS.items() for part in kind.harm(sections.get(key)))
