"""A comparison's paired differences and its winners, in words for the terminal and the page."""

from collections import Counter, defaultdict
from collections.abc import Iterable

from emulator.errors import listed
from emulator.reports.handed import marked
from emulator.reports.studies.standings import Difference, Standings
from emulator.studies.compare import Group

_ONE_SEED = "With one seed, no difference can be told from chance; `--seeds 5` gives intervals."
METHOD = (
    "Each is the first router's figure less the second's, seed by seed, with its 95% interval, "
    "which allows for how many comparisons there are. A difference inside its interval is a tie, "
    "which more seeds may decide. One is unknown if the router that is ahead delivered or finished less."
)
_WHY_UNKNOWN = "figures are missing, or transfers or runs did not finish"


def setting_of(group: Group) -> str:
    return ", ".join(map("=".join, group.varied.items()))


def pair_of(difference: Difference) -> str:
    return f"{difference.group.router} vs {difference.other.router}"


def in_brief(standings: Standings) -> list[Difference]:
    """The first router's, and over several settings only those of the figure that the verdict goes by."""
    first, has_one_setting = standings.comparison.groups[0].router, len(standings.settings) == 1
    return [
        one
        for one in standings.differences
        if one.group.router == first and (has_one_setting or one.column is standings.headline)
    ]


def differences_table(differences: Iterable[Difference]) -> tuple[list[str], list[list[str]]]:
    """A row for each figure at each setting, and a column for each pair of routers."""
    rows: defaultdict[tuple[str, str], dict[str, str]] = defaultdict(dict)
    for one in differences:
        row = rows[one.column.name, setting_of(one.group)]
        row |= {"Difference in": one.column.name, **one.group.varied, pair_of(one): _cell(one)}
    return list(next(iter(rows.values()))), [list(row.values()) for row in rows.values()]


def _cell(difference: Difference) -> str:
    found = difference.interval
    if difference.verdict == "tie" and found == (0, 0):
        return "equal"
    return f"{'+' * (found.mean > 0)}{found} {difference.verdict}" if found else "unknown"


def who_wins(standings: Standings) -> list[str]:
    """By the headline's figure."""
    if not standings.differences:
        return []
    if standings.comparison.seeds == 1:
        return [_ONE_SEED]
    outcomes, count = Counter(_outcome(standings, one) for one in standings.settings), len(standings.settings)
    each = [words + f" at {at} of {count} settings" * (count > 1) for words, at in outcomes.most_common()]
    return [f"In {standings.headline.headline}, {'; '.join(each)}."]


def _outcome(standings: Standings, groups: list[Group]) -> str:
    by_group = {group: standings.of(group, standings.headline) for group in groups}
    # One that is never beaten, and of those the one that beats most.
    winners = {group: [one.winner for one in its] for group, its in by_group.items()}
    leader = max(groups, key=lambda group: ({*winners[group]} <= {group, None}, winners[group].count(group)))
    undecided = [one for one in by_group[leader] if one.winner is not leader]
    level = {leader, *(group for one in undecided for group in (one.group, one.other))}
    leaders = [group for group in groups if group in level]
    names = listed([marked(group.router, group.runs) for group in leaders], len(leaders))
    if not undecided:
        return f"{names} is the best"
    if all(one.verdict == "tie" for one in undecided):
        return f"{names} tie, as far as {standings.comparison.seeds} seeds can tell"
    return f"nothing can be told between {names} ({_WHY_UNKNOWN})"
