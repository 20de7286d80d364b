"""What each incident did to the routes: how long they were broken, and where the named flows went."""

from collections import defaultdict
from collections.abc import Callable
from operator import ne
from typing import NamedTuple

import numpy as np

from emulator.engine.measures.route_replay import RouteReplay
from emulator.engine.measures.routes import (
    Route,
    broken_pairs,
    has_dead_end,
    is_broken,
    preferred_route,
    revisions,
)
from emulator.engine.views import NetworkView
from emulator.network.units import MS, NEVER, US
from emulator.routers.interface import Router
from emulator.scenario.faults.state import NOBODY
from emulator.scenario.plan import Plan

RESOLUTION = 1 * MS
# A pause comes before the events of its instant, so to see what they did takes a look this much later.
JUST_AFTER = 1
# Routes that work are watched, less often the longer they have been still.
_FIRST_WATCH, _LONGEST_WATCH, _WATCH_GROWTH = 10 * MS, 100 * MS, 20
# Following every route is slow, so where they keep changing a large network has long rests between looks.
_REST_A_ROUTE = 100 * US
_MOST_WITNESSES = 16


class Recovery:
    """Times how long it takes, after each change, until every reachable pair's preferred route works.

    Routes that break again before the next change are that same change's doing.
    """

    def __init__(self, network: NetworkView, router: type[Router]) -> None:
        self._network, self._router, self._keeps_one_path = network, router, router.keeps_order
        # While routes work, it sees what happens between the looks. It starts from the hops last read.
        self._replay: RouteReplay | None = None
        self._hops = np.zeros((len(network.nodes), network.endpoint_count), np.int32)
        self._longest: dict[int, int] = {}
        self._broken_since: dict[int, int] = {}
        self._latest: dict[int, int] = {}
        self._checked_at = 0
        self._check_at = NEVER
        # Some pairs that were broken. While one stays so, there is no need to look at the others.
        self._witnesses: list[tuple[int, int]] = []
        # The routers' revisions when all routes were last seen to work, and when they are next worth a look.
        self._revisions: list[object] = []
        self._revised_at = self._rests_until = 0
        # Called when routes have moved after a change, and all of them work.
        self.on_moved: Callable[[], object] = object

    @property
    def is_waiting(self) -> bool:
        """For broken routes to mend."""
        return bool(self._broken_since)

    @property
    def is_due(self) -> bool:
        return self._network.now >= self._check_at

    def time(self, incident: int) -> int | None:
        """For an incident of many changes, the longest. None if the run ended first."""
        return None if incident in self._broken_since else self._longest.get(incident, 0)

    def next_check(self, next_activity: Callable[[], int]) -> int:
        """Routes change only when something happens, so quiet stretches are skipped.

        A check that is due stays due, or an observer's pause just after that activity would put it off.
        """
        if self._broken_since:
            steps = -(-max(next_activity() - self._checked_at, 0) // RESOLUTION)
            self._check_at = min(self._check_at, self._checked_at + (RESOLUTION * steps or JUST_AFTER))
        return self._check_at

    def before_change(self) -> None:
        """The routes' moves so far must be judged by the links as they were."""
        if self._replay_finds_break():
            self._broken_since = self._latest.copy()
        self._stop_replay()

    def changed(self, incidents: set[int]) -> None:
        now = self._checked_at = self._network.now
        for incident in incidents:
            self._broken_since.setdefault(incident, now)
        # Where links move, routes break and mend all the time through no incident's fault.
        self._latest = {} if self._network.schedule.moves else dict.fromkeys(incidents, now)
        self._witnesses = []
        self.check()

    def check(self) -> None:
        if self._network.now != self._checked_at + JUST_AFTER:
            self._checked_at = self._network.now
        now, self._check_at = self._checked_at, NEVER
        if self._broken_since:
            if not self._all_work():
                return
            self._note_mended(self._broken_since, now)
            self._broken_since.clear()
            self._start_replay()
            self._revisions, self._revised_at = revisions(self._network), now
            self.on_moved()
        elif self._latest and (self._replay_finds_break() or self._has_broken_again()):
            self._broken_since = self._latest.copy()
            self._stop_replay()
            return
        if self._latest:
            self._check_at = max(now + _rest_after(now - self._revised_at), self._rests_until)

    def _note_mended(self, broken_since: dict[int, int], at: int) -> None:
        for incident, since in broken_since.items():
            self._longest[incident] = max(self._longest.get(incident, 0), at - since)

    def _start_replay(self) -> None:
        router = self._router
        if self._latest and all(node.routes.revision for node in self._network.nodes):
            # Routes that also move outside a node's own events are noted late, and could seem to loop.
            is_timely = not (router.Shared.period_ms or router.learns_from_packets)
            self._replay = RouteReplay(self._network, self._hops.copy(), self._keeps_one_path and is_timely)

    def _stop_replay(self) -> None:
        if self._replay:
            self._replay.stop()
        self._replay = None

    def _replay_finds_break(self) -> bool:
        """One that still lasts. Those that are over are counted."""
        if self._replay and (mended_at := self._replay.play()) is not None:
            changed_at = max(self._latest.values())
            self._note_mended(self._latest, mended_at + (changed_at - mended_at) % RESOLUTION)
        return self._replay is not None and self._replay.is_broken

    def _has_broken_again(self) -> bool:
        network = self._network
        if (latest := revisions(network)) == self._revisions:
            return False
        self._revisions, self._revised_at = latest, network.now
        # Where a router shares its load, the largest shares can loop for a moment while every packet arrives.
        if not self._all_work() if self._keeps_one_path else has_dead_end(network):
            return True
        if self._keeps_one_path:
            self.on_moved()
        self._rests_until = network.now + _REST_A_ROUTE * len(network.nodes) * network.endpoint_count
        return False

    def _all_work(self) -> bool:
        network, destination = self._network, 0
        while self._witnesses:
            if is_broken(network, *self._witnesses[-1]):
                return False
            _, destination = self._witnesses.pop()
        self._witnesses = next(broken_pairs(network, destination, self._hops), [])[:_MOST_WITNESSES]
        return not self._witnesses


class RouteChanges:
    """Counts the preferred next hops that are seen to change, from `start` on."""

    def __init__(self, network: NetworkView, start: int) -> None:
        self.count, self.next_look = 0, start
        self._network, self._changed_at = network, start
        self._revisions: list[object] = [None] * len(network.nodes)
        self._next_hops: dict[int, list[int]] = {}

    def look(self) -> None:
        network, count_before = self._network, self.count
        before, self._revisions = self._revisions, revisions(network)
        for node, old, new in zip(network.nodes, before, self._revisions, strict=True):
            if old != new:
                hops = node.routes.next_channels(network.endpoints, network.now)
                self.count += sum(map(ne, hops, self._next_hops.get(node.index, hops)))
                self._next_hops[node.index] = hops
        if self.count > count_before:
            self._changed_at = network.now
        self.next_look = network.now + _rest_after(network.now - self._changed_at)


def _rest_after(stillness: int) -> int:
    return min(max(stillness // _WATCH_GROWTH, _FIRST_WATCH), _LONGEST_WATCH) // RESOLUTION * RESOLUTION


class Sighting(NamedTuple):
    at: int
    after_incident: int | None
    route: Route


class RouteLog:
    """Each named flow's route, whenever a look finds that it has changed."""

    def __init__(self, network: NetworkView) -> None:
        self.sightings: defaultdict[int, list[Sighting]] = defaultdict(list)
        self._network = network

    def look(self, plan: Plan, latest_incident: int) -> None:
        now, after = self._network.now, None if latest_incident == NOBODY else latest_incident
        for flow, pair in plan.flows.items():
            if min(plan.demands[flow].traffic.start, plan.scenario.duration) <= now:
                route, seen = preferred_route(self._network, *pair), self.sightings[flow]
                if not seen or seen[-1].route != route:
                    seen.append(Sighting(now, after, route))
