"""From LSAs to a database for each area."""

from collections.abc import Iterable

from emulator.errors import Caveat, InputError
from emulator.formats.networks.databases.engineering import add_details
from emulator.formats.networks.databases.model import Advertiser, Database, HalfLink, Scope
from emulator.formats.networks.databases.ospf_text import NETWORK, NO_METRIC, OPAQUE, ROUTER, Lsa, OspfText
from emulator.formats.networks.databases.terminal import ScreenLine
from emulator.formats.text import counted
from emulator.network.topology import GREATEST_OSPF_METRIC


def ospf_databases(lines: Iterable[ScreenLine], file: str) -> list[Database]:
    lsas = OspfText(lines, file).lsas
    scopes: dict[Scope, Scope] = {}
    by_area: dict[Scope, list[Lsa]] = {}
    for lsa in filter(_has_contents, lsas):
        scope = scopes.setdefault(lsa.scope._replace(area=area_key(lsa.scope.area)), lsa.scope)
        by_area.setdefault(scope, []).append(lsa)
    last_line = max((link.line for lsa in lsas for link in lsa.links), default=0)
    areas = (_area(scope, members, file, last_line) for scope, members in by_area.items())
    return [area for area in areas if area.routers]


def area_key(area: str) -> str:
    """Area 1 is area 0.0.0.1."""
    is_number = area.isascii() and area.isdecimal() and len(area) <= 10 and int(area) < 2**32
    return ".".join(map(str, int(area).to_bytes(4, "big"))) if is_number else area


def _has_contents(lsa: Lsa) -> bool:
    """Junos's brief list has the same headers, with nothing below them."""
    has_body = lsa.links or lsa.link_count or lsa.hostname or lsa.stated_link_count is not None
    return bool(lsa.id and (has_body or (lsa.is_flushed and lsa.kind in (ROUTER, NETWORK))))


def _area(scope: Scope, lsas: list[Lsa], file: str, last_line: int) -> Database:
    database = Database(scope)
    live = _newest(lsas, database)
    routers = {lsa.id: lsa for lsa in live if lsa.kind == ROUTER}
    # With `ip ospf name-lookup`, a router has its name everywhere but in its own LSA's id.
    ids = {lsa.advertiser: lsa.id for lsa in routers.values()}
    for lsa in live:
        lsa.advertiser = ids.get(lsa.advertiser, lsa.advertiser)
        for link in lsa.links:
            link.neighbour = link.neighbour if link.to_lan else ids.get(link.neighbour, link.neighbour)
    for router_id, lsa in routers.items():
        links = [link for link in lsa.links if link.neighbour and link.metric != NO_METRIC]
        for link in lsa.links:
            if (not link.neighbour or link.metric == NO_METRIC) and link.line < last_line:
                database.fault = InputError("cannot find this link's far end and cost", f"{file}:{link.line}")
        lsa.link_count -= len(lsa.links) - len(links)
        # OSPF's way to say "overloaded", which leaves the router as a last resort (RFC 6987).
        is_overloaded = bool(links) and all(link.metric == GREATEST_OSPF_METRIC for link in links)
        database.routers[router_id] = Advertiser(lsa.line, links, is_overloaded, {router_id})
    short = [
        f"{lsa.id} with {lsa.link_count:,} of {lsa.stated_link_count:,}"
        for lsa in routers.values()
        if lsa.link_count < (lsa.stated_link_count or 0)
    ]
    database.gaps += counted("routers that list fewer links than they count", short)
    _add_lans(
        database, [lsa for lsa in live if lsa.kind == NETWORK], any(one.kind == NETWORK for one in lsas)
    )
    opaque = [lsa for lsa in live if lsa.kind == OPAQUE and lsa.advertiser in routers]
    _add_engineering(database, opaque)
    hostnames = {router_id: name for name, router_id in ids.items() if name and name != router_id}
    _rename(database, hostnames | {lsa.advertiser: lsa.hostname for lsa in opaque if lsa.hostname})
    return database


def _newest(lsas: list[Lsa], database: Database) -> list[Lsa]:
    newest, outdated = dict[tuple[str, str, str], Lsa](), []
    for lsa in lsas:
        known = newest.setdefault(key := (lsa.kind, lsa.id, lsa.advertiser), lsa)
        if known.sequence != lsa.sequence:
            outdated.append(f"{lsa.kind} {lsa.id}")
        newest[key] = max(lsa, known, key=lambda one: (one.sequence, one.is_flushed, one.link_count))
    database.notes += counted("LSAs in several versions, of which the newest counts", outdated, Caveat)
    return [lsa for lsa in newest.values() if not lsa.is_flushed]


def _add_lans(database: Database, networks: list[Lsa], shows_networks: bool) -> None:
    ports = [(name, one) for name, router in database.routers.items() for one in router.adjacencies]
    if shows_networks:
        # A router that has changed its id leaves an LSA behind, for the same address.
        owners = {(name, one.address) for name, one in ports}
        for lsa in sorted(networks, key=lambda lsa: (lsa.advertiser, lsa.id) in owners):
            database.lans[lsa.id] = Advertiser(lsa.line, lsa.links)
        return
    for name, port in ports:
        if port.to_lan:
            lan = database.lans.setdefault(port.neighbour, Advertiser(port.line))
            lan.adjacencies.append(HalfLink(port.line, name))
    if database.lans:
        database.notes.append(
            "the dump has no network LSAs, so a LAN has the routers that say they are on it"
        )


def _add_engineering(database: Database, opaque: list[Lsa]) -> None:
    details: dict[str, list[HalfLink]] = {}
    for lsa in opaque:
        # Those of segment routing name a link too, but say nothing of it that matters here.
        links = (one for one in lsa.links if one.address or one.bandwidth or one.delay or one.groups)
        details.setdefault(lsa.advertiser, []).extend(links)
    unplaced = [
        f"the one on line {one.line}"
        for name, links in details.items()
        for one in add_details(links, database.routers[name].adjacencies)
    ]
    database.notes += counted("traffic engineering LSAs that could be of several links", unplaced, Caveat)


def _rename(database: Database, hostnames: dict[str, str]) -> None:
    """A hostname that two routers share is not used."""
    owners: dict[str, list[str]] = {}
    for router_id, name in hostnames.items():
        owners.setdefault(name, []).append(router_id)
    names = {ids[0]: name for name, ids in owners.items() if len(ids) == 1 and name not in database.routers}
    for router_id in names:
        database.routers[router_id].has_hostname = True
    database.routers = {names.get(key, key): router for key, router in database.routers.items()}
    for advertiser in (*database.routers.values(), *database.lans.values()):
        for one in advertiser.adjacencies:
            one.neighbour = one.neighbour if one.to_lan else names.get(one.neighbour, one.neighbour)
