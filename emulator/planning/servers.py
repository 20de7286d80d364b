"""The links and nodes of a network, as the model of rates takes them.

A server is an arc, or after the last of those a node, which serves the packets that pass through it.
Where classes have queues of their own, each but the first has a copy of the arc, after the real ones.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from emulator.planning.arcs import Arcs, Floats, Indexes
from emulator.planning.sharing import RateRule
from emulator.planning.splits import Splits


@dataclass(frozen=True, eq=False)
class Servers:
    """By arc: `latencies` in ns, and `losses`, which are 1 where it is not up.

    By node: `service_rates`. By server: how much its queue holds, in packets and in bytes.
    `rules` are of the arcs that are not plain FIFO. Classes are treated alike but in `by_class`.
    """

    arcs: Arcs
    latencies: Floats
    losses: Floats
    service_rates: Floats
    queue_packets: Floats
    queue_bytes: Floats
    max_hops: int
    # What is sent into an arc that is down takes none of its bandwidth.
    is_up: NDArray[np.bool_] | bool = True
    rules: Mapping[int, RateRule] = field(default_factory=dict)
    # For a real arc whose classes are apart, the arc of each.
    class_arcs: Mapping[int, list[int]] = field(default_factory=dict)

    @cached_property
    def by_class(self) -> "Servers":
        class_arcs, copied, count = {}, list[int](), len(self.losses)
        for arc, rule in self.rules.items():
            if more := rule.quanta[1:]:
                class_arcs[arc] = [arc, *range(count + len(copied), count + len(copied) + len(more))]
                copied += [arc] * len(more)
        if not copied:
            return self
        real, arcs = np.append(np.arange(count), copied), self.arcs
        with_nodes = np.append(real, np.arange(count, len(self.queue_packets)))
        by_arc = {name: getattr(arcs, name)[real] for name in ("tails", "heads", "bandwidths", "delays")}
        return replace(
            self,
            arcs=replace(arcs, **by_arc),
            latencies=self.latencies[real],
            losses=self.losses[real],
            queue_packets=self.queue_packets[with_nodes],
            queue_bytes=self.queue_bytes[with_nodes],
            is_up=np.broadcast_to(self.is_up, count)[real],
            class_arcs=class_arcs,
        )

    @cached_property
    def real(self) -> Indexes:
        """By server, the one that it is a copy of, or itself."""
        real = np.arange(len(self.queue_packets))
        for arc, copies in self.class_arcs.items():
            real[copies] = arc
        return real

    @cached_property
    def is_of_class(self) -> NDArray[np.bool_]:
        return np.isin(self.real, list(self.class_arcs))

    def stops_of(self, classes: Indexes, stops: Indexes, splits: Splits) -> Indexes:
        """Where traffic that enters `splits` at these stops enters the result of `for_classes`."""
        return stops + classes * len(splits.nodes) * bool(self.class_arcs)

    def for_classes(self, splits: Splits, count: int = 1) -> Splits:
        """The same stops for each class in turn, whose next hops take its own arcs.

        Classes that are nowhere apart share theirs, unless their `count` is given.
        """
        if (count := max([count, *map(len, self.class_arcs.values())])) == 1:
            return splits
        arcs = np.tile(np.arange(len(self.losses)), (count, 1))
        for arc, copies in self.class_arcs.items():
            arcs[:, arc] = copies
        firsts = np.arange(count)[:, None] * len(splits.nodes)
        return Splits(
            np.tile(splits.nodes, count),
            np.tile(splits.is_destination, count),
            (firsts + splits.owners).ravel(),
            arcs[:, splits.arcs].ravel(),
            (firsts + splits.reached).ravel(),
            np.tile(splits.shares, count),
        )
