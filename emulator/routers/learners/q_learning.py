"""Gilbert's distributed Q-learning ("Routing in a sparse graph"), learning from live packets.

The article's Q is a reward, minus the cost. This table holds the cost itself, so the lowest wins.
"""

from pydantic import Field

from emulator.network.packet import Packet
from emulator.routers.interface import Decision, Router
from emulator.routers.learners.echoing import Echo, EchoingRouter
from emulator.routers.port import Port


class QLearning(EchoingRouter):
    """Epsilon-greedy Q-learning of link costs from live packets; can start from a trained model."""

    class Settings(Router.Settings):
        alpha: float = Field(0.5, gt=0, le=1, description="learning rate")
        gamma: float = Field(1.0, gt=0, le=1, description="discount")
        epsilon: float = Field(0.02, ge=0, le=1, description="chance of taking any exit")

    settings: Settings

    def forward(self, packet: Packet, came_by: Port | None) -> Decision:
        explores = not self.is_frozen and self.random.random() < self.settings.epsilon
        if explores and (working := self.working_exits(packet.destination)):
            return self.random.choice(working)
        return self.greedy(packet.destination)

    def on_packet(self, packet: Packet, came_by: Port) -> None:
        self.echo(packet.destination, came_by, hop_time=came_by.cost)

    def on_message(self, port: Port, message: Echo) -> None:
        d, cost, remaining = message
        q, alpha, gamma = self.q[port], self.settings.alpha, self.settings.gamma
        q[d] = (1 - alpha) * q[d] + alpha * (cost + gamma * remaining)
