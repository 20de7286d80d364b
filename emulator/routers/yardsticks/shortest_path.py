"""Static shortest paths: the baseline that never adapts."""

from emulator.routers.declarations import NotInherited
from emulator.routers.interface import Router
from emulator.routers.port import Port


class ShortestPath(Router):
    """Fixed shortest paths on the start-up map; never adapts."""

    sees = "start-up map"
    follows_metrics = True
    keeps_order = True
    revision: int = 0
    _fills_exit_table = NotInherited()

    def start(self) -> None:
        self.revision += 1
        exits: dict[int | None, Port] = {port.link: port for port in self.exits}
        self._next_hops: list[Port | None] = self.exit_table if self._fills_exit_table else []
        self._next_hops[:] = map(exits.get, self.map.first_links(self.node))

    def next_hop(self, destination: int) -> Port | None:
        return self._next_hops[destination]
