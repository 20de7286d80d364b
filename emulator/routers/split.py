"""A row of a forwarding table: the exits towards one destination, and the share that each should get."""

from collections.abc import Sequence
from typing import Final

from emulator.network.packet import HASHES, Packet
from emulator.routers.pins import Pins
from emulator.routers.port import Port

_BUCKETS: Final = 256
_NEVER: Final = float("inf")


class _Lane:
    """An exit with its share. `credit` is how many bytes it is short of that."""

    __slots__ = ("credit", "port", "share")

    def __init__(self, port: Port) -> None:
        self.port, self.share, self.credit = port, 0.0, 0.0


class _Bucket:
    __slots__ = ("lane", "used_at")

    def __init__(self, lane: _Lane, used_at: float) -> None:
        self.lane, self.used_at = lane, used_at


class Split:
    """Conversations are hashed into buckets, and each bucket keeps to one exit, as in resilient hashing.

    To keep to the shares, a bucket moves after a pause of `pause_ms`, or once its exit has had `slack`
    packets too many. By default it never does, and with a pause of 0 packets are dealt out in turn. `salt`
    should differ between nodes.
    """

    __slots__ = (
        "_buckets",
        "_lanes",
        "_largest",
        "_salt",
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
        self._buckets: dict[int, _Bucket] = {}
        self._lanes = [_Lane(port) for port in self.exits]
        self._largest = 0
        self.only: Port | None = None
        self.reshare(shares or [1.0] * len(exits))

    @property
    def shares(self) -> list[float]:
        return [lane.share for lane in self._lanes]

    def reshare(self, shares: Sequence[float]) -> None:
        """Conversations stay where they are, as far as the new shares allow."""
        weights, lanes = [float(share) for share in shares], self._lanes
        total, least, owed, used = 0.0, 0.0, 0.0, 0
        for weight in weights:
            total, least = total + weight, min(least, weight)
        if len(weights) != len(lanes) or not 0 < total < _NEVER or least < 0:
            raise ValueError("a split needs exits, and a share of 0 or more for each")
        for index, lane in enumerate(lanes):
            lane.share = weights[index] / total
            if weights[index]:
                owed, used = owed - lane.credit, used + 1
                self.only = lane.port if used == 1 else None
        # What was owed to an exit that is now out of use passes to the others.
        for lane in lanes:
            lane.credit = lane.credit + owed * lane.share if lane.share else 0.0

    def pick(self, packet: Packet, now: float) -> Port:
        """`now` is in ms."""
        if self.only is not None:
            return self.only
        number = packet.conversation * self._salt % HASHES * _BUCKETS // HASHES
        if self.pause_ms == self.slack == _NEVER:
            return self._by_range(number).port
        size, neediest = packet.size * packet.weight, self._lanes[0]
        self._largest = max(self._largest, size)
        for lane in self._lanes:
            lane.credit += lane.share * size
            if lane.share and (lane.credit > neediest.credit or not neediest.share):
                neediest = lane
        if (bucket := self._buckets.get(number)) is None:
            bucket = self._buckets[number] = _Bucket(self._by_range(number), now)
        has_paused, chosen = now - bucket.used_at >= self.pause_ms, bucket.lane
        if has_paused or not chosen.share or chosen.credit < -self.slack * self._largest:
            bucket.lane = chosen = neediest
        bucket.used_at = now
        chosen.credit -= size
        return chosen.port

    def _by_range(self, bucket: int) -> _Lane:
        left, index = (bucket + 0.5) / _BUCKETS - self._lanes[0].share, 0
        while left >= 0:
            index += 1
            left -= self._lanes[index].share
        return self._lanes[index]
