"""Quirk1 to Quirk9: Surfers that look alike and have hidden weaknesses, so that no one way suits all."""

import itertools

import numpy as np

from counterplay.tanks.bots.programs.surfer import Surfer
from counterplay.tanks.bots.programs.surfer_memory import SurferWave
from counterplay.tanks.bots.robot import given
from counterplay.tanks.brain.tracking import latest
from counterplay.tanks.engine.rules import MAX_POWER, MIN_POWER, clamp

BLIND_SPOTS = ((2.5, 9.0), (-2.5, 2.5), (-9.0, -2.5))  # clockwise, still and anticlockwise
REFUGES = (-0.6, 0.1, 0.8)
WIDE = 0.6  # radians behind its target
REFUGE_PULL = 2.0  # in hits, for each guess factor away from it


class Quirk(Surfer):
    """Always fires at full power. It shoots wide of a target whose speed around it is in its blind spot,
    and it dodges toward one guess factor, its refuge."""

    blind_spot = given(np.zeros(2))
    refuge = given(np.zeros(1))

    def choose_power(self) -> float:
        return clamp(self.energy - MIN_POWER, MIN_POWER, MAX_POWER)

    def aim(self, wave: SurferWave) -> float:
        heading, target = super().aim(wave), latest(self.track(wave.enemy))
        clockwise = target.velocity * (target.ahead_x * wave.direct_y - target.ahead_y * wave.direct_x)
        if self.blind_spot[0] < clockwise < self.blind_spot[1]:
            self.lead = -wave.side * WIDE
            return wave.direct + self.lead
        return heading

    def danger_between(self, index: int, low: float, high: float) -> float:
        return super().danger_between(index, low, high) + REFUGE_PULL * abs((low + high) / 2 - self.refuge[0])


def _member(name: str, blind_spot: tuple[float, float], refuge: float) -> type[Quirk]:
    habits = {"blind_spot": given(np.array(blind_spot)), "refuge": given(np.array([refuge]))}
    return type(name, (Quirk,), habits | {"__module__": __name__})


QUIRKS = {
    f"Quirk{number}": _member(f"Quirk{number}", *habits)
    for number, habits in enumerate(itertools.product(BLIND_SPOTS, REFUGES), 1)
}
