"""What each incident did to the routes: how long they were broken, and where the named flows went."""

from typing import NamedTuple

from emulator.engine.calendar import NEVER
from emulator.engine.monitor import NOBODY
from emulator.engine.network import Network
from emulator.engine.routes import Route, broken_source, preferred_route
from emulator.network.units import MS

RESOLUTION = 1 * MS


class Recovery:
    """Times how long it takes, after each change, until every reachable pair's preferred route works."""

    def __init__(self, network: Network) -> None:
        self._network = network
        self._longest: dict[int, int] = {}
        self._broken_since: dict[int, int] = {}
        self._checked_at = 0
        # One pair known to be broken. While it stays so, there is no need to look at the others.
        self._witness: tuple[int, int] | None = None

    def time(self, incident: int) -> int | None:
        """For an incident of many changes, the longest. None if the run ended first."""
        return None if incident in self._broken_since else self._longest.get(incident, 0)

    def next_check(self, next_activity: int) -> int:
        """Routes change only when something happens, so quiet stretches are skipped."""
        if not self._broken_since:
            return NEVER
        return self._checked_at + RESOLUTION * (max(next_activity - self._checked_at, 0) // RESOLUTION + 1)

    def changed(self, incidents: set[int]) -> None:
        for incident in incidents:
            self._broken_since.setdefault(incident, self._network.calendar.now)
        self._witness = None
        self.check()

    def check(self) -> None:
        now = self._checked_at = self._network.calendar.now
        if self._broken_since and self._all_work():
            for incident, since in self._broken_since.items():
                self._longest[incident] = max(self._longest.get(incident, 0), now - since)
            self._broken_since.clear()

    def _all_work(self) -> bool:
        network, count = self._network, len(self._network.nodes)
        if self._witness and not preferred_route(network, *self._witness).works:
            return False
        first = self._witness[1] if self._witness else 0
        for destination in (*range(first, count), *range(first)):
            if (source := broken_source(network, destination)) is not None:
                self._witness = source, destination
                return False
        return True


class Sighting(NamedTuple):
    at: int
    after_incident: int | None
    route: Route


class RouteLog:
    """Each named flow's route, whenever a look finds that it has changed."""

    def __init__(self, network: Network, pairs: dict[int, tuple[int, int]]) -> None:
        self.pairs = pairs
        self.sightings: dict[int, list[Sighting]] = {flow: [] for flow in pairs}
        self._network = network

    def look(self, latest_incident: int) -> None:
        after = None if latest_incident == NOBODY else latest_incident
        for flow, pair in self.pairs.items():
            route, seen = preferred_route(self._network, *pair), self.sightings[flow]
            if not seen or seen[-1].route != route:
                seen.append(Sighting(self._network.calendar.now, after, route))
