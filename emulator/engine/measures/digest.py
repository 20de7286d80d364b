"""A fingerprint of a set of records that does not depend on their order."""

import hashlib
from typing import Any

import numpy as np
from numpy.typing import NDArray

_GAMMA, _LAST_SHIFT = np.uint64(0x9E3779B97F4A7C15), np.uint64(31)
_ROUNDS = (np.uint64(30), np.uint64(0xBF58476D1CE4E5B9)), (np.uint64(27), np.uint64(0x94D049BB133111EB))


class Digest:
    """The sum of one 64-bit hash per record. It detects a changed run; it is not proof against forgery."""

    def __init__(self) -> None:
        self._sum = 0
        self._count = 0

    def add(self, *columns: NDArray[np.int64]) -> None:
        self.add_hashes(hashed(np.uint64(0), *columns))

    def add_hashes(self, hashes: NDArray[np.uint64]) -> None:
        self._sum = (self._sum + int(hashes.sum())) % 2**64
        self._count += hashes.size

    def hex(self) -> str:
        return hashlib.blake2b(f"{self._count} {self._sum}".encode(), digest_size=8).hexdigest()


def hashed(hashes: Any, *columns: NDArray[np.int64]) -> Any:
    """These hashes of records, with more of their fields taken in."""
    for column in columns:
        hashes = mix(hashes ^ column.astype(np.int64, copy=False).view(np.uint64))
    return hashes


def mix(values: NDArray[np.uint64]) -> NDArray[np.uint64]:
    """One step of SplitMix64 (Steele, Lea and Flood, 2014)."""
    values = values + _GAMMA
    for shift, factor in _ROUNDS:
        values ^= values >> shift
        values *= factor
    values ^= values >> _LAST_SHIFT
    return values
