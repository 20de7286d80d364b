"""A whole scenario, as written."""

from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, field_validator, model_validator

from emulator.errors import InputError
from emulator.network.strict import StrictModel, error_at
from emulator.network.units import MS, SECOND
from emulator.scenario.events import Event, event_by_verb
from emulator.scenario.fields import FileName, FilesOrTables, Period, Time
from emulator.scenario.history import HistorySpec
from emulator.scenario.topology_spec import TopologySpec
from emulator.scenario.traffic import Traffic, traffic_by_pattern

VERSION = 1


class Scenario(StrictModel):
    version: int = VERSION
    description: str = ""
    topology: TopologySpec
    router: dict[str, Any] = Field(default_factory=dict)
    tables: FileName | None = None
    traffic: list[Annotated[Traffic, BeforeValidator(traffic_by_pattern)]] = Field(default_factory=list)
    events: list[Annotated[Event, BeforeValidator(event_by_verb)]] = Field(default_factory=list)
    outages: FilesOrTables = Field(default_factory=list)
    history: HistorySpec = Field(default_factory=HistorySpec)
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
