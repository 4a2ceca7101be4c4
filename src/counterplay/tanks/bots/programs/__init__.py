"""The built-in bots, by name."""

from counterplay.tanks.bots.programs import paper, unseen
from counterplay.tanks.bots.programs.surfer import Surfer
from counterplay.tanks.bots.robot import Robot


def _by_name(*robots: type[Robot]) -> dict[str, type[Robot]]:
    return {robot.__name__: robot for robot in robots}


PAPER_BOTS = _by_name(paper.Walls, paper.Fire, paper.SpinBot, paper.Crazy, paper.MyFirstJuniorRobot)
UNSEEN_BOTS = _by_name(
    unseen.Tracker,
    unseen.RamFire,
    unseen.Corners,
    unseen.TrackFire,
    unseen.MyFirstRobot,
    unseen.VelociRobot,
    unseen.SittingDuck,
)
SAMPLE_BOTS = PAPER_BOTS | UNSEEN_BOTS
BOTS = SAMPLE_BOTS | _by_name(Surfer)
