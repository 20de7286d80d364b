"""One traffic entry on a network."""

from dataclasses import dataclass

from emulator.scenario.pairs import Packets, Pair, Pairs, Series
from emulator.scenario.traffic import Flow, Traffic


@dataclass(frozen=True)
class Demand:
    """Its traffic's rate is in real packets a second. Each of its packet objects stands for `weight`."""

    traffic: Traffic
    pairs: Pairs
    stop: int
    where: str
    weight: int = 1

    @property
    def is_trace(self) -> bool:
        return isinstance(self.pairs, Packets)

    @property
    def peak_rate(self) -> float:
        return self.traffic.rate * (float(self.pairs.levels.max()) if isinstance(self.pairs, Series) else 1)

    @property
    def slas(self) -> dict[Pair, float]:
        if isinstance(self.traffic, Flow) and isinstance(self.pairs, Pair) and self.traffic.sla:
            return {self.pairs: self.traffic.sla}
        return self.pairs.slas if isinstance(self.pairs, Series) else {}

    @property
    def change_times(self) -> list[int]:
        """When it starts, stops, or goes on to another matrix."""
        turns = self.pairs.matrices[0].tolist() if isinstance(self.pairs, Series) else []
        return [self.traffic.start, *(at for at in turns if self.traffic.start < at < self.stop), self.stop]
