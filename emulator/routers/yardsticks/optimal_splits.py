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
            flow_by = {port: flow for port, flow in zip(exits, row, strict=True) if flow}
            if used := sorted(flow_by, key=flow_by.__getitem__, reverse=True):
                self.forwarding_table[destination] = Split(used, [flow_by[port] for port in used], pause_ms=0)
                self.routes[destination] = used[0]

    def other_next_hops(self, destination: int) -> list[Port]:
        return self.forwarding_table[destination].exits[1:] if destination in self.forwarding_table else []
