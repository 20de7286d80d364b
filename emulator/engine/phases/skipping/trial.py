"""A stretch that is played, so that the model of rates can be checked against it."""

from collections import Counter

import numpy as np

from emulator.engine.kernel.queue_kinds import held_by
from emulator.engine.measures.link_meter import LinkMeter
from emulator.engine.measures.monitor import Monitor
from emulator.engine.measures.outcomes import Outcomes
from emulator.engine.measures.routes import stated_revisions
from emulator.engine.network import Network
from emulator.engine.phases.skipping.sending import Sending
from emulator.network.packet import DELIVERED, LINK_LOSS, NO_ROUTE
from emulator.planning.arcs import Floats


class Trial:
    """Opens now. By row of `sending`, it counts the real packets that `ended`, and those that were `lost`."""

    def __init__(self, network: Network, monitor: Monitor, meter: LinkMeter, sending: Sending) -> None:
        self.start = network.now
        self.ended, self.lost, self.delays, self.squared_weights, self.largest = np.zeros((5, len(sending)))
        self._squared_delays = np.zeros(len(sending))
        self.drops = self.longest_delay = 0
        # The bytes that each node sent towards each destination, by channel, or with no route by ~node.
        self.towards: Counter[tuple[int, int]] = Counter()
        self._network, self._monitor, self._meter, self._sending = network, monitor, meter, sending
        self._readings, self._reordered = meter.read(), monitor.reordered
        self._revisions = stated_revisions(network)
        monitor.on_played = self._note
        network.measure_splits(True)

    def close(self) -> None:
        """Once the monitor has caught up."""
        network = self._network
        self.length = network.now - self.start
        self.readings = self._meter.read().since(self._readings)
        self.control_rates = self._meter.control_rates()
        # A class may be starved for ever, and the model is checked against what each one holds.
        held = {one for channel in network.channel_list for one in held_by(channel)}
        moving = (one for one in network.packets() if one not in held)
        under_way = [(one.flow, one.source, one.destination, one.sent_at) for one in moving]
        flows, sources, destinations, sent_at = np.array(under_way, np.int64).reshape(-1, 4).T
        is_telling = self._sending.rows_of(flows, sources, destinations) >= 0
        self.oldest = network.now - int(sent_at[is_telling].min(initial=network.now))
        self.has_reordered = self._monitor.reordered > self._reordered
        self.has_revised = self._revisions != stated_revisions(network)
        for channel in network.channel_list:
            for destination, size in (channel.bytes_towards or {}).items():
                self.towards[channel.index, destination] += size
        self._monitor.on_played = None
        network.measure_splits(False)

    @property
    def loads(self) -> Floats:
        """By channel."""
        return self.readings.busy_time / self.length

    @property
    def delay_spreads(self) -> Floats:
        """By row, the standard deviation."""
        delivered = (self.ended - self.lost).clip(min=1)
        spreads: Floats = np.sqrt((self._squared_delays / delivered - (self.delays / delivered) ** 2).clip(0))
        return spreads

    def _note(self, ended: Outcomes) -> None:
        rows = self._sending.rows_of(ended.flow, ended.source, ended.destination)
        known = rows >= 0
        rows, weights = rows[known], ended.weight[known].astype(np.float64)
        delays, is_lost = (ended.ended_at - ended.sent_at)[known], ended.fate[known] != DELIVERED
        self.longest_delay = max(self.longest_delay, int(delays.max(initial=0)))
        self.drops += int(is_lost.sum())
        np.add.at(self.ended, rows, weights)
        np.add.at(self.lost, rows, weights * is_lost)
        np.add.at(self.delays, rows, weights * delays * ~is_lost)
        np.add.at(self._squared_delays, rows, weights * delays * delays * ~is_lost)
        np.add.at(self.squared_weights, rows, weights**2)
        np.maximum.at(self.largest, rows, weights)
        # What a channel has refused or a node has given up is not among the bytes that were sent.
        for row in np.flatnonzero(np.where(ended.place < 0, ended.fate != LINK_LOSS, ended.fate == NO_ROUTE)):
            key = ~int(ended.place[row]), int(ended.destination[row])
            self.towards[key] += int(ended.size[row] * ended.weight[row])
