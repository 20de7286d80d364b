"""What a study keeps, reuses and leaves alone."""

import json
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

import emulator
from emulator.scenario.loader import load
from emulator.studies.compare import compare
from emulator.studies.job import Outcome
from emulator.studies.router_files import RouterFiles
from emulator.studies.study import Study
from emulator.studies.whatif import what_if
from tests.helpers import TRIANGLE, scenario, steady

MINE = """\
import emulator
{}
class Mine(emulator.Router):
    def next_hop(self, destination):
        return self.exits[PICK]
"""


@pytest.fixture(autouse=True)
def network(qroute):
    Path("net.yaml").write_text(json.dumps(scenario(TRIANGLE, traffic=[steady("A", "C", 10)])))


def write(files):
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)


def runs_of(qroute, routers, *options):
    result = qroute("compare", "net.yaml", "--routers", routers, "--workers", 1, "--json", *options)
    assert result.exit_code == 0, result.stderr
    return json.loads(result.stdout)["runs"]


def contents(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def test_a_resumed_result_is_reused_until_a_module_that_the_router_imports_changes(qroute):
    write({"lab/mine.py": MINE.format("from choice import PICK"), "lab/choice.py": "PICK = 0"})
    (first,) = runs_of(qroute, "lab/mine.py", "--out", "study")
    assert runs_of(qroute, "lab/mine.py", "--out", "study", "--resume") == [first]
    table = Path("study/runs.csv").read_bytes()
    write({"lab/choice.py": "PICK = 1"})
    (second,) = runs_of(qroute, "lab/mine.py", "--out", "study", "--resume")
    assert (first["loss"], second["loss"]) == (1, 0)
    assert Path("study/earlier/1/runs.csv").read_bytes() == table
    assert [json.loads(path.read_text())["loss"] for path in Path("study/runs").iterdir()] == [0]


LOADING = "import numpy, pathlib; PICK = int(numpy.load(pathlib.Path(__file__).with_name('weights.npy')))"


def test_a_users_router_is_run_again_unless_the_study_is_asked_to_resume(caplog):
    write({"lab/mine.py": MINE.format(LOADING)})
    caplog.set_level("INFO", "qroute")

    def study(pick, **keywords):
        np.save("lab/weights.npy", pick)
        caplog.clear()
        mine, oracle = emulator.compare("net.yaml", ["lab/mine.py", "oracle"], out="study", **keywords)[
            "runs"
        ]
        return mine["loss"], "--resume" in caplog.text, oracle

    *first, oracle = study(0)
    assert first == [1, False]
    assert study(1, resume=True) == (1, False, oracle)
    assert study(1) == (0, True, oracle)
    assert [json.loads(path.read_text())["loss"] for path in Path("study/earlier/1/runs").iterdir()] == [1]


def test_a_users_transport_is_resumed_when_asked_until_its_file_changes():
    def study(**keywords):
        flow = {"traffic.0": {"from": "A", "to": "C", "bytes": 3000}, "traffic.0.tcp": "mine.py:Mine"}
        return emulator.compare("net.yaml", ["oracle"], set=flow, out="study", **keywords)["runs"][0]["cpu_s"]

    source = "from emulator.transport.catalogue import RenoTcp\nclass Mine(RenoTcp): pass\n"
    write({"mine.py": source})
    first, again, resumed = study(), study(), study(resume=True)
    write({"mine.py": source + "EDITED = True"})
    assert first != again == resumed != study(resume=True)


def test_routers_of_one_source_keep_their_own_weights():
    for pick in (0, 1):
        write({f"{pick}/mine.py": MINE.format(LOADING)})
        np.save(f"{pick}/weights.npy", pick)
    assert [run["loss"] for run in emulator.compare("net.yaml", "0/mine.py,1/mine.py")["runs"]] == [1, 0]


def test_resuming_needs_a_folder_and_a_router_that_is_named():
    with pytest.raises(emulator.InputError, match="no effect without --out"):
        emulator.whatif("net.yaml", resume=True)
    with pytest.raises(emulator.InputError, match="cannot be resumed"):
        emulator.whatif("net.yaml", router=type("Mine", (emulator.Router,), {}), out="study", resume=True)


def test_two_routers_keep_their_own_modules_of_one_name(qroute):
    for pick in (0, 1):
        write({f"{pick}/mine.py": MINE.format("from parts.choice import PICK")})
        write({f"{pick}/parts/choice.py": f"PICK = {pick}"})
    assert [run["loss"] for run in runs_of(qroute, "0/mine.py,1/mine.py")] == [1, 0]


def test_a_router_that_is_edited_during_a_study_runs_as_it_was(tmp_path):
    write({"lab/mine.py": MINE.format("from choice import PICK"), "lab/choice.py": "PICK = 0"})
    files = RouterFiles.of(Path("lab/mine.py").resolve())
    write({"lab/choice.py": "PICK = 1"})
    assert files.path_to_run(tmp_path / "scratch").with_name("choice.py").read_text() == "PICK = 0"


def test_a_different_study_is_refused_and_a_larger_one_takes_over_the_runs(qroute):
    (first,) = runs_of(qroute, "oracle", "--out", "study")
    before = contents("study")
    write({"other/net.yaml": Path("net.yaml").read_text().replace('"rate": 10', '"rate": 20')})
    for command in (
        "compare net.yaml --routers link-state",
        "compare net.yaml --routers oracle --set duration=2",
        "compare other/net.yaml --routers oracle",
        "whatif net.yaml --router oracle",
    ):
        result = qroute(*command.split(), "--out", "study")
        assert (result.exit_code, "holds a different study" in result.stderr) == (2, True)
    assert contents("study") == before
    assert runs_of(qroute, "oracle,link-state", "--out", "study")[0] == first


def test_a_studys_jobs_share_one_copy_of_a_trace():
    class Planned(Study):
        def run(self, jobs):
            self.jobs = jobs
            return [Outcome(error="not run")] * len(jobs)

    trace = "time,source,target\n" + "".join(f"{row / 1000},A,C\n" for row in range(500))
    given, study = scenario(TRIANGLE, traffic=[{"trace": trace}]), Planned()
    for plan_jobs, count in (
        (lambda: what_if(load(given), ["links", "nodes"], True, None, study), 23),
        (lambda: compare(given, ["oracle", "link-state"], 3, {"detect_after": ["0", "1ms"]}, {}, study), 12),
    ):
        plan_jobs()
        assert len({job.key for job in study.jobs}) == count
        assert len({id(job.setup.scenario.traffic[0]) for job in study.jobs}) == 1


@pytest.mark.parametrize(("command", "key"), [("compare --routers oracle", "runs"), ("whatif", "cases")])
@pytest.mark.end_to_end
def test_a_full_disk_still_leaves_the_results(command, key):
    limited = "import resource, runpy; resource.setrlimit(resource.RLIMIT_FSIZE, (600, 600)); "
    limited += "runpy.run_module('emulator')"
    arguments = [*command.split(), "net.yaml", "--out", "study", "--json", "--workers", "1"]
    result = subprocess.run([sys.executable, "-B", "-c", limited, *arguments], capture_output=True, text=True)
    assert (result.returncode, result.stderr.count("\n")) == (3, 1)
    assert result.stderr.startswith("error: could not write")
    assert "File too large" in result.stderr and "; 0 of " in result.stderr
    assert {one["loss"] for one in json.loads(result.stdout)[key]} >= {0}


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGHUP])
@pytest.mark.end_to_end
def test_an_interrupted_sweep_resumes(qroute, stop):
    options = ["--seeds", "8", "--set", "traffic.0.rate=10000", "--out", "study"]
    command = [sys.executable, "-m", "emulator", "compare", "net.yaml", "--routers", "q-routing", *options]
    with subprocess.Popen([*command, "--workers", "1"], stderr=subprocess.PIPE, text=True) as process:
        while not list(Path("study/runs").glob("*.json")):
            assert process.poll() is None
            time.sleep(0.01)
        process.send_signal(stop)
        said = process.communicate()[1]
    kept = [json.loads(path.read_text()) for path in Path("study/runs").glob("*.json")]
    assert (process.returncode, 0 < len(kept) < 8) == (130, True)
    assert f"{len(kept)} of 8 results are kept in 'study', and the same command resumes" in said
    assert {run["cpu_s"] for run in kept} < {run["cpu_s"] for run in runs_of(qroute, "q-routing", *options)}


def test_a_whatif_that_has_changed_leaves_no_table_of_the_earlier_losses():
    Path("net.yaml").write_text(json.dumps(scenario(TRIANGLE, traffic=[steady("A", "C", 500)])))
    emulator.whatif("net.yaml", only="links", out="study")
    lost = Path("study/losses.csv").read_bytes()
    Path("net.yaml").write_text(json.dumps(scenario(TRIANGLE, traffic=[steady("A", "C", 10, stop=0.1)])))
    assert not any(case["losses"] for case in emulator.whatif("net.yaml", only="links", out="study")["cases"])
    assert (list(Path("study").glob("losses.*")), Path("study/earlier/1/losses.csv").read_bytes()) == (
        [],
        lost,
    )
