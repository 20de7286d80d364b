"""FRR's OSPF, IS-IS and BGP."""

import re
from abc import abstractmethod
from itertools import filterfalse
from typing import ClassVar
from unicodedata import combining, normalize

from emulator.linux.addresses import address_of, port_address
from emulator.network.topology import GREATEST_OSPF_METRIC
from emulator.routers.daemons.orders import Call, Configure, Start, Step, Write, interface_of, space_of
from emulator.routers.daemons.router import DaemonRouter
from emulator.routers.daemons.settings import (
    GREATEST_ISIS_METRIC,
    BgpSettings,
    DaemonSettings,
    FrrOspfSettings,
    IsisSettings,
)
from emulator.routers.daemons.software import path_of, vtysh_at
from emulator.routers.port import Port

# The daemons that a user's lines may call for.
_CALLED_FOR = {
    "bfdd": r"\bbfd\b",
    "staticd": r"^\s*ip route\b",
    **{f"{name}d": rf"^\s*router {name}\b" for name in ("ospf", "isis", "bgp", "rip")},
}
# Linux takes a port out of its groups when the carrier goes, and FRR 8.4 never puts it back.
_NO_NEXT_HOP_GROUPS = "no zebra nexthop kernel enable"
_FIRST_PRIVATE_AS = 64_512
_LONGEST_PREPEND = 100


class FrrRouter(DaemonRouter):
    program = "zebra"
    daemon: ClassVar[str]

    @abstractmethod
    def router_lines(self) -> list[str]: ...

    @abstractmethod
    def port_lines(self, port: Port) -> list[str]: ...

    @abstractmethod
    def metric_lines(self, port: Port) -> list[str]: ...

    def start_steps(self) -> list[Step]:
        settings, own = self.settings, "".join(file.text for file in self.own_files.values())
        wanted = [name for name, sign in _CALLED_FOR.items() if re.search(sign, own, re.M)]
        hostname = f"hostname {self._plain_name(self.node)}"
        described = [line for port in self.ports for line in self._description(port)]
        steps: list[Step] = [self._start("zebra", *["--ecmp", "1"] * (not settings.ecmp))]
        steps += [self._configure("zebra", [hostname, _NO_NEXT_HOP_GROUPS, *described])]
        steps += map(self._start, dict.fromkeys([*["bfdd"] * settings.bfd, *wanted, self.daemon]))
        if settings.bfd:
            hello, dead = settings.detection
            timers = [f"receive-interval {hello}", f"transmit-interval {hello}"]
            profile = ["bfd", "profile links", f"detect-multiplier {dead // hello}", *timers]
            steps.append(self._configure("bfdd", profile))
        if not self.whole_file:
            steps.append(self._configure(self.daemon, [hostname, *self.router_lines()]))
            steps += self.port_steps(self.ports, are_new=True)
        steps.append(Write(f"{self.home}/vtysh.conf", f"{hostname}\n"))
        steps += [Call([*vtysh_at(self.node), "--inputfile", path], f"{path}: ") for path in self.own_files]
        # A node that restarts finds what was set before.
        changed = [port for port in self.ports if self.own_files and port.arc in self.shared.changed]
        return steps + self.port_steps(changed, are_new=False)

    def port_steps(self, ports: list[Port], are_new: bool) -> list[Step]:
        lines = [line for port in ports if are_new and not self.whole_file for line in self.port_lines(port)]
        lines += [line for port in ports for line in self.metric_lines(port)]
        return [self._configure(self.daemon, lines)] if lines else []

    def _start(self, daemon: str, *options: str) -> Start:
        common = ["-N", space_of(self.node), "-u", "root", "-g", "root", "-P", "0", "-f", "/dev/null"]
        logging = ["--log", "stdout", "--log-level", "errors", "--limit-fds", "1024"]
        return Start([path_of(daemon), *common, *logging, *options], f"{self.home}/{daemon}.vty")

    def _configure(self, daemon: str, lines: list[str]) -> Configure:
        return Configure(f"{self.home}/{daemon}.vty", lines)

    def _description(self, port: Port) -> list[str]:
        return _on(port, f"description to {self._plain_name(port.neighbour)}")

    def _plain_name(self, node: int) -> str:
        letters = "".join(filterfalse(combining, normalize("NFKD", self.shared.names[node])))
        return re.sub(r"[^A-Za-z0-9]+", "-", letters)[:40].strip("-") or space_of(node)


class FrrOspf(FrrRouter):
    """FRR's real OSPF daemon, in real time."""

    class Settings(FrrOspfSettings):
        pass

    settings: FrrOspfSettings
    daemon, greatest_metric = "ospfd", GREATEST_OSPF_METRIC

    def router_lines(self) -> list[str]:
        given = self.settings
        return [
            "router ospf",
            f"ospf router-id {address_of(self.node)}",
            f"timers throttle spf {given.spf_delay_ms} {given.spf_hold_ms} {given.spf_longest_hold_ms}",
            f"timers lsa min-arrival {given.accept_gap_ms}",
            "exit",
            *("interface lo", "ip ospf area 0", "exit"),
        ]

    def port_lines(self, port: Port) -> list[str]:
        hello, dead = self.settings.protocol_timers
        return _on(
            port,
            "ip ospf network point-to-point",
            f"ip ospf hello-interval {hello}",
            f"ip ospf dead-interval {dead}",
            f"ip ospf retransmit-interval {self.settings.retransmit_ms // 1_000}",
            *["ip ospf bfd", "ip ospf bfd profile links"] * self.settings.bfd,
            "ip ospf area 0",
        )

    def metric_lines(self, port: Port) -> list[str]:
        return _on(port, f"ip ospf cost {self.shared.metric(port.metric, port.is_drained)}")


class FrrIsis(FrrRouter):
    """FRR's real IS-IS daemon, in real time."""

    class Settings(IsisSettings):
        pass

    settings: IsisSettings
    daemon, greatest_metric, can_refuse_transit = "isisd", GREATEST_ISIS_METRIC, True

    def router_lines(self) -> list[str]:
        return [
            "router isis 1",
            f"lsp-gen-interval {self.settings.originate_gap_ms // 1_000}",
            # RFC 8405. Without it, a second change waits a whole second for Dijkstra.
            "spf-delay-ietf init-delay 0 short-delay 50 long-delay 200 holddown 2000 time-to-learn 500",
            "is-type level-2-only",
            *["set-overload-bit"] * (not self.is_relay),
            f"net 49.0001.0000.0000.{self.node + 1:04}.00",
            "exit",
            *("interface lo", "ip router isis 1", "isis passive", "exit"),
        ]

    def port_lines(self, port: Port) -> list[str]:
        hello, dead = self.settings.protocol_timers
        return _on(
            port,
            "ip router isis 1",
            "isis network point-to-point",
            f"isis hello-interval {hello}",
            f"isis hello-multiplier {dead // hello}",
            *["isis bfd", "isis bfd profile links"] * self.settings.bfd,
        )

    def metric_lines(self, port: Port) -> list[str]:
        return _on(port, f"isis metric {self.shared.metric(port.metric, port.is_drained)}")


class FrrBgp(FrrRouter):
    """FRR's real BGP daemon, in real time, with an AS for each node."""

    class Settings(BgpSettings):
        pass

    daemon, can_refuse_transit, follows_metrics = "bgpd", True, False

    @classmethod
    def meeting_time(cls, settings: DaemonSettings) -> float:
        return 0

    def router_lines(self) -> list[str]:
        hello, dead = self.settings.protocol_timers
        return [
            *[f"ip prefix-list own permit {address_of(self.node)}/32"] * (not self.is_relay),
            f"router bgp {_as_of(self.node)}",
            f"bgp router-id {address_of(self.node)}",
            "no bgp ebgp-requires-policy",
            "bgp bestpath as-path multipath-relax",
            f"timers bgp {hello} {dead}",
            "address-family ipv4 unicast",
            f"network {address_of(self.node)}/32",
            *("exit", "exit"),
        ]

    def port_lines(self, port: Port) -> list[str]:
        peer = f"neighbor {port_address(port.arc ^ 1)}"
        return [
            f"router bgp {_as_of(self.node)}",
            f"{peer} remote-as {_as_of(port.neighbour)}",
            f"{peer} timers connect 1",
            *[f"{peer} bfd", f"{peer} bfd profile links"] * self.settings.bfd,
            "address-family ipv4 unicast",
            *[f"{peer} prefix-list own out"] * (not self.is_relay),
            *("exit", "exit"),
        ]

    def metric_lines(self, port: Port) -> list[str]:
        """BGP has no metrics. What is heard by a drained port is given a longer path than any way round."""
        if port.arc not in self.shared.changed:
            return []
        name, longer = f"drained-{interface_of(port.arc)}", min(self.node_count, _LONGEST_PREPEND)
        return [
            f"route-map {name} permit 1",
            "set as-path prepend" + f" {_as_of(port.neighbour)}" * longer,
            "exit",
            "router bgp",
            "address-family ipv4 unicast",
            f"{'no ' * (not port.is_drained)}neighbor {port_address(port.arc ^ 1)} route-map {name} in",
            *("exit", "exit"),
        ]


def _on(port: Port, *lines: str) -> list[str]:
    return [f"interface {interface_of(port.arc)}", *lines, "exit"]


def _as_of(node: int) -> int:
    return _FIRST_PRIVATE_AS + node
