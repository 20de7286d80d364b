"""Q-routing, from Boyan and Littman, "Packet Routing in Dynamically Changing Networks" (NIPS 6, 1994)."""

from pydantic import Field

from emulator.routers.interface import Router
from emulator.routers.learners.echoing import Echo, TimingRouter
from emulator.routers.port import Port


class QRouting(TimingRouter):
    """Classic Q-routing: every packet is answered by an echo that updates one estimate."""

    class Settings(Router.Settings):
        eta: float = Field(0.5, gt=0, le=1, description="learning rate")

    settings: Settings

    def on_message(self, port: Port, message: Echo) -> None:
        d, hop_time, remaining = message
        q = self.q[port]
        q[d] += self.settings.eta * (hop_time + remaining - q[d])
