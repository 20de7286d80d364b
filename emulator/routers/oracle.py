"""Shortest paths that no protocol can beat on speed."""

from emulator.routers.shortest_path import ShortestPath


class Oracle(ShortestPath):
    """Shortest paths on the live map, recomputed everywhere the moment a change is detected."""

    sees = "live map"
    follows_metrics = False

    def on_map(self) -> None:
        self.start()
