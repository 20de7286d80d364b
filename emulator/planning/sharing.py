"""What a queue discipline does to rates: each class's share of a link, and its waits there.

Loads and shares are of the link's bandwidth. Times are in ns.
"""

from collections.abc import Iterator, Sequence
from math import expm1, hypot, inf, sqrt
from typing import Any, NamedTuple

import numpy as np

from emulator.planning.blocking import Spell, lost_while_blocked
from emulator.planning.queueing import Feed, Queueing, Sizes, bunching_of, queueing, size_mix

# A class with no more of the link than this gets nothing through.
STARVED = 1e-9
# The way by which packets come that start at this node.
ORIGIN = -1
# An AQM is taken to be idle while fewer packets than this share meet a queue that it would act on.
_SELDOM = 1e-3
# How many deviations a short wait may add to the longest.
_REACH = 8
_NEARLY_FULL, _SMOOTHEST = 0.99, 1e-7


class RateRule(NamedTuple):
    """With `quanta`, each class has a queue, and may send so many bytes in a round. They are infinite for
    strict priority. Rates say nothing of a queue that is past either of the `acts_past` limits, but that
    one which `drops_evenly` takes the same share from all.
    """

    quanta: tuple[float, ...] = ()
    acts_past_ms: float = inf
    acts_past_packets: float = inf
    drops_evenly: bool = True

    @property
    def is_modelled(self) -> bool:
        return self.acts_past_ms == self.acts_past_packets == inf

    def may_act(self, packets: Any, loads: Any, packet_ms: float, places: float) -> bool:
        """Under any of this traffic, whose packets take up to this long, in a queue that holds so many."""
        if self.is_modelled or not np.any(packets):
            return False
        limit = min(self.acts_past_ms / max(packet_ms, 1e-12), self.acts_past_packets, places)
        return bool(2 * (1 - np.max(loads)) * limit < -np.log(_SELDOM))


class Offer(NamedTuple):
    """What comes to one queue, as `queueing` takes it. `time` is that of its mean packet at the link's full
    speed, and `feeds` are by the way that they come.
    """

    load: float
    time: float
    places: float
    feeds: dict[int, Feed]
    sizes: Sizes
    counts_packets: bool

    @property
    def usual_time(self) -> float:
        """Of the packet that is being sent at a random moment."""
        return self.time * (1 + bunching_of(self.sizes))

    def in_one_queue(self) -> Queueing:
        return queueing(self.load, self.places, list(self.feeds.values()), self.sizes, self.counts_packets)


class ClassQueueing(NamedTuple):
    """As `Queueing`, with the longest wait."""

    loss: float = 0.0
    mean: float = 0.0
    variance: float = 0.0
    most: float = 0.0


def divided(capacity: float, wanted: Sequence[float], quanta: Sequence[float]) -> list[float]:
    """What each class gets: all that those before it leave, or its max-min share by its quantum."""
    got, weight, places = [0.0] * len(wanted), sum(quanta), list(range(len(wanted)))
    if weight < inf:
        places.sort(key=lambda place: wanted[place] / quanta[place])
    for place in places:
        got[place] = min(wanted[place], capacity * (min(quanta[place] / weight, 1) if weight < inf else 1))
        capacity -= got[place]
        weight -= quanta[place] if weight < inf else 0
    return got


def if_greedy(capacity: float, wanted: Sequence[float], quanta: Sequence[float], place: int) -> list[float]:
    """The same if this class always had a packet waiting. Its own part is then the speed of its queue."""
    return divided(capacity, [*wanted[:place], inf, *wanted[place + 1 :]], quanta)


class _Place(NamedTuple):
    """A class among the others. Its queue drains at `share`, and their ups and downs make it wait `spread`
    times as long as it would at a steady speed. A packet that finds it empty still waits for `first`,
    whose variance and limit are given if it is a packet or a round.
    """

    share: float
    spread: float
    first: float
    first_variance: float = 0.0
    longest_first: float = inf


def class_queues(
    offers: Sequence[Offer | None], quanta: Sequence[float], byte_time: float, capacity: float = 1.0
) -> list[ClassQueueing]:
    """Under priority, the mean waits of Poisson traffic in endless queues are Cobham's."""
    present = _within_peak({place: offer for place, offer in enumerate(offers) if offer and offer.load > 0})
    if not present:
        return [ClassQueueing()] * len(offers)
    loads = [present[place].load if place in present else 0.0 for place in range(len(offers))]
    places = {place: _place_of(place, present, loads, quanta, byte_time, capacity) for place in present}
    is_overloaded = sum(loads) > capacity + 1e-6
    scale = 1.0 if sum(loads) >= capacity or quanta[0] == inf else _conserving(present, places, capacity)
    calm, found = _calm(list(present.values())), [ClassQueueing()] * len(offers)
    for place, offer in present.items():
        share, spread, first, *_ = places[place]
        if share <= STARVED:
            continue
        # Packets that came one behind the other by a link no faster have already waited for each other.
        paced = sum(feed.load for feed in offer.feeds.values() if feed.peak <= 1 + 1e-9) / offer.load
        first *= 1 if is_overloaded else 1 - min(paced, 1) * max(1 - calm, 0)
        # But a small one then comes just behind a large one, and catches up with it.
        larger = sum(min(one.load, 1) * max(one.time - offer.time, 0) for one in present.values())
        first += 0 if is_overloaded else min(paced, 1) * larger
        busy = min(sum(loads), capacity) - min(offer.load, share)
        among = places[place]._replace(spread=max(spread * scale * calm, _SMOOTHEST), first=first)
        own = _in_queue(offer, among, busy)
        spells = _spells(place, present, loads, quanta, byte_time, capacity, 1 if is_overloaded else calm)
        lost = sum(lost_while_blocked(offer.load, offer.places, _peak(offer), spell) for spell in spells)
        # An overloaded class would lose its excess anyway.
        found[place] = own._replace(loss=max(own.loss, 1 - (1 - lost) * max(offer.load / share, 1)))
    return found


def _peak(offer: Offer) -> float:
    return offer.load + sum(feed.peak - feed.load for feed in offer.feeds.values())


def _spells(
    place: int,
    offers: dict[int, Offer],
    loads: list[float],
    quanta: Sequence[float],
    byte_time: float,
    capacity: float,
    calm: float,
) -> Iterator[Spell]:
    """For each other class, how it keeps this one from the link."""
    own, served = offers[place], divided(capacity, loads, quanta)
    others = {other: offer for other, offer in offers.items() if other != place}
    ahead = min(sum(served[:place]) / capacity, _NEARLY_FULL)
    busy = {
        one: min(loads[one] / max(if_greedy(capacity, loads, quanta, one)[one], STARVED), 1) for one in others
    }
    most = {one: max(quanta[one] * byte_time / offer.usual_time, 1) for one, offer in others.items()}
    turns = {one: others[one].usual_time * min(1 / max(1 - busy[one], STARVED), most[one]) for one in others}
    for other, offer in others.items():
        spell = Spell(served[other], offer.time / own.time, offer.sizes)
        if quanta[place] < inf:
            rest = sum(busy[one] * turns[one] for one in others if one != other) / own.time
            credit = quanta[place] * byte_time / own.time
            yield spell._replace(again=busy[other] * min(calm, 1), most=most[other], rest=rest, credit=credit)
        elif other < place:
            time = spell.time / (1 - max(ahead - served[other], 0))
            yield spell._replace(time=time, again=served[other] * min(calm, 1), most=inf)
        else:
            # The classes before it first send what came meanwhile.
            yield spell._replace(time=spell.time / (1 - ahead))


def _within_peak(offers: dict[int, Offer]) -> dict[int, Offer]:
    """What comes by links that together are no faster builds no queue, even if it just fills this one."""
    feeds = [(way, feed) for offer in offers.values() for way, feed in offer.feeds.items()]
    load, peaks = sum(offer.load for offer in offers.values()), {way: feed.peak for way, feed in feeds}
    steady = load - sum(feed.load for _, feed in feeds)
    if load <= _NEARLY_FULL or steady + sum(peaks.values()) > 1 + 1e-6:
        return offers
    return {place: offer._replace(load=offer.load * _NEARLY_FULL / load) for place, offer in offers.items()}


def _place_of(
    place: int,
    offers: dict[int, Offer],
    loads: list[float],
    quanta: Sequence[float],
    byte_time: float,
    capacity: float,
) -> _Place:
    own, others = offers[place], [other for other in offers if other != place]
    greedy, served = if_greedy(capacity, loads, quanta, place), divided(capacity, loads, quanta)
    share = max(greedy[place], STARVED)
    # What is left, on average, of a packet that is being sent.
    remains = {other: served[other] * offers[other].usual_time / 2 for other in others}
    own_remains = max(share, own.load) * own.usual_time / 2
    if quanta[place] == inf:
        ahead = sum(remains[other] for other in others if other < place)
        behind = sum(remains[other] for other in others if other > place)
        # Short queues cut the busy periods of the classes before it short.
        first = ahead / hypot(share, 2 / (own.places + 2)) + behind / max(share - own.load, STARVED)
        if ahead or not behind:
            return _Place(share, 1 + ahead / own_remains, first / share)
        # Nothing goes ahead of it, so it waits for no more than one packet of another class.
        square = sum(served[other] * offers[other].usual_time ** 2 / 3 for other in others)
        longest = max(offers[other].time * offers[other].sizes[-1][0] for other in others)
        return _Place(share, 1.0, first / share, max(square - behind**2, 0.0), longest)
    # A class goes ahead of it in so far as that one is within its own share.
    level = share / quanta[place]
    ahead = sum(remains[other] * max(1 - loads[other] / (level * quanta[other]), 0) for other in others)
    round_ = _rest_of_round(place, offers, loads, quanta, byte_time, capacity)
    return _Place(share, 1 + ahead / own_remains, *round_)


def _rest_of_round(
    place: int,
    offers: dict[int, Offer],
    loads: list[float],
    quanta: Sequence[float],
    byte_time: float,
    capacity: float,
) -> tuple[float, float, float]:
    """Its mean, variance and most: the rest of one class's turn, and the turns of others that wait."""
    served = divided(capacity, loads, quanta)
    left, without = max(capacity - served[place], STARVED), [*loads[:place], 0.0, *loads[place + 1 :]]
    rest = square = waiting = variance = most = 0.0
    for other in offers.keys() - {place}:
        time, quantum = offers[other].usual_time, quanta[other] * byte_time
        is_busy = min(loads[other] / max(if_greedy(left, without, quanta, other)[other], STARVED), 1)
        is_served = min(served[other] / left, is_busy)
        # A turn ends with the class's quantum, or sooner if its queue runs dry.
        until_dry = time / max(1 - is_busy, STARVED)
        runs_dry = -expm1(-max(quantum - time, 0) / max(until_dry - time, STARVED))
        turn = time + (until_dry - time) * runs_dry
        # Turns that run dry are of very uneven lengths.
        rest, square = rest + is_served * turn / 2, square + is_served * turn**2 * (1 + runs_dry) / 3
        waiting += (is_busy - is_served) * turn
        variance += (is_busy - is_served) * (1 - is_busy) * turn**2
        most += max(quantum, time)
    return rest + waiting, max(square - rest**2, 0.0) + variance, most


def _conserving(offers: dict[int, Offer], places: dict[int, _Place], capacity: float) -> float:
    """The factor by which the classes together hold as much work as one queue would (Kleinrock's law)."""
    load = sum(offer.load for offer in offers.values())
    work = load * sum(one.load * one.usual_time / 2 for one in offers.values()) / (capacity - load) / capacity
    queued = 0.0
    for place, offer in offers.items():
        share, spread, first, *_ = places[place]
        work -= offer.load * first
        queued += offer.load**2 * spread * offer.usual_time / 2 / share / max(share - offer.load, STARVED)
    return max(work / queued, 0.0)


def _calm(offers: list[Offer]) -> float:
    """How long all of this would wait in one queue, beside Poisson traffic of the same load and sizes."""
    load = sum(offer.load for offer in offers)
    time, scale = load / sum(offer.load / offer.time for offer in offers), min(_NEARLY_FULL / load, 1)
    feeds: dict[int, Feed] = {}
    packets: dict[int, float] = {}
    for offer in offers:
        for way, feed in offer.feeds.items():
            together = feeds.get(way, Feed(0.0)).load + feed.load * scale
            feeds[way] = Feed(together, feed.peak, feed.bunching * offer.time / time)
        for size, share in offer.sizes:
            kind = round(1_000 * size * offer.time / time) + 1
            packets[kind] = packets.get(kind, 0.0) + share * offer.load / offer.time
    sizes, load = size_mix(packets), load * scale
    poisson = queueing(load, inf, [Feed(load)], sizes).mean
    return queueing(load, inf, list(feeds.values()), sizes).mean / poisson if poisson else 1.0


def _in_queue(offer: Offer, place: _Place, busy: float) -> ClassQueueing:
    """`busy` is the share of the time for which the link sends other classes."""
    (share, spread, first, by_others, longest_first), largest = place, offer.sizes[-1][0]
    load, time = offer.load / share, offer.time / share
    # More varied work fills a queue as fewer and larger packets would, but never as under four of them.
    shorter = (offer.places + 0.5) / min(spread, 1 + offer.places / 4) - 0.5
    loss, mean, variance = queueing(load, shorter, [Feed(load)], offer.sizes, offer.counts_packets)
    full = offer.places * (largest if offer.counts_packets else 1) * time
    mean = min(mean * spread, offer.places) * time
    variance = min(variance * (spread * time) ** 2, mean * (full - mean) if 0 < mean < inf else 0.0)
    by_others += (1 - share) * time * mean if mean < inf else 0.0
    if longest_first < inf:
        # Where the round is most of the wait, a deep buffer that stays empty does not lengthen its tail.
        reach = full if variance > by_others else min(full, mean + _REACH * sqrt(variance))
        return ClassQueueing(loss, mean + first, variance + by_others, reach + max(longest_first, 2 * first))
    by_others += first**2 * (4 / 3 / busy - 1 + 2 * (1 - share)) if busy > STARVED else 0.0
    return ClassQueueing(loss, mean + first, variance + by_others, full + first + _REACH * sqrt(by_others))
