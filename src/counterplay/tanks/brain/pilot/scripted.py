"""A simple hand-written policy for each control level, as a yardstick for what training adds.

Each is a single linear layer, so it runs exactly as a trained policy does.
"""

import numpy as np

from counterplay.tanks.brain.pilot import state
from counterplay.tanks.brain.pilot.policy import Controls, Policy


def scripted_policy(controls: Controls) -> Policy:
    # One observation record for each output lets the weights be set by name.
    rows = np.zeros(controls.output_size, state.Observation.dtype)
    biases = np.zeros(controls.output_size, np.float32)
    parameters = {"w0": rows["vector"][:, : controls.observation_size].T, "b0": biases}
    if controls.choices:
        _circle_and_lead(rows["named"], biases)
    else:
        _sweep_and_shoot(rows["named"], biases)
        parameters["log_std"] = np.full(state.RAW_ORDERS, -4.0, np.float32)
    return Policy(parameters, controls)


def _circle_and_lead(weights: np.ndarray, biases: np.ndarray) -> None:
    """Circles the nearest enemy, closing to about 300 and turning back at walls; leads it, at power 2."""
    first = np.cumsum([0, *state.TACTICAL_CHOICES])
    degrees = list(np.round(np.degrees(state.MOVE_ANGLES)))
    for side, room in ((1, "room_right"), (-1, "room_left")):
        for angle in (60, 90):
            move = degrees.index(side * angle)
            biases[move] = 100
            weights[move].own.speed_right, weights[move].own[room] = 10 * side, 30
        closing = degrees.index(side * 60)
        weights[closing].enemies[0].distance = 20
        biases[closing] -= 20 * 300 / 500
    biases[[first[state.TARGET], first[state.AIM] + state.CIRCULAR, first[state.POWER] + 2]] = 100


def _sweep_and_shoot(weights: np.ndarray, biases: np.ndarray) -> None:
    """Drives in circles with the radar spinning, and fires head-on at power 2 when the gun is on target."""
    biases[[state.DRIVE, state.TURN, state.RADAR]] = 1.0, 0.5, 1.0
    weights[state.GUN].own.gun_right = -2.8
    weights[state.FIRE].own.gun_toward, weights[state.FIRE].enemies[0].known = 20, 10
    biases[state.FIRE] = 2 / 3 - 30
