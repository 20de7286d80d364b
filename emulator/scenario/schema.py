"""A whole scenario, as written."""

from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, field_validator, model_validator

from emulator.errors import InputError
from emulator.network.strict import StrictModel, error_at
from emulator.network.units import MS, SECOND
from emulator.scenario.events import Event, event_by_verb
from emulator.scenario.fields import Period, Time, variant_by
from emulator.scenario.topology_spec import TopologySpec
from emulator.scenario.traffic import PATTERNS, Traffic

VERSION = 1


class Scenario(StrictModel):
    version: int = VERSION
    description: str = ""
    topology: TopologySpec
    router: dict[str, Any] = Field(default_factory=dict)
    tables: str | None = Field(None, min_length=1, max_length=4096, pattern=r"^[^\x00]*$")
    traffic: list[Annotated[Traffic, BeforeValidator(variant_by("pattern", PATTERNS, default="flow"))]] = (
        Field(default_factory=list)
    )
    events: list[Annotated[Event, BeforeValidator(event_by_verb)]] = Field(default_factory=list)
    duration: Period = 10 * SECOND
    warmup: Time = 0
    detect_after: Time = 10 * MS
    max_hops: int = Field(100, ge=1, le=100_000)
    instant_control: bool = False
    max_packets: int | None = Field(None, ge=1)
    seed: int = 1
    expect: dict[str, Any] = Field(default_factory=dict)

    @field_validator("version")
    @classmethod
    def _is_known(cls, version: int) -> int:
        if version != VERSION:
            raise InputError(f"this qroute reads scenario version {VERSION}, not {version}")
        return version

    @model_validator(mode="after")
    def _has_time_to_measure(self) -> Self:
        if self.warmup >= self.duration:
            raise error_at(
                "warmup", f"`warmup` must be shorter than `duration` ({self.duration / SECOND:g}s)"
            )
        return self
