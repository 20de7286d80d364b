"""Looks at the links and nodes: their state and their use."""

from collections import Counter

import numpy as np

from emulator.engine.emulation import Emulation
from emulator.engine.measures.link_meter import Readings
from emulator.network.units import MS, SECOND
from emulator.planning.arcs import Floats
from emulator.record.frames import PARTS, Rows


class LinkWatch:
    def __init__(self, emulation: Emulation) -> None:
        self._emulation = emulation
        self._channels = emulation.network.channel_list
        self._running = [False] * len(emulation.network.nodes)
        self._faults: dict[int, set[int]] = {}
        self._readings: Readings | None = None
        self._settings: dict[int, tuple[float, float, bool]] = {}

    def look(self, network_changed: bool, handed_over: list[int]) -> dict[str, Rows]:
        """At the changes of state. `handed_over` are the channels whose contacts have begun or ended."""
        emulation, network = self._emulation, self._emulation.network
        links = (link for some in emulation.faults.touched.values() for link in some if network_changed)
        touched = {2 * link + back for link in links for back in (0, 1)}
        everything = () if self._settings else range(len(self._channels))
        # In orbit that is routine, and only a terminal that has met or left a fault has anything to tell.
        is_routine = network.schedule.in_orbit
        states, fault_rows, latencies = [], [], emulation.motion.latencies()
        for index in sorted({*touched, *everything, *handed_over}):
            c = self._channels[index]
            before = self._faults.get(index, set())
            self._faults[index] = in_force = emulation.faults.in_force((index // 2, index % 2 == 0))
            settings = c.bandwidth, c.loss, c.is_drained
            if (
                index in touched
                or not is_routine
                or before
                or in_force
                or settings != self._settings.get(index)
            ):
                quality = latencies[index] / MS, c.bandwidth, c.loss
                states.append((index, c.up, c.signal_up, *quality, network.route_cost(c), c.is_drained))
            self._settings[index] = settings
            fault_rows += [(index, event, event in in_force) for event in sorted(before ^ in_force)]
        nodes = [
            (node.index, node.running)
            for node in (network.nodes if network_changed else ())
            if node.running != self._running[node.index]
        ]
        for node, is_running in nodes:
            self._running[node] = is_running
        tables = {"link_states": states, "faults": fault_rows, "node_states": nodes}
        return {name: np.array(rows, PARTS[name].dtype) for name, rows in tables.items()}

    def queues(self) -> Floats:
        now = self._emulation.network.now
        return np.array([channel.waiting(now) for channel in self._channels], np.float64)

    def use(self, dropped: Counter[int]) -> Rows:
        """Of the directions that had data since the last look."""
        readings, waiting = self._emulation.measures.meter.read(), self.queues()
        used, self._readings = readings.since(self._readings or readings), readings
        drops = np.zeros(len(self._channels))
        drops[list(dropped)] = list(dropped.values())
        prices = np.zeros(len(self._channels))
        for by_exit in (node.routes.prices() for node in self._emulation.network.nodes):
            prices[list(by_exit)] = list(by_exit.values())
        rows = PARTS["links"].rows(
            np.arange(len(drops)), used.packets, used.bytes, waiting, used.busy_time / SECOND, drops, prices
        )
        return rows.compress(used.packets + waiting + drops + prices > 0)
