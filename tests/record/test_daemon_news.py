"""Overlapping events among daemons, from records that are written out here. Times are in ms.

Event 0 cuts link AB at 1,000, which A is not told. Event 1 changes link CD's metric at 2,000, which C is
told, and C's message reaches A at 2,010. A's links are AB, AC and AD.
"""

import pytest

from emulator.engine.witness import RouteMove, Stimulus
from emulator.network.units import MS
from emulator.record.story.daemon_news import DaemonNews
from emulator.record.story.news import News
from emulator.record.story.spells import Wiring
from emulator.record.story.watch import Chapter

A, B, C, D = range(4)
AB, AC, AD = range(3)
WIRING = Wiring([A, A, A], [B, C, D], [False, True, True], ["AB", "AC", "AD"])


def verdicts(before, after, pause=None, has_heard=True):
    """For a move of A's at 2,020: the events that it is put down to, and those for which that is a guess."""
    told = Stimulus("metric", C, 2_000 * MS, "CD")
    heard = Stimulus("message", A, 2_010 * MS, "AC", C, 2_000 * MS, parent=told)
    cause = heard if has_heard else Stimulus("timer", A, 2_020 * MS)
    move = RouteMove(2_020 * MS, A, cause, {B: ((before,), (after,))}, {}, {})
    chapters = [
        Chapter(1_000 * MS, {0: {"AB"}}, {"AB"}),
        Chapter(2_000 * MS, {1: {"CD"}}, set(), [told, heard], [(move, WIRING)]),
    ]
    seen = chapters, {1_000 * MS: [0], 2_000 * MS: [1]}, 0, 4_000 * MS, True
    news = DaemonNews(*seen, pause=pause * MS) if pause else News(*seen)
    turns = [turn for (turn,) in news.turns_at.values()]
    reasons = [turn.event for turn in news.reasons_for_move(move.at, A)]
    return reasons, [turn.event for turn in turns if news.is_guess(move, WIRING, turn)]


def test_a_daemon_leaves_a_dead_link_for_its_cut_whatever_it_has_just_heard():
    assert verdicts(AB, AD, pause=1_500) == ([0], [1])
    # Of any other router, the message is known to be the cause.
    assert verdicts(AB, AD) == ([1], [])


@pytest.mark.parametrize(("pause", "guesses"), [(1_009, [0]), (1_010, [0, 1])])
def test_a_move_is_a_guess_while_a_daemon_may_still_be_acting_on_another_event(pause, guesses):
    assert verdicts(AC, AD, pause) == ([1], guesses)


def test_a_move_with_no_news_behind_it_may_be_any_earlier_events():
    assert verdicts(AC, AD, pause=100, has_heard=False) == ([], [0, 1])
