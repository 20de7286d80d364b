"""Rules for the source that the linters cannot state."""

import ast
import re
import tomllib
from collections import Counter

import pytest

from emulator import Packet, Port, Router
from tests.helpers import ROOT

SOURCE = ROOT / "emulator"
NOT_ROUTERS = {"interface.py", "pins.py", "port.py", "shared.py", "split.py", "catalogue.py"}


def nodes_of(path):
    return ast.walk(ast.parse(path.read_text("utf-8")))


def undocumented_uses(nodes):
    """The members of a router, a port or a packet that are used, but that the manual does not give."""
    manual = (ROOT / "docs/router-interface.md").read_text("utf-8")
    documented = {word for code in re.findall(r"`([^`]+)`", manual) for word in re.findall(r"\w+", code)}
    members = {*dir(Router), *dir(Port), *dir(Packet), "_node_services"} - {*dir(object)}
    for node in nodes:
        if isinstance(node, ast.Attribute) and node.attr in members - documented:
            # A router's own messages may have a field of the same name as one of a packet's.
            is_packets_field = node.attr in dir(Packet) and node.attr not in dir(Port)
            if not is_packets_field or "packet" in ast.unparse(node.value):
                yield ast.unparse(node)


def test_built_in_routers_use_only_the_documented_interface():
    paths = [path for path in (SOURCE / "routers").rglob("*.py") if path.name not in NOT_ROUTERS]
    paths += [SOURCE / f"bridges/agents/{name}.py" for name in ("steered", "environment", "spaces")]
    used = {use for path in paths for use in undocumented_uses(nodes_of(path))}
    assert used == set()


@pytest.mark.parametrize("code", ["self._node_services.now", "port.busy_until_ns", "packet.best_cost"])
def test_that_check_catches_a_router_that_reaches_inside(code):
    assert list(undocumented_uses(ast.walk(ast.parse(code))))


def test_no_two_classes_share_a_name():
    """Each router's inner `Settings` is part of the interface, so only top-level classes count."""
    modules = (ast.parse(path.read_text("utf-8")) for path in SOURCE.rglob("*.py"))
    names = Counter(node.name for module in modules for node in module.body if isinstance(node, ast.ClassDef))
    assert [name for name, count in names.items() if count > 1] == []


def test_classes_and_folders_stay_small_enough_to_take_in():
    paths = [path for path in SOURCE.rglob("*") if path.suffix in (".py", ".js", ".css", ".html")]
    methods = {
        node.name: sum(isinstance(one, ast.FunctionDef | ast.AsyncFunctionDef) for one in node.body)
        for path in paths
        if path.suffix == ".py" and path.parent.name != "kernel"
        for node in nodes_of(path)
        if isinstance(node, ast.ClassDef)
    }
    assert methods["Node"] > 10 and {name: count for name, count in methods.items() if count > 25} == {}
    assert {
        folder: count for folder, count in Counter(one.parent for one in paths).items() if count > 22
    } == {}


def test_the_architecture_names_every_package_and_only_what_exists():
    named = set(re.findall(r"`(\w+/[\w/.]*)`", (ROOT / "docs/architecture.md").read_text("utf-8")))
    assert [path for path in named if not ((SOURCE / path).exists() or (ROOT / path).exists())] == []
    assert {path.parent.name for path in SOURCE.glob("*/__init__.py")} <= {one.split("/")[0] for one in named}


def test_no_module_shifts_left_without_a_check_for_overflow():
    """C would shift a literal or a short field in 32 bits."""
    sources = [path.read_text("utf-8") for path in (ROOT / "emulator").rglob("*.py")]
    unchecked = [text for text in sources if "overflowcheck=False" in text]
    assert unchecked
    assert not [text[:200] for text in unchecked if "<<" in text]


def test_the_changelog_starts_with_the_packages_version():
    headings = re.findall(r"(?m)^## (.*)", (ROOT / "CHANGELOG.md").read_text("utf-8"))
    versions = [tuple(map(int, heading.split("."))) for heading in headings]
    assert versions == sorted(set(versions), reverse=True)
    assert headings[0] == tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["version"]
