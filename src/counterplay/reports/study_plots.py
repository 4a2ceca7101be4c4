"""A study's two main figures, from its summary: learning curves, and the critical-difference diagram."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from markupsafe import Markup
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter

from counterplay.reports.figures import Curve, choose_looks, draw_curves, inline_figure, legend
from counterplay.reports.study_cells import Words, words_of
from counterplay.reports.style import MUTED, save_figure, styled_figure

Summary = Mapping[str, Any]

_LABEL_LENGTH = 32
_BARS = "A black bar joins entries that Wilcoxon-Holm cannot tell apart at the 0.05 level."


def curve_of(name: str, stored: Mapping[str, Any]) -> Curve:
    rounds, mean, low, high = (np.array(stored[key], float) for key in ("rounds", "mean", "low", "high"))
    return Curve(name, rounds, mean, low, high)


def entry_curves(summary: Summary, kind: str) -> list[Curve]:
    return [curve_of(entry["name"], entry["curves"][kind]) for entry in summary["entries"]]


def learning_curves(summary: Summary, path: Path) -> Markup:
    """The fixed evaluation. Also written to `path`."""
    curves = entry_curves(summary, "score")
    with styled_figure(10, 4) as figure:
        block = _whole_and_later(figure, curves, "Fixed evaluation", words_of(summary))
        names = [_short(curve.name) for curve in curves]
        figure.legend(
            figure.axes[0].lines, names, loc="outside lower center", ncols=3 if len(names) > 5 else 5
        )
        figure.set_figheight(4.3 + 0.22 * (len(names) // 3))
        save_figure(figure, path)
    return block


def training_curves(summary: Summary) -> Markup:
    with styled_figure(10, 3.6) as figure:
        words, curves = words_of(summary), entry_curves(summary, "training")
        return _whole_and_later(figure, curves, f"Training {words.rounds}", words, line_width=1)


def _whole_and_later(
    figure: Figure, curves: Sequence[Curve], title: str, words: Words, line_width: float = 2
) -> Markup:
    """All of training on a log scale, and its later part enlarged."""
    looks, rounds = choose_looks(curves), np.asarray(curves[0].x)
    whole, later = figure.subplots(1, 2)
    draw_curves(whole, curves, looks)
    whole.set_xscale("symlog", linthresh=100, linscale=0.4)
    whole.xaxis.set_major_formatter(EngFormatter(sep=""))
    whole.set(title="All of training", xlabel=f"training {words.rounds} (log scale)", ylabel=words.score)
    whole.set_xlim(0.9 * rounds[0], 1.1 * rounds[-1])
    kept = rounds >= rounds[-1] / 10
    draw_curves(
        later, [Curve(one.name, *(np.asarray(part)[kept] for part in one[1:5])) for one in curves], looks
    )
    later.set(title="After the first tenth", xlabel=f"training {words.rounds}")
    for line in (*whole.lines, *later.lines):
        line.set_linewidth(line_width)
    return legend(looks) + inline_figure(figure, title)


def critical_difference(summary: Summary, path: Path) -> Markup:
    """Mean ranks, with a bar across each group that the tests cannot tell apart. Also written to `path`."""
    tests = summary["tests"]
    ranks, groups = tests["mean_ranks"], tests["groups"]
    count, looks = len(ranks), choose_looks(entry_curves(summary, "score"))
    left = (count + 1) // 2
    depth = 0.5 * len(groups) + left + 0.6
    with styled_figure(9, 1.1 + 0.3 * depth) as figure:
        axes = figure.add_subplot()
        _draw_rank_axis(axes, count, depth)
        for place, (name, rank) in enumerate(ranks.items()):
            row, side = (place, 0) if place < left else (count - 1 - place, 1)
            height, end = 0.5 * len(groups) + 1.1 + row, axes.get_xlim()[side]
            axes.plot([rank, rank, end], [0, height, height], color=looks[name].colour, clip_on=False)
            axes.annotate(
                f"{_short(name)} ({rank:.2f})",
                (end, height),
                (6 if side else -6, 0),
                textcoords="offset points",
                ha="left" if side else "right",
                va="center",
                annotation_clip=False,
            )
        _draw_groups(axes, [(ranks[group[0]], ranks[group[-1]]) for group in groups])
        seeds = len(tests["seeds"])
        warning = "" if tests["enough_seeds"] else ", too few to conclude anything"
        axes.set_xlabel(f"mean rank over {seeds} seed{'s' * (seeds > 1)}{warning} (1 is best)")
        block = inline_figure(figure, "Critical difference", _BARS)
        figure.supxlabel(_BARS, fontsize=9, color=MUTED)
        save_figure(figure, path)
    return block


def _draw_rank_axis(axes: Any, count: int, depth: float) -> None:
    margin = 0.04 * count
    axes.set(xlim=(1 - margin, count + margin), ylim=(depth, 0), yticks=[])
    axes.set_xticks(range(1, count + 1, 1 + count // 20))
    axes.grid(False)
    axes.spines[["left", "bottom"]].set_visible(False)
    axes.spines["top"].set(visible=True, bounds=(1, count))
    axes.xaxis.tick_top()
    axes.xaxis.set_label_position("top")


def _draw_groups(axes: Any, spans: Sequence[tuple[float, float]]) -> None:
    for row, span in enumerate(spans, 1):
        axes.plot(span, [0.5 * row] * 2, color="black", linewidth=4, marker="s", markersize=3)


def _short(name: str) -> str:
    return name if len(name) <= _LABEL_LENGTH else f"{name[: _LABEL_LENGTH - 1]}…"
