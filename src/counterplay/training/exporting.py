"""Writing a side as a jar for the real game."""

from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from counterplay.core.errors import InputError
from counterplay.core.files import write_atomically
from counterplay.core.paths import user_path
from counterplay.robocode.export.jars import checked_name, checked_version, export_team
from counterplay.robocode.install import Location
from counterplay.training.entrants import parse_side

if TYPE_CHECKING:
    from counterplay.training.entrants import Entrant


def export(
    side: "Entrant",
    name: str,
    version: str = "1.0",
    out: str | PathLike[str] = ".",
    robocode: Location = None,
) -> Path:
    """Writes `out`/NAME_VERSION.jar, a robot or a team that needs only Robocode, and returns its path.

    `side` is a bot, a bot file, a run or a team of those, as `battle` takes it. `name` is PACKAGE.CLASS.

        counterplay.export("Surfer", name="me.Surfer", out="robots")
    """
    name, version, folder = checked_name(name), checked_version(version), user_path(out)
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{out} is a file. Name the folder that the jar should go into.")
    parsed = parse_side(side)
    if len(parsed.teams) > 1:
        raise InputError(
            f"{parsed.name} changes its team between rounds, which a jar cannot. Export each team."
        )
    built = export_team(parsed.teams[0], name, version, robocode)
    folder.mkdir(parents=True, exist_ok=True)
    write_atomically(folder / built.name, built.read_bytes())
    return folder / built.name
