"""Named random streams: what one part of a run draws never shifts what another part gets."""

import hashlib
import random


def stream_seed(seed: int, *name: object) -> int:
    return int.from_bytes(hashlib.blake2b(repr((seed, *name)).encode(), digest_size=16).digest())


def stream(seed: int, *name: object) -> random.Random:
    return random.Random(stream_seed(seed, *name))
