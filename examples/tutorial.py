"""The routers of docs/tutorial.md, each a step beyond the last."""

from math import inf

from emulator import Router


class Wanderer(Router):
    def next_hop(self, destination):
        return None

    def forward(self, packet, came_by):
        return self.random.choice(self.exits)


class Gossip(Router):
    def start(self):
        self.heard = {}
        self.advertise()

    def cost(self, port, destination):
        return port.cost + self.heard[port][destination] if port in self.heard else inf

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


class Forgetful(Gossip):
    def on_signal(self, port):
        self.heard.pop(port, None)


class Watchful(Forgetful):
    def on_message(self, port, costs):
        if port.up:  # A link that is cut one way still brings messages.
            super().on_message(port, costs)
            self.after(250, self.expire, port, costs)

    def expire(self, port, costs):
        if self.heard.get(port) is costs:
            del self.heard[port]
