"""Trained runs in the environments, and the examples that show it."""

import runpy
import sys
from pathlib import Path

import gymnasium
import numpy as np
import pytest

import counterplay
from counterplay.learn import Request, initial_parameters
from counterplay.learn.gymnasium_tasks import GymnasiumTasks
from counterplay.tanks import parallel_env

ID = "counterplay/Tanks-v0"
EXAMPLES = Path(__file__).parents[3] / "examples"


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    """A tactical run without memory, and a raw one with it."""
    small = {"method": "ppo", "rounds": 4, "turn_limit": 40, "hidden_sizes": (8,), "threads": 1}
    return (
        counterplay.train(out=tmp_path_factory.mktemp("run"), memory=False, **small),
        counterplay.train(out=tmp_path_factory.mktemp("run"), memory=True, controls="raw", **small),
    )


def test_a_run_acts_on_one_observation_or_a_batch(runs):
    for run in runs:
        envs = gymnasium.make_vec(
            ID, 3, controls=run.settings.controls, teammates=run, opponents=[run, "Fire"]
        )
        observations, _ = envs.reset(seed=0)
        for _ in range(20):
            assert run.act(observations[0]) in envs.single_action_space
            observations, *_ = envs.step(run.act(observations))


def test_only_a_run_with_memory_needs_it(runs):
    full, short = (gymnasium.make(ID, memory=memory).reset(seed=0)[0] for memory in (True, False))
    first, second = (runs[0].act([seen] * 50, np.random.default_rng(0)) for seen in (full, short))
    assert (first == second).all()
    with pytest.raises(counterplay.InputError, match="memory=True"):
        runs[1].act(short)
    with pytest.raises(counterplay.InputError, match="NaN"):
        runs[0].act(full * np.nan)


def test_a_run_refuses_to_act_on_other_controls_and_warns_of_other_rules(runs):
    right = gymnasium.make(ID)
    for wrong, named in (({"period": 64}, "period=64"), ({"controls": "raw"}, "controls='raw'")):
        envs = gymnasium.make_vec(ID, 2, vectorization_mode="sync", **wrong)
        with pytest.raises(counterplay.InputError, match=f"period=8, but .* {named}"):
            runs[0].act(envs.reset(seed=0)[0].tolist())
        assert runs[0].act(right.reset(seed=7)[0]) in right.action_space
    classic = gymnasium.make(ID, rules="classic", field="800x600")
    with pytest.warns(UserWarning, match="trained for paper rules on 1200x1200, .* classic rules on 800x600"):
        runs[0].act(classic.reset(seed=0)[0])


def test_as_tasks_the_environment_plays_whole_battles():
    rounds = []

    class Spy(gymnasium.Wrapper):
        def reset(self, **options):
            observation, info = self.env.reset(**options)
            rounds.append(info["round"])
            return observation, info

    tasks = GymnasiumTasks({"duel": lambda: Spy(gymnasium.make(ID, battle_rounds=12, turn_limit=16))})
    tasks.collect([Request(0, initial_parameters(tasks.spec), 15, 0)])
    assert sorted(rounds) == sorted([*range(12), *range(3)])


def test_each_opponent_plays_with_its_own_weights(runs):
    mixed, alone = parallel_env(opponents=[runs[0], "scripted"]), parallel_env(opponents="scripted")
    seed = next(seed for seed in range(50) if mixed.reset(seed=seed)[1]["tank_0"]["opponent"] == "scripted")
    alone.reset(seed=seed)
    actions = dict.fromkeys(alone.agents, (2, 0, 0, 1))
    for _ in range(15):
        np.testing.assert_equal(mixed.step(actions)[0], alone.step(actions)[0])


def test_the_example_plays_a_battle_with_a_run(runs, monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["", str(runs[0].path)])
    runpy.run_path(str(EXAMPLES / "act_with_a_run.py"))
    assert capsys.readouterr().out.splitlines()[-1].startswith("Round 9: ")


def test_the_example_trains_stable_baselines():
    baselines = pytest.importorskip("stable_baselines3", reason="pip install stable-baselines3 to run this")
    envs = runpy.run_path(str(EXAMPLES / "stable_baselines.py"))["TanksVecEnv"](4, turn_limit=80)
    model = baselines.PPO("MlpPolicy", envs, n_steps=32, seed=0).learn(128)
    assert len(model.ep_success_buffer) == 4 * 3


def test_the_example_shares_one_policy_while_tanks_die():
    baselines = pytest.importorskip("stable_baselines3", reason="pip install stable-baselines3 to run this")
    pytest.importorskip("supersuit", reason="pip install supersuit to run this")
    make = runpy.run_path(str(EXAMPLES / "shared_policy.py"))["team_vec_env"]
    model = baselines.PPO("MlpPolicy", make(2, opponents="Tracker", field="400x400"), n_steps=256).learn(1024)
    is_dead = ~model.rollout_buffer.observations.any(axis=-1)
    assert 0 < is_dead.mean() < 0.5 and model.rollout_buffer.episode_starts.sum() > 4
