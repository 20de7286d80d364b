"""A fingerprint of a set of records that does not depend on their order."""

import hashlib

import numpy as np
from numpy.typing import NDArray


class Digest:
    """The sum of one 64-bit hash per record. It detects a changed run; it is not proof against forgery."""

    def __init__(self) -> None:
        self._sum = 0
        self._count = 0

    def add(self, *columns: NDArray[np.int64]) -> None:
        hashes = np.zeros(columns[0].size, dtype=np.uint64)
        for column in columns:
            hashes = mix(hashes ^ column.astype(np.uint64))
        self._sum = (self._sum + int(hashes.sum())) % 2**64
        self._count += hashes.size

    def hex(self) -> str:
        return hashlib.blake2b(f"{self._count} {self._sum}".encode(), digest_size=8).hexdigest()


def mix(values: NDArray[np.uint64]) -> NDArray[np.uint64]:
    """One step of SplitMix64 (Steele, Lea and Flood, 2014)."""
    values = values + np.uint64(0x9E3779B97F4A7C15)
    values = (values ^ (values >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    values = (values ^ (values >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return values ^ (values >> np.uint64(31))
