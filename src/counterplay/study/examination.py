"""The fixed evaluation. A battle's first rounds are for adapting; the rest are played twice and scored."""

import zlib
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from counterplay.core.streams import stream_seeds
from counterplay.learn.settings import LearnSettings
from counterplay.learn.tasks import Parameters
from counterplay.study.definition import Evaluation
from counterplay.study.opponents import relocate
from counterplay.study.results import Score, Scores
from counterplay.tanks.brain.pilot.policy import Policy
from counterplay.tanks.play import scoring
from counterplay.tanks.play.arena import Arenas
from counterplay.training.bouts import Bout
from counterplay.training.settings import TrainSettings
from counterplay.training.tank_tasks import TankTasks

_SEED_PURPOSE = 2**31  # Keeps these streams apart from training's.
_WAYS = {"gradient": "gradient step", "ppo": "PPO fine-tuning", "memory": "memory"}


def means_of_adapting(settings: LearnSettings) -> str:
    return _WAYS[settings.way_to_adapt]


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
        totals = np.zeros((2, 2, scoring.COLUMNS))  # adapted or not, side, column
        for seed in self.battle_seeds(name, plan.battles):
            bout = Bout(
                self, self.names.index(name), parameters, seed, plan.adapt_rounds + plan.scored_rounds
            )
            if plan.adapt_rounds:
                bout.adapt(bout.play(plan.adapt_rounds), self.settings.way_to_adapt)
            totals += [bout.score(plan.scored_rounds, adapted).sum(axis=0) for adapted in (True, False)]
        adapted, unadapted = map(_score, totals / (plan.battles * plan.scored_rounds))
        return Scores(adapted=adapted, unadapted=unadapted)


def _score(means: np.ndarray) -> Score:
    ours, theirs = means
    return Score(
        paper_score=ours[scoring.PAPER_POINTS],
        points=ours[scoring.POINTS],
        opponent_points=theirs[scoring.POINTS],
        win_rate=ours[scoring.WINS],
    )
