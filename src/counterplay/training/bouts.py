"""A battle in which a network adapts. `evaluate` and studies both score adapting with it."""

import numpy as np

from counterplay.learn.tasks import Batch, Parameters
from counterplay.tanks.brain.pilot.policy import Policy
from counterplay.tanks.play.rounds import play_rounds
from counterplay.tanks.play.scoring import tally_rounds
from counterplay.training.tank_tasks import TankTasks


class Bout:
    """One unbroken battle of `rounds` from `seed`, so that both sides' memories last through it."""

    def __init__(
        self, tasks: TankTasks, task: int, parameters: Parameters, seed: np.ndarray, rounds: int
    ) -> None:
        self._tasks, self._parameters, self._seed, self._rounds = tasks, parameters, seed, rounds
        self._first = Policy(parameters, tasks.controls)
        self._arenas = tasks.fielding(tasks.templates[task], self._first)

    def play(self, rounds: int) -> Batch:
        """Under the turn limit. They are a fair score for the policy, which has yet to learn from them."""
        return self._tasks.batch_of([self._tasks.play_logged(self._arenas, self._seed, rounds, self._rounds)])

    def adapt(self, batch: Batch, way: str) -> None:
        """By a `gradient` step, by `ppo`, or by `memory`, which needs nothing done."""
        tasks = self._tasks
        if way != "memory":
            from counterplay.learn.tuning import adapt_by  # Loads JAX.

            self._parameters = adapt_by(way, self._parameters, batch, tasks.spec, tasks.settings)
            self._arenas = tasks.fielding(self._arenas, Policy(self._parameters, tasks.controls))

    def score(self, rounds: int, adapted: bool) -> np.ndarray:
        """A tally of the next rounds, played on a copy. Unadapted is the first weights, and no memory."""
        if adapted:
            arenas = self._arenas.copy()
            return tally_rounds(play_rounds(arenas, self._seed, rounds, self._rounds), arenas.sides)
        arenas, played = self._tasks.fielding(self._arenas, self._first), []
        for _ in range(rounds):
            arenas.records["pilots"]["profiles"][0, : self._tasks.settings.team_size] = 0
            played.append(play_rounds(arenas, self._seed, 1, self._rounds))
        return tally_rounds(np.concatenate(played), arenas.sides)
