"""What each incident did to the routes: how long they were broken, and where the named flows went."""

from collections import defaultdict
from collections.abc import Callable
from typing import NamedTuple

from emulator.engine.measures.routes import (
    Route,
    broken_pair,
    has_dead_end,
    is_broken,
    preferred_route,
    revisions,
)
from emulator.engine.views import NetworkView
from emulator.network.units import MS, NEVER, US
from emulator.scenario.faults.state import NOBODY
from emulator.scenario.plan import Plan

RESOLUTION = 1 * MS
# Routes that work are watched, less often the longer they have been still.
_FIRST_WATCH, _LONGEST_WATCH, _WATCH_GROWTH = 10 * MS, 100 * MS, 20
# Following every route is slow, so where they keep changing a large network has long rests between looks.
_REST_A_ROUTE = 100 * US


class Recovery:
    """Times how long it takes, after each change, until every reachable pair's preferred route works.

    Routes that break again before the next change are that same change's doing.
    """

    def __init__(self, network: NetworkView, keeps_one_path: bool) -> None:
        self._network, self._keeps_one_path = network, keeps_one_path
        self._longest: dict[int, int] = {}
        self._broken_since: dict[int, int] = {}
        self._latest: dict[int, int] = {}
        self._checked_at = 0
        self._check_at = NEVER
        # One pair known to be broken. While it stays so, there is no need to look at the others.
        self._witness: tuple[int, int] | None = None
        # The routers' revisions when all routes were last seen to work, and when they are next worth a look.
        self._revisions: list[object] = []
        self._revised_at = self._rests_until = 0
        # Called when routes have moved after a change, and all of them work.
        self.on_moved: Callable[[], object] = object

    @property
    def is_waiting(self) -> bool:
        """For broken routes to mend."""
        return bool(self._broken_since)

    def time(self, incident: int) -> int | None:
        """For an incident of many changes, the longest. None if the run ended first."""
        return None if incident in self._broken_since else self._longest.get(incident, 0)

    def next_check(self, next_activity: Callable[[], int]) -> int:
        """Routes change only when something happens, so quiet stretches are skipped.

        A check that is due stays due, or an observer's pause just after that activity would put it off.
        """
        if self._broken_since:
            steps = max(next_activity() - self._checked_at, 0) // RESOLUTION + 1
            self._check_at = min(self._check_at, self._checked_at + RESOLUTION * steps)
        return self._check_at

    def changed(self, incidents: set[int]) -> None:
        now = self._network.now
        for incident in incidents:
            self._broken_since.setdefault(incident, now)
        # Where links move, routes break and mend all the time through no incident's fault.
        self._latest = {} if self._network.schedule.moves else dict.fromkeys(incidents, now)
        self._witness = None
        self.check()

    def check(self) -> None:
        now = self._checked_at = self._network.now
        self._check_at = NEVER
        if self._broken_since:
            if not self._all_work():
                return
            for incident, since in self._broken_since.items():
                self._longest[incident] = max(self._longest.get(incident, 0), now - since)
            self._broken_since.clear()
            self._revisions, self._revised_at = revisions(self._network), now
            self.on_moved()
        elif self._latest and self._has_broken_again():
            self._broken_since = self._latest.copy()
            return
        if self._latest:
            step = min(max((now - self._revised_at) // _WATCH_GROWTH, _FIRST_WATCH), _LONGEST_WATCH)
            self._check_at = max(now + step // RESOLUTION * RESOLUTION, self._rests_until)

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
        network = self._network
        if self._witness and is_broken(network, *self._witness):
            return False
        self._witness = broken_pair(network, self._witness[1] if self._witness else 0)
        return self._witness is None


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
