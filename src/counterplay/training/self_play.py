"""`--opponents self` for the methods that train a network."""

from dataclasses import replace
from typing import Any

from counterplay.learn.state import State
from counterplay.training.league import League
from counterplay.training.loop import Trainer
from counterplay.training.settings import SELF
from counterplay.training.tank_tasks import TankTasks

UPDATES_PER_SNAPSHOT = 10


class SelfPlay:
    """The task `self` is one snapshot for a whole update, so a meta-learner adapts to whom it then plays."""

    def __init__(self, tasks: TankTasks, learner: Trainer) -> None:
        self._tasks, self._learner = tasks, learner

    def start(self) -> State:
        state = self._learner.start()
        return replace(state, league=League.of([SELF], state.parameters, self._tasks.settings.seed).arrays())

    def step(self, state: State) -> tuple[State, dict[str, Any]]:
        league = League.from_arrays(state.league)
        chances, pick = league.chances(), league.pick()
        self._tasks.field_snapshot(league.snapshots[str(pick.arm)])
        improved, metrics = self._learner.step(state)
        if played := metrics["tasks"].get(SELF):
            league.report(pick, played["score"], played["opponent_score"])
            metrics["league"] = {"played": [pick.arm], "chances": chances}
        else:
            league = League.from_arrays(state.league)  # The pick waits for an update that plays it.
        if improved.updates % UPDATES_PER_SNAPSHOT == 0:
            league.add_snapshot(improved.episodes, improved.parameters)
        return replace(improved, league=league.arrays()), metrics
