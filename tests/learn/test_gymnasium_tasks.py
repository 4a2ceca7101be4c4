import gymnasium
import numpy as np
import pytest
from gymnasium import spaces

from counterplay.core.errors import InputError
from counterplay.learn import LearnSettings, Request, Spec, initial_parameters
from counterplay.learn.gymnasium_tasks import GymnasiumTasks
from counterplay.learn.learner import make_learner
from counterplay.learn.tasks import collect_checked


class Counter(gymnasium.Env):
    """Never ends. Reuses its observation array, as some environments do."""

    observation_space = spaces.Box(0, 100, (1,))

    def __init__(self, action_space, seen):
        self.action_space, self.seen, self.count = action_space, seen, np.zeros(1, np.float32)

    def reset(self, *, seed=None, options=None):
        return self.count, {}

    def step(self, action):
        self.seen.append(action)
        self.count += 1
        return self.count, 1.0, False, False, {}


def collect(tasks, episodes, seed=0):
    return collect_checked(tasks, [Request(0, initial_parameters(tasks.spec), episodes, seed)])[0]


@pytest.mark.parametrize(
    ("space", "spec", "lowest", "highest"),
    [
        (spaces.Discrete(3, start=-1), Spec(1, choices=(3,)), -1, 1),
        (spaces.MultiDiscrete([[2, 3]], start=[[5, 0]]), Spec(1, choices=(2, 3)), 0, 6),
        (spaces.Box(10, 20, (2, 2)), Spec(1, continuous=4), 10, 20),
    ],
)
def test_actions_cover_the_space_and_a_step_limit_is_a_truncation(space, spec, lowest, highest):
    seen = []
    tasks = GymnasiumTasks(lambda seed: Counter(space, seen), max_steps=3, episodes_in_a_row=1)
    batch = collect(tasks, 70)
    assert (tasks.spec, tasks.names) == (spec, [])
    assert all(space.contains(action) for action in seen)
    assert (np.min(seen), np.max(seen)) == (lowest, highest)
    assert batch.observations[:, 0].tolist() == [0, 1, 2] * 70
    assert batch.truncated.all() and (batch.final_observations == 3).all()


def test_an_environment_keeps_what_it_remembers_through_its_episodes_in_a_row():
    batch = collect(GymnasiumTasks(lambda seed: Counter(spaces.Discrete(2), []), max_steps=2), 25)
    assert batch.observations[:, 0].tolist() == [*range(20), *range(20), *range(10)]


def test_a_seed_fixes_the_episodes_and_a_fall_is_no_truncation():
    tasks = GymnasiumTasks({"pole": "CartPole-v1"})
    first, other, again = (collect(tasks, 5, seed) for seed in (1, 2, 1))
    assert np.array_equal(first.observations, again.observations)
    assert not np.array_equal(first.observations[0], other.observations[0])
    assert not first.truncated.any()


def test_default_ppo_learns_to_balance_a_pole():
    settings = LearnSettings(episodes=1000, episodes_per_update=50)
    learner = make_learner(GymnasiumTasks({"pole": "CartPole-v1"}, max_steps=100), settings)
    state = learner.start()
    while state.episodes < settings.episodes:
        state, metrics = learner.step(state)
    assert metrics["tasks"]["pole"]["return"] > 80


@pytest.mark.parametrize(
    ("environments", "message"),
    [
        ({}, "Give"),
        ({"pole": "CartPole-v1", "car": "MountainCar-v0"}, "car has other"),
        ({"bits": lambda: Counter(spaces.MultiBinary(2), [])}, "Actions must be"),
    ],
)
def test_unusable_environments_are_refused(environments, message):
    with pytest.raises(InputError, match=message):
        GymnasiumTasks(environments)
