from math import inf

from emulator import Router


class DistanceVector(Router):
    """Ten times a second, tell each neighbour how far away every node is."""

    def start(self):
        self.heard = {}
        self.advertise()

    def cost(self, port, destination):
        return port.cost + self.heard[port][destination] if port.up and port in self.heard else inf

    def next_hop(self, destination):
        best = min(self.exits, key=lambda port: self.cost(port, destination), default=None)
        return best if best and self.cost(best, destination) < inf else None

    def advertise(self):
        hops = [self.next_hop(node) for node in range(self.node_count)]
        for port in self.ports:  # A neighbour is not offered a route that leads back to it.
            costs = [inf if hop in (None, port) else self.cost(hop, node) for node, hop in enumerate(hops)]
            costs[self.node] = 0
            self.send(port, costs, size=4 * len(costs))
        self.after(100, self.advertise)

    def on_message(self, port, costs):
        self.heard[port] = costs
