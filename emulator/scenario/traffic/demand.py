"""One traffic entry on a network. Each kind of entry carries its own limits, figures and checks."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import ClassVar, NamedTuple, Self, TypeVar

import numpy as np

from emulator.errors import InputError
from emulator.network.topology import Topology
from emulator.network.units import SECOND, bit_rate_text
from emulator.planning.arcs import Floats
from emulator.planning.lp.bound import capacity_bound
from emulator.scenario.fields import BitsPerSecond
from emulator.scenario.names import NetworkNames
from emulator.scenario.schema import Scenario
from emulator.scenario.traffic.pairs import (
    NO_PAIRS,
    Mix,
    Pair,
    PairRates,
    Pairs,
    Series,
    leaving_out,
    pair_shares,
    shares_at,
)
from emulator.scenario.traffic.spec import MANY_CONVERSATIONS, Flow, Traffic

Entry = TypeVar("Entry", bound=Traffic)


class PacketStream(NamedTuple):
    """Packets of one size, and whether they come at random."""

    rates: PairRates
    size: int
    is_random: bool


class Quota(NamedTuple):
    """An entry's part of something that is limited. The parts with the same `what` and `at` add up."""

    what: str
    amount: float
    limit: int
    at: int = 0


@dataclass(frozen=True)
class Demand:
    """An entry that sends at a rate, whatever becomes of its packets. That is in real packets a second."""

    traffic: Traffic
    pairs: Pairs
    stop: int
    where: str
    # Of the entry's traffic, what its `without` leaves.
    share: float = 1.0
    # Its place among the scenario's classes.
    traffic_class: int = field(default=0, kw_only=True)

    # Those that this kind adds to the summary, and why a run without it has none of them.
    figures: ClassVar[tuple[str, ...]] = ()
    why_no_figures: ClassVar[str] = ""
    # What a rate in bits implies, for the keys that the entry leaves out.
    of_a_bit_rate: ClassVar[Mapping[str, int]] = {"conversations": MANY_CONVERSATIONS}

    @classmethod
    def packets_per_arrival(cls, entry: Traffic) -> float:
        """Of its `size`, for each of what its `rate` counts."""
        return 1

    @classmethod
    def with_rate(cls, entry: Entry, names: NetworkNames) -> Entry:
        """With its `load` or bit rate as arrivals a second, which is what a record keeps."""
        if isinstance(entry.rate, BitsPerSecond):
            implied = {
                key: one for key, one in cls.of_a_bit_rate.items() if key not in entry.model_fields_set
            }
            rate = entry.rate / (8 * entry.size * cls.packets_per_arrival(entry))
            return entry.model_copy(update={"rate": rate, **implied})
        if entry.load is None:
            return entry
        shares = pair_shares(entry.pairs(names), len(names.topology.nodes))
        bound = capacity_bound(names.topology, shares, entry.size).rate
        if bound == math.inf:
            raise InputError("nothing limits this traffic, so it has no bound; give the links a bandwidth")
        rate = entry.load * bound / cls.packets_per_arrival(entry)
        return entry.model_copy(update={"rate": rate, "load": None})

    @classmethod
    def of(cls, entry: Traffic, names: NetworkNames, duration: int, where: str) -> Self:
        stop = max(min(entry.stop or duration, duration), entry.start)
        pairs, share = leaving_out(entry.pairs(names), [names.node(name) for name in entry.without])
        rate = entry.rate * share * cls.packets_per_arrival(entry)
        return cls(entry.model_copy(update={"rate": rate}), pairs, stop, where, share)

    @property
    def sends(self) -> bool:
        return bool(self.traffic.rate)

    @property
    def has_rate(self) -> bool:
        """One that can be scaled and planned for. Without it, the entry takes whatever bandwidth it finds."""
        return True

    @property
    def ends_by_itself(self) -> bool:
        return False

    @property
    def unevenness(self) -> str:
        """What it is called, if a rate for each pair does not say all about it."""
        return "bursty traffic" if self.traffic.arrivals == "bursty" else ""

    @property
    def is_smooth(self) -> bool:
        """No other traffic is sampled or skipped."""
        return not self.unevenness

    @property
    def packet_count(self) -> float:
        return self.traffic.rate * (self.stop - self.traffic.start) / SECOND

    @property
    def mean_size(self) -> float:
        return self.traffic.size

    @property
    def volume_text(self) -> str:
        return bit_rate_text(8 * self.traffic.size * self.traffic.rate)

    def streams(self, time: int) -> list[PacketStream]:
        """All that it puts on the network at this time, before any scaling."""
        return [PacketStream(self.rates_at(time), self.traffic.size, self.traffic.arrivals != "constant")]

    def conversations(self, shares: Floats) -> Floats | int:
        """Of the pairs that have these shares of its traffic."""
        return self.traffic.conversations

    def quotas(self, scale: float) -> Iterator[Quota]:
        """Beyond those on packets. `scale` is the most that the traffic is multiplied by."""
        yield from ()

    def most_packets(self, topology: Topology, scale: float) -> float:
        return scale * self.packet_count

    def idle_keys(self, written: Traffic) -> Iterator[tuple[str, str, str]]:
        """Each key that this kind leaves without effect, with why and what to do."""
        yield from ()

    @property
    def pair_count(self) -> int:
        """The most that send at one time, or a few more."""
        pairs = self.pairs
        if isinstance(pairs, Mix):
            return int(np.count_nonzero(pairs.source_weights) * np.count_nonzero(pairs.destination_shares))
        if isinstance(pairs, Series):
            return int(np.diff(pairs.matrices[1], append=pairs.times.size).max())
        return 1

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
