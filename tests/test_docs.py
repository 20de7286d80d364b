"""Every command and example in the docs is run as written."""

import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path
from urllib.request import urlopen

import pytest

import emulator
from emulator.routers.catalogue import ROUTERS
from tests.helpers import ROOT
from tools.driving import serving

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(language):
    return [
        block
        for page in PAGES
        for block in re.findall(f"```{language}\n(.*?)```", page.read_text("utf-8"), re.S)
    ]


def commands(program):
    lines = (shlex.split(line, comments=True) for block in blocks("sh") for line in block.splitlines())
    return [words[1:] for words in lines if words[0] == program]


def test_no_command_in_the_docs_is_left_out():
    programs = {line.split()[0] for block in blocks("sh") for line in block.splitlines()}
    assert programs == {"qroute", "make", "python"}
    assert commands("make") == [["demo"], ["test"]]


@pytest.mark.parametrize(
    "block", [block for block in blocks("sh") if "qroute " in block], ids=lambda block: block[:40]
)
def test_qroute_commands(qroute, block):
    for folder in ("examples", "scenarios"):
        shutil.copytree(ROOT / folder, folder)
    for _, *arguments in (shlex.split(line, comments=True) for line in block.splitlines()):
        if arguments[0] in ("watch", "replay"):
            with serving(*arguments) as (url, process), urlopen(url) as page:
                assert b"<canvas" in page.read()
            assert process.returncode == 0
        else:
            result = qroute(*arguments)
            assert result.exit_code == 0, result.stderr
            assert result.stdout


def test_the_demo_shows_both_routers_and_the_route_moving(qroute):
    recipes = re.findall(r"^\t\$\(BIN\)/qroute (.*)", (ROOT / "Makefile").read_text(), re.M)
    shown = " ".join(word for recipe in recipes for word in qroute(*shlex.split(recipe)).stdout.split())
    assert (
        Path(re.search(r"Open (\S+) in a browser to replay the runs side by side.$", shown)[1]).stat().st_size
        < 8e6
    )
    assert "q-multipath q-routing" in shown
    assert re.search(
        "route before NL DE AT SK HU .*after 5 s fail NL DE CZ SK HU .*repair NL DE AT SK HU", shown
    )


@pytest.mark.parametrize("arguments", commands("python"), ids=" ".join)
def test_tools_run_in_brief(arguments, request):
    if "chromium" in (ROOT / arguments[0]).read_text("utf-8"):
        request.getfixturevalue("needs_chromium")
    output = subprocess.check_output([sys.executable, *arguments, "--brief"], cwd=ROOT, text=True)
    assert re.search(r"^\|.*\d.*\|$", output, re.M)


@pytest.mark.parametrize("block", blocks("yaml"), ids=range(len(blocks("yaml"))))
def test_scenarios(qroute, block):
    shutil.copytree(ROOT / "examples/own-network", ".", dirs_exist_ok=True)
    Path("example.yaml").write_text(block, "utf-8")
    result = qroute("run", "example.yaml")
    assert result.exit_code == 0, result.stderr


def test_edge_lists(tmp_path):
    examples = [path.read_text("utf-8") for path in (ROOT / "examples").rglob("*.csv")]
    for block in (block for block in blocks("csv") if not any(text.startswith(block) for text in examples)):
        (tmp_path / "example.csv").write_text(block, "utf-8")
        assert emulator.run(tmp_path / "example.csv")["links"] == block.count("\n") - 1


def test_python_examples(qroute):
    assert (ROOT / "examples/distance_vector.py").read_text() in blocks("python")
    for block in blocks("python"):
        exec(block, {})


def test_every_router_setting_and_summary_key_is_documented():
    routers, summary = ((ROOT / "docs" / page).read_text("utf-8") for page in ("routers.md", "summary.md"))
    settings = [name for kind in ROUTERS.values() for name in kind.Settings.known_keys()]
    assert [name for name in [*ROUTERS, *settings] if f"`{name}`" not in routers] == []
    assert [key for key in emulator.run("small-world") if f"`{key}`" not in summary] == []


def test_links_between_pages_lead_somewhere():
    for page in PAGES:
        for file, anchor in re.findall(r"\]\((?!http)([^)#]+)#?([^)]*)\)", page.read_text("utf-8")):
            assert (page.parent / file).exists(), f"{page.name}: {file}"
            if anchor:
                assert f"# {anchor.replace('-', ' ')}" in (page.parent / file).read_text("utf-8").lower()
