import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

import emulator
from tests.helpers import ROOT, TRIANGLE, scenario, steady

CUT = scenario(TRIANGLE, {"at": 0.5, "fail": ["A", "B"]}, traffic=[steady("A", "C")])
ROUTER = """\
from emulator import Router
print("loading")
class Mine(Router):
    class Settings(Router.Settings):
        exit: int = 0
    def next_hop(self, destination):
        print("thinking")
        return self.exits[self.settings.exit]
"""


@pytest.fixture(autouse=True)
def files(qroute):
    Path("cut.yaml").write_text(json.dumps(CUT))
    Path("mine.py").write_text(ROUTER)


def test_the_summary_shows_drops_events_and_routes(qroute):
    lines = [
        " ".join(line.split()) for line in qroute("run", "cut.yaml", "--router", "oracle").stdout.splitlines()
    ]
    for line in (
        "link_down 11",
        "0.5 s fail A-B lost 11, recovery 10 ms, loss up for 10 ms",
        "route before A B C",
        "after 0.5 s fail A C",
    ):
        assert line in lines


def test_names_stay_text_in_the_summary(qroute):
    Path("odd.yaml").write_text(
        json.dumps(scenario("[/b] :smile: 1", traffic=[steady("[/b]", ":smile:", 1)]))
    )
    assert "Flow [/b] to :smile:" in qroute("run", "odd.yaml").stdout


def test_an_unmet_expectation_is_status_1_with_the_summary(qroute):
    result = qroute("run", "cut.yaml", "--json", "--set", "expect.loss=<0.001")
    assert (result.exit_code, json.loads(result.stdout)["expect"][0]["ok"]) == (1, False)
    assert "expected loss <0.001" in result.stderr
    assert qroute("run", "cut.yaml", "--set", "expect.loss=>0.001").exit_code == 0


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("run gone.yaml", "no such file: 'gone.yaml'"),
        ("run gone.csv", "no such file: 'gone.csv'"),
        ("run geant-fiber-cut", "did you mean 'geant-fibre-cut'"),
        ("run cut.yaml --router orcale", "did you mean 'oracle'"),
        ("run cut.yaml --router mine.py:Mien", "did you mean 'Mine'"),
        ("run cut.yaml --router gone.py:Mine", "no such file"),
        ("run cut.yaml --set duration", "expected KEY=VALUE"),
        ("run cut.yaml --set duration=0.1", "cut.yaml:1: events.0.at: 0.5s is past the end"),
        ("compare cut.yaml --routers oracle,nope", "unknown router 'nope'"),
        ("inspect topozoo/Abiline", "did you mean 'topozoo/Abilene'"),
        ("check nope", "unknown router"),
    ],
)
def test_bad_input_is_status_2_and_no_summary(qroute, arguments, message):
    result = qroute(*arguments.split())
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr


def test_a_users_router_runs_with_its_settings_and_cannot_spoil_the_json(qroute):
    summary = json.loads(
        qroute("run", "cut.yaml", "--router", "mine.py:Mine", "--set", "router.exit=1", "--json").stdout
    )
    assert (summary["router"], summary["flows"][0]["route"]) == ("Mine", ["A", "C"])


def test_a_router_that_fails_is_status_3_with_its_line_and_no_summary(qroute):
    result = qroute("run", "cut.yaml", "--router", "mine.py", "--set", "router.exit=9")
    assert (result.exit_code, result.stdout) == (3, "")
    assert "router Mine failed at node A" in result.stderr
    assert "mine.py:8" in result.stderr


def test_a_router_file_that_does_not_load_is_bad_input(qroute):
    Path("mine.py").write_text("\nimport nowhere\n")
    result = qroute("run", "cut.yaml", "--router", "mine.py:Mine")
    assert result.exit_code == 2
    assert "mine.py:2: ModuleNotFoundError" in result.stderr


def test_check_fails_a_router_that_does_not_deliver(qroute):
    Path("mine.py").write_text(ROUTER.replace('print("thinking")', "pass"))
    result = qroute("check", "mine.py")
    assert (result.exit_code, "FAIL  delivers on a quiet network" in result.stdout) == (1, True)


def test_compare_runs_each_router_on_the_same_packets(qroute):
    runs = json.loads(qroute("compare", "cut.yaml", "--routers", "oracle, shortest-path", "--json").stdout)[
        "runs"
    ]
    assert [(run["router"], run["sent"], run["dropped"]["link_down"]) for run in runs] == [
        ("oracle", 1000, 11),
        ("shortest-path", 1000, 501),
    ]


def test_inspect_counts_what_the_article_and_sndlib_publish(qroute):
    facts = json.loads(qroute("inspect", "small-world", "--json").stdout)
    assert [facts[key] for key in ("nodes", "links", "directed", "components", "pairs_reachable")] == [
        12,
        24,
        True,
        1,
        112,
    ]
    facts = json.loads(qroute("inspect", "sndlib/germany50", "--json").stdout)
    assert [facts[key] for key in ("nodes", "links", "total_demand")] == [50, 88, 2365]


def test_inspect_shows_the_scenarios_own_groups_on_their_links():
    topology = {"links": [{"from": "A", "to": "B"}, {"from": "B", "to": "C"}], "groups": {"duct": ["B-C"]}}
    links = emulator.inspect({"topology": topology})["link_details"]
    assert [link["groups"] for link in links] == [[], ["duct"]]


def test_inspect_and_run_count_only_the_links_that_are_in_contact_at_the_start():
    schedule = "time,from,to,latency\n0,A,B,1\n0.1,B,C,1\n"
    given = {"topology": {"schedule": schedule}, "duration": 0.2}
    assert emulator.run(given)["links"] == emulator.inspect(given)["links"] == 1


def test_list_names_scenarios_routers_and_networks(qroute):
    assert all(name in qroute("list").stdout for name in ("geant-fibre-cut", "q-multipath", "topozoo/"))
    assert qroute("list", "GEANT2012").stdout == "topozoo/Geant2012\n"


def test_help_loads_no_heavy_library():
    code = "import sys, emulator.cli; print({'numpy', 'scipy', 'pydantic', 'networkx'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


@pytest.mark.parametrize(
    "arguments",
    [
        ("train", "mine.csv", "--out", "m.npz", "--compare", "mine.csv"),
        ("mine", ROOT / "examples/orders.csv", "--export", "mine.yaml"),
    ],
)
def test_a_users_file_is_never_replaced(qroute, arguments):
    Path(arguments[-1]).write_text("source,target\nA,B\n")
    assert qroute(*arguments).exit_code == 2
    assert Path(arguments[-1]).read_text() == "source,target\nA,B\n"


def test_training_resumes_on_the_same_generated_network_and_export_keeps_its_tables(qroute):
    Path("s.yaml").write_text("topology: sparse:nodes=8\nseed: 7\nduration: 0.1s\n")
    first = qroute("train", "s.yaml", "--out", "m.npz", "--json").stdout
    again = qroute("train", "s.yaml", "--out", "m.npz", "--resume", "m.npz", "--json").stdout
    assert json.loads(first)["mean_optimal_cost"] == json.loads(again)["mean_optimal_cost"]
    qroute("export", "s.yaml", "--set", "tables=m.npz", "--set", "router=q-learning", "--out", "e.yaml")
    assert json.loads(qroute("run", "e.yaml", "--json").stdout)["routes_optimal"] == 1


@pytest.mark.parametrize(
    ("line", "offered"),
    [
        ("qroute run gea", "geant-fibre-cut"),
        ("qroute inspect sndlib/ger", "sndlib/germany50"),
        ("qroute compare x --routers oracle,link", "oracle,link-state"),
        ("qroute wha", "whatif"),
    ],
)
def test_the_shell_completes(line, offered):
    asked = {"_QROUTE_COMPLETE": "complete_bash", "COMP_WORDS": line, "COMP_CWORD": str(line.count(" "))}
    program = Path(sys.executable).with_name("qroute")
    assert subprocess.check_output([program], env=os.environ | asked, text=True).split() == [offered]


def test_compare_says_when_start_up_is_in_its_figures(qroute):
    study = ["compare", "ring:nodes=4", "--routers", "link-state,q-routing", "--set", "duration=1s"]
    assert "the start-up of q-routing;" in qroute(*study).stderr
    warm = qroute(*study, "--set", "warmup=0.5s").output
    assert "Delivered" in warm and "start-up" not in warm and "no_route" not in warm


def test_the_table_by_pair_lists_the_pairs_that_lost_packets(qroute):
    shown = qroute("run", str(ROOT / "tests/verdicts/small-demand-overload.yaml")).stdout
    lossy = shown.partition("Loss by pair")[2].partition("Delay by pair")[0].split()
    assert (lossy[:3], float(lossy[3].rstrip("%")), len(lossy)) == (
        ["A", "to", "C"],
        pytest.approx(50, abs=1),
        4,
    )


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ("--tables absent.npz", "--tables"),
        ("--set tables=absent.npz", "--set tables"),
    ],
)
def test_an_error_names_the_option_that_was_typed(qroute, options, named):
    result = qroute("run", "ring:nodes=3", "--router", "oracle", *options.split())
    assert (result.exit_code, result.stderr.startswith(f"error: {named}: ")) == (2, True)
