"""The `traffic` section: who sends to whom, and when."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import Annotated, Literal, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, model_validator

from emulator.errors import InputError
from emulator.network.packet import REFERENCE_SIZE
from emulator.network.strict import StrictModel, error_at
from emulator.scenario import fields
from emulator.scenario.fields import Name, Names, Time
from emulator.scenario.names import NetworkNames


@dataclass(frozen=True)
class Mix:
    """Draw a destination by its share, then a source among the other nodes by its weight."""

    destination_shares: NDArray[np.float64]
    source_weights: NDArray[np.float64]


Pairs = tuple[int, int] | Mix


def pair_shares(pairs: Pairs, nodes: int) -> NDArray[np.float64]:
    """Each pair's share of the packets, by source and destination."""
    shares = np.zeros((nodes, nodes))
    if isinstance(pairs, tuple):
        shares[pairs] = 1
        return shares
    others = pairs.source_weights.sum() - pairs.source_weights
    shares += np.outer(pairs.source_weights, pairs.destination_shares / np.where(others > 0, others, 1))
    np.fill_diagonal(shares, 0)
    return shares


def leaving_out(pairs: Pairs, nodes: list[int]) -> tuple[Pairs, float]:
    """The pairs that involve none of these nodes, and their share of the packets."""
    if not nodes:
        return pairs, 1.0
    if isinstance(pairs, tuple):
        return pairs, float(not set(nodes).intersection(pairs))
    kept = pair_shares(pairs, len(pairs.source_weights))
    kept[nodes] = kept[:, nodes] = 0
    weights = pairs.source_weights.copy()
    weights[nodes] = 0
    return (Mix(kept.sum(axis=0) / kept.sum(), weights), float(kept.sum())) if kept.any() else (pairs, 0.0)


class Traffic(StrictModel):
    pattern: str
    rate: fields.Rate = 0.0
    load: fields.Factor | None = None
    without: Names = Field(default_factory=list)
    size: fields.Size = REFERENCE_SIZE
    start: Time = 0
    stop: Time | None = None
    arrivals: Annotated[
        Literal["poisson", "constant", "bursty"], fields.word("arrivals", "poisson", "constant", "bursty")
    ] = "poisson"
    burst: float = Field(20, ge=1, le=1e9)
    peak: float = Field(10, ge=1, le=1e9)

    @abstractmethod
    def pairs(self, names: NetworkNames) -> Pairs: ...

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if ("rate" in self.model_fields_set) == (self.load is not None):
            raise InputError(
                "give either `rate`, in packets a second, or `load`, a share of the capacity bound"
            )
        if self.stop is not None and self.stop <= self.start:
            raise error_at("stop", "`stop` must be later than `start`")
        for key in ("burst", "peak"):
            if key in self.model_fields_set and self.arrivals != "bursty":
                raise error_at(key, f"`{key}` needs `arrivals: bursty`")
        return self


class Flow(Traffic):
    source: Name = Field(alias="from")
    destination: Name = Field(alias="to")

    def pairs(self, names: NetworkNames) -> Pairs:
        source, destination = names.node(self.source), names.node(self.destination)
        if source == destination:
            raise InputError("`from` and `to` are the same node")
        return source, destination


class Uniform(Traffic):
    def pairs(self, names: NetworkNames) -> Pairs:
        return _gravity(np.ones(len(names.topology.nodes)))


class Hotspot(Traffic):
    hotspot: Names = Field(default_factory=list)
    share: fields.Share = 0.5

    def pairs(self, names: NetworkNames) -> Pairs:
        degrees = names.topology.degrees()
        hot = sorted({names.node(name) for name in self.hotspot}) or [degrees.index(max(degrees))]
        others = len(degrees) - len(hot)
        shares = np.full(len(degrees), (1 - self.share) / max(others, 1))
        shares[hot] = (self.share if others else 1) / len(hot)
        return Mix(shares, np.ones(len(degrees)))


class Gravity(Traffic):
    weights: dict[Name, Annotated[float, Field(ge=0, le=1e15)]] | None = None

    def pairs(self, names: NetworkNames) -> Pairs:
        masses = np.array(names.topology.degrees(), dtype=np.float64)
        if self.weights is not None:
            masses[:] = 0
            for name, weight in self.weights.items():
                masses[names.node(name)] = weight
        if np.count_nonzero(masses > 1e-12 * masses.sum()) < 2:
            raise InputError("gravity traffic needs at least two nodes with a weight above zero")
        return _gravity(masses / masses.sum())


PATTERNS: dict[str, type[Traffic]] = {
    "flow": Flow,
    "uniform": Uniform,
    "hotspot": Hotspot,
    "gravity": Gravity,
}


def _gravity(masses: NDArray[np.float64]) -> Mix:
    """Each ordered pair sends in proportion to the product of its masses."""
    received = masses * (masses.sum() - masses)
    return Mix(received / received.sum(), masses)
