"""The libraries' own checks, with warnings as errors, and what the rest of the package relies on."""

import subprocess
import sys

import gymnasium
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
    ],
    ids=["default", "truncated", "self-play", "melee"],
)
def test_pettingzoo_checkers(controls, options):
    def make():
        return counterplay.tanks.parallel_env(controls=controls, **options)

    env = make()
    parallel_api_test(env, num_cycles=4000)
    assert not env.agents
    parallel_seed_test(make)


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
