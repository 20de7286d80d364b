"""The `classes` section, and which class a traffic entry is in."""

from collections.abc import Sequence
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, Field, field_validator

from emulator.errors import InputError, quoted, spelling
from emulator.network.limits import MAX_CLASSES, check_count
from emulator.network.strict import StrictModel, error_at
from emulator.scenario import fields


class ClassSpec(StrictModel):
    """A class, or just its name. Under `priority` and `drr` each has a queue of the link's size."""

    name: fields.Name = Field(description="how traffic entries and tables name it")
    weight: float = Field(1.0, ge=0.001, le=1_000_000, description="its share of a busy link under `drr`")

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
    return classes


Classes = Annotated[
    list[Annotated[ClassSpec, BeforeValidator(_as_class, fields.Name | ClassSpec)]], AfterValidator(_distinct)
]


def place_of(name: str | None, classes: Sequence[ClassSpec]) -> int:
    """Traffic that names no class is in the last."""
    names = [one.name for one in classes]
    if name is None:
        return max(len(names) - 1, 0)
    if not names:
        raise InputError(f"there are no classes; list them, as in `classes: [{name}, other]`")
    return names.index(spelling("class", name, names))
