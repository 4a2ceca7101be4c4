"""Our own method: PPO on the tasks that the league's matchmaker, an adversarial bandit, finds hardest.

The bandit is paid for the learner's failure, so the two play a zero-sum game whose solution is the policy
with the best worst task. Adapting to a task is left to whatever memory the game gives the policy.
"""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from counterplay import bandits
from counterplay.core.errors import InputError
from counterplay.learn.matchmaker import Matchmaker
from counterplay.learn.ppo import PPO
from counterplay.learn.state import State
from counterplay.learn.tasks import Batch
from counterplay.learn.update import Update


class Adaptive(PPO):
    """PPO that plays each lasting task as often as a bandit picks it.

    >>> from counterplay.learn import GymnasiumTasks, LearnSettings
    >>> tasks = GymnasiumTasks({"one": "CartPole-v1", "other": "CartPole-v1"})
    >>> learner = Adaptive(tasks, LearnSettings(episodes_per_update=10))
    >>> state, metrics = learner.step(learner.start())
    >>> list(metrics["task_weights"])
    ['one', 'other']
    """

    def initial_memory(self) -> dict[str, np.ndarray]:
        if not self.tasks.names:
            raise InputError("The adaptive method chooses among lasting tasks, and these are drawn afresh.")
        return Matchmaker.among(len(self.tasks.names), self.settings.seed).arrays()

    def choose_tasks(self, state: State, update: Update) -> list[tuple[int, int]]:
        names, even = self.tasks.names, self.settings.bandit_exploration
        matchmaker, picks = self._draw(state, update)
        update.metrics["task_weights"] = {
            names[task]: (1 - even) * chance + even / len(names)
            for task, chance in matchmaker.chances().items()
        }
        spread = self._spread(update)
        tasks = [(state.updates * spread + place) % len(names) for place in range(spread)]
        tasks += [picks[place % len(picks)].arm for place in range(update.episodes - spread)]
        return sorted(Counter(tasks).items())

    def review(
        self, state: State, update: Update, chosen: Sequence[tuple[int, int]], batches: Sequence[Batch]
    ) -> dict[str, np.ndarray]:
        matchmaker, picks = self._draw(state, update)
        success = {
            task: float(batch.statistics.get("success", batch.episode_returns(episodes)).mean())
            for (task, episodes), batch in zip(chosen, batches, strict=True)
        }
        # Judged against each other, so that the bandit still tells tasks apart when all go well.
        best, worst = max(success.values()), min(success.values())
        for pick in picks:
            matchmaker.pay(pick, (best - success[pick.arm]) / (best - worst) if best > worst else 1.0)
        return matchmaker.arrays()

    def _spread(self, update: Update) -> int:
        """The episodes that go to the tasks in turn."""
        return round(self.settings.bandit_exploration * update.episodes)

    def _draw(self, state: State, update: Update) -> tuple[Matchmaker, list[bandits.Decision]]:
        """The same picks on every call, since the matchmaker's random stream is part of `state`."""
        matchmaker = Matchmaker.from_arrays(state.memory)
        count = min(self.settings.bandit_draws, update.episodes - self._spread(update))
        return matchmaker, [matchmaker.pick() for _ in range(count)]
