"""The kinds of traffic entry."""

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
