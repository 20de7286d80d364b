import numpy as np
import pytest
from matplotlib.figure import Figure
from scipy import stats

import emulator
from emulator.reports.figure_style import use_log_axis
from emulator.reports.studies.comparison_columns import cell
from emulator.reports.studies.comparison_figures import comparison_figures
from emulator.reports.studies.differences_sheet import who_wins
from emulator.reports.studies.standings import Standings
from emulator.studies.compare import Comparison, Group, compare
from emulator.studies.intervals import interval
from emulator.studies.study import Study
from tests.helpers import TRIANGLE, scenario

CUT = scenario(
    TRIANGLE, {"at": 0.1, "fail": ["A", "B"]}, traffic=[{"from": "A", "to": "B", "rate": 2_000}], duration=0.3
)


def test_the_interval_is_students():
    values = [1.0, 2.5, 4.0, 3.0]
    mean, margin = interval(values)
    assert (mean - margin, mean + margin) == pytest.approx(stats.ttest_1samp(values, 0).confidence_interval())
    assert (interval([2.0]), interval([1.0, None])) == ((2, None), None)


@pytest.mark.parametrize("comparisons", [1, 10])
def test_the_paired_interval_is_that_of_a_paired_t_test(comparisons):
    ours, theirs = [10.1, 25.2, 40.4, 30.2], [11, 26, 41.5, 31]
    found = emulator.paired_difference(ours, theirs, comparisons=comparisons)
    right = stats.ttest_rel(ours, theirs).confidence_interval(1 - 0.05 / comparisons)
    assert (found.mean - found.margin, found.mean + found.margin) == pytest.approx(right)
    assert found.excludes_zero


@pytest.mark.parametrize(
    ("ours", "theirs", "step", "differs"),
    [
        ([1], [100], 0, False),
        ([1, 2, 3], [1, 2, 3], 0, False),
        ([0.1 + 0.2] * 9, [0.3] * 9, 0, False),
        ([1, 1, 1], [0, 0, 0], 1, False),
        ([1] * 6, [0] * 6, 1, True),
        ([61, 61], [11, 11], 1, True),
    ],
)
def test_differences_with_no_spread(ours, theirs, step, differs):
    assert emulator.paired_difference(ours, theirs, step=step).excludes_zero == differs


@pytest.mark.parametrize("theirs", [[1], [1, None], [1, float("nan")]])
def test_a_seed_with_no_figure_is_refused(theirs):
    with pytest.raises(emulator.InputError, match="every seed"):
        emulator.paired_difference([1, 2], theirs)


@pytest.fixture(scope="module")
def standings():
    """Of made-up runs: for each router, what differs from a real one at each seed."""
    real = emulator.run(CUT, router="link-state") | {"sent": 10**9}

    def made_up(**routers):
        groups = [
            Group(
                name,
                {},
                dict.fromkeys(range(len(runs))),
                [],
                [real | {"seed": seed, **run} for seed, run in enumerate(runs) if run],
                {},
            )
            for name, runs in routers.items()
        ]
        return Standings(Comparison(None, max(map(len, routers.values())), groups, [], {}, []))

    return made_up


def losses(*percentages):
    return [one and {"loss": one / 100} for one in percentages]


def stars(found):
    return [group.router for group in found.comparison.groups if found.is_best(group, found.headline)]


def test_routers_that_are_alike_give_a_winner_in_about_one_study_of_twenty(standings):
    rng = np.random.default_rng(1)

    def runs(luck):
        return [{"loss": one, "stretch": two} for one, two in (luck + rng.random((4, 2))).tolist()]

    studies = [standings(a=runs(luck), b=runs(luck), c=runs(luck)) for luck in 9 * rng.random((300, 4, 1))]
    assert 6 <= sum(any(one.winner for one in study.differences) for study in studies) <= 25


def test_pairing_finds_a_small_difference_in_traffic_that_varies_much(standings):
    found = standings(a=losses(10, 30, 50), b=losses(11, 31.1, 50.9))
    assert (stars(found), who_wins(found)) == (["a"], ["In loss, a is the best."])
    [loss] = [one for one in found.differences if one.winner]
    right = stats.ttest_rel([10, 30, 50], [11, 31.1, 50.9]).confidence_interval()
    assert loss.interval == pytest.approx((-1, (right.high - right.low) / 2))


def test_two_that_tie_get_no_star_for_beating_a_third(standings):
    found = standings(c=losses(50, 51, 52), a=losses(1, 2, 3), b=losses(1.2, 1.9, 3.1))
    assert (stars(found), who_wins(found)) == ([], ["In loss, a and b tie, as far as 3 seeds can tell."])


def test_a_router_does_not_win_by_its_failed_runs(standings):
    found = standings(a=losses(1, None, 1, 1), b=losses(20, 99, 20, 20))
    assert stars(found) == [] and "nothing can be told between a and b" in who_wins(found)[0]
    assert (found.differences[0].seeds, found.differences[0].interval.mean) == (3, pytest.approx(-19))


@pytest.mark.parametrize(("hasty_ms", "winners"), [(100, []), (900, ["whole"])])
def test_unfinished_transfers_can_lose_a_comparison_but_never_win_it(standings, hasty_ms, winners):
    def runs(ms, unfinished):
        times = {"completion_at_least_ms": {"mean": ms, "p99": ms}}
        return [{"tcp": {"completed": 50, "unfinished": unfinished, **times}}] * 3

    found = standings(hasty=runs(hasty_ms, 1), whole=runs(500, 0))
    assert stars(found) == winners
    assert cell(found.comparison.groups[0], found.headline) == f"≥ {hasty_ms} ± 0"


def verdicts(found):
    return {one.column.name: one.verdict for one in found.differences}


@pytest.mark.parametrize(("loss", "verdict"), [(0, "better"), (0.0005, "better"), (0.02, "unknown")])
def test_a_router_does_not_win_on_delay_by_dropping_packets(standings, loss, verdict):
    def runs(ms, loss):
        return [{"delay_ms": {"mean": ms, "p99": ms}, "stretch": ms, "loss": loss}] * 3

    found = verdicts(standings(dropper=runs(1, loss), carrier=runs(9, 0)))
    assert {found[name] for name in ("Delay ms", "p99 ms", "Stretch")} == {verdict}


def test_two_recoveries_that_never_came_are_no_tie(standings):
    never = [{"recovery_s": None}] * 3
    assert verdicts(standings(a=never, b=never))["Recovery ms"] == "unknown"


def test_a_router_that_delivers_without_naming_routes_has_no_recovery_to_lose_by(standings):
    wanders = [{"recovery_s": None, "routes_optimal": 0}] * 3
    found = standings(
        wanders=wanders, stuck=[wanders[0] | {"loss_recovery_s": None}] * 3, plain=[{"a": 1}] * 3
    )
    [column] = [one for one in found.columns if one.name == "Recovery ms"]
    assert [cell(group, column) for group in found.comparison.groups[:2]] == ["-", "not by the end"]
    assert {one.verdict for one in found.of(found.comparison.groups[0], column)} == {"unknown"}


@pytest.mark.parametrize(
    ("values", "places", "is_joined"),
    [("50ms 10ms 20ms", [10, 20, 50], True), ("50ms 0.01s 20ms", [0, 1, 2], False)],
)
def test_a_varied_number_is_plotted_at_its_value(values, places, is_joined):
    found = Standings(compare(CUT, ["oracle"], 1, {"detect_after": values.split()}, {}, Study(workers=0)))
    line = dict(comparison_figures(found, log_loss=False))["recovery"].axes[0].lines[0]
    assert (list(line.get_xdata()), line.get_linestyle() != "None") == (places, is_joined)
    assert not is_joined or list(line.get_ydata()) == places


def test_a_router_ties_with_itself_and_one_seed_tells_nothing(standings):
    twins = emulator.compare(CUT, ["oracle", "oracle"], seeds=2)["differences"]
    assert {(one["verdict"], one["mean"], one["margin"]) for one in twins} == {("tie", 0, 0)}
    alone = emulator.compare(CUT, ["oracle", "shortest-path"])["differences"]
    assert {(one["verdict"], one["margin"]) for one in alone} == {("unknown", None)}
    assert "With one seed, no difference" in who_wins(standings(a=losses(1), b=losses(90)))[0]


@pytest.mark.parametrize("values", [[0, 0.003, 20], [0, 0]])
def test_a_logarithmic_axis_keeps_zero_apart_from_the_least_loss(values):
    axes = Figure().add_subplot()
    axes.plot(values)
    use_log_axis(axes, "y", values)
    least = min(filter(None, values), default=1)
    zero, low, middle, high = axes.yaxis.get_transform().transform([0, least, 10 * least, 100 * least])
    assert zero < low and high - middle == pytest.approx(middle - low)
    assert (axes.get_ylim()[0], axes.get_yticklabels()[0].get_text()) == (0, "0")


@pytest.mark.parametrize(
    ("key", "given", "values"),
    [
        ("traffic.0.rate", ["100", "1.5e2"], [100.0, 150.0]),
        ("traffic.0.rate", np.array([100, 200]), [100, 200]),
        ("traffic.0.rate", [100, "1Mbps"], ["100", "1Mbps"]),
        ("by_pair", ["true", False], [True, False]),
    ],
)
def test_varied_numbers_are_numbers_in_the_results(tmp_path, key, given, values):
    found = emulator.compare(CUT, ["oracle", "shortest-path"], vary={key: given}, seeds=2, out=tmp_path)
    column = emulator.open_results(tmp_path)["runs"][f"varied.{key}"].to_list()
    for held in column, *([one["varied"][key] for one in found[part]] for part in ("runs", "differences")):
        assert {(type(one), one) for one in held} == {(type(one), one) for one in values}
