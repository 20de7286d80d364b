"""Run FRR on a random network, and keep one router's link-state database and every router's next hops.

It needs Debian's frr and iproute2. Everything lives in new namespaces, and ends with them.
"""

import json
import random
import subprocess
import sys
import time
from dataclasses import dataclass
from ipaddress import IPv4Address
from pathlib import Path

from emulator.linux.addresses import address_of
from emulator.routers.daemons.keeper import hide_hosts_files

SHOWN = {
    "isis": ["show isis hostname", "show isis database detail"],
    "ospf": [f"show ip ospf database {kind}" for kind in ("router", "network", "opaque-area")],
}
_STEADY_S, _PATIENCE_S, _TRIES = 12, 150, 3


@dataclass
class Segment:
    """Each router on it has its own metric."""

    metrics: dict[int, int]
    is_lan: bool


class Lab:
    """Metrics are small, so that many paths tie. Some links are parallel, and some are LANs."""

    def __init__(self, protocol: str, seed: int, size: int) -> None:
        self.protocol, self.routers, rng = protocol, range(size), random.Random(seed)
        ends = [[router, rng.randrange(router)] for router in range(1, size)]
        ends += [rng.sample(self.routers, 2) for _ in range(size // 2)]
        ends += rng.sample(ends, 2) + [rng.sample(self.routers, rng.randint(3, 4)) for _ in range(2)]
        self.segments = [
            Segment({one: rng.randint(1, 4) for one in routers}, len(routers) > 2 or rng.random() < 0.2)
            for routers in ends
        ]
        self.overloaded = rng.randrange(size)
        self.has_engineering, self.has_fragments = seed % 2 == 1, seed % 3 == 0
        # FRR cuts a name to 14 letters in an LSP's id.
        stem = "core-router-north-" if seed % 4 == 2 else "r"
        self.hostnames = [f"{stem}{number}" for number in rng.sample(self.routers, size)]

    def name(self, router: int) -> str:
        return self.hostnames[router] if self.protocol == "isis" else address_of(router)

    def ports(self, router: int) -> list[tuple[int, Segment]]:
        return [(number, one) for number, one in enumerate(self.segments) if router in one.metrics]

    def address(self, number: int, router: int) -> str:
        return str(IPv4Address("198.19.0.1") + 8 * number + list(self.segments[number].metrics).index(router))

    def configuration(self, router: int) -> str:
        lines = [f"hostname {self.hostnames[router]}"]
        return "\n".join(lines + (self._isis if self.protocol == "isis" else self._ospf)(router)) + "\n"

    def _isis(self, router: int) -> list[str]:
        lines = ["router isis 1", "lsp-gen-interval 1", "is-type level-2-only"]
        lines += [f"net 49.0001.0000.0000.{router + 1:04}.00", *["lsp-mtu 400"] * self.has_fragments]
        lines += ["set-overload-bit"] * (router == self.overloaded)
        lines += ["mpls-te on", f"mpls-te router-address {address_of(router)}"] * self.has_engineering
        lines += ["interface lo", "ip router isis 1", "isis passive"]
        for number, segment in self.ports(router):
            lines += [f"interface eth{number}", "ip router isis 1", f"isis metric {segment.metrics[router]}"]
            lines += ["isis hello-interval 1", *["isis network point-to-point"] * (not segment.is_lan)]
        return lines

    def _ospf(self, router: int) -> list[str]:
        lines = ["interface lo", "ip ospf area 0"]
        for number, segment in self.ports(router):
            lines += [f"interface eth{number}", "ip ospf area 0", f"ip ospf cost {segment.metrics[router]}"]
            lines += ["ip ospf hello-interval 1", "ip ospf dead-interval 6", "ip ospf retransmit-interval 3"]
            lines += ["ip ospf network point-to-point"] * (not segment.is_lan)
        lines += ["router ospf", f"ospf router-id {address_of(router)}"]
        lines += ["max-metric router-lsa administrative"] * (router == self.overloaded)
        engineering = ["capability opaque", "mpls-te on", f"mpls-te router-address {address_of(router)}"]
        return lines + engineering * self.has_engineering

    def engineering(self, router: int) -> str:
        """Segment n has n + 1 times 10 Gbit/s, and a delay of n + 1 ms."""
        return "".join(
            f"interface eth{number}\nlink-params\nenable\nmax-bw {(number + 1) * 1.25e9:.0f}\n"
            f"delay {(number + 1) * 1000}\nexit-link-params\n"
            for number, _ in self.ports(router) * self.has_engineering
        )


def _shell(script: str) -> str:
    return subprocess.run(["sh", "-ec", script], check=True, stdout=subprocess.PIPE, text=True).stdout


def _show(router: int, command: str) -> str:
    return _shell(f"vtysh --vty_socket /run/n{router} -c '{command}' 2>/dev/null")


def _boot(lab: Lab) -> None:
    hide_hosts_files()
    for number in range(len(lab.segments)):
        _shell(f"ip link add name wire{number} up type bridge")
    for router in lab.routers:
        home, inside = Path(f"/run/n{router}"), f"ip -n n{router}"
        home.mkdir()
        (home / "igp").write_text(lab.configuration(router))
        (home / "zebra").write_text(lab.engineering(router))
        script = [f"ip netns add n{router}", f"{inside} link set lo up"]
        script += [f"{inside} address add {address_of(router)}/32 dev lo"]
        for number, _ in lab.ports(router):
            script += [
                f"ip link add name p{router}x{number} type veth peer name eth{number} netns n{router}",
                f"ip link set p{router}x{number} master wire{number} up",
                f"{inside} address add {lab.address(number, router)}/29 dev eth{number}",
                f"{inside} link set eth{number} up",
            ]
        for daemon, file in (("zebra", "zebra"), (f"{lab.protocol}d", "igp")):
            script += [
                f"ip netns exec n{router} /usr/lib/frr/{daemon} -d -u root -g root -P 0 --vty_socket {home} "
                f"-z {home}/zserv -i {home}/{file}.pid -f {home}/{file} >/dev/null 2>&1"
            ]
        _shell("\n".join(script))


def _next_hops(lab: Lab) -> dict[str, dict[str, list[str]]]:
    """A neighbour is listed once for each link to it that is used."""
    owners = {lab.address(number, one): lab.name(one) for one in lab.routers for number, _ in lab.ports(one)}
    tables = {}
    for router in lab.routers:
        routes = json.loads(_show(router, f"show ip route {lab.protocol} json") or "{}")
        tables[lab.name(router)] = {
            lab.name(other): sorted(owners[hop["ip"]] for hop in found[0]["nexthops"])
            for other in lab.routers
            if other != router and (found := routes.get(f"{address_of(other)}/32"))
        }
    return tables


def _settle(lab: Lab) -> tuple[str, dict[str, dict[str, list[str]]]]:
    """Until no route has changed for a while."""
    _boot(lab)
    started = changed = time.monotonic()
    tables = {}
    while time.monotonic() < changed + _STEADY_S or not all(tables.values()):
        if time.monotonic() > started + _PATIENCE_S:
            raise SystemExit("the routes did not settle")
        time.sleep(_STEADY_S / 2)
        if any(Path("/var/tmp/frr").glob("*/crashlog")):
            raise SystemExit("a daemon of FRR crashed")
        if tables != (tables := _next_hops(lab)):
            changed = time.monotonic()
    return "".join(f"{lab.hostnames[0]}# {one}\n{_show(0, one)}" for one in SHOWN[lab.protocol]), tables


def record(protocol: str, seed: int, size: int, dump: Path) -> None:
    """The next hops go beside the dump, as JSON. FRR 8.4's isisd now and then crashes as it starts."""
    apart = ["unshare", "-rnm", "--pid", "--fork", "--kill-child", "--mount-proc"]
    command = [*apart, sys.executable, __file__, protocol, str(seed), str(size), str(dump)]
    if all(subprocess.run(command).returncode for _ in range(_TRIES)):
        raise SystemExit(f"FRR gave no routes for {dump.name}")


if __name__ == "__main__":
    if Path("/proc/self").resolve().name != "1":
        raise SystemExit("this is started in its own namespaces by tools/database_figures.py")
    text, hops = _settle(Lab(sys.argv[1], int(sys.argv[2]), int(sys.argv[3])))
    Path(sys.argv[4]).write_text(text)
    rows = ",\n".join(f" {json.dumps(name)}: {json.dumps(table)}" for name, table in hops.items())
    Path(sys.argv[4]).with_suffix(".json").write_text(f"{{\n{rows}\n}}\n")
