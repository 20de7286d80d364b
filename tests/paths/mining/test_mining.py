import itertools
import json
import random
import statistics
from collections import defaultdict
from pathlib import Path

import networkx
import pytest

import emulator

FOUR_CASES = ["A@0 B@10 D@30", "A@0 C@15 D@30", "A@0 D@60", "A@0 B@10 B@15 E@25 D@38"]


@pytest.fixture
def mine(qroute):
    """Each event is activity@minute, then any further cells after more @ signs."""

    def mine(cases, *options, columns=()):
        rows = [
            f"{case},{event.replace('@', ',')}"
            for case, events in enumerate(cases)
            for event in events.split()
        ]
        Path("log.csv").write_text("\n".join([",".join(["case", "activity", "time", *columns]), *rows]))
        result = qroute("mine", "log.csv", "--time-format", "min", "--json", *options)
        assert result.exit_code == 0, result.stderr
        return json.loads(result.stdout)

    return mine


def brief(paths):
    return [("".join(path["path"]), path["duration_s"] / 60, path["cases"]) for path in paths]


def test_the_four_case_log(mine):
    found = mine(FOUR_CASES)
    assert [found[key] for key in ("cases", "events", "activities", "edges")] == [4, 13, 5, 8]
    assert sorted(brief(found["optima"])) == [("ABD", 30, 1), ("ACD", 30, 1)]
    assert (brief(found["alternatives"]), found["alternatives"][0]["regret"]) == ([("ABED", 33, 0)], 180)
    assert [(edge["from"], edge["to"], edge["total_s"]) for edge in found["bottlenecks"][:1]] == [
        ("A", "D", 3600)
    ]
    assert brief(mine(FOUR_CASES, "--slack", "100%")["alternatives"]) == [("ABED", 33, 0), ("AD", 60, 1)]
    assert mine(FOUR_CASES, "--slack", "2min")["alternatives"] == []


def test_exported_it_routes_the_same_way_and_the_articles_rewards_take_the_slowest_path(mine, qroute):
    mine(FOUR_CASES, "--export", "process.yaml")
    assert "".join(emulator.run("process.yaml")["flows"][0]["route"]) in ("startABDend", "startACDend")
    assert json.loads(qroute("solve", "process.yaml", "A", "D", "--rewards", "article", "--json").stdout)[
        "path"
    ] == ["A", "D"]


def test_a_shortcut_seen_in_under_one_case_in_a_hundred_is_left_out(mine):
    usual, rare = ["A@0 B@10 C@20"] * 60 + ["A@0 D@4 C@8"] * 39, ["A@0 C@1"]
    assert brief(mine(usual + rare)["optima"]) == [("AC", 1, 1)]
    found = mine(usual + usual[:1] + rare)
    assert brief([*found["optima"], found["commonest"]]) == [("ADC", 8, 39), ("ABC", 20, 61)]
    assert found["edges"] == 5
    assert brief(mine(usual * 2 + rare, "--min-share", "0")["optima"]) == [("AC", 1, 1)]
    assert mine(usual, "--min-share", "90%")["optima"] == []


def test_chosen_ends_count_the_cases_that_pass_between_them(mine):
    assert brief(mine(FOUR_CASES, "--from", "b", "--to", "E")["optima"]) == [("BE", 10, 0)]
    assert brief(mine(FOUR_CASES, "--to", "B")["optima"]) == [("AB", 10, 2)]
    assert mine(FOUR_CASES, "--from", "D", "--to", "A")["optima"] == []


def test_the_statistic_or_a_cost_column_changes_the_answer(mine):
    cases = ["A@0@1 B@1@50 Z@2@0", "A@0@1 B@1@50 Z@2@", "A@0@1 B@100@50 Z@101@0", "A@0@1 C@9@2 Z@10@0"]
    best = {
        option: mine(cases, *option.split(), columns=["fee"])["optima"][0]
        for option in ("", "--statistic median", "--cost Fee")
    }
    assert [("".join(path["path"]), path["cost"]) for path in best.values()] == [
        ("ACZ", 600),
        ("ABZ", 120),
        ("ACZ", 3),
    ]


def test_equal_times_keep_the_order_of_the_file_from_its_oldest_end(mine):
    assert brief(mine(["Z@9 D@5 B@5 C@5 A@0"])["optima"]) == [("ACBDZ", 9, 1)]
    assert brief(mine(["Z@9 A@0 C@5 B@5 D@5"])["optima"]) == [("ACBDZ", 9, 1)]


def test_waiting_is_told_from_working_by_start_times_or_by_lifecycles(mine):
    by_starts = mine(["A@10@0@Ann B@60@40@Bo", "A@10@5@Ann B@30@0@Cy"], columns=["start", "resource"])
    by_marks = mine(
        [
            "A@0@start@Ann A@10@complete@Ann B@12@assign@ B@40@START@Bo B@60@complete@Bo",
            "B@0@start@Cy A@5@start@Ann A@10@complete@Ann B@30@complete@Cy",
        ],
        columns=["lifecycle", "resource"],
    )
    for found in (by_starts, by_marks):
        (edge,) = found["graph"]
        assert (edge["mean_s"], edge["waiting_s"], edge["working_s"]) == (35 * 60, 15 * 60, 20 * 60)
        assert {stage["activity"]: stage["in_stage_s"] / 60 for stage in found["stages"]} == {
            "A": 7.5,
            "B": 25,
        }
        assert [(one["performer"], one["waiting_s"]) for one in found["performers"]] == [
            ("Bo", 1800),
            ("Cy", 0),
            ("Ann", None),
        ]


@pytest.mark.parametrize("seed", range(15))
def test_on_random_logs_it_lists_what_trying_every_path_finds(mine, seed):
    rng, cases, gaps = random.Random(seed), [], defaultdict(list)
    for _ in range(8):
        steps = ["S", *rng.choices("ABCDE", k=rng.randint(1, 5)), "T"]
        times = list(itertools.accumulate(rng.choice([0, 0, 1, 2]) for _ in steps))
        cases.append(" ".join(f"{step}@{time}" for step, time in zip(steps, times, strict=True)))
        for edge, (earlier, later) in zip(itertools.pairwise(steps), itertools.pairwise(times), strict=True):
            gaps[edge].append(later - earlier)
    paths = networkx.all_simple_paths(networkx.DiGraph(list(gaps)), "S", "T")
    costs = {
        "".join(path): sum(statistics.mean(gaps[edge]) for edge in itertools.pairwise(path)) for path in paths
    }
    best = min(costs.values())
    found = mine(cases, "--slack", "61s", "--alternatives", 1000)
    assert {path for path, _, _ in brief(found["optima"])} == {
        path for path in costs if costs[path] < best + 1e-9
    }
    near = {path: cost for path, cost in costs.items() if best + 1e-9 < cost < best + 61 / 60}
    assert {path: cost for path, cost, _ in brief(found["alternatives"])} == pytest.approx(near)


def test_a_log_in_which_nothing_takes_time_still_gets_an_answer(mine):
    rng = random.Random(1)
    found = mine([" ".join(f"{step}@0" for step in rng.sample("ABCDEFGHIJKLMN", 14)) for _ in range(60)])
    assert (len(found["optima"]), found["paths_complete"]) == (1000, False)


@pytest.mark.parametrize("cases", [["<b>$x{@0 </svg><script>@5"], ["<b>$x{@0"]])
def test_the_picture_keeps_names_as_text(mine, cases):
    mine(cases, "--figure", "p.html", "--figure", "p.png")
    page = Path("p.html").read_text("utf-8")
    assert ("<b>" in page, "<script>" in page, page.count("</svg>")) == (False, False, 1)
    assert page.count("&lt;b&gt;$x{") >= 2
    assert Path("p.png").read_bytes().startswith(b"\x89PNG")


def test_published_logs(published_data, qroute):
    expected = json.loads((published_data / "expected.json").read_text())
    logs = [name for name in expected if name.startswith("event-logs/")]
    assert len(logs) >= 12
    for name in logs:
        found = json.loads(qroute("mine", published_data / name, "--json").stdout)
        figures = [
            expected[name][key]
            for key in ("cases", "events", "distinct_activities", "distinct_directly_follows_pairs")
        ]
        assert [found[key] for key in ("cases", "events", "activities", "edges")] == figures, name
        assert found["optima"], name
