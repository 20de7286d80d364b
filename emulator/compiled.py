"""Whether the engine is compiled. Results are the same either way."""

from importlib.machinery import EXTENSION_SUFFIXES
from pathlib import Path

_PACKAGE, _ENDING = Path(__file__).parent, EXTENSION_SUFFIXES[0]
IS_COMPILED = (_PACKAGE / f"network/packet{_ENDING}").exists()


def refuse_stale_modules() -> None:
    """In a checkout, a compiled module would hide a later change to its source."""
    for module in _PACKAGE.rglob(f"*{_ENDING}") if (_PACKAGE.parent / "pyproject.toml").exists() else ():
        for ending in (".py", ".pxd"):
            source = module.with_name(module.name.removesuffix(_ENDING) + ending)
            if source.exists() and source.stat().st_mtime > module.stat().st_mtime:
                raise ImportError(f"{source} has changed since it was compiled; run `make compiled`")
