"""Told what a tank was told in our engine, its jar gives the same orders on every turn."""

from pathlib import Path

import numpy as np

from counterplay.tanks.bots.catalogue import find_robot
from counterplay.tanks.bots.programs import BOTS
from counterplay.tanks.bots.programs.riposte import riposte_with
from counterplay.tanks.brain.pilot.policy import Controls, Policy
from counterplay.tanks.brain.riposte.weights import load_weights

SHOT = 9


def random_policy(controls):
    random = np.random.default_rng(0)
    parameters = {"log_std": np.full(0 if controls.choices else controls.action_size, -1, np.float32)}
    sizes = [controls.observation_size, 40, controls.output_size]
    for layer in range(2):
        parameters[f"w{layer}"] = random.normal(0, 0.3, sizes[layer : layer + 2]).astype(np.float32)
        parameters[f"b{layer}"] = random.normal(0, 0.3, sizes[layer + 1]).astype(np.float32)
    return Policy(parameters, controls)


def test_riposte_in_a_duel(replay):
    python, jar = replay([riposte_with(load_weights(), shields=False)], [BOTS["Surfer"]], turns=500)
    assert np.count_nonzero(python[:, SHOT]) > 20
    np.testing.assert_allclose(jar, python, rtol=0, atol=1e-9)


def test_a_team_of_a_bot_and_policies_on_both_controls(replay):
    team = [BOTS["Surfer"], random_policy(Controls(remembers=True)), random_policy(Controls("held", 3))]
    python, jar = replay(team, [BOTS["Crazy"]], rounds=3)
    assert np.count_nonzero(python[:, SHOT]) > 20
    # A processor without fused multiply-add rounds the network's float32 sums otherwise.
    np.testing.assert_allclose(jar, python, rtol=0, atol=1e-4)


def test_a_users_bot_keeps_the_meaning_of_its_python(replay):
    linguist = find_robot(str(Path(__file__).with_name("linguist.py")))
    python, jar = replay([linguist], [BOTS["SittingDuck"]], turns=200)
    assert len(np.unique(python[:, 0])) > 200
    np.testing.assert_allclose(jar, python, rtol=1e-13, atol=0)
