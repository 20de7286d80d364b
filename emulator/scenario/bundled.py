"""The worked examples that ship with qroute."""

from pathlib import Path

_IN_WHEEL = Path(__file__).with_name("bundled")
_IN_CHECKOUT = Path(__file__).parents[2] / "scenarios"


def bundled_scenarios() -> dict[str, Path]:
    folder = _IN_WHEEL if _IN_WHEEL.is_dir() else _IN_CHECKOUT
    return {path.stem: path for path in sorted(folder.glob("*.yaml"))}
