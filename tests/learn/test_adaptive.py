import numpy as np
import pytest

from counterplay.core.errors import InputError
from counterplay.learn import Batch, LearnSettings, Spec, act
from counterplay.learn.navigation import Navigation
from counterplay.training.loop import train_tasks


class Quizzes:
    """One step, with a fixed return for each task that changes places after 60 updates."""

    spec, names = Spec(1, choices=(2,)), ("easy", "hard first", "hard later")

    def __init__(self):
        self.calls = 0

    def collect(self, requests):
        self.calls += 1
        returns = (1.0, 0.98, 0.995) if self.calls <= 60 else (1.0, 0.995, 0.98)
        batches = []
        for task, parameters, episodes, seed in requests:
            seen, ones = np.ones((episodes, 1), np.float32), np.ones(episodes, int)
            actions, logs = act(parameters, self.spec, seen, np.random.default_rng(seed))
            batches.append(
                Batch(seen, actions, logs, returns[task] * ones, ones, ones == 0, seen, np.arange(episodes))
            )
        return batches


def test_the_bandit_follows_the_worst_task_however_small_the_gap(tmp_path):
    settings = LearnSettings(method="adaptive", episodes=6000, episodes_per_update=20, hidden_sizes=(4,))
    metrics = train_tasks(Quizzes(), settings, tmp_path).metrics()

    def share(name, updates):
        return np.mean([update["tasks"].get(name, {"episodes": 0})["episodes"] for update in updates]) / 20

    assert list(metrics[0]["task_weights"].values()) == pytest.approx([1 / 3] * 3)
    assert share("hard first", metrics[30:60]) > 0.55
    assert share("hard later", metrics[-20:]) > 0.55
    assert 0.03 < share("easy", metrics[30:]) < 0.25


def test_tasks_drawn_afresh_are_refused(tmp_path):
    with pytest.raises(InputError, match="lasting tasks"):
        train_tasks(Navigation(), LearnSettings(method="adaptive", episodes=10), tmp_path)
