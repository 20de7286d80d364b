"""The best that any fixed routing can do."""

from emulator.planning.lp.least_delay import least_delay_flows
from emulator.routers.port import Port
from emulator.routers.split import Split
from emulator.routers.yardsticks.oracle import Oracle


class OptimalSplits(Oracle):
    """The splits of least delay for the mean demands, solved again the moment a change is detected."""

    sees_demands = True
    keeps_order = False

    def start(self) -> None:
        """A destination for which the solution sends nothing through here keeps its shortest path."""
        super().start()
        self.forwarding_table.clear()
        flows = self.demand_forecast.once(least_delay_flows)
        exits = [port for port in self.exits if port.arc < flows.shape[1]]
        for destination, row in enumerate(flows[:, [port.arc for port in exits]].tolist()):
            if used := sorted(
                (pair for pair in zip(row, exits, strict=True) if pair[0]), key=lambda pair: -pair[0]
            ):
                self.forwarding_table[destination] = Split(
                    [port for _, port in used], [flow for flow, _ in used], pause_ms=0
                )
                self.routes[destination] = used[0][1]

    def other_next_hops(self, destination: int) -> list[Port]:
        return self.forwarding_table[destination].exits[1:] if destination in self.forwarding_table else []
