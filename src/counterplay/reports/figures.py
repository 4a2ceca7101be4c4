"""Plots as blocks for a page: any Matplotlib figure, and curves with intervals."""

import io
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import matplotlib
import numpy as np
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, FixedLocator, MaxNLocator
from numpy.typing import ArrayLike

from counterplay.core.intervals import Estimate
from counterplay.reports.page import grid
from counterplay.reports.style import COLOURS, MUTED, styled_figure

NARROW = 3.8  # Inches. On the smallest phone, such a figure's text is still 10 px.
_DASHES: list[tuple[float, ...]] = [(), (5, 2), (1, 1.5), (6, 1.5, 1, 1.5)]
_FEW_POINTS = 12
_ROOM_FOR_BANDS = 0.3  # Above and below the curves, as a share of their own range.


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


def inline_figure(figure: Figure, title: str = "", caption: str = "", narrow: Figure | None = None) -> Markup:
    """Call it inside the `styled_figure` block that made `figure`.

    A figure wider than `NARROW` needs a `narrow` twin, which takes its place on a small screen.
    """
    drawings = {"": figure} if narrow is None else {"wide": figure, "narrow": narrow}
    picture = Markup('<div class="{}" role="img" aria-label="{}">{}</div>')
    return Markup('<figure class="plot">{}{}{}</figure>').format(
        Markup("<h4>{}</h4>").format(title) if title else "",
        Markup("").join(
            picture.format(kind, title or caption, _svg(one, title)) for kind, one in drawings.items()
        ),
        Markup("<figcaption>{}</figcaption>").format(caption) if caption else "",
    )


def _svg(figure: Figure, title: str) -> Markup:
    """With real text, and the same bytes every time."""
    # Drawings must not share ids: a clipping path fails if its namesake earlier on the page is hidden.
    salt = f"{title} {figure.get_figwidth()} {[axes.get_xlabel() for axes in figure.axes]}"
    content = io.StringIO()
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": salt}):
        figure.savefig(content, format="svg", metadata=dict.fromkeys(["Creator", "Date", "Format", "Type"]))
    return Markup(content.getvalue()[content.getvalue().index("<svg") :])


def curve_panels(
    panels: Mapping[str, Sequence[Curve]],
    x_label: str,
    y_label: str,
    *,
    percent: bool = False,
    log_x: bool = False,
    y_range: tuple[float, float] | None = None,
) -> Markup:
    """A small plot under each title, and one legend. A name looks the same in every panel."""
    every_curve = [curve for curves in panels.values() for curve in curves]
    looks, plots = choose_looks(every_curve), []
    for title, curves in panels.items():
        with styled_figure(NARROW, 2.7) as figure:
            # Fixed margins line the panels up, and halve the time.
            figure.set_layout_engine("none")
            axes = figure.add_axes((0.19, 0.18, 0.76, 0.78))
            axes.set(xlabel=x_label, ylabel=y_label)
            draw_curves(axes, curves, looks, percent=percent)
            if log_x:
                _use_log_scale(axes, every_curve)
            axes.set_ylim(y_range)
            plots.append(inline_figure(figure, title))
    return Markup('<div class="panels">{}{}</div>').format(legend(looks), grid(*plots))


def choose_looks(curves: Sequence[Curve]) -> dict[str, Look]:
    """Colours tell curves apart, and dashes too once the colours run out."""
    looks, colours = {}, COLOURS[:-1]
    for place, name in enumerate(dict.fromkeys(curve.name for curve in curves if not curve.reference)):
        lap, colour = divmod(place, len(colours))
        looks[name] = Look(colours[colour], _DASHES[lap % len(_DASHES)])
    for place, name in enumerate(dict.fromkeys(curve.name for curve in curves if curve.reference)):
        looks[name] = Look(MUTED, _DASHES[1 + place % (len(_DASHES) - 1)])
    return looks


def draw_curves(
    axes: Axes, curves: Sequence[Curve], looks: Mapping[str, Look], percent: bool = False, log_x: bool = False
) -> None:
    """`percent` is for shares, which lie between 0 and 1. A `log_x` axis keeps a place for 0."""
    possible = (0, 1) if percent else (-np.inf, np.inf)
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
            low, high = np.clip(np.array([curve.low, curve.high], float), *possible)
            axes.fill_between(x, low, high, color=colour, alpha=min(0.18, 0.5 / len(curves)), linewidth=0)
    _frame_curves(axes, curves)
    if percent:
        axes.yaxis.set_major_formatter(lambda share, _: f"{round(100 * share, 6):g}%")
        axes.yaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
    axes.xaxis.set_major_locator(MaxNLocator(5, integer=True, steps=[1, 2, 5, 10]))
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    if log_x:
        _use_log_scale(axes, curves)


def _frame_curves(axes: Axes, curves: Sequence[Curve]) -> None:
    """Crops a band that is far taller than the curves, as one from few samples is. It would flatten them."""
    means = [mean for curve in curves for mean in np.ravel(curve.mean)]
    if means and (room := _ROOM_FOR_BANDS * np.ptp(means)) > 0:
        bottom, top = axes.get_ylim()
        axes.set_ylim(max(bottom, min(means) - room), min(top, max(means) + room))


def _use_log_scale(axes: Axes, curves: Sequence[Curve]) -> None:
    places = [x for curve in curves for x in np.ravel(curve.x)]
    first = min((x for x in places if x > 0), default=1)
    decade = 10 ** np.floor(np.log10(first))
    axes.set_xscale("symlog", linthresh=decade, linscale=0.4)
    axes.set_xlim(0.9 * min(places, default=0), 1.15 * max([first, *places]))
    is_short = axes.get_xlim()[1] < 50 * decade  # Powers of ten alone would leave it almost bare.
    steps = [1, 2, 5, 10, 20] if is_short else 10.0 ** np.arange(11)
    axes.xaxis.set_major_locator(FixedLocator(decade * np.array([0, *steps])))
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    axes.set_xlabel(f"{axes.get_xlabel()} (log scale)")


def legend(looks: Mapping[str, Look]) -> Markup:
    """In HTML, so that it wraps on a narrow screen."""
    key = Markup(
        '<li><svg viewBox="0 0 18 4"><path d="M0 2h18" stroke="{}" stroke-width="2" stroke-dasharray="{}"/>'
        "</svg>{}</li>"
    )
    keys = (key.format(look.colour, " ".join(map(str, look.dashes)), name) for name, look in looks.items())
    return Markup('<ul class="legend">{}</ul>').format(Markup("").join(keys))
