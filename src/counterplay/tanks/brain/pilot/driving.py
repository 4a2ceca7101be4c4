"""The pilot's boundary: its tank's status and events go in, and orders come out.

Whoever runs a game calls `start_pilot` at time 0, `give_orders` before each turn and `perceive` after it.
"""

import numpy as np

from counterplay.core.compiling import inlined, shared
from counterplay.tanks.brain.pilot.controls import act, steer
from counterplay.tanks.brain.pilot.network import Network, choose
from counterplay.tanks.brain.pilot.observation import observe
from counterplay.tanks.brain.pilot.sensing import perceive, start_pilot
from counterplay.tanks.brain.pilot.state import Pilot
from counterplay.tanks.engine.state import Tank

__all__ = ["give_orders", "perceive", "start_pilot"]


@inlined
def give_orders(
    pilot: Pilot, tank: Tank, network: Network, weights: np.ndarray, activations: np.ndarray
) -> bool:
    """Whether its network made a decision. `activations` is scratch space, [2, MAX_WIDTH]."""
    decides = tank.time >= pilot.next_decision and network.layers > 0
    if decides:
        _decide(pilot, tank, network, weights, activations)
    steer(pilot, tank)
    return decides


@shared
def _decide(pilot: Pilot, tank: Tank, network: Network, weights: np.ndarray, activations: np.ndarray) -> None:
    observe(pilot, tank)
    pilot.log_probability = choose(pilot, network, weights, activations)
    act(pilot, tank)
