"""Q-routing with a linear function in place of the table.

Q(d, y) = w · φ(d, y) is the time to reach d by way of neighbour y. Each node has four weights, shared by all
destinations, and learns them from echoes by normalised temporal-difference steps.
"""

import numpy as np

from emulator import HOLD, Router

FAR = 2_000.0  # ms; a distance this long means no route
ADVERTISE_MS, DEAD_MS, NEWS_GAP_MS = 100, 350, 2


class LinearQ(Router):
    class Settings(Router.Settings):
        step: float = 0.02
        echo_share: float = 0.1

    can_freeze = True

    def start(self):
        self.weights = np.array([1.0, 1.0, 0.0, 0.0])
        self.distances = {}  # by exit: idle distance to every node through it
        self.congestion = {}  # by exit: the mean wait at the neighbour's own exits
        self.heard_at = {}
        self.distance = self.least_distances()
        self.news_is_due = False
        self.advertise_regularly()

    # The function and its learning

    def features(self, destination, port):
        distance, congestion = self.distances[port][destination], self.congestion[port]
        return np.array([distance, port.wait, congestion, congestion * distance / (distance + 10)])

    def greedy(self, destination):
        """Only neighbours nearer to the destination are candidates, so bad weights cannot make a loop."""
        nearer = [
            port
            for port, distances in self.distances.items()
            if distances[destination] - port.cost < self.distance[destination] < FAR
        ]
        return min(nearer, key=lambda port: self.weights @ self.features(destination, port), default=None)

    def next_hop(self, destination):
        return self.greedy(destination)

    def forward(self, packet, came_by):
        port = self.greedy(packet.destination)
        if port and not self.is_frozen and self.random.random() < self.settings.echo_share:
            packet.tag = self.features(packet.destination, port), self.now
        return port or (HOLD if self.now < DEAD_MS else None)

    def on_packet(self, packet, came_by):
        if packet.tag:
            (features, sent_at), packet.tag = packet.tag, None
            onward = self.greedy(packet.destination)
            if onward or packet.destination == self.node:
                rest = self.weights @ self.features(packet.destination, onward) if onward else 0.0
                self.send(came_by, ("echo", features, self.now - sent_at + rest), size=24)

    def learn(self, features, target):
        error = target - self.weights @ features
        self.weights = (self.weights + self.settings.step * error * features / (features @ features)).clip(0)

    def save_state(self):
        return {"weights": self.weights}

    def load_state(self, arrays):
        self.weights = arrays["weights"]

    # The features' raw material: a plain distance vector, with poisoned reverse

    def on_message(self, port, message):
        kind, values, number = message
        if kind == "echo":
            self.learn(values, number)
        elif port.is_exit and port.up:
            self.distances[port], self.congestion[port] = values + port.cost, number
            self.heard_at[port] = self.now
            self.update()

    def on_signal(self, port):
        self.distances.pop(port, None)
        self.update()

    def least_distances(self):
        least = np.min([np.full(self.node_count, FAR), *self.distances.values()], axis=0)
        least[self.node] = 0
        return least

    def update(self):
        before, self.distance = self.distance, self.least_distances()
        if (before != self.distance).any() and not self.news_is_due:
            self.news_is_due = True
            self.after(NEWS_GAP_MS, self.advertise)

    def advertise_regularly(self):
        self.distances = {
            y: far for y, far in self.distances.items() if self.now - self.heard_at[y] < DEAD_MS
        }
        self.update()
        self.advertise()
        self.after(ADVERTISE_MS, self.advertise_regularly)

    def advertise(self):
        self.news_is_due = False
        self.release()
        congestion = np.mean([port.wait for port in self.exits] or [0.0])
        for port in self.ports:
            told = np.where(self.distances.get(port, FAR) == self.distance, FAR, self.distance)
            self.send(port, ("distances", told, congestion), size=24 + 4 * self.node_count)
