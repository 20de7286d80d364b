"""Looks at the links and nodes: their state, their use, and how traffic splits over them."""

from collections import Counter
from itertools import product

import numpy as np

from emulator.engine.emulation import Emulation
from emulator.engine.measures.link_meter import Readings
from emulator.network.units import MS, SECOND
from emulator.record.frames import PARTS, Rows

SPLIT_PERIOD = 250 * MS


class LinkWatch:
    def __init__(self, emulation: Emulation) -> None:
        self._emulation = emulation
        self._channels = emulation.network.channel_list
        self._running = [False] * len(emulation.network.nodes)
        self._faults: dict[int, set[int]] = {}
        self._readings: Readings | None = None
        self._split_since = 0
        self._splits = np.empty(0, PARTS["splits"].dtype)

    def look(self, network_changed: bool, dropped: Counter[int]) -> dict[str, Rows]:
        parts = self._state_changes() if network_changed else {}
        parts["links"] = self._use(dropped)
        now = self._emulation.network.now
        if network_changed or now - self._split_since >= SPLIT_PERIOD:
            # Shares from before a change say nothing of the network after it.
            self._splits = self._take_splits()[: 0 if network_changed else None]
            self._split_since = now
        return {**parts, "splits": self._splits}

    def _state_changes(self) -> dict[str, Rows]:
        emulation, network = self._emulation, self._emulation.network
        states, fault_rows = [], []
        everything = product(range(len(self._channels) // 2), (False, True))
        for link, forward in sorted(emulation.faults.touched) if self._readings else everything:
            c, direction = self._channels[2 * link + (not forward)], (link, forward)
            quality = c.latency / MS, c.bandwidth, c.loss
            states.append((c.index, c.up, c.signal_up, *quality, network.route_cost(c), c.is_drained))
            before, in_force = self._faults.get(c.index, set()), emulation.faults.in_force(direction)
            fault_rows += [(c.index, event, event in in_force) for event in sorted(before ^ in_force)]
            self._faults[c.index] = in_force
        nodes = [
            (node.index, node.running) for node in network.nodes if node.running != self._running[node.index]
        ]
        self._running = [node.running for node in network.nodes]
        tables = {"link_states": states, "faults": fault_rows, "node_states": nodes}
        return {name: np.array(rows, PARTS[name].dtype) for name, rows in tables.items()}

    def _use(self, dropped: Counter[int]) -> Rows:
        """Of the directions that had data since the last look."""
        now, readings = self._emulation.network.now, self._emulation.measures.meter.read()
        used, self._readings = readings.since(self._readings or readings), readings
        drops = np.zeros(len(self._channels))
        drops[list(dropped)] = list(dropped.values())
        prices = np.zeros(len(self._channels))
        for by_exit in (node.routes.prices() for node in self._emulation.network.nodes):
            prices[list(by_exit)] = list(by_exit.values())
        waiting = np.array([channel.waiting(now) for channel in self._channels])
        rows = PARTS["links"].rows(
            np.arange(len(drops)), used.packets, used.bytes, waiting, used.busy_time / SECOND, drops, prices
        )
        return rows.compress(used.packets + waiting + drops + prices > 0)

    def _take_splits(self) -> Rows:
        """Each exit's share of a node's packets for one destination, where more than one exit had any."""
        logs = self._emulation.network.take_destinations()
        destinations = np.concatenate([*logs, np.zeros(0, np.int64)])
        keys, packets = np.unique(
            np.repeat(np.arange(len(logs)) << 16, list(map(len, logs))) | destinations, return_counts=True
        )
        channels, destinations = keys >> 16, keys & 0xFFFF
        sources = np.array([channel.source for channel in self._channels], np.int64)[channels]
        _, group = np.unique(sources << 16 | destinations, return_inverse=True)
        shares = packets / np.bincount(group, packets)[group]
        return PARTS["splits"].rows(channels, destinations, shares)[shares < 1]
