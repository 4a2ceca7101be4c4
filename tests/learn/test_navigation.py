import numpy as np
import pytest

from counterplay.learn import Request, initial_parameters
from counterplay.learn.navigation import Navigation
from counterplay.learn.tasks import collect_checked

GOAL = np.random.default_rng(7).uniform(-0.5, 0.5, 2)


def play(gain):
    """A policy that asks for `gain` times the way to the goal, with almost no noise."""
    parameters = initial_parameters(Navigation.spec, ())
    parameters["w0"][:], parameters["b0"][:], parameters["log_std"][:] = -gain * np.eye(2), gain * GOAL, -20
    return collect_checked(Navigation(), [Request(7, parameters, 3, 0)])[0]


def test_standing_still_costs_the_distance_a_hundred_times():
    assert play(0).episode_returns(3) == pytest.approx([-100 * np.linalg.norm(GOAL)] * 3, rel=1e-5)


def test_the_straight_way_ends_on_arrival_at_a_tenth_a_step():
    batch = play(10)
    assert batch.lengths.tolist() == [np.ceil(np.abs(GOAL).max() / 0.1)] * 3
    assert batch.final_observations[0] == pytest.approx(GOAL, abs=0.01)
