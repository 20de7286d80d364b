"""A traffic entry that lists its packets."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Self

from emulator.network.units import SECOND
from emulator.scenario.names import NetworkNames
from emulator.scenario.traffic.demand import Demand
from emulator.scenario.traffic.pairs import Packets
from emulator.scenario.traffic.spec import Trace, Traffic


class TraceDemand(Demand):
    """Its rate and size are the means of the packets that fall within the run."""

    traffic: Trace
    pairs: Packets

    @classmethod
    def of(cls, entry: Traffic, names: NetworkNames, duration: int, where: str) -> Self:
        whole = super().of(entry, names, duration, where)
        packets = whole.pairs.only(whole.pairs.times >= entry.start)
        sizes = packets.amounts[packets.times < whole.stop]
        means = {
            "rate": sizes.size * SECOND / max(whole.stop - entry.start, 1),
            "size": round(sizes.mean()) if sizes.size else entry.size,
        }
        return replace(whole, traffic=entry.model_copy(update=means), pairs=packets)

    @property
    def unevenness(self) -> str:
        return "a trace"

    @property
    def mean_size(self) -> float:
        """Of all its rows, so that it does not depend on when the run ends."""
        return float(self.pairs.amounts.mean()) if self.pairs.amounts.size else self.traffic.size

    def idle_keys(self, written: Traffic) -> Iterator[tuple[str, str, str]]:
        if "size" in written.model_fields_set and (self.traffic.rows.amounts != written.size).any():
            yield "size", "the trace gives each packet's size", "leave it out"
