"""A study's two main figures, from its summary: learning curves, and the critical-difference diagram."""

import textwrap
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from markupsafe import Markup
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from counterplay.reports.figures import NARROW, Curve, choose_looks, draw_curves, inline_figure, legend
from counterplay.reports.study_cells import Words, words_of
from counterplay.reports.style import MUTED, save_figure, styled_figure

Summary = Mapping[str, Any]

_LABEL_LENGTH, _NARROW_LINE = 32, 20
_BANDS = "Bands are 95% intervals over seeds, cropped where they are far taller than the curves."
_BARS = "A black bar joins entries that Wilcoxon-Holm cannot tell apart at the 0.05 level."


def curve_of(name: str, stored: Mapping[str, Any]) -> Curve:
    rounds, mean, low, high = (np.array(stored[key], float) for key in ("rounds", "mean", "low", "high"))
    return Curve(name, rounds, mean, low, high)


def entry_curves(summary: Summary, kind: str) -> list[Curve]:
    return [curve_of(entry["name"], entry["curves"][kind]) for entry in summary["entries"]]


def learning_curves(summary: Summary, path: Path) -> Markup:
    """The fixed evaluation. Also written to `path`."""
    return _whole_and_later(entry_curves(summary, "score"), "Fixed evaluation", words_of(summary), path=path)


def training_curves(summary: Summary) -> Markup:
    words = words_of(summary)
    return _whole_and_later(
        entry_curves(summary, "training"), f"Training {words.rounds}", words, line_width=1
    )


def _whole_and_later(
    curves: Sequence[Curve], title: str, words: Words, line_width: float = 2, path: Path | None = None
) -> Markup:
    """All of training on a log scale, and its later part enlarged."""
    looks, rounds = choose_looks(curves), np.asarray(curves[0].x)
    kept = rounds >= rounds[-1] / 10
    ends = [Curve(one.name, *(np.asarray(part)[kept] for part in one[1:5])) for one in curves]
    labels = {"xlabel": f"training {words.rounds}", "ylabel": words.score}
    with styled_figure(10, 4) as wide, styled_figure(NARROW, 5.8) as narrow:
        for whole, later in (wide.subplots(1, 2), narrow.subplots(2, 1)):
            whole.set(title="All of training", **labels)
            later.set(title="After the first tenth", **labels)
            draw_curves(whole, curves, looks, log_x=True)
            draw_curves(later, ends, looks)
            for line in (*whole.lines, *later.lines):
                line.set_linewidth(line_width)
        block = legend(looks) + inline_figure(wide, title, _BANDS, narrow)
        if path:
            names = [_short(curve.name) for curve in curves]
            wide.legend(
                wide.axes[0].lines, names, loc="outside lower center", ncols=3 if len(names) > 5 else 5
            )
            wide.set_figheight(4.3 + 0.22 * (len(names) // 3))
            save_figure(wide, path)
    return block


def critical_difference(summary: Summary, path: Path) -> Markup:
    """Mean ranks, with a bar across each group that the tests cannot tell apart. Also written to `path`."""
    names = {name: f"{_short(name)} ({rank:.2f})" for name, rank in summary["tests"]["mean_ranks"].items()}
    wrapped = {name: textwrap.fill(label, _NARROW_LINE) for name, label in names.items()}
    with styled_figure(9, 1) as wide, styled_figure(NARROW, 1) as narrow:
        _draw_ranks(wide, summary, names, on_left=(len(names) + 1) // 2)
        _draw_ranks(narrow, summary, wrapped, on_left=0)
        block = inline_figure(wide, "Critical difference", _BARS, narrow)
        wide.supxlabel(_BARS, fontsize=9, color=MUTED)
        save_figure(wide, path)
    return block


def _draw_ranks(figure: Figure, summary: Summary, labels: Mapping[str, str], on_left: int) -> None:
    """The best `on_left` entries are named on the left, and the others on the right."""
    tests = summary["tests"]
    ranks, groups = tests["mean_ranks"], tests["groups"]
    count, looks = len(ranks), choose_looks(entry_curves(summary, "score"))
    pitch = 1 + 0.55 * max(label.count("\n") for label in labels.values())
    depth = 0.5 * len(groups) + pitch * max(on_left, count - on_left) + 0.6
    figure.set_figheight(1.1 + 0.3 * depth)
    axes = figure.add_subplot()
    _draw_rank_axis(axes, count, depth)
    for place, (name, rank) in enumerate(ranks.items()):
        row, side = (place, 0) if place < on_left else (count - 1 - place, 1)
        height, end = 0.5 * len(groups) + 1.1 + pitch * row, axes.get_xlim()[side]
        axes.plot([rank, rank, end], [0, height, height], color=looks[name].colour, clip_on=False)
        axes.annotate(
            labels[name],
            (end, height),
            (6 if side else -6, 0),
            textcoords="offset points",
            ha="left" if side else "right",
            va="center",
            annotation_clip=False,
        )
    _draw_groups(axes, [(ranks[group[0]], ranks[group[-1]]) for group in groups])
    seeds = len(tests["seeds"])
    warning = "" if tests["enough_seeds"] else ",\ntoo few to conclude anything"
    figure.suptitle(f"mean rank (1 is best) over {seeds} seed{'s' * (seeds > 1)}{warning}", fontsize="medium")


def _draw_rank_axis(axes: Any, count: int, depth: float) -> None:
    margin = 0.04 * count
    axes.set(xlim=(1 - margin, count + margin), ylim=(depth, 0), yticks=[])
    axes.xaxis.set_major_locator(MaxNLocator("auto", integer=True))
    axes.grid(False)
    axes.spines[["left", "bottom"]].set_visible(False)
    axes.spines["top"].set(visible=True, bounds=(1, count))
    axes.xaxis.tick_top()


def _draw_groups(axes: Any, spans: Sequence[tuple[float, float]]) -> None:
    for row, span in enumerate(spans, 1):
        axes.plot(span, [0.5 * row] * 2, color="black", linewidth=4, marker="s", markersize=3)


def _short(name: str) -> str:
    return name if len(name) <= _LABEL_LENGTH else f"{name[: _LABEL_LENGTH - 1]}…"
