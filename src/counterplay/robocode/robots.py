"""Java robots as users name them: `sample.Target`, `my.Bot.jar` or `many.jar:my.Bot`."""

import re
from dataclasses import dataclass
from pathlib import Path

from counterplay.tanks.bots.programs import SAMPLE_BOTS
from counterplay.tanks.brain.pilot.policy import Controls

SAMPLE_PACKAGES = ("sample", "sampleex", "sampleteam")

IN_JAR = re.compile(r"(?P<jar>.+\.jar)(?::(?P<name>[\w$]+(?:\.[\w$]+)*))?", re.IGNORECASE)
_SAMPLE = re.compile(rf"(?:{'|'.join(SAMPLE_PACKAGES)})\.(\w+)", re.IGNORECASE)


@dataclass(frozen=True)
class JavaRobot(Controls):
    """A tank that the real game drives. To our arena it is one whose orders come from outside."""

    name: str = ""  # its class, then a space and its version if it has one
    jar: Path | None = None  # None for a robot that comes with the game


def names_java_robot(name: str) -> bool:
    """The sample robots that we have as bots count as those."""
    sample = _SAMPLE.fullmatch(name)
    return bool(
        IN_JAR.fullmatch(name) or (sample and sample[1].lower() not in ("py", *map(str.lower, SAMPLE_BOTS)))
    )
