"""BIRD's OSPF."""

from emulator.linux.addresses import PORTS, address_of
from emulator.network.topology import GREATEST_OSPF_METRIC
from emulator.routers.daemons.orders import Call, Start, Step, Write, interface_of
from emulator.routers.daemons.router import DaemonRouter
from emulator.routers.daemons.settings import BirdOspfSettings
from emulator.routers.daemons.software import bird_socket, birdc_at, path_of
from emulator.routers.port import Port


class BirdOspf(DaemonRouter):
    """BIRD's real OSPF daemon, in real time."""

    class Settings(BirdOspfSettings):
        pass

    settings: BirdOspfSettings
    program, greatest_metric = "bird", GREATEST_OSPF_METRIC

    def start_steps(self) -> list[Step]:
        file, bird, control = self._file(), path_of("bird"), bird_socket(self.node)
        check = [Call([bird, "-c", file.path, "-p"])] * bool(self.own_files)
        return [file, *check, Start([bird, "-f", "-s", control, "-c", file.path], control)]

    def port_steps(self, ports: list[Port], are_new: bool) -> list[Step]:
        if self.whole_file:
            self.shared.warn(
                f"the whole configuration of {self.shared.names[self.node]} is yours, "
                "so its new metrics, drains and links were not written into it"
            )
            return []
        return [self._file(), Call([*birdc_at(self.node), "configure"])]

    def _file(self) -> Write:
        own = "".join(f'include "{path}";\n' for path in self.own_files)
        return Write(f"{self.home}/bird.conf", own if self.whole_file else self._written() + own)

    def _written(self) -> str:
        settings, paths = self.settings, "yes limit 64" if self.settings.ecmp else "no"
        hello, dead = settings.detection
        bfd = f'protocol bfd {{ interface "*" {{ interval {hello} ms; multiplier {dead // hello}; }}; }}'
        lines = [
            f"router id {address_of(self.node)};",
            "protocol device {}",
            f"protocol kernel {{ ipv4 {{ export all; }}; merge paths {paths}; }}",
            *[bfd] * settings.bfd,
            f'protocol ospf {{ ecmp {paths}; area 0 {{ interface "lo" {{ stub; }};',
            # Or a link that comes up is advertised at once, and its neighbour only 5 s later.
            f"  stubnet {PORTS} {{ hidden; summary; }};",
            *map(self._interface, self.ports),
            "}; }\n",
        ]
        return "\n".join(lines)

    def _interface(self, port: Port) -> str:
        hello, dead = self.settings.protocol_timers
        return (
            f'  interface "{interface_of(port.arc)}" {{ type ptp; '
            f"cost {self.shared.metric(port.metric, port.is_drained)}; hello {hello}; dead {dead}; "
            f"retransmit {self.settings.retransmit_ms // 1_000}; {'bfd yes; ' * self.settings.bfd}}};"
        )
