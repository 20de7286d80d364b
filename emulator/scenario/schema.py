"""A whole scenario, as written."""

from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, field_validator, model_validator

from emulator.errors import InputError
from emulator.network.limits import MAX_CLASSES
from emulator.network.strict import StrictModel, error_at
from emulator.network.units import MS, SECOND
from emulator.scenario.faults.events import Event, event_by_verb
from emulator.scenario.fields import FileName, FilesOrTables, Name, Period, Time
from emulator.scenario.history.spec import CalendarSpec, HistorySpec
from emulator.scenario.topology.spec import TopologySpec
from emulator.scenario.traffic.classes import Classes
from emulator.scenario.traffic.spec import Recorded, Traffic, traffic_by_pattern

VERSION = 1
_ALWAYS_WRITTEN = {"version", "description", "warmup", "detect_after", "max_hops", "events", "expect"}


def _none_if_auto(value: object) -> object:
    return None if str(value).strip().casefold() == "auto" else value


class Scenario(StrictModel):
    """The top level of the file."""

    version: int = Field(VERSION, description="the format of this file")
    description: str = Field("", description="a line for people")
    topology: TopologySpec = Field(description="a source's name, or the keys below")
    router: dict[str, Any] = Field(
        default_factory=dict,
        description="a router's name, or `name` with its settings. By default `q-multipath`, "
        "or `link-state` if the network has metrics",
    )
    tables: FileName | None = Field(
        None, description="a run folder or trained model for the routers to start from"
    )
    frozen: bool = Field(False, description="the routers use what they have learned, and learn no more")
    classes: Classes = Field(
        default_factory=list,
        description=f"a list of up to {MAX_CLASSES} classes of traffic, the highest priority first",
    )
    traffic: list[Annotated[Traffic, BeforeValidator(traffic_by_pattern)]] = Field(
        default_factory=list, description="a list of traffic entries"
    )
    events: list[Annotated[Event, BeforeValidator(event_by_verb)]] = Field(
        default_factory=list, description="a list of events"
    )
    outages: FilesOrTables = Field(default_factory=list, description="an outage log, or a list of them")
    columns: dict[Name, Name] = Field(
        default_factory=dict,
        description="by heading, what a column of any of the scenario's tables means, or `ignore`",
    )
    history: HistorySpec = Field(
        default_factory=HistorySpec, description="how recorded times and names are read"
    )
    calendar: CalendarSpec | None = Field(None, description="the date and time at which the run starts")
    sampling: Annotated[int | None, BeforeValidator(_none_if_auto, int | str)] = Field(
        None,
        ge=1,
        le=10**12,
        description="the most real packets that one packet object stands for. By default `auto`",
    )
    skip_quiet: bool | None = Field(
        None,
        description="once the network has settled, count the time until the next change by rates. "
        "By default, in a long run that is sampled, dated or of very many packets",
    )
    by_pair: bool = Field(False, description="the summary lists each pair's packets and delay")
    record_every: Period | None = Field(
        None,
        description="the time between the rows of a record, down to 1ms. "
        "By default they are closest after a change",
    )
    duration: Period = Field(10 * SECOND, description="includes the warm-up")
    warmup: Time = Field(0, description="packets sent before this are left out of the figures")
    cold_start: bool = Field(
        False, description="the routers boot as the traffic begins, with no time to settle first"
    )
    detect_after: Time = Field(10 * MS, description="how late a link's up or down signal reaches its router")
    max_hops: int | None = Field(
        None,
        ge=1,
        le=100_000,
        description="a packet that has not arrived after this many hops is dropped. "
        "By default twice the number of nodes, and at least 100",
    )
    instant_control: bool = Field(
        False, description="control messages take no time or bandwidth and are never lost. Slows the run"
    )
    max_packets: int | None = Field(
        None, ge=1, description="a new packet is dropped while this many are under way. Slows the run"
    )
    seed: int = Field(1, description="fixes every random choice")
    expect: dict[str, Any] = Field(
        default_factory=dict, description="conditions on the summary, which decide the exit status"
    )
    notes: list[str] = Field(
        default_factory=list, description="a run folder keeps its run's notes and warnings here"
    )

    @property
    def is_written_out(self) -> bool:
        """By qroute, as a run folder's is."""
        return self.model_fields_set >= _ALWAYS_WRITTEN and "name" in self.router

    @field_validator("version")
    @classmethod
    def _is_known(cls, version: int) -> int:
        if version != VERSION:
            raise InputError(f"this qroute reads scenario version {VERSION}, not {version}")
        return version

    @model_validator(mode="after")
    def _has_time_to_measure(self) -> Self:
        has_records = self.outages or any(isinstance(entry, Recorded) for entry in self.traffic)
        # Records decide the length of a run that states none.
        if self.warmup >= self.duration and ("duration" in self.model_fields_set or not has_records):
            raise error_at(
                "warmup", f"`warmup` must be shorter than `duration` ({self.duration / SECOND:g}s)"
            )
        if self.record_every is not None and self.record_every < MS:
            raise error_at("record_every", "`record_every` must be at least 1ms")
        if self.calendar:
            self.calendar.time_at(self.duration)
        return self
