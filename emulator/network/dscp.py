"""The code points of differentiated services, by the names that IANA lists."""

import re

from emulator.errors import InputError, quoted

DSCP_COUNT = 64
_NAMED = {"df": 0, "be": 0, "default": 0, "besteffort": 0, "le": 1, "ef": 46, "va": 44, "voiceadmit": 44}
_NAMED |= {f"cs{selector}": 8 * selector for selector in range(8)}
_NAMED |= {f"af{group}{drop}": 8 * group + 2 * drop for group in range(1, 5) for drop in range(1, 4)}
_NAMED |= {f"dscp{number}": number for number in range(DSCP_COUNT)}
# As Wireshark spells them out.
_IN_FULL = {
    "expeditedforwarding": "ef",
    "assuredforwarding": "af",
    "classselector": "cs",
    "lowereffort": "le",
}


def dscp_named(name: str) -> int | None:
    """Such as `EF`, `af41` or `DSCP 46`. A bare number could as well be a class of service."""
    letters = re.sub(r"[\W_]", "", name.casefold())
    return _NAMED.get(re.sub("|".join(_IN_FULL), lambda words: _IN_FULL[words[0]], letters))


def parse_dscp(value: object) -> int:
    text = str(value).strip()
    if (dscp := dscp_named(f"dscp{text}" if text.isdecimal() else text)) is None or text.startswith("-"):
        raise InputError(
            f"expected a DSCP from 0 to 63, or a name such as EF, AF41 or CS1, not {quoted(value)}"
        )
    return dscp
