"""A workbook's number as its format shows it, with its unit or its percent sign, but never rounded."""

import operator
import re
from collections.abc import Callable
from datetime import datetime, timedelta

_TOKEN = re.compile(r'"[^"]*"|\[[^\]]*\]|[\\_*].|General|[Ee][-+]|.', re.S | re.I)
_CONDITION = re.compile(r"\[(<=|>=|<>|<|>|=)\s*(-?\d+\.?\d*(?:[eE][-+]?\d+)?)\]")
_COMPARISONS: dict[str, Callable[[float, float], bool]] = {
    "<=": operator.le,
    ">=": operator.ge,
    "<>": operator.ne,
    "<": operator.lt,
    ">": operator.gt,
    "=": operator.eq,
}
_DIGITS = ("0", "#", "?", "general", "@")

Shower = Callable[[float], str]


def shower(code: str, epoch: datetime) -> Shower:
    """For one format, as ECMA-376 defines them."""
    from openpyxl.styles.numbers import is_date_format, is_timedelta_format
    from openpyxl.utils.datetime import from_excel

    if is_timedelta_format(code):
        return lambda days: _as_clock(timedelta(days))
    if is_date_format(code):
        unshown = "" if re.search("[hH]", code) else " 00:00:00"
        return lambda days: str(from_excel(days, epoch)).removesuffix(unshown)
    parts: list[list[str]] = [[]]
    for token in _TOKEN.findall(code[:255]):
        if token == ";":
            parts.append([])
        else:
            parts[-1].append(token)
    # With no conditions the later parts are for negative numbers and 0, which have the first one's unit.
    choices = [
        (next(filter(None, map(_CONDITION.fullmatch, part)), None), _part_shower(part)) for part in parts
    ]

    def show(number: float) -> str:
        for condition, show_part in choices:
            if not condition or _COMPARISONS[condition[1]](number, float(condition[2])):
                return show_part(number)
        return plain(number)

    return show


def plain(number: float) -> str:
    return f"{number:.15g}" if number % 1 else str(int(number))


def _part_shower(tokens: list[str]) -> Shower:
    places = [at for at, token in enumerate(tokens) if token.casefold() in _DIGITS]
    if not places:
        return lambda number: _literal(tokens).strip() or plain(number)
    digits, after = "".join(tokens[places[0] : places[-1] + 1]), tokens[places[-1] + 1 :]
    # Each comma right after the digits divides by a thousand.
    commas = next((at for at, token in enumerate(after) if token != ","), len(after))
    scale = 100 ** tokens.count("%") / 1000**commas
    prefix, suffix = _literal(tokens[: places[0]]).lstrip(), _literal(after[commas:]).rstrip()
    width = len(digits) if set(digits) == {"0"} else 0
    return lambda number: prefix + plain(float(f"{number * scale:.15g}")).zfill(width) + suffix


def _literal(tokens: list[str]) -> str:
    def text(token: str) -> str:
        if token[0] == "[":
            return token[2:-1].partition("-")[0] if token[1:2] == "$" else ""
        if token[0] == '"':
            return token.strip('"')
        return "" if token[0] in "_*." else token.removeprefix("\\")

    return "".join(map(text, tokens))


def _as_clock(span: timedelta) -> str:
    minutes, seconds = divmod(round(span.total_seconds(), 3), 60)
    return f"{minutes // 60:.0f}:{minutes % 60:02.0f}:{seconds:06.3f}".removesuffix(".000")
