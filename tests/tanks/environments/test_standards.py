"""The libraries' own checks, with warnings as errors, and what the rest of the package relies on."""

import subprocess
import sys

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from pettingzoo.test import parallel_api_test, parallel_seed_test

import counterplay.tanks
from counterplay.tanks.environments.options import Options
from counterplay.training.settings import TrainSettings

pytestmark = pytest.mark.filterwarnings("error")
LEVELS = ["tactical", "raw"]


@pytest.mark.parametrize("controls", LEVELS)
def test_gymnasium_checker(controls):
    check_env(gymnasium.make("counterplay/Tanks-v0", controls=controls, render_mode="rgb_array").unwrapped)


@pytest.mark.parametrize("controls", LEVELS)
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"turn_limit": 50},
        {"opponents": "learner", "field": "400x400"},
        {"sides": ["Fire,learner", "learner", "Walls", "learner,scripted"], "rules": "classic"},
        {"opponents": "learner", "field": "400x400", "keep_dead": True},
    ],
    ids=["default", "truncated", "self-play", "melee", "keeping the dead"],
)
def test_pettingzoo_checkers(controls, options):
    def make():
        return counterplay.tanks.parallel_env(controls=controls, **options)

    env = make()
    parallel_api_test(env, num_cycles=4000)
    assert not env.agents
    parallel_seed_test(make)


def test_the_dead_get_the_rounds_result_and_may_stay_until_it_ends():
    plain, kept = (
        counterplay.tanks.parallel_env(opponents="learner", field="400x400", keep_dead=keep)
        for keep in (False, True)
    )
    for env in (plain, kept):
        env.reset(seed=0)
    first, steps_with_dead = plain.state(), 0
    while plain.agents:
        assert kept.agents == kept.possible_agents and not kept.results
        actions = dict.fromkeys(kept.agents, (2, 0, 1, 3))
        (seen, rewards, *_), (all_seen, all_rewards, terminated, _, infos) = (
            plain.step(actions),
            kept.step(actions),
        )
        assert all_rewards == dict.fromkeys(all_rewards, 0) | rewards
        np.testing.assert_equal(all_seen, dict.fromkeys(all_seen, np.zeros(len(all_seen["tank_0"]))) | seen)
        assert set(terminated.values()) == {not plain.agents} and plain.state() in plain.state_space
        steps_with_dead += len(seen) < 4
    assert steps_with_dead and infos == kept.results == plain.results and not kept.agents
    won = [result["won"] for result in plain.results.values()]
    assert won in ([True, True, False, False], [False, False, True, True])
    before, after = (state[:-1].reshape(4, 10) for state in (first, plain.state()))
    assert (before[:, [0, 8]] == 1).all() and not after[np.logical_not(won)].any() and after[won].any()


def test_defaults_are_those_of_training():
    options, settings = Options(), TrainSettings()
    names, line_ups = zip(*options.line_ups("learner"), strict=True)
    assert names == settings.opponents
    assert {len(side) for sides in line_ups for side in sides} == {settings.team_size}
    assert options.conditions == settings.conditions
    for name in ("controls", "period", "battle_rounds", "turn_limit"):
        assert getattr(options, name) == getattr(settings, name)


def test_registering_loads_nothing_heavy():
    code = "import sys, counterplay.tanks; print({'numba', 'jax', 'pettingzoo', 'PIL'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
