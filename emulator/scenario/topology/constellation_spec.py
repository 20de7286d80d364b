"""The `constellation` section."""

from datetime import datetime
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import Field, WrapValidator, model_validator

from emulator.errors import InputError
from emulator.network.limits import MAX_NODES
from emulator.network.strict import StrictModel, error_at
from emulator.scenario import fields

_SHELL_KEYS = ("planes", "per_plane", "inclination", "revolutions_per_day")


class StationSpec(StrictModel):
    """A ground station. It sends and receives, and never relays."""

    name: fields.Name = Field(description="always text")
    latitude: float = Field(ge=-90, le=90, description="in degrees north")
    longitude: float = Field(ge=-180, le=180, description="in degrees east")


def _or_table(value: object, validate: Any) -> object:
    return str(value) if isinstance(value, str | Path) else validate(value)


class ConstellationSpec(StrictModel):
    """One shell of circular orbits, or a `tle` file. Its endpoints are its stations."""

    planes: int | None = Field(None, ge=1, le=MAX_NODES, description="evenly spaced round the equator")
    per_plane: int | None = Field(None, ge=1, le=MAX_NODES, description="the satellites in each")
    inclination: float | None = Field(None, ge=0, le=180, description="in degrees")
    revolutions_per_day: float | None = Field(None, ge=0.5, le=16.4, description="15.05 is at about 550 km")
    stagger: float = Field(
        0.5, ge=0, lt=1, description="the share of a slot by which every second plane is ahead"
    )
    tle: fields.FileOrTable | None = Field(
        None, description="a file of two-line element sets, or of OMM as CSV or JSON"
    )
    reach_km: float = Field(gt=0, le=1e5, description="the farthest that a station links to a satellite")
    nearest: int | None = Field(None, ge=1, description="a station links only to this many")
    epoch: datetime | None = Field(None, description="by default 2000-01-01 UTC, or the file's latest")
    start: fields.Time = Field(0, description="the run begins this long after the epoch")
    stations: Annotated[list[StationSpec], WrapValidator(_or_table, list[StationSpec] | str)] = Field(
        description="a list, or a table with `name`, `latitude` and `longitude`"
    )

    @model_validator(mode="after")
    def _has_orbits(self) -> Self:
        for key in _SHELL_KEYS:
            if not self.tle and getattr(self, key) is None:
                raise InputError(f"{key!r} is missing; give it, or a `tle` file")
        for key in ("inclination", "revolutions_per_day", "stagger"):
            if self.tle and key in self.model_fields_set:
                raise error_at(key, f"a `tle` file gives the orbits, so it takes no `{key}`")
        return self
