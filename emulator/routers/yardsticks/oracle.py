"""Shortest paths that no protocol can beat on speed."""

from emulator.routers.declarations import NotInherited
from emulator.routers.interface import Router
from emulator.routers.port import Port


class Oracle(Router):
    """Shortest paths on the live map, recomputed everywhere the moment a change is detected."""

    sees = "live map"
    keeps_order = True
    revision: int = 0
    _fills_exit_table = NotInherited()

    def start(self) -> None:
        self.revision += 1
        # Looked up when first needed, as a moving map changes ten times a second.
        self.routes: dict[int, Port | None] = {}
        self.exit_table[:] = [None] * self.endpoint_count if self._fills_exit_table else []

    def on_map(self) -> None:
        self.start()

    def next_hop(self, destination: int) -> Port | None:
        if destination not in self.routes:
            link = self.map.first_link(self.node, destination)
            self.routes[destination] = next((port for port in self.exits if port.link == link), None)
            if self.exit_table:
                self.exit_table[destination] = self.routes[destination]
        return self.routes[destination]
