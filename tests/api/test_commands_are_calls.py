"""Each command prints and writes what its call returns and writes."""

import inspect
import json
from pathlib import Path

import pytest

import emulator
from emulator.cli import app
from tests.helpers import TRIANGLE, scenario, steady

NET = scenario(TRIANGLE, traffic=[steady("A", "C", 50)], defaults={"bandwidth": "1Mbps"})
LOG = "case,activity,time\n" + "".join(
    f"{case},{step},2024-01-0{case} 0{hour * case}:00\n" for case in (1, 2) for hour, step in enumerate("abc")
)
SAME = {
    "run net.yaml --by-pair --directed --seed 3": lambda: emulator.run(
        "net.yaml", by_pair=True, directed=True, seed=3
    ),
    "compare net.yaml --routers oracle,link-state --vary duration=1,2 --workers 1": lambda: emulator.compare(
        "net.yaml", ["oracle", "link-state"], vary={"duration": [1, 2]}
    ),
    "whatif net.yaml --only links --fail-at 0.5 --workers 1": lambda: emulator.whatif(
        NET, only=["links"], at=0.5
    ),
    "capacity net.yaml --only links --set traffic.0.rate=200": lambda: emulator.capacity(
        NET, only=["links"], set={"traffic.0.rate": 200}
    ),
    'branch net.yaml --at 0.5 --do {"crash":"B"}': lambda: emulator.branch(NET, 0.5, do={"crash": "B"}),
    "inspect net.yaml --bound": lambda: emulator.inspect(NET, bound=True),
    "solve net.yaml A C --rewards article": lambda: emulator.solve(NET, "A", "C", rewards="article"),
    "train net.yaml --out m.npz --epochs 2 --alpha 0.5": lambda: emulator.learn_paths(
        NET, out="n.npz", epochs=2, alpha=0.5
    ),
    "path model.npz A C": lambda: emulator.path("model.npz", "A", "C"),
    "mine log.csv --from b --min-share 10%": lambda: emulator.mine("log.csv", start="b", min_share=0.1),
}


@pytest.fixture(autouse=True)
def files(qroute):
    Path("net.yaml").write_text(json.dumps(NET))
    Path("log.csv").write_text(LOG)
    emulator.learn_paths(NET, out="model.npz")


def timeless(found):
    if isinstance(found, dict):
        return {key: timeless(value) for key, value in found.items() if key != "cpu_s"}
    return list(map(timeless, found)) if isinstance(found, list) else found


@pytest.mark.parametrize("command", SAME)
def test_the_json_is_the_calls_result_and_the_call_prints_nothing(qroute, capsys, command):
    returned = SAME[command]()
    assert capsys.readouterr().out == ""
    assert timeless(json.loads(qroute(*command.split(), "--json").stdout)) == timeless(returned)


def test_training_prints_the_curve_that_the_call_returns(qroute):
    printed = qroute(
        "train", "net.yaml", "--router", "q-routing", "--episodes", 2, "--out", "m.npz", "--json"
    )
    curve = emulator.train("net.yaml", router="q-routing", episodes=2, out="n.npz")
    assert (json.loads(printed.stdout)["curve"], len(curve)) == (curve, 2)


def test_the_calls_write_what_the_commands_write(qroute):
    def written(folder):
        # A page has a nonce of its own.
        return {path.name: path.suffix == ".html" or path.read_bytes() for path in Path(folder).iterdir()}

    qroute("capacity", "net.yaml", "--out", "command")
    qroute("export", "net.yaml", "--out", "command/net.graphml")
    emulator.capacity("net.yaml", out="call")
    assert emulator.export("net.yaml", out="call/net.graphml") == [Path("call/net.graphml")]
    assert written("call") == written("command")
    assert {"cases.csv", "links.csv", "report.html"} < written("call").keys()

    emulator.run(NET, out="record")
    assert emulator.report("record") == [Path("record/report.html")]
    assert Path("record/report.html").read_text("utf-8").startswith("<!")


def test_a_command_resumes_its_calls_study(qroute):
    runs = emulator.compare("net.yaml", ["oracle"], out="study")["runs"]
    printed = qroute("compare", "net.yaml", "--routers", "oracle", "--out", "study", "--json")
    assert json.loads(printed.stdout)["runs"] == runs


@pytest.mark.end_to_end
def test_real_programs_give_their_status(needs_real_programs):
    summary, status = emulator.execute(NET, ["A=ping -c 1 {C} && exit 7"])
    assert (status, summary["real"]["delivered"]) == (7, 2)


def test_every_option_is_a_keyword_of_the_call():
    calls = {"exec": ["execute"], "train": ["train", "learn_paths"]}
    for command in app.registered_commands:
        if command.name not in ("replay", "check", "list", "schema", "vtysh"):
            names = calls.get(command.name, [command.name])
            keywords = {
                key for name in names for key in inspect.signature(getattr(emulator, name)).parameters
            }
            assert inspect.signature(command.callback).parameters.keys() - keywords <= {"as_json"}
