"""Link-state routing as a traffic engineer would set it up."""

from pydantic import Field

from emulator.network.packet import Packet
from emulator.planning.metrics.tuned_weights import tuned_weights
from emulator.routers.port import Port
from emulator.routers.protocols.link_state import LinkState
from emulator.routers.split import Split

_PAUSE_MS, _SLACK_PACKETS = 10, 2


class TunedLinkState(LinkState):
    """`link-state` with fast reroute, and with whole weights searched for the scenario's mean demands."""

    class Settings(LinkState.Settings):
        fast_reroute: bool = Field(True, description="as for `link-state`")

    sees_demands = True
    # It follows its own weights, and not the network's.
    follows_metrics = False
    keeps_order = False

    def start(self) -> None:
        forecast = self.demand_forecast
        self.weights: list[float] = [] if forecast.links_move else forecast.once(tuned_weights).tolist()
        self.splits: dict[tuple[int, tuple[Port, ...]], Split] = {}
        super().start()

    def metric_of(self, port: Port) -> float:
        """A link that is added later gets the middle weight. No fixed weights suit links that move."""
        if not (weights := self.weights):
            return port.metric
        weight = weights[port.arc] if port.arc < len(self.weights) else sorted(weights)[len(weights) // 2]
        return weight + (round(port.metric) if port.is_drained else 0)

    def hashed_exit(self, packet: Packet) -> None:
        return None

    def among_equals(self, next_hops: list[Port], packet: Packet) -> Port:
        """The weights assume an even split, which a few large conversations would spoil in a plain hash.

        TCP is hashed all the same, since reordering would cost it more.
        """
        if packet.is_tcp:
            return super().among_equals(next_hops, packet)
        key = packet.destination, tuple(next_hops)
        if key not in self.splits:
            self.splits[key] = Split(
                next_hops, pause_ms=_PAUSE_MS, slack=_SLACK_PACKETS, salt=self.random.getrandbits(29)
            )
        return self.splits[key].pick(packet, self.now)
