"""A row of a forwarding table: the exits towards one destination, and the share that each should get."""

from collections.abc import Sequence
from operator import attrgetter
from typing import Any, Final

from emulator.network.packet import HASHES, Packet
from emulator.network.units import MS
from emulator.routers.buckets import BUCKETS, NO_EXIT, Buckets
from emulator.routers.pins import Pins
from emulator.routers.port import Port

_MOST_STAGGER: Final = 12
_NEVER: Final = float("inf")


class _Lane:
    """An exit with its share. `credit` is how many bytes it is short of that.

    Those in use are chained, since on a large network each object that a hop reads is a wait for memory.
    """

    __slots__ = ("credit", "index", "next_in_use", "port", "share")

    def __init__(self, index: int, port: Port) -> None:
        self.index, self.port, self.share, self.credit = index, port, 0.0, 0.0
        self.next_in_use: _Lane | None = None


class SharesTable:
    """The shares of many splits, which change more often than most of them meet a packet."""

    __slots__ = ("shares", "version")

    def __init__(self) -> None:
        self.version = 0

    def update(self, shares: Any) -> None:
        """A buffer of floats, with a row for each split. A row adds up to 1."""
        self.shares, self.version = shares, self.version + 1


class Split:
    """Conversations are hashed into buckets, and each bucket keeps to one exit, as in resilient hashing.

    To keep to the shares, a bucket moves after a pause of `pause_ms`, or once its exit has had `slack`
    packets too many. By default it never does, and with a pause of 0 packets are dealt out in turn. `salt`
    should differ between nodes.
    """

    __slots__ = (
        "_buckets",
        "_first_in_use",
        "_lanes",
        "_largest",
        "_row",
        "_salt",
        "_table",
        "_version_read",
        "exits",
        "most_hops",
        "most_wait_ms",
        "only",
        "pause_ms",
        "pins",
        "slack",
    )

    def __init__(
        self,
        exits: Sequence[Port],
        shares: Sequence[float] = (),
        *,
        pause_ms: float = _NEVER,
        slack: float = _NEVER,
        salt: int = 1,
        pins: Pins | None = None,
    ) -> None:
        self.exits = list(exits)
        self.pause_ms, self.slack = float(pause_ms), float(slack)
        # A packet that has made this many hops, or would wait longer than this, is left to the router.
        self.most_hops = HASHES
        self.most_wait_ms = _NEVER
        # If set, TCP follows these, and the router is asked about a conversation that has none.
        self.pins = pins
        self._salt = salt % (HASHES - 1) or 1
        self._buckets: Buckets | None = None
        self._lanes = [_Lane(index, port) for index, port in enumerate(self.exits)]
        self._first_in_use: _Lane
        self._largest = 0
        self.only: Port | None = None
        self._table: SharesTable | None = None
        self._row = self._version_read = 0
        self.reshare(shares or [1.0] * len(exits))

    @property
    def shares(self) -> list[float]:
        self._catch_up()
        return [lane.share for lane in self._lanes]

    @property
    def is_by_hash(self) -> bool:
        """Whether a conversation's exit depends on nothing else."""
        return self.pause_ms == self.slack == _NEVER

    def reshare(self, shares: Sequence[float]) -> None:
        """Conversations stay where they are, as far as the new shares allow."""
        weights, lanes = [float(share) for share in shares], self._lanes
        total, least, owed = 0.0, 0.0, 0.0
        for weight in weights:
            total, least = total + weight, min(least, weight)
        if len(weights) != len(lanes) or not 0 < total < _NEVER or least < 0:
            raise ValueError("a split needs exits, and a share of 0 or more for each")
        last: _Lane | None = None
        for lane in lanes:
            lane.share, lane.next_in_use = weights[lane.index] / total, None
            if lane.share:
                if last is None:
                    self._first_in_use = lane
                else:
                    last.next_in_use = lane
                owed, last = owed - lane.credit, lane
        self.only = self._first_in_use.port if last is self._first_in_use else None
        # What was owed to an exit that is now out of use passes to the others.
        for lane in lanes:
            lane.credit = lane.credit + owed * lane.share if lane.share else 0.0

    def follow(self, table: SharesTable, row: int) -> None:
        """Its later shares are read when needed. Call `reshare` whenever one rises from 0 or falls to it."""
        self._table, self._row, self._version_read = table, row, table.version

    def decide(self, packet: Packet, came_by: Port | None, router: Any, now_ns: int, skipped: int) -> object:
        """The router is asked only if this row has no answer, or a doubtful one."""
        if self.pins is not None and packet.is_tcp:
            now = (now_ns - skipped) / MS
            pinned = self.pins.follow(packet, came_by, now) if packet.hops < self.most_hops else None
            return router.forward(packet, came_by) if pinned is None else pinned
        port = self.only
        if port is None:
            port = self.pick(packet, (now_ns - skipped) / MS)
        wait = port.busy_until_ns - now_ns
        is_congested = wait > port.congested_past_ns or (wait > 0 and wait > self.most_wait_ms * MS)
        if is_congested or port is came_by or not port.up or packet.hops >= self.most_hops:
            return router.divert(packet, came_by, port)
        return port

    def pick(self, packet: Packet, now: float) -> Port:
        """`now` is in ms."""
        if self.only is not None:
            return self.only
        self._catch_up()
        number = packet.conversation * self._salt % HASHES * BUCKETS // HASHES
        if self.pause_ms == self.slack == _NEVER:
            return self._by_range(number).port
        size, neediest = packet.size * packet.weight, self._first_in_use
        if not self._largest and packet.weight > 1:
            self._stagger(size, packet.conversation)
        self._largest = max(self._largest, packet.size)
        if (buckets := self._buckets) is None:
            buckets = self._buckets = Buckets()
        slot = buckets.find(number)
        if buckets.exit_at(slot) == NO_EXIT:
            buckets.use(slot, self._by_range(number).index, now)
        place, chosen = buckets.exit_at(slot), None
        lane: _Lane | None = neediest
        while lane is not None:
            lane.credit += lane.share * size
            if lane.credit > neediest.credit:
                neediest = lane
            if lane.index == place and lane.share:
                chosen = lane
            lane = lane.next_in_use
        has_paused = now - buckets.used_at(slot) >= self.pause_ms
        if has_paused or chosen is None or chosen.credit < -self.slack * self._largest:
            chosen = neediest
        buckets.use(slot, chosen.index, now)
        chosen.credit -= size
        return chosen.port

    def _stagger(self, size: int, conversation: int) -> None:
        """Sampled pairs of one rate keep in step, so splits that began alike would all use one exit."""
        for _ in range(conversation * self._salt % HASHES % _MOST_STAGGER):
            for lane in self._lanes:
                lane.credit += lane.share * size
            neediest = max(self._lanes, key=attrgetter("credit"))
            neediest.credit -= size

    def _catch_up(self) -> None:
        if self._table is None or self._table.version == self._version_read:
            return
        self._version_read = self._table.version
        lane: _Lane | None = self._first_in_use
        while lane is not None:
            lane.share, lane = self._table.shares[self._row, lane.index], lane.next_in_use

    def _by_range(self, bucket: int) -> _Lane:
        lane = self._first_in_use
        left = (bucket + 0.5) / BUCKETS - lane.share
        while left >= 0 and lane.next_in_use is not None:
            lane = lane.next_in_use
            left -= lane.share
        return lane
