"""Told what a tank was told in our engine, its jar gives the same orders on every turn."""

import numpy as np

from counterplay.tanks.bots.programs import BOTS
from counterplay.tanks.brain.pilot.policy import Controls, Policy

SHOT = 9


def random_policy(controls):
    random = np.random.default_rng(0)
    parameters = {"log_std": np.full(0 if controls.choices else controls.action_size, -1, np.float32)}
    sizes = [controls.observation_size, 40, controls.output_size]
    for layer in range(2):
        parameters[f"w{layer}"] = random.normal(0, 0.3, sizes[layer : layer + 2]).astype(np.float32)
        parameters[f"b{layer}"] = random.normal(0, 0.3, sizes[layer + 1]).astype(np.float32)
    return Policy(parameters, controls)


def assert_same(python, jar, tolerance=1e-9):
    assert np.count_nonzero(python[:, SHOT]) > 20
    np.testing.assert_allclose(jar, python, rtol=0, atol=tolerance)


def test_riposte_in_a_duel(replay):
    assert_same(*replay([BOTS["Riposte"]], [BOTS["Surfer"]], turns=700))


def test_a_bot_and_a_policy_as_a_team(replay):
    team = [BOTS["Surfer"], random_policy(Controls(remembers=True))]
    assert_same(*replay(team, [BOTS["Crazy"]], rounds=3))


def test_a_policy_on_raw_controls(replay):
    assert_same(*replay([random_policy(Controls("raw"))], [BOTS["Crazy"]]), tolerance=1e-6)
