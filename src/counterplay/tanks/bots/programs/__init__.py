"""The built-in bots, by name."""

import pkgutil

from counterplay.tanks.bots.programs.quirk import QUIRKS
from counterplay.tanks.bots.robot import Robot


def _bots(file: str, *names: str) -> dict[str, type[Robot]]:
    return {name: pkgutil.resolve_name(f"{__name__}.{file}:{name}") for name in names}


PAPER_BOTS = _bots("paper", "Walls", "Fire", "SpinBot", "Crazy", "MyFirstJuniorRobot")
UNSEEN_BOTS = _bots(
    "unseen", "Tracker", "RamFire", "Corners", "TrackFire", "MyFirstRobot", "VelociRobot", "SittingDuck"
)
SAMPLE_BOTS = PAPER_BOTS | UNSEEN_BOTS
BOTS = {
    **SAMPLE_BOTS,
    **_bots("surfer", "Surfer"),
    **_bots("riposte", "Riposte"),
    **QUIRKS,
}
