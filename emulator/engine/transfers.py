"""A TCP entry's transfers: when they arrive, how large they are, and how long they took."""

import math

from emulator.engine.network import Network
from emulator.engine.sockets import UNFINISHED, Hosts, Transfer, Workload
from emulator.engine.sources import source_for
from emulator.engine.summary_types import Distribution, TcpOutcome
from emulator.network.packet import HASHES, Packet
from emulator.network.streams import stream
from emulator.network.units import MS, SECOND
from emulator.scenario.demand import Demand
from emulator.scenario.plan import Plan
from emulator.scenario.transfer_sizes import Sizes


class TransferSource:
    """Transfers arrive as an ordinary entry's packets would, so patterns, matrices and scaling all apply."""

    def __init__(
        self, flow: int, demand: Demand, plan: Plan, network: Network, factor: float, hosts: Hosts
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
            arrival.message = Transfer(arrival, size, self._rng.randrange(HASHES))
            workload.transfers.append(arrival.message)
            workload.unfinished += size > 0
        return []


def tcp_outcome(workloads: list[Workload]) -> TcpOutcome:
    counted = [transfer for one in workloads for transfer in one.transfers if _counts(transfer, one)]
    times = sorted(
        math.inf if transfer.finished_at == UNFINISHED else (transfer.finished_at - transfer.started_at) / MS
        for transfer in counted
        if transfer.size
    )
    unfinished, seconds = times.count(math.inf), (workloads[0].end - workloads[0].judged_from) / SECOND
    return {
        "transfers": len(counted),
        "completed": len(times) - unfinished,
        "unfinished": unfinished,
        "completion_ms": _distribution(times),
        "goodput_bps": 8 * sum(one.goodput_bytes for one in workloads) / seconds,
        "retransmitted": sum(one.retransmitted for one in workloads),
    }


def _counts(transfer: Transfer, workload: Workload) -> bool:
    """One without a size has no time to be spoilt by the warm-up."""
    ended_before = UNFINISHED < transfer.finished_at < workload.judged_from
    return not transfer.size or (transfer.started_at >= workload.warmup and not ended_before)


def _distribution(ordered: list[float]) -> Distribution:
    """An unfinished transfer is slower than any other, so a figure that depends on one is unknown."""
    if not ordered:
        return Distribution(mean=None, p50=None, p99=None, max=None)
    ranked = (ordered[math.ceil(share * len(ordered)) - 1] for share in (0.5, 0.99, 1))
    mean, p50, p99, most = (
        None if value == math.inf else value for value in (math.fsum(ordered) / len(ordered), *ranked)
    )
    return Distribution(mean=mean, p50=p50, p99=p99, max=most)
