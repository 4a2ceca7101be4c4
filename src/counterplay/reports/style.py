"""The look that every plot shares."""

import io
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler

from counterplay.core.files import write_atomically
from counterplay.reports.palette import COLOURS

MUTED = "#666666"

STYLE: dict[Any, Any] = {
    "axes.prop_cycle": cycler(color=COLOURS),
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.titlesize": 11,
    "grid.color": "#E6E6E6",
    "font.size": 10,
    "legend.frameon": False,
    "lines.linewidth": 1.6,
    "savefig.dpi": 130,
    "text.parse_math": False,  # A name with dollar signs stays text.
}


@contextmanager
def styled_figure(width: float, height: float) -> Iterator[Figure]:
    """A figure of that many inches. Draw and save it inside the block."""
    with matplotlib.rc_context(STYLE):
        yield Figure(figsize=(width, height), layout="constrained")


def save_figure(figure: Figure, path: str | os.PathLike[str]) -> None:
    """Writes the format that the path's ending names."""
    content = io.BytesIO()
    figure.savefig(content, format=Path(path).suffix[1:].lower())
    write_atomically(path, content.getvalue())
