"""`counterplay export`"""

import sys
from contextlib import redirect_stdout
from pathlib import Path

from counterplay.cli.display import print_json


def main(
    side: str,
    /,
    name: str,
    version: str = "1.0",
    out: Path = Path(),
    robocode: Path | None = None,
    json: bool = False,
) -> None:
    """Write a bot or a run as a stand-alone Robocode jar.

    Args:
        side: A bot (Surfer or my_bot.py), a run folder (RUN:1 for one tank), or several joined by commas.
            One tank gives a robot, and more give a team.
        name: PACKAGE.CLASS, such as me.Sniper.
        version: The robot's version, which is part of the jar's name.
        out: The folder to write into, such as the game's robots folder.
        robocode: The folder of a Robocode install. By default $ROBOCODE_HOME, or Debian's package.
        json: Print one JSON object.
    """
    from counterplay.training.exporting import export

    with redirect_stdout(sys.stderr):  # A bot file may print as it loads.
        jar = export(side, name, version, out, robocode)
    if json:
        print_json({"jar": str(jar)})
    else:
        print(f"Wrote {jar}. Put it in Robocode's robots folder.")
