"""The sizes of an entry's transfers, where they are not all the same."""

import math
from bisect import bisect_left
from itertools import pairwise
from operator import itemgetter
from pathlib import Path
from random import Random
from typing import TYPE_CHECKING, Annotated, Literal, Self

from pydantic import Field, model_validator

from emulator.errors import InputError
from emulator.formats.history.transfer_sizes import mean_size, read_transfer_sizes
from emulator.network.strict import StrictModel, error_at
from emulator.scenario import fields
from emulator.scenario.document import Document
from emulator.scenario.notes import Notes
from emulator.scenario.sources import text_source

if TYPE_CHECKING:
    from emulator.scenario.schema import Scenario

_DISTRIBUTIONS = ("exponential", "lognormal", "pareto")
_USUAL_SHAPE = 1.5
# A heavy tail is cut off at this many means.
_LARGEST = 1e6


class Sizes(StrictModel):
    """In place of one size: a `distribution` with its `mean`, a `table`, or a `cdf`."""

    distribution: Annotated[
        Literal["exponential", "lognormal", "pareto"] | None, fields.word("distribution", *_DISTRIBUTIONS)
    ] = Field(None, description="`exponential`, `lognormal` or `pareto`")
    mean: fields.Bytes | None = Field(None, description="of the distribution")
    shape: float = Field(
        _USUAL_SHAPE, gt=0, le=10, description="Pareto's alpha, above 1, or the lognormal's sigma"
    )
    table: fields.FileOrTable | None = Field(
        None, description="a file with a column of `bytes`, and perhaps one of `count` or `cdf`"
    )
    cdf: list[tuple[fields.Bytes, fields.Share]] | None = Field(
        None, min_length=1, description="sizes, each with the share of transfers that are no larger"
    )

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if sum(map(bool, (self.distribution, self.table, self.cdf))) != 1:
            raise InputError("give one of `distribution`, `table` and `cdf`")
        if bool(self.distribution) != bool(self.mean):
            raise InputError("`distribution` and `mean` go together")
        if "shape" in self.model_fields_set and self.distribution not in ("pareto", "lognormal"):
            raise error_at("shape", "only `pareto` and `lognormal` have a shape")
        if self.distribution == "pareto" and self.shape <= 1:
            raise error_at("shape", "a Pareto distribution has a mean only if its shape is above 1")
        steps = pairwise(self.cdf or ())
        rises = all(size <= larger and share <= more for (size, share), (larger, more) in steps)
        if self.cdf and (abs(self.cdf[-1][1] - 1) > 1e-3 or not rises):
            raise InputError("the cumulative shares must rise with the sizes, and end at 100%")
        return self

    @property
    def mean_bytes(self) -> float:
        return mean_size(self.cdf) if self.cdf else self.mean or 0

    def draw(self, rng: Random) -> int:
        if self.cdf:
            point = rng.random() * self.cdf[-1][1]
            at = bisect_left(self.cdf, point, key=itemgetter(1))
            (size, share), (larger, more) = self.cdf[max(at - 1, 0)], self.cdf[at]
            return round(size + (larger - size) * (point - share) / (more - share)) if at else larger
        if self.distribution == "pareto":
            means = rng.paretovariate(self.shape) * (self.shape - 1) / self.shape
        elif self.distribution == "lognormal":
            means = rng.lognormvariate(-(self.shape**2) / 2, self.shape)
        else:
            means = rng.expovariate(1)
        return math.ceil(min(means, _LARGEST) * self.mean_bytes) or 1


def with_size_tables(scenario: "Scenario", folder: Path, document: Document, notes: Notes) -> "Scenario":
    """Each table of transfers' sizes as the curve that it describes."""
    traffic = list(scenario.traffic)
    for index, entry in enumerate(traffic):
        if isinstance(entry.bytes, Sizes) and entry.bytes.table:
            with document.at(*(key := ("traffic", index, "bytes", "table"))):
                cdf, remarks = read_transfer_sizes(
                    text_source(entry.bytes.table, folder, document.where(key))
                )
            notes.add(*remarks)
            sizes = document.validate(Sizes, {"cdf": cdf}, *key[:3])
            traffic[index] = entry.model_copy(update={"bytes": sizes})
    return scenario.model_copy(update={"traffic": traffic})
