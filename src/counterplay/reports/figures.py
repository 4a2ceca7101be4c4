"""Plots as blocks for a page: any Matplotlib figure, and curves with intervals."""

import io
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import matplotlib
import numpy as np
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, MaxNLocator, PercentFormatter
from numpy.typing import ArrayLike

from counterplay.core.intervals import Estimate
from counterplay.reports.page import grid
from counterplay.reports.style import COLOURS, MUTED, styled_figure

_DASHES: list[tuple[float, ...]] = [(), (5, 2), (1, 1.5), (6, 1.5, 1, 1.5)]
_FEW_POINTS = 12
_SVG = {"svg.fonttype": "none", "svg.hashsalt": "counterplay"}  # Real text, and the same bytes every time.


class Curve(NamedTuple):
    name: str
    x: ArrayLike
    mean: ArrayLike
    low: ArrayLike | None = None
    high: ArrayLike | None = None
    reference: bool = False  # A yardstick, drawn thin and grey.

    @classmethod
    def of_estimates(cls, name: str, x: ArrayLike, estimates: Sequence[Estimate]) -> "Curve":
        return cls(name, x, *np.array(estimates, float).reshape(-1, 3).T)


class Look(NamedTuple):
    colour: str
    dashes: tuple[float, ...]


def inline_figure(figure: Figure, title: str = "", caption: str = "") -> Markup:
    """Call it inside the `styled_figure` block that made `figure`."""
    content = io.StringIO()
    with matplotlib.rc_context(_SVG):  # type: ignore[arg-type]
        figure.savefig(content, format="svg", metadata=dict.fromkeys(["Creator", "Date", "Format", "Type"]))
    drawing = Markup(content.getvalue()[content.getvalue().index("<svg") :])
    return Markup('<figure class="plot">{}<div role="img" aria-label="{}">{}</div>{}</figure>').format(
        Markup("<h4>{}</h4>").format(title) if title else "",
        title or caption,
        drawing,
        Markup("<figcaption>{}</figcaption>").format(caption) if caption else "",
    )


def curve_panels(
    panels: Mapping[str, Sequence[Curve]],
    x_label: str,
    y_label: str,
    *,
    percent: bool = False,
    y_range: tuple[float, float] | None = None,
) -> Markup:
    """A small plot under each title, and one legend. A name looks the same in every panel."""
    looks = choose_looks([curve for curves in panels.values() for curve in curves])
    plots = []
    for title, curves in panels.items():
        with styled_figure(4.2, 2.9) as figure:
            # Fixed margins line the panels up, and halve the time.
            figure.set_layout_engine("none")
            axes = figure.add_axes((0.165, 0.17, 0.795, 0.79))
            draw_curves(axes, curves, looks)
            axes.set(xlabel=x_label, ylabel=y_label, ylim=y_range)
            if percent:
                axes.yaxis.set_major_formatter(PercentFormatter(1))
                axes.yaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
            plots.append(inline_figure(figure, title))
    return legend(looks) + grid(*plots)


def choose_looks(curves: Sequence[Curve]) -> dict[str, Look]:
    """Colours tell curves apart, and dashes too once the colours run out."""
    looks, colours = {}, COLOURS[:-1]
    for place, name in enumerate(dict.fromkeys(curve.name for curve in curves if not curve.reference)):
        lap, colour = divmod(place, len(colours))
        looks[name] = Look(colours[colour], _DASHES[lap % len(_DASHES)])
    for place, name in enumerate(dict.fromkeys(curve.name for curve in curves if curve.reference)):
        looks[name] = Look(MUTED, _DASHES[1 + place % (len(_DASHES) - 1)])
    return looks


def draw_curves(axes: Axes, curves: Sequence[Curve], looks: Mapping[str, Look]) -> None:
    for curve in curves:
        (colour, dashes), x = looks[curve.name], np.asarray(curve.x)
        axes.plot(
            x,
            np.asarray(curve.mean, float),
            label=curve.name,
            color=colour,
            linestyle=(0, dashes) if dashes else "-",
            linewidth=1.2 if curve.reference else 2,
            marker="o" if len(x) <= _FEW_POINTS and not curve.reference else "",
            markersize=4,
        )
        if curve.low is not None and curve.high is not None:
            low, high = np.asarray(curve.low, float), np.asarray(curve.high, float)
            axes.fill_between(x, low, high, color=colour, alpha=0.18, linewidth=0)
    axes.xaxis.set_major_locator(MaxNLocator(5, integer=True, steps=[1, 2, 5, 10]))
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))


def legend(looks: Mapping[str, Look]) -> Markup:
    """In HTML, so that it wraps on a narrow screen."""
    key = Markup(
        '<li><svg viewBox="0 0 18 4"><path d="M0 2h18" stroke="{}" stroke-width="2" stroke-dasharray="{}"/>'
        "</svg>{}</li>"
    )
    keys = (key.format(look.colour, " ".join(map(str, look.dashes)), name) for name, look in looks.items())
    return Markup('<ul class="legend">{}</ul>').format(Markup("").join(keys))
