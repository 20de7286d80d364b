"""One traffic entry on a network."""

from dataclasses import dataclass, replace

import numpy as np

from emulator.scenario.schema import Scenario
from emulator.scenario.traffic.pairs import NO_PAIRS, Mix, Packets, Pair, PairRates, Pairs, Series, shares_at
from emulator.scenario.traffic.spec import Flow, Traffic


@dataclass(frozen=True)
class Demand:
    """Its traffic's rate is in real packets a second."""

    traffic: Traffic
    pairs: Pairs
    stop: int
    where: str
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
    def is_smooth(self) -> bool:
        """Whether a rate for each pair says all about it. No other traffic is sampled or skipped."""
        return not (self.is_trace or self.traffic.tcp or self.traffic.arrivals == "bursty")

    @property
    def pair_count(self) -> int:
        """The most that send at one time, or a few more."""
        pairs = self.pairs
        if isinstance(pairs, Mix):
            return int(np.count_nonzero(pairs.source_weights) * np.count_nonzero(pairs.destination_shares))
        return (
            int(np.diff(pairs.matrices[1], append=pairs.times.size).max()) if isinstance(pairs, Series) else 1
        )

    def has_own_figures(self, scenario: Scenario) -> bool:
        """Whether the summary lists or judges its pairs one by one."""
        return isinstance(self.pairs, Pair) or scenario.by_pair or bool(self.slas)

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
