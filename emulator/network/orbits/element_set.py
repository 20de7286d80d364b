"""What a file says of one satellite."""

from datetime import datetime
from typing import NamedTuple

# The ephemeris type of elements that are fitted to another theory.
SGP4_XP_TYPE = "4"


class TwoLines(NamedTuple):
    first: str
    second: str


class MeanElements(NamedTuple):
    """By OMM's keywords, and in its units: degrees, and revolutions a day. The epoch is in UTC."""

    epoch: datetime
    mean_motion: float
    eccentricity: float
    inclination: float
    ra_of_asc_node: float
    arg_of_pericenter: float
    mean_anomaly: float
    bstar: float


class ElementSet(NamedTuple):
    """`number` is the catalogue's. `decay_date` is the day on which the object is known to have come down."""

    name: str
    number: str
    epoch: datetime
    orbit: TwoLines | MeanElements
    decay_date: datetime | None = None
