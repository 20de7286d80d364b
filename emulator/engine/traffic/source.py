"""The one door by which traffic enters a run, whether of rates, traces, a transport or real programs."""

from collections.abc import Callable
from heapq import heapify, heappop, heappush
from typing import TYPE_CHECKING, Generic, Protocol, TypeVar

from emulator.engine.measures.monitor import Monitor
from emulator.engine.measures.summary_types import Summary
from emulator.engine.network import Network
from emulator.network.packet import Packet
from emulator.network.units import NEVER, SECOND
from emulator.scenario.plan import Plan
from emulator.scenario.traffic.demand import Demand

if TYPE_CHECKING:
    import polars as pl

_PACKETS_PER_SLICE = 2_000


class TrafficSource:
    """All the traffic of one kind. Whatever it does not override, it has no part in."""

    # What it offers

    @property
    def offered(self) -> int:
        """Every packet object so far, those of the warm-up too."""
        return 0

    @property
    def sent(self) -> int:
        """Real packets since the warm-up."""
        return 0

    @property
    def rate(self) -> float:
        """Packet objects a second, were all of it sending."""
        return 0.0

    @property
    def next_at(self) -> int:
        return NEVER

    @property
    def slice_end(self) -> int:
        """Feeding no further than this keeps the inboxes small."""
        return NEVER

    def feed(self, until: int) -> list[Packet]:
        """Puts its packets up to then in their nodes' inboxes, each stamped with its best cost as of now."""
        return []

    def announce_to(self, observer: Callable[[Packet], None]) -> None:
        """Each packet that is made between two pauses, and so is not fed."""

    # What it follows

    def replan(self, plan: Plan) -> None:
        """Also called once before the run."""

    def scale(self, factor: float) -> None:
        """From now on, the rates are this many times the scenario's."""

    # When it is done

    @property
    def goes_on_until(self) -> int:
        """The run plays on past its end until then, for what has begun and is not finished."""
        return 0

    # What it adds to the results

    def close(self, monitor: Monitor) -> None:
        """Once the last packet has ended."""

    def add_to(self, summary: Summary) -> None:
        pass

    def frame_rows(self) -> dict[str, list[tuple[float, ...]]]:
        """By part of the timeline, since the last call."""
        return {}

    def tables(self) -> dict[str, "pl.DataFrame"]:
        """By name, for the run folder."""
        return {}


class EntryFeed(Protocol):
    """One traffic entry's packets."""

    @property
    def next_at(self) -> int: ...
    @property
    def sent(self) -> int: ...

    def feed(self, until: int) -> list[Packet]: ...
    def replan(self, demand: Demand, plan: Plan) -> None: ...
    def scale(self, factor: float, now: int) -> None: ...


Entry = TypeVar("Entry", bound=EntryFeed)


class ScenarioTraffic(TrafficSource, Generic[Entry]):
    """The scenario's entries of one kind, by their places among all the entries."""

    def __init__(self, network: Network) -> None:
        self.entries: dict[int, Entry] = {}
        self._network = network
        self._fed = 0
        self._factor = 1.0
        # How often the entries together have something to feed, each second and before any scaling.
        self._own_rate = 0.0
        # A pause cuts every node's turn short, so a large network has fewer.
        self._slice_packets = max(_PACKETS_PER_SLICE, len(network.nodes))
        self._reschedule()

    @property
    def offered(self) -> int:
        return self._fed

    @property
    def sent(self) -> int:
        return sum(entry.sent for entry in self.entries.values())

    @property
    def rate(self) -> float:
        return self._arrival_rate

    @property
    def _arrival_rate(self) -> float:
        return self._own_rate * self._factor

    @property
    def next_at(self) -> int:
        return self._upcoming[0][0]

    @property
    def slice_end(self) -> int:
        return self.next_at + max(round(self._slice_packets * SECOND / max(self._arrival_rate, 1)), 1)

    def feed(self, until: int) -> list[Packet]:
        packets = []
        while self.next_at < until:
            _, flow = heappop(self._upcoming)
            packets += self.entries[flow].feed(until)
            heappush(self._upcoming, (self.entries[flow].next_at, flow))
        self._fed += len(packets)
        return packets

    def take(self, flow: int, demand: Demand, plan: Plan) -> bool:
        """Adds the entry if it is of this kind, and says whether it was."""
        raise NotImplementedError

    def replan(self, plan: Plan) -> None:
        self._plan = plan
        for flow, entry in self.entries.items():
            entry.replan(plan.demands[flow], plan)
        self._reschedule()

    def scale(self, factor: float) -> None:
        self._factor = factor
        for entry in self.entries.values():
            entry.scale(factor, self._network.now)
        self._reschedule()

    def _reschedule(self) -> None:
        self._upcoming = [(NEVER, -1), *((entry.next_at, flow) for flow, entry in self.entries.items())]
        heapify(self._upcoming)
