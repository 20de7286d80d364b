"""TCP's messages. Sequence numbers count whole segments, as only a transfer's last one can be shorter."""

from typing import Final

SYN: Final = "SYN"
SYN_ACK: Final = "SYN-ACK"
NONE: Final = -1
# RFC 5681 allows 500. This is Linux's least.
MAX_ACK_DELAY_MS: Final = 40.0

# From its first segment to just past its last.
Block = tuple[int, int]


def with_cwr(number: int) -> int:
    """A data segment is its number. This flags that the window has been reduced, or takes the flag off."""
    return ~number


class Ack:
    """`next_wanted` is cumulative. `blocks` are SACKs (RFC 2018), and `duplicate` a DSACK (RFC 2883).

    `ece` echoes a mark of congestion (RFC 3168).
    """

    __slots__ = ("blocks", "duplicate", "ece", "next_wanted")

    def __init__(self, next_wanted: int, blocks: list[Block], duplicate: int, ece: bool) -> None:
        self.next_wanted = next_wanted
        self.blocks = blocks
        self.duplicate = duplicate
        self.ece = ece
