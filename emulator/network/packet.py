"""A data packet, and the ways in which it can end."""

from collections.abc import Callable
from typing import Any, Final, NamedTuple

# Routes are compared, and links are priced, for packets of this many bytes.
REFERENCE_SIZE: Final = 1000

# Added to a TCP entry's index, for the packets that its receivers send.
REPLIES: Final = 2**23
REAL_FLOWS: Final = 2**24
# A conversation's hash is below this. It is a prime, so that multiplying a hash loses none of it.
HASHES: Final = 999_999_937

FATES: Final = (
    "in_flight",
    "delivered",
    "max_hops",
    "queue_full",
    "link_down",
    "node_down",
    "link_loss",
    "no_route",
    "aqm",
)
# Their positions in `FATES`.
IN_FLIGHT: Final = 0
DELIVERED: Final = 1
MAX_HOPS: Final = 2
QUEUE_FULL: Final = 3
LINK_DOWN: Final = 4
NODE_DOWN: Final = 5
LINK_LOSS: Final = 6
NO_ROUTE: Final = 7
AQM: Final = 8
DROPS: Final = range(MAX_HOPS, len(FATES))

# The ECN field of an IP header (RFC 3168).
NOT_ECN_CAPABLE: Final = 0
ECN_CAPABLE: Final = 2
CONGESTION_EXPERIENCED: Final = 3

# How a packet arrives among the others of its entry.
IN_BURSTS: Final = 0
RANDOM: Final = 1
EVENLY: Final = 2
# A wait that is added to one that varies more is never so many deviations long, however deep its buffer.
WAIT_REACH: Final = 40


class HiddenWait(NamedTuple):
    """The waits of the real packets that one object stands for, in ns. None is longer than `most`."""

    mean: float
    variance: float
    most: float

    def plus(self, other: "HiddenWait") -> "HiddenWait":
        wide, narrow = (self, other) if self.variance > other.variance else (other, self)
        reach = min(narrow.most, narrow.mean + WAIT_REACH * narrow.variance**0.5)
        return HiddenWait(self.mean + other.mean, self.variance + other.variance, wide.most + reach)


class Carried:
    """What a wire can carry. While it does, this arrives at `due`, and `behind` is next."""

    __slots__ = ("behind", "due", "order")

    def __init__(self) -> None:
        self.due = self.order = 0
        self.behind: Carried | None = None


class Packet(Carried):
    """Routers may read `source`, `destination`, `size`, `flow`, `conversation`, `weight` and `hops`, and
    keep anything in `tag`. `conversation` is like a hash of addresses and ports. `weight` is how many real
    packets this object stands for, which falls if some of them are lost. `is_tcp` says that its sender
    slows down if packets are lost or reordered. `traffic_class` is its place among the scenario's classes.
    Queue disciplines may also read `queued_at`, in ms.

    The other fields are the engine's, in nanoseconds. `flow` is the index of the traffic entry,
    which with `number` identifies the packet; a real program's connection has one from `REAL_FLOWS` up.
    `best_cost` is 0 if there was no route when it was sent.
    `outflow` is that of `last_channel`, in a sampled run.
    `recipient`, if set, is given the packet on delivery.
    `trace`, if set, is told of each hop: the channel, and when the packet leaves and arrives.
    """

    __slots__ = (
        "arrivals",
        "best_cost",
        "conversation",
        "cost",
        "destination",
        "ecn",
        "flow",
        "hidden_wait",
        "hop_limit",
        "hops",
        "is_tcp",
        "last_channel",
        "message",
        "number",
        "outflow",
        "place_held",
        "queued_at",
        "recipient",
        "sent_at",
        "size",
        "source",
        "tag",
        "trace",
        "traffic_class",
        "weight",
    )

    def __init__(
        self,
        flow: int,
        number: int,
        source: int,
        destination: int,
        size: int,
        sent_at: int,
        best_cost: int,
        hop_limit: int,
        conversation: int,
        weight: int,
    ) -> None:
        self.begin(
            flow, number, source, destination, size, sent_at, best_cost, hop_limit, conversation, weight
        )

    def begin(
        self,
        flow: int,
        number: int,
        source: int,
        destination: int,
        size: int,
        sent_at: int,
        best_cost: int,
        hop_limit: int,
        conversation: int,
        weight: int,
    ) -> None:
        """Compiled code calls this after `__new__`, as `__init__` would box every number."""
        self.behind = None
        self.flow = flow
        self.number = number
        self.source = source
        self.destination = destination
        self.size = size
        self.sent_at = sent_at
        self.best_cost = best_cost
        self.hop_limit = hop_limit
        self.conversation = conversation
        self.weight = weight
        self.is_tcp = False
        self.traffic_class, self.place_held, self.queued_at = 0, 0, 0.0
        # Literals, as compiled code would look the names up: NOT_ECN_CAPABLE and IN_BURSTS.
        self.ecn = self.arrivals = 0
        self.hidden_wait: HiddenWait | None = None
        self.last_channel = -1
        self.outflow: Any = None
        self.hops = 0
        self.cost = 0
        self.tag: Any = None
        self.message: Any = None
        self.recipient: Callable[[Packet], None] | None = None
        self.trace: Callable[[Packet, int, int, int], None] | None = None

    def hide_wait(self, wait: HiddenWait) -> None:
        self.hidden_wait = wait if self.hidden_wait is None else self.hidden_wait.plus(wait)


class LostPart(Packet):
    """Some of an object's packets. It has no number, as it was never offered by itself."""

    __slots__ = ("whole",)

    def __init__(self, p: Packet, weight: int) -> None:
        self.begin(
            p.flow,
            -1,
            p.source,
            p.destination,
            p.size,
            p.sent_at,
            p.best_cost,
            p.hop_limit,
            p.conversation,
            weight,
        )
        self.whole, self.hops, self.cost, self.tag = p, p.hops, p.cost, p.tag
        self.traffic_class = p.traffic_class
