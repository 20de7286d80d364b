"""Predictive Q-routing (Choi and Yeung, NIPS 8, 1996): guess that a path has recovered, and try it."""

from collections import defaultdict
from dataclasses import dataclass
from math import inf

from pydantic import Field

from emulator.routers.interface import DRAINED_MS, Router
from emulator.routers.learners.echoing import Echo, TimingRouter
from emulator.routers.port import Port

# Echoes can come at one instant, and a rate needs a time to divide by.
_SHORTEST_GAP_MS = 1.0


@dataclass
class Memory:
    """The paper's B, R and U: the lowest Q seen, its rate of recovery, and when it was last updated."""

    best: float = inf
    recovery: float = 0.0
    updated_at: float = 0.0


class PredictiveQ(TimingRouter):
    """Q-routing that probes a path again once its estimate should have recovered."""

    class Settings(Router.Settings):
        alpha: float = Field(1.0, gt=0, le=1, description="learning rate")
        beta: float = Field(0.7, ge=0, le=1, description="how fast a recovery rate is learned")
        gamma: float = Field(0.9, ge=0, le=1, description="how much of it is kept when Q rises")

    settings: Settings

    def start(self) -> None:
        super().start()
        self.memory: defaultdict[Port, dict[int, Memory]] = defaultdict(lambda: defaultdict(Memory))

    def on_port_gone(self, port: Port) -> None:
        super().on_port_gone(port)
        self.memory.pop(port, None)

    def greedy(self, destination: int) -> Port | None:
        """By the estimates as they should have recovered."""
        predicted = {
            port: self._predicted(port, destination) + DRAINED_MS * port.is_drained
            for port in self.working_exits(destination)
        }
        least = min(predicted.values(), default=inf)
        best = [port for port in predicted if predicted[port] == least]
        return self.random.choice(best) if best else None

    def _predicted(self, port: Port, d: int) -> float:
        q, memory = self.q[port][d], self.memory[port].get(d)
        return max(q + (self.now - memory.updated_at) * memory.recovery, memory.best) if memory else q

    def on_message(self, port: Port, message: Echo) -> None:
        d, hop_time, remaining = message
        q, memory, settings = self.q[port], self.memory[port][d], self.settings
        delta = hop_time + remaining - q[d]
        q[d] += settings.alpha * delta
        memory.best = min(memory.best, q[d])
        if delta < 0:
            memory.recovery += settings.beta * delta / max(self.now - memory.updated_at, _SHORTEST_GAP_MS)
        elif delta > 0:
            memory.recovery *= settings.gamma
        memory.updated_at = self.now
