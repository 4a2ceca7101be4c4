"""The fixed evaluation. A battle's first rounds are for adapting; the rest are played twice and scored."""

import zlib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Literal

import numpy as np

from counterplay.core.streams import stream_seeds
from counterplay.learn.tasks import Parameters
from counterplay.study.definition import Evaluation
from counterplay.study.opponents import relocate
from counterplay.study.results import Score, Scores
from counterplay.tanks.brain.pilot.policy import Policy
from counterplay.tanks.play import scoring
from counterplay.tanks.play.arena import Arenas
from counterplay.tanks.play.rounds import play_rounds
from counterplay.training.settings import TrainSettings
from counterplay.training.tank_tasks import TankTasks

_SEED_PURPOSE = 2**31  # Keeps these streams apart from training's.


def means_of_adapting(settings: TrainSettings) -> Literal["gradient step", "PPO fine-tuning", "memory"]:
    if settings.adapts_by == "gradient" or (
        settings.adapts_by == "auto" and settings.method.endswith("maml")
    ):
        return "gradient step"
    return "memory" if settings.adapts_by == "auto" and settings.pilot.remembers else "PPO fine-tuning"


class Opponents(TankTasks):
    """Tasks on one thread, which keep the names that the study gave them wherever their files now are."""

    def __init__(self, settings: TrainSettings, names: Sequence[str], places: Mapping[str, Path]) -> None:
        moved = settings.model_copy(update={"reward": str(places.get(settings.reward, settings.reward))})
        super().__init__(moved, [relocate(name, places) for name in names], threads=1)
        self.settings, self.names = settings, list(names)

    def arenas(self, name: str, parameters: Parameters) -> Arenas:
        return self.fielding(self.templates[self.names.index(name)], Policy(parameters, self.controls))

    def battle_seeds(self, name: str, count: int) -> np.ndarray:
        """[count, 1]. They follow from the seed and the opponent, whatever the method and checkpoint."""
        return stream_seeds(self.settings.seed, count, _SEED_PURPOSE, zlib.crc32(name.encode()))[:, None]

    def examine(self, name: str, parameters: Parameters, plan: Evaluation) -> Scores:
        start = self.arenas(name, parameters)
        totals = np.zeros((2, 2, scoring.COLUMNS))  # adapted or not, side, column
        for seed in self.battle_seeds(name, plan.battles):
            for total, rounds in zip(totals, self._battle(start.copy(), parameters, seed, plan), strict=True):
                total += scoring.tally_rounds(rounds, start.sides).sum(axis=0)
        adapted, unadapted = map(_score, totals / (plan.battles * plan.scored_rounds))
        return Scores(adapted=adapted, unadapted=unadapted)

    def _battle(
        self, arenas: Arenas, parameters: Parameters, seed: np.ndarray, plan: Evaluation
    ) -> tuple[np.ndarray, np.ndarray]:
        """The scored rounds with adapting and without, both from the point where the adapting rounds end."""
        length = plan.adapt_rounds + plan.scored_rounds
        if plan.adapt_rounds:
            parameters = self._adapt(arenas, parameters, seed, plan.adapt_rounds, length)
        twin = self.fielding(arenas, Policy(parameters, self.controls))
        adapted = play_rounds(twin, seed, plan.scored_rounds, length)
        unadapted = []
        for _ in range(plan.scored_rounds):
            arenas.records["pilots"]["profiles"][0, : self.settings.team_size] = 0
            unadapted.append(play_rounds(arenas, seed, 1, length))
        return adapted, np.concatenate(unadapted)

    def _adapt(
        self, arenas: Arenas, parameters: Parameters, seed: np.ndarray, rounds: int, length: int
    ) -> Parameters:
        from counterplay.learn.tuning import adapt, fine_tune  # Loads JAX, which only workers need.

        played, means = self.play_logged(arenas, seed, rounds, length), means_of_adapting(self.settings)
        if means == "memory":
            return parameters
        learn = adapt if means == "gradient step" else fine_tune
        return learn(parameters, self.batch_of([played]), self.spec, self.settings)


def _score(means: np.ndarray) -> Score:
    ours, theirs = means
    return Score(
        paper_score=ours[scoring.PAPER_POINTS],
        points=ours[scoring.POINTS],
        opponent_points=theirs[scoring.POINTS],
        win_rate=ours[scoring.WINS],
    )
