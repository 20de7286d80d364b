"""Install qroute as a user would, in a new environment, and try it from outside the checkout."""

import argparse
import json
import shutil
import signal
import subprocess
import sys
import tempfile
import tomllib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

ROOT = Path(__file__).parents[1]
# `make test` is of the compiled engine. These hold the plain one to the same truths.
PLAIN_TESTS = ["tests/engine", "tests/record/test_timeline.py", "-m", "not many_packets"]
# For the installed package. Between them they use each library that it depends on.
CORE_TESTS = [
    "tests/test_stored.py",
    "tests/api/test_api.py",
    "tests/api/test_commands_are_calls.py",
    "tests/cli/test_commands.py",
    "tests/formats/orbits/test_omm.py",
    "tests/formats/tables/test_workbooks.py",
    "tests/paths/mining/test_mining.py",
    "tests/planning/test_ecmp.py",
    "tests/planning/test_priced_trees.py",
    "tests/reports/test_report.py",
    "tests/scenario/test_loader.py",
    "tests/web/test_server.py",
    *("-m", "not end_to_end"),
]
TEST_TOOLS = ["hypothesis", "pytest", "pytest-asyncio", "pytest-xdist"]
# Three seconds of these have handovers enough.
CONSTELLATIONS = ("starlink", "kuiper", "telesat")


def output(*command: object, folder: Path) -> str:
    return subprocess.run(
        list(map(str, command)), cwd=folder, check=True, stdout=subprocess.PIPE, text=True
    ).stdout


def require(condition: object, complaint: str) -> None:
    if not condition:
        sys.exit(f"the installed qroute {complaint}")


def lowest_versions() -> list[str]:
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    return [requirement.replace(">=", "==") for requirement in project["dependencies"]]


def install(programs: Path, folder: Path, from_git: bool, libraries: list[str]) -> None:
    pip = [programs / "pip", "--quiet", "--disable-pip-version-check"]
    if not from_git:
        output(*pip, "wheel", "--no-deps", ROOT, folder=folder)
    source = f"git+{ROOT.as_uri()}" if from_git else next(folder.glob("*.whl"))
    output(*pip, "install", "--no-compile", source, *libraries, folder=folder)


def same_as_plain(programs: Path, folder: Path, source: Path) -> None:
    qroute, python = programs / "qroute", programs / "python"
    require("uncompiled" in output(python, "-m", "emulator", "--version", folder=source), "hides the source")

    def compare(name: str) -> None:
        run = ["run", name, "--json", *["--set=duration=3"] * (name in CONSTELLATIONS)]
        digest = json.loads(output(qroute, *run, folder=folder))["digest"]
        plain = json.loads(output(python, "-m", "emulator", *run, folder=source))["digest"]
        require(digest == plain, f"gives another result for {name}")
        print(name, digest, flush=True)

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(compare, json.loads(output(qroute, "list", "--json", folder=folder))["scenarios"]))


def serves_the_view(qroute: Path, folder: Path) -> None:
    command = [qroute, "watch", "small-world", "--no-browser", "--no-wait", "--out", "watched"]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True) as process:
        try:
            with build_opener(ProxyHandler({})).open(process.stdout.readline().strip()) as page:
                require(b"<canvas" in page.read(), "serves no view")
        finally:
            process.send_signal(signal.SIGINT)
            process.communicate()
    output(qroute, "report", "watched", folder=folder)


def names_its_extras(programs: Path, folder: Path) -> None:
    attempts = {
        "rl": ["python", "-c", "import emulator; emulator.parallel_env('small-world')"],
        "tun": ["qroute", "exec", "small-world", "--at", "1=true"],
        "cluster": ["qroute", "compare", "small-world", "--routers", "oracle", "--scheduler", "127.0.0.1:1"],
    }
    for extra, (program, *arguments) in attempts.items():
        said = subprocess.run(
            [programs / program, *arguments], cwd=folder, capture_output=True, text=True
        ).stderr
        require(f"[{extra}]" in said and "pip install" in said, f"does not say how to add `{extra}`: {said}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lowest", action="store_true", help="with each library's lowest allowed version")
    parser.add_argument(
        "--git", action="store_true", help="from the repository's last commit, not from a wheel"
    )
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder, programs = Path(scratch), Path(scratch, "venv/bin")
        output(sys.executable, "-m", "venv", "venv", folder=folder)
        install(programs, folder, options.git, TEST_TOOLS + (lowest_versions() if options.lowest else []))

        print(version := output(programs / "qroute", "--version", folder=folder), end="")
        require("uncompiled" not in version or not shutil.which("cc"), "is not compiled, though it could be")
        require(list(folder.glob("venv/lib/*/site-packages/emulator/py.typed")), "has no py.typed")
        require("$defs" in output(programs / "qroute", "schema", folder=folder), "has no schema")
        plain = folder / "plain"
        for part in ("emulator", "scenarios", "tests"):
            shutil.copytree(ROOT / part, plain / part, ignore=shutil.ignore_patterns("*.so", "*.pyd"))
        for part in ("examples", "tests"):
            shutil.copytree(ROOT / part, folder / part)
        same_as_plain(programs, folder, plain)
        serves_the_view(programs / "qroute", folder)
        names_its_extras(programs, folder)
        for place, tests in ((folder, CORE_TESTS), (plain, PLAIN_TESTS)):
            shutil.copy(ROOT / "pyproject.toml", place)
            pytest = [programs / "pytest", "-q", "--numprocesses=2", "--dist=worksteal"]
            subprocess.run([*pytest, *tests], cwd=place, check=True)


if __name__ == "__main__":
    main()
