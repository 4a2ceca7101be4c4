"""Riposte, our trained robot."""

from typing import Any

import numpy as np

from counterplay.tanks.bots.robot import TeamRobot, given, kept
from counterplay.tanks.brain.riposte.thinking import Brain, think
from counterplay.tanks.brain.riposte.weights import Weights, load_weights, make_mind


class Riposte(TeamRobot):
    """Plans its route exactly, over forecasts of its enemy's aim and movement that adapt in battle."""

    brain = kept(np.zeros(1, Brain.dtype))
    mind = given(make_mind(load_weights()))

    async def run(self) -> None:
        self.brain[0].planner.stream = np.uint64(self.random() * 2.0**53)
        while True:
            think(self.brain[0], self.mind[0], self.tank)
            await self.wait()


def riposte_with(weights: Weights, name: str = "Riposte", **style: Any) -> type[Riposte]:
    """Riposte with other weights, and any fields of `Style` that differ. It needs no new compilation."""
    return type(name, (Riposte,), {"mind": given(make_mind(weights, **style)), "__module__": __name__})
