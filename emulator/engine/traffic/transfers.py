"""A TCP entry's transfers: when they arrive, how large they are, and how long they took."""

import gc
import math

import numpy as np
from numpy.typing import NDArray

from emulator.engine.measures.summary_types import Distribution, TcpOutcome
from emulator.engine.network import Network
from emulator.engine.traffic.sockets import Hosts, Transfer, Workload
from emulator.engine.traffic.sources import source_for
from emulator.engine.traffic.transfer_log import UNFINISHED
from emulator.errors import RunError
from emulator.network.limits import MAX_OPEN_TRANSFERS
from emulator.network.packet import HASHES, Packet
from emulator.network.streams import stream
from emulator.network.units import MS, SECOND
from emulator.scenario.plan import Plan
from emulator.scenario.traffic.demand import Demand
from emulator.scenario.traffic.tcp.demand import TcpDemand
from emulator.scenario.traffic.tcp.sizes import Sizes

# A finished transfer's two ends refer to each other. Python would leave gigabytes of those that lived long.
_TRANSFERS_BETWEEN_COLLECTIONS = 50_000


class TransferSource:
    """Transfers arrive as an ordinary entry's packets would, so patterns, matrices and scaling all apply."""

    def __init__(
        self, flow: int, demand: TcpDemand, plan: Plan, network: Network, factor: float, hosts: Hosts
    ) -> None:
        self.workload = Workload(flow, demand, plan, network, hosts)
        arrivals = demand.arrivals
        self._arrivals = source_for(arrivals)(flow, arrivals, plan, network, factor)
        self._arrivals.entrances = [(node.inbox, self.workload.begin) for node in network.nodes]
        self._rng = stream(plan.scenario.seed, "transfers", flow)

    @property
    def next_at(self) -> int:
        return self._arrivals.next_at

    @property
    def sent(self) -> int:
        return self.workload.sent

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
            workload.unfinished += size > 0
            workload.hosts.open_transfers += 1
            workload.hosts.transfers += 1
            if workload.hosts.transfers % _TRANSFERS_BETWEEN_COLLECTIONS == 0:
                gc.collect()
        if workload.hosts.open_transfers > MAX_OPEN_TRANSFERS:
            raise RunError(
                f"at {until / SECOND:.3g} s, the transfers under way are past the limit of "
                f"{MAX_OPEN_TRANSFERS:,}: they arrive faster than they finish; lower `rate` or `load`"
            )
        return []


def tcp_outcome(workloads: list[Workload]) -> TcpOutcome:
    times = np.sort(np.concatenate([_completion_ms(workload) for workload in workloads]))
    unfinished, seconds = int(np.isinf(times).sum()), (workloads[0].end - workloads[0].judged_from) / SECOND
    # One without a size has no time to be spoilt by the warm-up.
    endless = sum(int((workload.log.rows()["size"] == 0).sum()) for workload in workloads)
    return {
        "transfers": len(times) + endless,
        "completed": len(times) - unfinished,
        "unfinished": unfinished,
        "completion_ms": _distribution(times.tolist()),
        "goodput_bps": 8 * sum(one.goodput_bytes for one in workloads) / seconds,
        "retransmitted": sum(one.retransmitted for one in workloads),
    }


def _completion_ms(workload: Workload) -> NDArray[np.float64]:
    """Of the transfers that have a size and are judged. It is infinite for one that has not finished."""
    rows = workload.log.rows()
    started, finished = rows["started_at"], rows["finished_at"]
    has_finished = finished != UNFINISHED
    ended_before = has_finished & (finished < workload.judged_from)
    counts = (rows["size"] > 0) & (started >= workload.warmup) & ~ended_before
    return np.where(has_finished[counts], (finished - started)[counts] / MS, np.inf)


def _distribution(ordered: list[float]) -> Distribution:
    """An unfinished transfer is slower than any other, so a figure that depends on one is unknown."""
    if not ordered:
        return Distribution(mean=None, p50=None, p99=None, max=None)
    ranked = (ordered[math.ceil(share * len(ordered)) - 1] for share in (0.5, 0.99, 1))
    mean, p50, p99, most = (
        None if value == math.inf else value for value in (math.fsum(ordered) / len(ordered), *ranked)
    )
    return Distribution(mean=mean, p50=p50, p99=p99, max=most)
