"""Opponents that are files travel inside each job, so that workers need no shared disk."""

import hashlib
import re
from collections.abc import Iterable, Mapping
from pathlib import Path

from counterplay.core.paths import user_path
from counterplay.tanks.bots.build import build
from counterplay.tanks.bots.programs import BOTS
from counterplay.training.folder import RunFolder
from counterplay.training.tank_tasks import opposing_team

# For each bot file or run folder, as the study spells it: the content of its files, by name.
OpponentFiles = Mapping[str, Mapping[str, bytes]]

_MEMBER = re.compile(r"([^,]+?)(:\d+)?(?=,|$)")  # With the count of tanks that may follow it.


def gather_files(teams: Iterable[str], team_size: int, home: Path) -> OpponentFiles:
    """Checks that each team can be fielded, and reads its files. Paths are relative to `home`."""
    files = {}
    for team in sorted(teams):
        paths = {name: home / user_path(name) for name, _ in _MEMBER.findall(team) if name not in BOTS}
        found = {
            name: path
            for name, path in paths.items()
            if path.exists() or Path(name).suffix == ".py" or "/" in name
        }
        for driver in opposing_team(relocate(team, found), team_size):
            if isinstance(driver, type) and driver not in BOTS.values():
                build(driver)
        for name, path in found.items():
            run = RunFolder(path)
            parts = [run.settings_path, run.checkpoint_path] if path.is_dir() else [path]
            files[name] = {part.name: part.read_bytes() for part in parts}
    return files


def unpack_files(files: OpponentFiles, folder: Path) -> dict[str, Path]:
    """Writes them under `folder`, and says where each opponent now is."""
    places = {}
    for number, (name, parts) in enumerate(files.items()):
        own = folder / f"opponent-{number}"
        own.mkdir()
        for part, content in parts.items():
            (own / part).write_bytes(content)
        places[name] = own if len(parts) > 1 else own / next(iter(parts))
    return places


def relocate(team: str, places: Mapping[str, Path]) -> str:
    return _MEMBER.sub(lambda member: f"{places.get(member[1], member[1])}{member[2] or ''}", team)


def digests(files: OpponentFiles) -> dict[str, str]:
    return {name: hashlib.sha256(b"".join(parts.values())).hexdigest()[:16] for name, parts in files.items()}
