"""Every command and example in the docs is run as written."""

import re
import shlex
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path
from urllib.request import urlopen

import pytest

import emulator
from emulator.cli import app
from emulator.routers.catalogue import ROUTERS
from tests.helpers import ROOT
from tools import reference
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
    assert programs == {"qroute", "make", "pip", "python"}
    # `make bench` is tools that run below. `make wheel-test` installs with pip.
    assert commands("make") == [["demo"], ["test"], ["bench"]]
    extras = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["optional-dependencies"]
    for verb, wanted in commands("pip"):
        assert verb == "install" and wanted[0] == "." and set(re.findall(r"\w+", wanted)) <= extras.keys()


def sessions():
    """Each block of qroute commands, and the output that the page shows after it."""
    for page in PAGES:
        text = page.read_text("utf-8")
        for block, shown in re.findall(r"```sh\n(.*?)```(?:\s*```text\n(.*?)```)?", text, re.S):
            if lines := [line for line in block.splitlines() if line.startswith("qroute ")]:
                marks = [pytest.mark.real_time] if re.search("qroute exec|frr-", block) else []
                yield pytest.param(lines, shown, id=f"{page.stem}: {lines[0][7:40]}", marks=marks)


@pytest.mark.end_to_end
@pytest.mark.parametrize(("lines", "shown"), list(sessions()))
def test_qroute_commands(qroute, lines, shown, request):
    for folder in ("examples", "scenarios"):
        shutil.copytree(ROOT / folder, folder)
    printed = ""
    for line in lines:
        _, *arguments = shlex.split(line, comments=True)
        if arguments[0] in ("watch", "replay"):
            at_once = ["--no-wait"] * (arguments[0] == "watch")
            with serving(*arguments, *at_once) as (url, process), urlopen(url) as page:
                assert b"<canvas" in page.read()
            assert process.returncode == 0
        elif arguments[0] == "exec":
            request.getfixturevalue("needs_real_programs")
            assert subprocess.check_output([sys.executable, "-m", "emulator", *arguments])
        else:
            if "frr-" in line:
                request.getfixturevalue("needs_daemons")
            result = qroute(*arguments)
            assert result.exit_code == line.endswith("# exits with 1"), result.stderr
            printed = result.stdout
            assert printed
    rows = [line.split() for line in printed.splitlines()]
    assert [line for line in shown.splitlines() if line.split() not in rows] == []


@pytest.mark.end_to_end
def test_the_demo_shows_a_plain_lesson(qroute):
    recipes = re.findall(r"^\t\$\(BIN\)/qroute (.*)", (ROOT / "Makefile").read_text(), re.M)
    shown = " ".join(word for recipe in recipes for word in qroute(*shlex.split(recipe)).stdout.split())
    assert (
        Path(re.search(r"Open (\S+) in a browser to replay the runs side by side.$", shown)[1]).stat().st_size
        < 8e6
    )
    assert "q-multipath tuned-link-state" in shown
    ours, theirs = map(float, re.search(r"Dropped \S+ \((.*?)%\) \S+ \((.*?)%\)", shown).groups())
    assert ours < 0.1 and theirs > 2


def test_the_readmes_claim_is_the_contests():
    readme, results = (
        " ".join(page.read_text("utf-8").split()) for page in (PAGES[0], ROOT / "docs/results.md")
    )
    cases, standings = re.search(r"There are (\d+) cases at 95% load(.*?)The mean delay", results).groups()
    within = {router: int(count) for router, count in re.findall(r"\| `(\S+)` \| (\d+)", standings)}
    central, tuned = within["central-te"], within["tuned-link-state"]
    assert f"[{within['q-multipath']} of {cases} cases]" in readme
    assert central >= max(within["deflection"], tuned)
    assert f"does so in {central}, and link-state with weights tuned to the demands in {tuned}." in readme
    ours, hasty = re.search(r"\| In all \| (\S+) \| \S+ \| (\S+)", results).groups()
    assert f"loses {ours} packets, where a controller that plans every 100 ms loses {hasty}." in readme


@pytest.mark.end_to_end
@pytest.mark.parametrize("arguments", sorted(set(map(tuple, commands("python")))), ids=" ".join)
def test_tools_run_in_brief(arguments, request):
    if "chromium" in (ROOT / arguments[0]).read_text("utf-8"):
        request.getfixturevalue("needs_chromium")
    if "daemon" in arguments[0]:
        request.getfixturevalue("needs_daemons")
    output = subprocess.check_output(
        [sys.executable, *arguments, "--brief"], cwd=ROOT, text=True, timeout=120
    )
    assert re.search(r"^\|.*\d.*\|$", output, re.M)


@pytest.mark.parametrize("block", blocks("yaml"), ids=range(len(blocks("yaml"))))
def test_scenarios(qroute, block):
    for folder in ("own-network", "own-routers"):
        shutil.copytree(ROOT / "examples" / folder, ".", dirs_exist_ok=True)
    Path("example.yaml").write_text(block, "utf-8")
    result = qroute("run", "example.yaml")
    assert result.exit_code == 0, result.stderr


def test_edge_lists(tmp_path):
    examples = [path.read_text("utf-8") for path in (ROOT / "examples").rglob("*.csv")]
    edge_lists = [block for block in blocks("csv") if not any(text.startswith(block) for text in examples)]
    assert edge_lists
    for block in edge_lists:
        (tmp_path / "example.csv").write_text(block, "utf-8")
        assert emulator.run(tmp_path / "example.csv")["links"] == block.count("\n") - 1


@pytest.mark.parametrize(
    "page", [page for page in PAGES if "```python" in page.read_text("utf-8")], ids=lambda page: page.stem
)
def test_python_examples(qroute, page):
    names = {}
    for block in re.findall("```python\n(.*?)```", page.read_text("utf-8"), re.S):
        exec(block, names)
        assert page.stem != "tutorial" or block in (ROOT / "examples/tutorial.py").read_text()


def test_the_reference_is_current_and_describes_every_key():
    for path, text in reference.pages().items():
        assert path.read_text("utf-8") == text, "run tools/reference.py"
    assert ": None\n" not in reference.reference()


def test_the_reference_gives_every_setting_of_each_router_or_points_to_it():
    routers = reference.reference().split("\n## router\n")[1]
    entries = dict(re.findall(r"^- \*\*(\S+)\*\*(.*(?:\n  .*)*)", routers, re.M))
    for name, kind in ROUTERS.items():
        inherited = [entries[other] for other in re.findall(r"every key of `(.*?)`", entries[name])]
        text = "".join([entries[name], *inherited])
        assert [key for key in kind.Settings.model_fields if f"`{key}`" not in text] == []


def test_every_command_router_and_summary_key_is_documented():
    listed, routers, summary = (
        (ROOT / "docs" / page).read_text("utf-8") for page in ("commands.md", "routers.md", "summary.md")
    )
    assert [command.name for command in app.registered_commands if f"`{command.name}" not in listed] == []
    assert [name for name in ROUTERS if f"`{name}`" not in routers] == []
    assert [key for key in emulator.run("small-world") if f"`{key}`" not in summary] == []


def test_links_between_pages_lead_somewhere():
    link = re.compile(r"\]\((?!http)([^)#]+)#?([^)]*)\)")
    pages = [*PAGES, ROOT / "CHANGELOG.md"]
    links = [(page, *found) for page in pages for found in link.findall(page.read_text("utf-8"))]
    assert any(anchor for *_, anchor in links)
    for page, file, anchor in links:
        assert (page.parent / file).exists(), f"{page.name}: {file}"
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", (page.parent / file).read_text("utf-8").lower())
            assert anchor in [re.sub(r"[^\w -]", "", heading).replace(" ", "-") for heading in headings]
