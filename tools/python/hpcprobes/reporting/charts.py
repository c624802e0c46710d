"""Charts, drawn by matplotlib with one look whatever the user's matplotlibrc says."""

import importlib
import io
import logging
import warnings
from typing import Any, Callable, Mapping, NamedTuple, Optional

from hpcprobes import cli
from hpcprobes.reporting.text import printable, shortened

# matplotlib's classes. Older releases have no type annotations, and a report may run without any.
Figure = Any
Axes = Any

INK = "#1f2933"
MUTED = "#616e7c"
# Okabe and Ito's colours, which colour-blind readers can tell apart, without their faint yellow.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9")

# On a page, an artist whose gid is "linked:KEY" lights up with the rows of that key. One whose gid
# is "extra:KEY" shows only then.
LINKED, EXTRA = "linked", "extra"

_STYLE = {
    "font.size": 9,
    "font.sans-serif": ["DejaVu Sans", "Verdana", "Arial", "sans-serif"],
    "text.color": INK,
    "axes.labelcolor": INK,
    "axes.edgecolor": MUTED,
    "axes.titlesize": 11,
    "axes.titlelocation": "left",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.prop_cycle": f"cycler(color={list(COLOURS)})",
    "grid.color": "#e4e7eb",
    "xtick.color": MUTED,
    "ytick.color": MUTED,
    "legend.frameon": False,
    # Text stays text, which can be searched, and which a browser shows in any script.
    "svg.fonttype": "none",
    "pdf.fonttype": 42,
    # With this and no date, the same chart gives the same bytes.
    "svg.hashsalt": "hpcprobes",
}
_UNDATED = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}
_DOTS_PER_INCH = 150


class Chart(NamedTuple):
    """`draw` fills an empty figure of that size in inches, which has constrained layout."""

    description: str
    draw: Callable[[Figure], None]
    width: float = 9.0
    height: float = 4.5
    # On a page: the text that shows when one points at the parts with each key.
    tips: Optional[Mapping[str, str]] = None


def label(text: str, limit: int = 40) -> str:
    """Users' text for a figure: shortened, never read as mathtext, never hidden from a legend."""
    shown = shortened(printable(text), limit).replace("$", r"\$")
    return "\u200b" + shown if shown.startswith("_") else shown


def need_matplotlib() -> None:
    """Call it before any work, since the launcher may answer by starting the program again."""
    # It chats about its font cache, and about a home folder that can't be written.
    logging.getLogger("matplotlib").setLevel(logging.ERROR)
    cli.need_module("matplotlib")


def render(chart: Chart, kind: str) -> bytes:
    """A file's contents. `kind` is "svg", "png" or "pdf"."""
    style = importlib.import_module("matplotlib.style")
    figures = importlib.import_module("matplotlib.figure")
    picture = io.BytesIO()
    with style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure = figures.Figure((chart.width, chart.height), _DOTS_PER_INCH,
                                constrained_layout=True)
        importlib.import_module("matplotlib.backends.backend_agg").FigureCanvasAgg(figure)
        chart.draw(figure)
        figure.savefig(picture, format=kind, metadata=_UNDATED.get(kind))
    return picture.getvalue()
