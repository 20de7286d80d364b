"""What every figure shares: the style, the colours, and how it is saved."""

import io
import logging
import re
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Literal, NamedTuple

import matplotlib as mpl
from matplotlib.figure import Figure
from matplotlib.font_manager import fontManager
from matplotlib.lines import Line2D

from emulator.formats.writing import replacing

# From Okabe and Ito's colour-blind safe set.
COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000"]
BLUE, ORANGE, GREEN = COLOURS[:3]
GREY = "#9aa3ad"
_MISSING_GLYPH = "Glyph .* missing from font"
# Those that Linux, macOS and Windows have for Chinese, Korean and the scripts of India.
_WIDE_FONTS = (
    *("Noto Sans CJK JP", "Droid Sans Fallback", "Noto Sans Devanagari", "Arial Unicode MS"),
    *("Microsoft YaHei", "Malgun Gothic", "Nirmala UI"),
)


class Stroke(NamedTuple):
    color: str
    linewidth: float
    linestyle: Literal["-", "--"] = "-"

    def sample(self) -> Line2D:
        """For a legend."""
        return Line2D([], [], **self._asdict())


@contextmanager
def paper_style() -> Iterator[None]:
    """Names are users' text, so a dollar sign in one starts no formula."""
    style: Any = {"font.size": 8, "pdf.fonttype": 42, "savefig.dpi": 300, "text.parse_math": False}
    with mpl.rc_context(style | {"font.family": _font_families()}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", _MISSING_GLYPH)
        yield


@cache
def _font_families() -> list[str]:
    """Matplotlib takes each letter from the first that has it."""
    # Found without importing the package, which would change every other figure's font.
    package = find_spec("matplotlib_fontja")
    assert package and package.origin, "matplotlib-fontja is a dependency"
    fontManager.addfont(Path(package.origin).parent / "fonts/ipaexg.ttf")
    installed = fontManager.get_font_names()
    return ["DejaVu Sans", "IPAexGothic", *(name for name in _WIDE_FONTS if name in installed), "sans-serif"]


def save(figure: Figure, path: Path) -> Path:
    with replacing(path) as partial, warnings.catch_warnings(record=True) as caught:
        warnings.filterwarnings("always", _MISSING_GLYPH)
        figure.savefig(partial, format=path.suffix[1:].casefold())
    if any(re.match(_MISSING_GLYPH, str(warning.message)) for warning in caught):
        logging.getLogger("qroute").warning("warning: %s has letters that no font here can draw", path.name)
    return path


def save_beside(figures: Iterable[tuple[str, Figure]], file: Path, formats: list[str]) -> list[Path]:
    """Each as FILE-NAME, in each format."""
    return [
        save(figure, file.with_name(f"{file.stem}-{name}.{ending}"))
        for name, figure in figures
        for ending in formats
    ]


def inline_svg(figure: Figure) -> str:
    """For a web page: with its text as text, and no XML prologue."""
    with mpl.rc_context({"svg.fonttype": "none"}):
        figure.savefig(file := io.StringIO(), format="svg")
    svg = file.getvalue()
    return svg[svg.index("<svg") :]
