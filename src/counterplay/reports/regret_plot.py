"""Regret curves beside their proven bounds, a panel for each adversary."""

import math
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from matplotlib.lines import Line2D

from counterplay.core.intervals import Estimate
from counterplay.core.paths import output_path
from counterplay.reports.style import COLOURS, MUTED, save_figure, styled_figure

FORMATS = (".png", ".svg", ".pdf")
_MARKERS = ("", "o", "s")  # Tell players apart once the colours run out.
_COLUMNS = 3
_FEW_PLAYERS = 4


class Curve(NamedTuple):
    player: str
    adversary: str
    points: Sequence[tuple[int, Estimate, float | None]]  # The round, the regret and the bound.


def check_plot_path(path: str | os.PathLike[str]) -> Path:
    return output_path(path, "plot", FORMATS)


def plot_regret(curves: Sequence[Curve], path: str | os.PathLike[str]) -> None:
    path = check_plot_path(path)
    players = list(dict.fromkeys(curve.player for curve in curves))
    adversaries = list(dict.fromkeys(curve.adversary for curve in curves))
    columns = min(_COLUMNS, len(adversaries))
    rows = math.ceil(len(adversaries) / columns)
    with styled_figure(4.2 * columns + 2.2, 3.4 * rows + 0.4) as figure:
        panels = {name: figure.add_subplot(rows, columns, place) for place, name in enumerate(adversaries, 1)}
        for name, panel in panels.items():
            panel.set(title=f"against {name}", xlabel="round", ylabel="regret")
            panel.locator_params(axis="x", nbins=5)
        for curve in curves:
            _draw(panels[curve.adversary], curve, _look(players.index(curve.player)))
        if len(players) > _FEW_PLAYERS:
            for name, panel in panels.items():
                _crop(panel, [curve for curve in curves if curve.adversary == name])
        keys = [Line2D([], [], **_look(place)) for place in range(len(players))]
        keys.append(Line2D([], [], color=MUTED, linestyle=":"))
        figure.legend(keys, [*players, "its proven bound"], loc="outside right upper")
        save_figure(figure, path)


def _look(place: int) -> dict[str, Any]:
    lap, colour = divmod(place, len(COLOURS) - 1)
    return {"color": COLOURS[colour], "marker": _MARKERS[lap % len(_MARKERS)], "markersize": 4}


def _draw(panel: Any, curve: Curve, look: dict[str, Any]) -> None:
    rounds, regrets, bounds = zip(*curve.points, strict=True)
    mean, low, high = np.array(regrets, float).T
    panel.plot(rounds, mean, markevery=8, **look)
    panel.fill_between(rounds, low, high, color=look["color"], alpha=0.15, linewidth=0)
    # Regret can never pass the number of rounds, whatever the bound says.
    panel.plot(rounds, np.minimum(np.array(bounds, float), rounds), ":", linewidth=1, markevery=8, **look)


def _crop(panel: Any, curves: list[Curve]) -> None:
    """Shows every curve and the tightest bound, so that loose bounds do not flatten the rest."""
    regrets = [regret.mean for curve in curves for _, regret, _ in curve.points]
    tightest = min((bound for curve in curves if (bound := curve.points[-1][2])), default=1.0)
    low, high = min(regrets), max(*regrets, tightest)
    panel.set_ylim(low - 0.05 * (high - low), high + 0.1 * (high - low))
