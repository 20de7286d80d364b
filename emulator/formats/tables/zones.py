"""The time zone that a heading states, as in `Start (CET)`."""

import re
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from functools import cache
from typing import NamedTuple
from zoneinfo import ZoneInfo, available_timezones

from emulator.errors import InputError, quoted

_HOURS = {"UTC": 0, "GMT": 0, "Z": 0, "ZULU": 0, "BST": 1, "WEST": 1, "CEST": 2, "MESZ": 2, "EEST": 3}
_HOURS |= {"EDT": -4, "CDT": -5, "MDT": -6, "PDT": -7, "SGT": 8, "HKT": 8, "JST": 9, "KST": 9, "AEDT": 11}
# People write these all year round, so in summer they may be an hour out.
_WINTER = {"CET": "Europe/Berlin", "MEZ": "Europe/Berlin", "EET": "Europe/Athens", "WET": "Europe/Lisbon"}
_WINTER |= {"EST": "America/New_York", "PST": "America/Los_Angeles", "AEST": "Australia/Sydney"}
_VAGUE = """local lt et ct mt pt ist cst mst ast msk sast nzst nzdt awst acst brt gst ict eat wat cat
    eastern central mountain pacific uk"""
_OFFSET = re.compile(r"(?:UTC|GMT|^|\() ?([-+])(\d\d?):?([0-5]\d)?\b")
_REGION = re.compile(r"[A-Z][a-z]+(/[A-Z][\w+-]+)+")


class StatedZone(NamedTuple):
    heading: str
    zone: tzinfo
    is_winter_name: bool = False

    def check(self, moments: Iterable[datetime]) -> None:
        if self.is_winter_name and any(self.zone.dst(one) for one in moments if not one.tzinfo):
            cause = f"{quoted(self.heading)} names winter time, but some of its dates are in summer"
            raise InputError(f"{cause}, so write ({self.zone}) or an offset such as (UTC+1) there")


def stated_zone(headings: Iterable[str], given: tzinfo | None, option: str | None) -> StatedZone | None:
    """Of columns that are read together. The zone `given` by `option` settles a name that is in doubt.

    Without an `option`, only the times between rows matter, and such a name is passed over.
    """
    found = [one for heading in headings if (one := _zone_in(heading, given, option))]
    if other := next((one for one in found if one.zone != found[0].zone), None):
        raise InputError(f"{quoted(found[0].heading)} and {quoted(other.heading)} must be in one time zone")
    return next(iter(found), None)


def _zone_in(heading: str, given: tzinfo | None, option: str | None) -> StatedZone | None:
    if (offset := _OFFSET.search(heading.upper().replace("\N{MINUS SIGN}", "-"))) and int(offset[2]) < 24:
        ahead = timedelta(hours=int(offset[2]), minutes=int(offset[3] or 0))
        return StatedZone(heading, timezone(ahead if offset[1] == "+" else -ahead))
    if (region := _REGION.search(heading)) and region[0] in _regions():
        return StatedZone(heading, ZoneInfo(region[0]))
    words = re.findall(r"[A-Z]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", heading).upper())
    own_names = {datetime(2025, month, 1, tzinfo=given or UTC).tzname() for month in (1, 7)} - {"GMT", "UTC"}
    names = [word for word in words if word in _HOURS or word in _WINTER]
    if given and own_names & {*words}:
        return StatedZone(heading, given)
    if winter := next((name for name in names if name in _WINTER), ""):
        # `CET/CEST` follows the clocks.
        return StatedZone(heading, ZoneInfo(_WINTER[winter]), len(names) == 1 and bool(option))
    if len({_HOURS[name] for name in names}) == 1:
        return StatedZone(heading, timezone(timedelta(hours=_HOURS[names[0]])))
    is_vague = names or {*words} & {*_VAGUE.upper().split()} or _names_a_place(heading)
    if is_vague and option and not given:
        raise InputError(f"cannot tell which time zone {quoted(heading)} means; give it with {option}")
    return StatedZone(heading, given) if is_vague and given else None


def _names_a_place(heading: str) -> bool:
    """As in `(PKT)`, `(Europe/Olso)` or `(New York time)`."""
    aside = re.sub(r"(?i) time$", "", re.split(r"[(\[]", heading)[-1].rstrip(")] "))
    is_name = re.fullmatch(
        r"(?!START|LAST|EVENT|[BE]OT$)[A-Z]{2,4}T|(Africa|America|Asia|Australia|Europe)/.*", aside
    )
    return bool(is_name) or any(name.endswith(f"/{aside.title().replace(' ', '_')}") for name in _regions())


_regions = cache(available_timezones)
