"""When SGP4 loses a satellite.

Its error code at one moment does not tell. Its term for drag is squared, so some days after it has reported
an object as decayed it puts that object back in the sky, ever higher, with no error.
"""

import math
from typing import Any

# In minutes: the first look after the epoch, how far past the start to look, and the precision of the answer.
_FIRST_LOOK, _HORIZON, _PRECISION = 60, 30 * 1_440, 1e-4
# Each look is this much farther from the epoch than the last. An object's time under ground spans a larger
# factor, so no look steps over it.
_GROWTH = 1.4


def minutes_until_lost(record: Any, age: float) -> float:
    """From the start, which is `age` minutes after the elements' epoch, or before it if that is negative."""
    if any(_is_lost(record, look) for look in _looks_until(age)):
        return -math.inf
    found = age
    for look in _looks_until(max(age, 0) + _HORIZON):
        if look > age:
            if _is_lost(record, look):
                return _last_found(record, found, look) - age
            found = look
    return math.inf


def _looks_until(last: float) -> list[float]:
    count = math.ceil(math.log(max(abs(last) / _FIRST_LOOK, 1), _GROWTH))
    return [0, *(last / _GROWTH**power for power in range(count, -1, -1))]


def _last_found(record: Any, found: float, lost: float) -> float:
    while lost - found > _PRECISION:
        middle = (found + lost) / 2
        found, lost = (found, middle) if _is_lost(record, middle) else (middle, lost)
    return found


def _is_lost(record: Any, minutes: float) -> bool:
    """SGP4 reports an orbit that dips under ground only while the satellite is on that part of it."""
    error, place, _ = record.sgp4_tsince(minutes)
    return bool(error or math.isnan(place[0]) or record.am * (1 - record.em) < 1)
