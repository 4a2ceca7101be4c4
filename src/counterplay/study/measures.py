"""One entry's finished jobs as arrays, and the figures that each seed gives."""

from collections.abc import Mapping, Sequence
from functools import cached_property

import numpy as np

from counterplay.study.definition import Study
from counterplay.study.entries import Entry
from counterplay.study.examination import means_of_adapting
from counterplay.study.results import JobResult
from counterplay.study.schedule import converged_checkpoints, converged_periods

MODES = ("adapted", "unadapted")


def share_of(ours: np.ndarray, theirs: np.ndarray) -> np.ndarray:
    return np.divide(ours, ours + theirs, out=np.full_like(ours, 0.5), where=ours + theirs > 0)


def common_seeds(entries: Sequence["Measures"]) -> list[int]:
    return sorted(set.intersection(*(set(one.seeds) for one in entries))) if entries else []


class Measures:
    def __init__(self, study: Study, entry: Entry, results: Mapping[int, JobResult]) -> None:
        self.study, self.entry, self.results, self.seeds = study, entry, results, list(results)
        self.converged = converged_checkpoints(study.checkpoints)
        self.periods = np.array([result.periods for result in results.values()])

    @cached_property
    def credited(self) -> dict[int, dict[int, str]]:
        """By checkpoint and seed: the mode that did better on the other seeds, whose battles are others.

        The converged checkpoints choose as one. With nothing to go by, only a method made to adapt does.
        """
        fine_tunes = means_of_adapting(self.entry.settings) == "PPO fine-tuning"
        chosen = {}
        for checkpoint in self.study.checkpoints:
            group = self.converged if checkpoint in self.converged else [checkpoint]
            adapted, unadapted = (self.scores(group, self.study.opponents, mode) for mode in MODES)
            gains = (adapted - unadapted).mean(axis=(1, 2))
            chosen[checkpoint] = {
                seed: "adapted" if gain > 0 or (gain == 0 and not fine_tunes) else "unadapted"
                for seed, gain in zip(self.seeds, gains.sum() - gains, strict=True)
            }
        return chosen

    def scores(
        self,
        checkpoints: Sequence[int],
        opponents: Sequence[str],
        mode: str | None = None,
        measure: str = "paper_score",
    ) -> np.ndarray:
        """[seeds, checkpoints, opponents], in the credited mode unless another is given."""
        values = [
            getattr(getattr(scores[name], mode or self.credited[checkpoint][seed]), measure)
            for seed, result in self.results.items()
            for checkpoint in checkpoints
            for scores in [result.checkpoints[checkpoint]]
            for name in opponents
        ]
        return np.reshape(values, (len(self.seeds), len(checkpoints), len(opponents)))

    def curves(self, mode: str | None = None) -> np.ndarray:
        """[seeds, checkpoints]"""
        return self.scores(self.study.checkpoints, self.study.opponents, mode).mean(axis=2)

    def shares(self, checkpoints: Sequence[int], opponents: Sequence[str]) -> np.ndarray:
        """The score share of each seed, with every opponent counting alike."""
        ours, theirs = (
            self.scores(checkpoints, opponents, measure=measure).sum(axis=1)
            for measure in ("points", "opponent_points")
        )
        return share_of(ours, theirs).mean(axis=1)

    @cached_property
    def by_opponent(self) -> dict[str, np.ndarray]:
        """Each seed's converged score."""
        names = (*self.study.opponents, *self.study.unseen)
        return dict(zip(names, self.scores(self.converged, names).mean(axis=1).T, strict=True))

    @cached_property
    def by_seed(self) -> dict[str, np.ndarray | None]:
        """The columns of results.csv; None where the study is too small to have one."""
        late, seen, unseen = self.converged, self.study.opponents, self.study.unseen
        last_periods = self.periods[:, -converged_periods(self.periods.shape[1]) :]

        def mean(
            opponents: Sequence[str], mode: str | None = None, measure: str = "paper_score"
        ) -> np.ndarray:
            return self.scores(late, opponents, mode, measure).mean(axis=(1, 2))

        in_tanks = not self.study.tasks
        return {
            "score": mean(seen),
            "adapted_score": mean(seen, "adapted"),
            "unadapted_score": mean(seen, "unadapted"),
            "score_share": self.shares(late, seen) if in_tanks else None,
            "win_rate": mean(seen, measure="win_rate") if in_tanks else None,
            "worst_opponent_score": np.min([self.by_opponent[name] for name in seen], axis=0),
            "opponent_deviation": np.std([self.by_opponent[name] for name in seen], axis=0),
            "unseen_score": mean(unseen) if unseen else None,
            "unseen_score_share": self.shares(late, unseen) if unseen else None,
            "curve_mean": np.trapezoid(self.curves(), self.study.checkpoints) / self.study.rounds,
            "training_mean": last_periods.mean(axis=1) if last_periods.shape[1] else None,
            "training_deviation": last_periods.std(axis=1, ddof=1) if last_periods.shape[1] > 1 else None,
        }

    @property
    def final_score(self) -> float:
        return float(self.scores(self.converged, self.study.opponents).mean())

    def of_seeds(self, column: str, seeds: Sequence[int]) -> np.ndarray | None:
        values = self.by_seed[column]
        return None if values is None else values[[self.seeds.index(seed) for seed in seeds]]
