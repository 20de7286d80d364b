"""The `classes` section, and which class a traffic entry is in."""

from collections.abc import Sequence
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, Field, field_validator

from emulator.errors import InputError, quoted, spelling
from emulator.network.dscp import DSCP_COUNT, dscp_named, parse_dscp
from emulator.network.limits import MAX_CLASSES, check_count
from emulator.network.strict import StrictModel, error_at
from emulator.scenario import fields

# What a class of such a name takes unless it says otherwise, after RFC 4594 and RFC 8622.
_USUAL_DSCPS = {
    "voice": "EF VA",
    "video": "CS4 AF41 AF42 AF43 AF31 AF32 AF33",
    "control": "CS6 CS7",
    "bulk": "AF11 AF12 AF13 CS1 LE",
    "scavenger": "CS1 LE",
}


class ClassSpec(StrictModel):
    """A class, or just its name. Under `priority` and `drr` each has a queue of the link's size."""

    name: fields.Name = Field(description="how traffic entries and tables name it")
    weight: float = Field(1.0, ge=0.001, le=1_000_000, description="its share of a busy link under `drr`")
    dscp: fields.Dscps | None = Field(
        None,
        description="the code points, such as `[EF, 44]`, that put a real program's packet or a table's row "
        "in this class. By default those that its name suggests",
    )

    @property
    def usual_dscps(self) -> list[int]:
        if (own := dscp_named(self.name)) is not None:
            return [own]
        return list(map(parse_dscp, _USUAL_DSCPS.get(self.name.casefold(), "").split()))

    @field_validator("name")
    @classmethod
    def _has_no_dot(cls, name: str) -> str:
        if "." in name:
            raise InputError(f"the name {quoted(name)} has a dot, which parts the keys of `expect`")
        return name


def _as_class(value: object) -> object:
    return value if isinstance(value, dict) else {"name": value}


def _distinct(classes: list[ClassSpec]) -> list[ClassSpec]:
    check_count(len(classes), MAX_CLASSES, "classes")
    names = [one.name.casefold() for one in classes]
    for place, one in enumerate(classes):
        if names.index(names[place]) < place:
            raise error_at(place, f"the class {quoted(one.name)} is listed twice")
        for earlier in classes[:place]:
            if shared := {*(one.dscp or ())}.intersection(earlier.dscp or ()):
                raise error_at(place, f"DSCP {min(shared)} is already in the class {quoted(earlier.name)}")
    return classes


Classes = Annotated[
    list[Annotated[ClassSpec, BeforeValidator(_as_class, fields.Name | ClassSpec)]], AfterValidator(_distinct)
]


def places_by_dscp(classes: Sequence[ClassSpec]) -> list[int]:
    """One that no class takes goes where unmarked packets do (RFC 2474), and they by default in the last."""
    places = {dscp: at for at, one in enumerate(classes) if one.dscp is None for dscp in one.usual_dscps}
    places |= {dscp: at for at, one in enumerate(classes) for dscp in one.dscp or ()}
    unmarked = places.get(0, place_of(None, classes))
    return [places.get(dscp, unmarked) for dscp in range(DSCP_COUNT)]


def place_of(name: str | None, classes: Sequence[ClassSpec]) -> int:
    """Traffic that names no class is in the last."""
    names = [one.name for one in classes]
    if name is None:
        return max(len(names) - 1, 0)
    if not names:
        raise InputError(f"there are no classes; list them, as in `classes: [{name}, other]`")
    return names.index(spelling("class", name, names))
