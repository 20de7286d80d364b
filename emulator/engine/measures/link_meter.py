"""What each direction of each link has carried, and how full that made it."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from emulator.engine.network import Network
from emulator.network.packet import REFERENCE_SIZE
from emulator.network.units import SECOND
from emulator.planning.arcs import Floats

# A peak is measured over at least so many real packets, or the time that the link needs for them.
_PACKETS_IN_A_PEAK = 1_000
# Where those are only a few objects, some may be there by chance and are left out.
_SAMPLES_IN_A_PEAK, _SAMPLES_BY_CHANCE = 400, 3
# An overload that is beyond chance counts if it has lasted for the time of so many.
_SAMPLES_IN_AN_OVERLOAD, _DEVIATIONS = 100, 5


class Readings(NamedTuple):
    """By channel, in real units. `busy_time` is the ns needed for all that was offered, dropped or not."""

    packets: Floats
    bytes: Floats
    busy_time: Floats
    messages: Floats
    message_bytes: Floats

    def since(self, earlier: "Readings") -> "Readings":
        """Links may have been added in between."""
        return Readings(*(np.array(self) - widened(np.array(earlier), len(self.packets))))


class LinkMeter:
    """Counts from the routers' boot, with the traffic of skipped time."""

    def __init__(self, network: Network) -> None:
        self._network = network
        self._skipped = np.zeros((len(Readings._fields), 0))
        self._control_since: tuple[int, Readings] = 0, Readings(*self._skipped)

    def begin_control_rates(self) -> None:
        """Call once the routers' start-up is over."""
        self._control_since = self._network.now, self.read()

    def control_rates(self) -> Floats:
        """Bytes a second, over all the routers' time, as a short look would miss or multiply them."""
        since, readings = self._control_since
        running_time = self._network.now - self._network.nodes[0].skipped - since
        return self.read().since(readings).message_bytes * SECOND / running_time

    def read(self) -> Readings:
        counters = [channel.counters() for channel in self._network.channel_list]
        played = np.array(counters, np.float64).reshape(-1, len(Readings._fields)).T
        return Readings(*(played + widened(self._skipped, len(counters))))

    def bandwidth(self, channel: int) -> float:
        return self._network.channel_list[channel].bandwidth

    def add_skipped(self, counted: Readings) -> None:
        self._skipped = widened(self._skipped, len(counted.packets)) + np.rint(counted)


class Utilisation:
    """Each direction's offered bits over its bandwidth: on average, and at its peak between two changes."""

    def __init__(self, network: Network, meter: LinkMeter) -> None:
        """Measures from now."""
        self.mean = self.peak = self.peak_at = np.zeros(0)
        self._network, self._meter = network, meter
        self._start, self._at_start = network.now, meter.read()
        # When each direction's present stretch began, and its busy time then.
        self._stretches = self._marks()
        self._settled: Floats | None = None
        self._changed_at = network.now

    def note_routes_moved(self) -> None:
        """Until now, some traffic was being lost or was still on its old path."""
        self._settled = self._marks()

    def end_stretch(self) -> None:
        """A stretch that is too short to measure goes on into the next."""
        ends = self._marks()
        starts = np.hstack([self._stretches, ends[:, self._stretches.shape[1] :]])
        levels, is_whole = self._levels(ends - starts)
        began_at = starts[0]
        if self._settled is not None:
            settled = self._levels(ends - widened(self._settled, len(levels)))[0]
            began_at = np.where(settled > levels, self._changed_at, began_at)
            levels, self._settled = np.maximum(levels, settled), None
        self._changed_at = self._network.now
        peak, peak_at = widened(np.array([self.peak, self.peak_at]), len(levels))
        self.peak, self.peak_at = np.maximum(levels, peak), np.where(levels > peak, began_at, peak_at)
        self._stretches = np.where(is_whole, ends, starts)

    def _marks(self) -> Floats:
        """By direction: the time, and its busy time, packets and bytes so far."""
        packets, size, busy_time, *_ = self._meter.read()
        return np.array(np.broadcast_arrays(self._network.now, busy_time, packets, size), np.float64)

    def _levels(self, spans: Floats) -> tuple[Floats, NDArray[np.bool_]]:
        """With whether each was long enough to measure. If not, its level is 0."""
        (lengths, busy, packets, size), channels = spans, self._network.channel_list
        object_times = np.array([channel.queue.object_time for channel in channels])
        packet_times = np.array([channel.transmitter.time_for(REFERENCE_SIZE) for channel in channels])
        room = np.maximum(lengths, busy)
        shortening = np.where(packets, size / packets.clip(min=1) / REFERENCE_SIZE, 1).clip(max=1)
        is_whole = (room > 0) & (room >= _PACKETS_IN_A_PEAK * packet_times * shortening)
        # An object's time is never given as less than that of a packet of the usual size.
        object_times *= np.where(object_times > packet_times + 1, 1, shortening)
        is_overloaded = busy - lengths > _DEVIATIONS * np.sqrt(busy * object_times)
        is_whole |= is_overloaded & (lengths > _SAMPLES_IN_AN_OVERLOAD * object_times)
        by_chance = _SAMPLES_BY_CHANCE * object_times * (room < _SAMPLES_IN_A_PEAK * object_times)
        return (busy - by_chance).clip(min=0) / lengths.clip(min=1) * is_whole, is_whole

    def finish(self) -> None:
        self.end_stretch()
        length = max(self._network.now - self._start, 1)
        self.mean = self._meter.read().since(self._at_start).busy_time / length
        self.peak_at = np.where(self.peak >= self.mean, self.peak_at, self._start).clip(min=self._start)
        self.peak = np.maximum(self.peak, self.mean)


def widened(table: Floats, channels: int) -> Floats:
    wide = np.zeros((len(table), channels))
    wide[:, : table.shape[1]] = table
    return wide
