"""Our own method: PPO on the tasks that an adversarial bandit finds hardest.

The bandit is paid for the learner's failure, so the two play a zero-sum game whose solution is the policy
with the best worst task. Adapting to a task is left to whatever memory the game gives the policy.
"""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from counterplay import bandits
from counterplay.core.errors import InputError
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
        settings = self.settings
        return _stored(
            bandits.Exp3(len(self.tasks.names), gamma=settings.bandit_exploration, seed=settings.seed)
        )

    def choose_tasks(self, state: State, update: Update) -> list[tuple[int, int]]:
        _, decisions = self._draw(state, update)
        chances = bandits.from_bytes(state.memory["bandit"].tobytes()).probabilities()
        update.metrics["task_weights"] = dict(zip(self.tasks.names, chances.values(), strict=True))
        each, spare = divmod(update.episodes, len(decisions))
        episodes: Counter[int] = Counter()
        for place, decision in enumerate(decisions):
            episodes[decision.arm] += each + (place < spare)
        return sorted(episodes.items())

    def review(
        self, state: State, update: Update, chosen: Sequence[tuple[int, int]], batches: Sequence[Batch]
    ) -> dict[str, np.ndarray]:
        bandit, decisions = self._draw(state, update)
        success = {
            task: float(batch.statistics.get("success", batch.episode_returns(episodes)).mean())
            for (task, episodes), batch in zip(chosen, batches, strict=True)
        }
        # Judged against each other, so that the bandit still tells tasks apart when all go well.
        best, worst = max(success.values()), min(success.values())
        for decision in decisions:
            bandit.update(decision, (best - success[decision.arm]) / (best - worst) if best > worst else 1.0)
        return _stored(bandit)

    def _draw(self, state: State, update: Update) -> tuple[bandits.Bandit, list[bandits.Decision]]:
        """The same draws on every call, since the bandit's random stream is part of `state`."""
        bandit = bandits.from_bytes(state.memory["bandit"].tobytes())
        return bandit, [bandit.choose() for _ in range(min(self.settings.bandit_draws, update.episodes))]


def _stored(bandit: bandits.Bandit) -> dict[str, np.ndarray]:
    return {"bandit": np.frombuffer(bandit.to_bytes(), np.uint8)}
