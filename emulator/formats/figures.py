"""What every figure shares: the style, the colours, and how it is saved."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib as mpl
from matplotlib.figure import Figure

from emulator.formats.writing import replacing

# From Okabe and Ito's colour-blind safe set.
COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000"]
BLUE, ORANGE, GREEN = COLOURS[:3]
GREY = "#9aa3ad"


@contextmanager
def paper_style() -> Iterator[None]:
    """Names are users' text, so a dollar sign in one starts no formula."""
    style: Any = {"font.size": 8, "pdf.fonttype": 42, "savefig.dpi": 300, "text.parse_math": False}
    with mpl.rc_context(style), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        yield


def save(figure: Figure, path: Path) -> Path:
    with replacing(path) as partial:
        figure.savefig(partial, format=path.suffix[1:].casefold())
    return path


def inline_svg(figure: Figure) -> str:
    """For a web page: with its text as text, and no XML prologue."""
    with mpl.rc_context({"svg.fonttype": "none"}):
        figure.savefig(file := io.StringIO(), format="svg")
    svg = file.getvalue()
    return svg[svg.index("<svg") :]
