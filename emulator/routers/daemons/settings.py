"""The daemons' settings, which have the names of `link-state`'s where they mean the same."""

import hashlib
import os
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, ClassVar, Self

from pydantic import Field, PlainSerializer, PlainValidator, model_validator
from pydantic.json_schema import SkipJsonSchema

from emulator.errors import InputError, quoted
from emulator.formats.text import read_text
from emulator.network.strict import error_at
from emulator.network.topology import GREATEST_OSPF_METRIC, MAXIMUM_METRIC
from emulator.routers.interface import Router
from emulator.routers.presets import Presets, PresetSettings

OF_THE_CALLER = ("config", "node_config", "node_file")
GREATEST_ISIS_METRIC = MAXIMUM_METRIC - 1
_MOST_BYTES = 50_000
# The protocol's own hello and dead intervals, in seconds.
_TIMERS_BESIDE_BFD = 1, 4


@dataclass(frozen=True)
class Configuration:
    """The text of a user's file. No scenario can spell one, as only the caller's own keys make them."""

    name: str
    text: str

    @classmethod
    def read(cls, file: object) -> "Configuration":
        if not isinstance(file, str | os.PathLike):
            raise InputError(f"expected a file's name, not {quoted(file)}")
        text = read_text(Path(file), _MOST_BYTES)
        return cls(Path(file).name, "\n".join([*text.splitlines(), ""]))

    def digest(self) -> str:
        return f"sha256 {hashlib.sha256(self.text.encode()).hexdigest()}"


def _of_the_caller(given: object) -> Configuration:
    if not isinstance(given, Configuration):
        raise InputError(
            "a scenario cannot configure a daemon; name the file yourself, as in --set router.config=FILE, "
            "--set router.node_config.NODE=FILE or --set router.node_file.NODE=FILE"
        )
    return given


_File = Annotated[Configuration, PlainValidator(_of_the_caller), PlainSerializer(Configuration.digest)]


class DaemonSettings(PresetSettings):
    # Of each timer in ms: its step, its least and its most.
    timer_ranges: ClassVar[dict[str, tuple[int, int, int]]] = {
        "hello_ms": (1_000, 1_000, 60_000),
        "dead_ms": (1_000, 2_000, 600_000),
    }

    bfd: bool = Field(False, description="BFD watches each link, and `hello_ms` and `dead_ms` are its timers")
    hello_ms: int | None = Field(
        None, description="time between hellos: 1000, or with `bfd` 300. Without it, whole seconds"
    )
    dead_ms: int | None = Field(
        None, description="silence after which a link counts as cut: four hellos, or with `bfd` three"
    )
    ecmp: bool = Field(True, description="up to 64 equal next hops share conversations, by their hash")
    config: SkipJsonSchema[_File | None] = Field(
        None, description="a file of lines to add at every node. Only `--set` can name one"
    )
    node_config: SkipJsonSchema[dict[str, _File] | None] = Field(
        None, description="by node, a file of lines to add there"
    )
    node_file: SkipJsonSchema[dict[str, _File] | None] = Field(
        None, description="by node, its whole configuration"
    )

    @cached_property
    def detection(self) -> tuple[int, int]:
        """The hello and dead intervals in ms, of whatever watches the links."""
        hello = self.hello_ms or (300 if self.bfd else 1_000)
        return hello, self.dead_ms or hello * (3 if self.bfd else 4)

    @property
    def protocol_timers(self) -> tuple[int, int]:
        """The same in seconds, of the routing protocol."""
        hello, dead = self.detection
        return _TIMERS_BESIDE_BFD if self.bfd else (hello // 1_000, dead // 1_000)

    @property
    def longest_pause_ms(self) -> float:
        """The longest that a daemon may wait before it acts on news."""
        return 1_000

    @property
    def reaction_ms(self) -> float:
        return self.detection[1] + self.longest_pause_ms

    @property
    def counts_hellos(self) -> bool:
        """Whether the dead interval is given as a number of hellos."""
        return self.bfd

    @model_validator(mode="after")
    def _check_timers(self) -> Self:
        ranges = {"hello_ms": (1, 10, 60_000), "dead_ms": (1, 20, 600_000)} if self.bfd else self.timer_ranges
        for key, (step, least, most) in ranges.items():
            if (value := getattr(self, key)) is not None and (value % step or not least <= value <= most):
                seconds = "" if self.bfd else ", in whole seconds; shorter timers need `bfd: true`"
                raise error_at(key, f"this daemon takes {least:,} to {most:,} ms{seconds}")
        hello, dead = self.detection
        if not 2 * hello <= dead <= 100 * hello or (self.counts_hellos and dead % hello):
            whole = "a whole number of hellos, from " * self.counts_hellos
            raise error_at("dead_ms", f"it must be {whole}2 to 100 times `hello_ms`, which is {hello:,}")
        return self


def files_in(settings: Router.Settings) -> dict[str, Any]:
    return {key: getattr(settings, key) for key in OF_THE_CALLER if isinstance(settings, DaemonSettings)}


def _retransmit_ms(least: int) -> Any:
    description = "until an unacknowledged advertisement is sent again"
    return Field(least, ge=least, le=60_000, multiple_of=1_000, description=description)


class OspfSettings(DaemonSettings):
    retransmit_ms: int = _retransmit_ms(least=1_000)

    @property
    def drained_metric(self) -> float:
        return GREATEST_OSPF_METRIC


_PLAIN_OSPF: dict[str, Any] = {"hello_ms": 10_000, "dead_ms": 40_000, "retransmit_ms": 5_000}


class FrrOspfSettings(OspfSettings):
    presets: ClassVar[Presets] = {"ospf": {**_PLAIN_OSPF, "accept_gap_ms": 1_000}}
    spf_delay_ms: int = Field(0, ge=0, le=600_000, description="from a change to running Dijkstra")
    spf_hold_ms: int = Field(
        50,
        ge=0,
        le=600_000,
        description="a change within this of the last run waits, and lengthens the next hold",
    )
    spf_longest_hold_ms: int = Field(5_000, ge=0, le=600_000, description="the most that the hold grows to")
    accept_gap_ms: int = Field(
        0, ge=0, le=5_000, description="the least time between accepted versions of one advertisement"
    )

    @property
    def longest_pause_ms(self) -> float:
        # FRR looks once in each interval for what has gone unacknowledged for a whole one.
        return max(2 * self.retransmit_ms, self.spf_delay_ms, self.spf_hold_ms, self.accept_gap_ms)


class BirdOspfSettings(OspfSettings):
    presets: ClassVar[Presets] = {"ospf": _PLAIN_OSPF}
    retransmit_ms: int = _retransmit_ms(least=2_000)

    @property
    def longest_pause_ms(self) -> float:
        # BIRD keeps 5 s between a node's advertisements, and looks once a second.
        return max(self.retransmit_ms, 6_000)


class IsisSettings(DaemonSettings):
    presets: ClassVar[Presets] = {"isis": {"hello_ms": 3_000, "dead_ms": 30_000, "originate_gap_ms": 30_000}}
    originate_gap_ms: int = Field(
        1_000,
        ge=1_000,
        le=120_000,
        multiple_of=1_000,
        description="the least time between a node's own advertisements",
    )

    @property
    def longest_pause_ms(self) -> float:
        # Dijkstra has a hold of its own.
        return self.originate_gap_ms + 1_000

    @property
    def drained_metric(self) -> float:
        return GREATEST_ISIS_METRIC

    @property
    def counts_hellos(self) -> bool:
        return True


class BgpSettings(DaemonSettings):
    presets: ClassVar[Presets] = {"bgp": {"hello_ms": 60_000, "dead_ms": 180_000}}
    timer_ranges: ClassVar[dict[str, tuple[int, int, int]]] = DaemonSettings.timer_ranges | {
        "dead_ms": (1_000, 3_000, 600_000)
    }

    @property
    def longest_pause_ms(self) -> float:
        return 2_000
