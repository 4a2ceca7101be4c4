"""A run's metrics pooled into curves, in one pass that keeps little of each update."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from counterplay.reports.figures import Curve

MAX_POINTS = 60

Update = Mapping[str, Any]


class History:
    """An update's rounds count at the rounds of training that came before it, so the first count at 0.

    Each later point pools the updates of one span of the run's `rounds`. The spans are equal on a log scale.
    """

    def __init__(self, updates: Iterable[Update], rounds: int) -> None:
        self.opponents: dict[str, None] = {}  # In the order met.
        self._has_phases = False
        self._gains: dict[str, list[tuple[int, float]]] = defaultdict(list)
        self._last_weighted: dict[int, Update] = {}
        # By opponent and phase: rounds played, and the sums over them of what `_pooled` gives.
        self._sums: dict[tuple[str | None, str], np.ndarray] = defaultdict(lambda: np.zeros((MAX_POINTS, 5)))
        before = 0
        for update in updates:
            point = math.ceil((MAX_POINTS - 1) * math.log1p(before) / math.log1p(max(rounds, before, 1)))
            self._add(update, before, min(point, MAX_POINTS - 1))
            before = update["episodes"]

    def start_at(self, means: Mapping[str, tuple[float, float, float]]) -> None:
        """Starts curves from a score, opponent's score and wins that were measured apart from training."""
        starts: dict[str | None, ArrayLike] = {name: means[name] for name in self.opponents if name in means}
        if starts and len(starts) == len(self.opponents):
            starts[None] = np.mean([means[name] for name in self.opponents], axis=0)
        for opponent, start in starts.items():
            for phase in ("", "before"):
                self._sums[opponent, phase][0] = np.r_[1, 0, start]

    def learning_curves(self, opponent: str | None) -> list[Curve]:
        """Against one opponent, or all. A meta-learner's rounds before and after adapting are kept apart."""
        phases = {"score share": ""}
        if self._has_phases:
            phases = {"score share before adapting": "before", "score share after adapting": "after"}
        curves = []
        for label, phase in phases.items():
            rounds, own, theirs, _ = self._pooled(opponent, phase)
            curves.append(Curve(label, rounds, own / np.maximum(own + theirs, 1e-9)))
        rounds, _, _, won = self._pooled(opponent, "")
        return [*curves, Curve("rounds won", rounds, won)]

    def weight_curves(self) -> list[Curve]:
        """One for each opponent, if the method weights them."""
        if not (updates := self._last_weighted.values()):
            return []
        rounds = [update["episodes"] for update in updates]
        return [
            Curve(name, rounds, [update["task_weights"][name] for update in updates])
            for name in self.opponents
        ]

    def gain_curves(self) -> list[Curve]:
        """For each of Riposte's predictors, against gradient steps."""
        curves = []
        for name, points in self._gains.items():
            parts = np.array_split(np.array(points, float), min(len(points), MAX_POINTS))
            curves.append(Curve(name, [part[-1, 0] for part in parts], [part[:, 1].mean() for part in parts]))
        return curves

    def _add(self, update: Update, before: int, point: int) -> None:
        for name, gain in update.get("learning", {}).items():
            if name.endswith("_gain"):
                self._gains[name.removesuffix("_gain")].append((update["samples"], gain))
        self.opponents |= dict.fromkeys(update["tasks"])
        self._has_phases |= "phases" in update
        if "task_weights" in update:
            self._last_weighted[point] = update
        for phase, part in (update.get("phases", {}) | {"": update}).items():
            for opponent, means in ({None: part.get("mean")} | part["tasks"]).items():
                if means:
                    row = [1, before, means["score"], means["opponent_score"], means["won"]]
                    self._sums[opponent, phase][point] += np.multiply(row, means["episodes"])

    def _pooled(self, opponent: str | None, phase: str) -> np.ndarray:
        """Rounds so far, and the mean score, opponent's score and wins, at each point that has any."""
        sums = self._sums[opponent, phase]
        sums = sums[sums[:, 0] > 0]
        return (sums[:, 1:] / sums[:, :1]).T
