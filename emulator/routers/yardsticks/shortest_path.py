"""Static shortest paths: the baseline that never adapts."""

from emulator.routers.interface import Router
from emulator.routers.port import Port


class ShortestPath(Router):
    """Fixed shortest paths on the start-up map; never adapts."""

    sees = "start-up map"
    follows_metrics = True
    keeps_order = True
    revision: int = 0

    def start(self) -> None:
        self.revision += 1
        exits: dict[int | None, Port] = {port.link: port for port in self.exits}
        # A subclass may forward in its own way.
        self._next_hops: list[Port | None] = self.exit_table if type(self) is ShortestPath else []
        self._next_hops[:] = map(exits.get, self.map.first_links(self.node))

    def next_hop(self, destination: int) -> Port | None:
        return self._next_hops[destination]
