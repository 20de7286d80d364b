"""One traffic entry on a network."""

from dataclasses import dataclass, replace

from emulator.scenario.pairs import NO_PAIRS, Packets, Pair, PairRates, Pairs, Series, shares_at
from emulator.scenario.traffic import Flow, Traffic


@dataclass(frozen=True)
class Demand:
    """Its traffic's rate is in real packets a second. Each of its packet objects stands for `weight`."""

    traffic: Traffic
    pairs: Pairs
    stop: int
    where: str
    weight: int = 1
    # For TCP with no rate: its transfers, which all begin at its start.
    at_once: Packets | None = None
    # Of the entry's traffic, what its `without` leaves.
    share: float = 1.0

    @property
    def sends(self) -> bool:
        return bool(self.traffic.rate if self.at_once is None else self.at_once.times.size)

    @property
    def arrivals(self) -> "Demand":
        """Of a TCP entry: a demand that has a packet for each transfer."""
        traffic = self.traffic.model_copy(
            update={"rate": self.traffic.rate / self.traffic.packets_per_arrival}
        )
        return replace(self, traffic=traffic, pairs=self.at_once or self.pairs)

    @property
    def is_trace(self) -> bool:
        return isinstance(self.pairs, Packets)

    @property
    def peak_rate(self) -> float:
        return self.traffic.rate * (float(self.pairs.levels.max()) if isinstance(self.pairs, Series) else 1)

    def rates_at(self, time: int) -> PairRates:
        """Before any scaling. A trace's are its means."""
        if not (self.traffic.rate and self.traffic.start <= time < self.stop):
            return NO_PAIRS
        sources, destinations, shares = shares_at(self.pairs, time)
        return PairRates(sources, destinations, shares * self.traffic.rate)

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
