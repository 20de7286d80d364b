"""The TCP entries' transfers: when they arrive, and how large they are."""

import gc
from collections import Counter
from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from emulator.engine.kernel.convoy import Calling, Convoy
from emulator.engine.measures.monitor import Monitor
from emulator.engine.measures.summary_types import Summary
from emulator.engine.network import Network
from emulator.engine.traffic.feeds import feed_for
from emulator.engine.traffic.source import ScenarioTraffic
from emulator.engine.traffic.tcp.outcome import outcome_of
from emulator.engine.traffic.tcp.paths import TransferPaths
from emulator.engine.traffic.tcp.sockets import Stacks, Transfer, Workload
from emulator.errors import RunError
from emulator.network.limits import MAX_OPEN_TRANSFERS
from emulator.network.packet import HASHES, Packet
from emulator.network.streams import stream
from emulator.network.units import NEVER, SECOND
from emulator.scenario.plan import Plan
from emulator.scenario.traffic.demand import Demand
from emulator.scenario.traffic.tcp.demand import TcpDemand
from emulator.scenario.traffic.tcp.sizes import Sizes

if TYPE_CHECKING:
    import polars as pl

_PACKETS_PER_SLICE, _LEAST_RATE = 1_000, 1_000
# A finished transfer's two ends refer to each other. Python would leave gigabytes of those that lived long.
_TRANSFERS_BETWEEN_COLLECTIONS = 50_000


class TransferFeed:
    """Transfers arrive as an ordinary entry's packets would, so patterns, matrices and scaling all apply."""

    def __init__(
        self, flow: int, demand: TcpDemand, plan: Plan, network: Network, factor: float, stacks: Stacks
    ) -> None:
        self.workload = Workload(flow, demand, plan, network, stacks)
        arrivals = demand.arrivals
        self._arrivals = feed_for(arrivals)(flow, arrivals, plan, network, factor)
        self._arrivals.entrances = _Entrances(network, self.workload)
        self._rng = stream(plan.scenario.seed, "transfers", flow)
        self.paths = TransferPaths(network) if flow in plan.flows else None

    @property
    def next_at(self) -> int:
        return self._arrivals.next_at

    @property
    def sent(self) -> int:
        return self.workload.sent

    def under_way(self, now: int) -> int:
        workload = self.workload
        if workload.traffic.bytes:
            return workload.unfinished if now < workload.closes_at else 0
        return len(workload.log.rows()) if now <= workload.stop else 0

    def replan(self, demand: Demand, plan: Plan) -> None:
        self._arrivals.replan(demand, plan)
        self.workload.replan(demand, plan)

    def scale(self, factor: float, now: int) -> None:
        self._arrivals.scale(factor, now)

    def feed(self, until: int) -> list[Packet]:
        """Returns no packets, as the transfers make their own."""
        sizes, workload = self.workload.traffic.bytes, self.workload
        for arrival in self._arrivals.feed(until):
            size = sizes.draw(self._rng) if isinstance(sizes, Sizes) else sizes or 0
            arrival.message = Transfer(arrival, size, self._rng.randrange(HASHES), workload.log)
            if self.paths and workload.stacks.on_sent:
                self.paths.add(arrival.message)
            workload.unfinished += size > 0
            workload.stacks.open_transfers += 1
            workload.stacks.transfers += 1
            if workload.stacks.transfers % _TRANSFERS_BETWEEN_COLLECTIONS == 0:
                gc.collect()
        if workload.stacks.open_transfers > MAX_OPEN_TRANSFERS:
            raise RunError(
                f"at {until / SECOND:.3g} s, the transfers under way are past the limit of "
                f"{MAX_OPEN_TRANSFERS:,}: they arrive faster than they finish; lower `rate` or `load`"
            )
        return []


class TcpTraffic(ScenarioTraffic[TransferFeed]):
    def __init__(self, network: Network) -> None:
        super().__init__(network)
        self._stacks = Stacks(len(network.nodes))
        self._workloads: list[Workload] = []
        # How fast it was sending between the last two pauses, and when and at what count the last one was.
        self._lately, self._seen = 0.0, (0, 0)
        self._in_frames: Counter[int] = Counter()

    @property
    def offered(self) -> int:
        return self._stacks.offered

    @property
    def sent(self) -> int:
        return sum(workload.sent + workload.replies for workload in self._workloads)

    @property
    def rate(self) -> float:
        return super().rate + self._lately

    @property
    def slice_end(self) -> int:
        if not self.entries:
            return NEVER
        length = round(_PACKETS_PER_SLICE * SECOND / max(self._lately, _LEAST_RATE))
        return min(super().slice_end, self._network.now + length)

    @property
    def goes_on_until(self) -> int:
        return max((workload.closes_at for workload in self._workloads if workload.unfinished), default=0)

    def take(self, flow: int, demand: Demand, plan: Plan) -> bool:
        if isinstance(demand, TcpDemand):
            self.entries[flow] = TransferFeed(flow, demand, plan, self._network, self._factor, self._stacks)
            self._workloads.append(self.entries[flow].workload)
            self._own_rate += demand.arrivals.traffic.rate
        return flow in self.entries

    def feed(self, until: int) -> list[Packet]:
        (then, count), now = self._seen, self._network.now
        if now > then:
            self._lately = (self._stacks.offered - count) * SECOND / (now - then)
            self._seen = now, self._stacks.offered
        return super().feed(until)

    def announce_to(self, observer: Callable[[Packet], None]) -> None:
        def announce(packet: Packet) -> None:
            observer(packet)
            if (entry := self.entries.get(packet.flow)) and entry.paths:
                entry.paths.note_sent(packet)

        self._stacks.on_sent = announce

    def close(self, monitor: Monitor) -> None:
        """What a transport sends depends on the routing, so its transfers count as what was offered."""
        for workload in self._workloads:
            rows = workload.log.rows()
            offered = [rows[field] for field in ("number", "source", "destination", "size", "started_at")]
            monitor.offered_digest.add(np.full(len(rows), workload.flow), *offered)

    def add_to(self, summary: Summary) -> None:
        if self._workloads:
            summary["tcp"] = tcp = outcome_of(self._workloads)
            if summary["warmup_s"] and not (tcp["transfers"] or tcp["goodput_bps"]):
                idle = "no transfer ran after the warm-up, so the figures of TCP measure nothing"
                summary["notes"].append(idle)
                summary["warnings"].append(idle)
        for place, workload in self._named():
            summary["flows"][place]["tcp"] = outcome_of([workload])

    def frame_rows(self) -> dict[str, list[tuple[float, ...]]]:
        rows: dict[str, list[tuple[float, ...]]] = {"windows": [], "paths": []}
        for place, one in self._named():
            entry, delivered = self.entries[one.flow], one.delivered_bytes - self._in_frames[place]
            self._in_frames[place] = one.delivered_bytes
            under_way = entry.under_way(self._network.now)
            if delivered or under_way:
                window = one.window if under_way else 0
                rows["windows"].append((place, window, one.round_trip, delivered, under_way))
            if under_way and entry.paths:
                rows["paths"] += [(place, *row) for row in entry.paths.rows()]
        return rows

    def tables(self) -> dict[str, "pl.DataFrame"]:
        # Imported late, as polars takes a while to load.
        from emulator.engine.traffic.tcp.table import transfer_table

        names = [node.name for node in self._network.nodes]
        return {"transfers": transfer_table(self._workloads, names)} if self._workloads else {}

    def _named(self) -> list[tuple[int, Workload]]:
        """With their places among the named flows."""
        places = enumerate(self._plan.flows if self.entries else ())
        return [(place, self.entries[flow].workload) for place, flow in places if flow in self.entries]


class _Entrances(dict[int, Convoy]):
    """By node, and only for those at which a transfer of this entry begins."""

    def __init__(self, network: Network, workload: Workload) -> None:
        self._nodes, self._receiver = network.nodes, Calling(workload.begin)

    def __missing__(self, node: int) -> Convoy:
        return self.setdefault(node, Convoy(self._nodes[node].inbox, self._receiver, None))
