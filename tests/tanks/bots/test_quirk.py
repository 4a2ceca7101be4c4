import numpy as np
import pytest

from counterplay.tanks.bots.catalogue import find_robot
from counterplay.tanks.brain.pilot import state
from counterplay.tanks.brain.pilot.policy import Controls, Policy
from counterplay.tanks.engine.setup import Conditions
from counterplay.tanks.play.match import play_match
from counterplay.tanks.play.sides import Side

LEFT, RIGHT = 6, 2  # Going left, as it faces its enemy, a tank circles it clockwise.


def damages(member, move, band):
    """Dealt and taken in a round, by a tank that always makes one choice."""
    controls = Controls()
    chosen = zip(controls.choices, (move, 0, state.FIRST_BAND + band, 3), strict=True)
    parameters = {
        "w0": np.zeros((controls.observation_size, controls.output_size)),
        "b0": np.concatenate([100 * np.eye(count)[choice] for count, choice in chosen]),
    }
    teams = {"fixed": Policy(parameters, controls), "quirk": find_robot(f"quirk{member}")}
    sides = [Side(name, [[driver]]) for name, driver in teams.items()]
    return [side.bullet_damage for side in play_match(sides, Conditions(400, 400), 30, 10, 0, 1).sides]


@pytest.mark.parametrize(("member", "safe"), [(2, LEFT), (5, state.STOP), (8, RIGHT)])
def test_each_blind_spot_spares_one_way_of_moving(member, safe):
    taken = {move: damages(member, move, 0)[1] for move in (LEFT, state.STOP, RIGHT)}
    assert min(taken, key=taken.get) == safe


def test_each_refuge_calls_for_its_own_aim():
    best = [np.argmax([damages(member, state.STOP, band)[0] for band in range(6)]) for member in (4, 5, 6)]
    assert best[0] < best[1] < best[2]
