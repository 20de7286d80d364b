"""A row of a forwarding table: the exits towards one destination, and the share that each should get."""

from collections.abc import Sequence
from typing import Final

from emulator.network.packet import HASHES, Packet
from emulator.routers.pins import Pins
from emulator.routers.port import Port

_BUCKETS: Final = 256
_NEVER: Final = float("inf")


class Split:
    """Conversations are hashed into buckets, and each bucket keeps to one exit, as in resilient hashing.

    To keep to the shares, a bucket moves after a pause of `pause_ms`, or once its exit has had `slack`
    packets too many. By default it never does, and with a pause of 0 packets are dealt out in turn. `salt`
    should differ between nodes.
    """

    __slots__ = (
        "_buckets",
        "_credits",
        "_largest",
        "_salt",
        "_used_at",
        "exits",
        "most_hops",
        "most_wait_ms",
        "only",
        "pause_ms",
        "pins",
        "shares",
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
        self._buckets: dict[int, int] = {}
        self._used_at: dict[int, float] = {}
        # In bytes: how far each exit is short of its share.
        self._credits = [0.0] * len(exits)
        self._largest = 0
        self.shares: list[float] = []
        self.only: Port | None = None
        self.reshare(shares or [1.0] * len(exits))

    def reshare(self, shares: Sequence[float]) -> None:
        """Conversations stay where they are, as far as the new shares allow."""
        weights = [float(share) for share in shares]
        total = sum(weights)
        if len(weights) != len(self.exits) or not 0 < total < _NEVER or min(weights) < 0:
            raise ValueError("a split needs exits, and a share of 0 or more for each")
        used = [index for index in range(len(weights)) if weights[index]]
        self.shares = [weight / total for weight in weights]
        self.only = self.exits[used[0]] if len(used) == 1 else None
        # What was owed to an exit that is now out of use passes to the others.
        owed, credits = -sum([self._credits[index] for index in used]), [0.0] * len(weights)
        for index in used:
            credits[index] = self._credits[index] + owed * self.shares[index]
        self._credits = credits

    def pick(self, packet: Packet, now: float) -> Port:
        """`now` is in ms."""
        if self.only is not None:
            return self.only
        bucket = packet.conversation * self._salt % HASHES * _BUCKETS // HASHES
        if self.pause_ms == self.slack == _NEVER:
            return self.exits[self._by_range(bucket)]
        credits, shares, size = self._credits, self.shares, packet.size * packet.weight
        self._largest = max(self._largest, size)
        neediest = 0
        for index in range(len(shares)):
            credits[index] += shares[index] * size
            if shares[index] and (credits[index] > credits[neediest] or not shares[neediest]):
                neediest = index
        chosen = self._buckets[bucket] if bucket in self._buckets else self._by_range(bucket)
        has_paused = now - self._used_at.get(bucket, now) >= self.pause_ms
        if has_paused or not shares[chosen] or credits[chosen] < -self.slack * self._largest:
            chosen = neediest
        self._buckets[bucket], self._used_at[bucket] = chosen, now
        credits[chosen] -= size
        return self.exits[chosen]

    def _by_range(self, bucket: int) -> int:
        left, index = (bucket + 0.5) / _BUCKETS - self.shares[0], 0
        while left >= 0:
            index += 1
            left -= self.shares[index]
        return index
