"""Opponents, methods and other files travel inside each job, so that workers need no shared disk."""

import hashlib
import re
import tempfile
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path

from counterplay.core.errors import InputError
from counterplay.core.files import write_atomically
from counterplay.core.paths import user_path
from counterplay.core.user_files import run_file
from counterplay.tanks.bots.catalogue import read_bot_file
from counterplay.tanks.bots.programs import BOTS
from counterplay.training.folder import RunFolder
from counterplay.training.opponents import opposing_team

# For each bot file or run folder, as the study spells it: the content of its files, by name.
# A bot's own file comes first.
OpponentFiles = Mapping[str, Mapping[str, bytes]]

_MEMBER = re.compile(r"([^,]+?)(:\d+)?(?=,|$)")  # With the count of tanks that may follow it.


def gather_files(teams: Iterable[str], others: Collection[str], team_size: int, home: Path) -> OpponentFiles:
    """Checks that each team can be fielded, and reads its files and the `others`: runs and Python files.

    Paths are relative to `home`.
    """
    files = {name: _files_of(home / user_path(name), is_bot=False) for name in sorted(others)}
    for team in sorted(teams):
        paths = {name: home / user_path(name) for name, _ in _MEMBER.findall(team) if name not in BOTS}
        found = {
            name: path
            for name, path in paths.items()
            if path.exists() or Path(name).suffix == ".py" or "/" in name
        }
        opposing_team(relocate(team, found), team_size)
        files |= {name: _files_of(path) for name, path in found.items() if name not in files}
    with tempfile.TemporaryDirectory(prefix="counterplay-") as scratch:
        for name, place in unpack_files(files, Path(scratch)).items():
            try:
                if name not in others:
                    opposing_team(f"{place}:1", 1)
                elif place.is_file():
                    run_file(place, "Python")
            except InputError as error:
                raise InputError(
                    f"A job gets a copy of {name} and of the Python files beside it that it imports, "
                    f"and that is not enough. {error}"
                ) from None
    return files


def _files_of(path: Path, is_bot: bool = True) -> dict[str, bytes]:
    if path.is_dir():
        run = RunFolder(path)
        return {part.name: part.read_bytes() for part in (run.settings_path, run.checkpoint_path)}
    home, modules = (
        path.resolve().parent,
        (read_bot_file(path) if is_bot else run_file(path, "Python")).imports,
    )
    return {path.name: path.read_bytes()} | {
        module.relative_to(home).as_posix(): module.read_bytes() for module in modules
    }


def unpack_files(files: OpponentFiles, folder: Path) -> dict[str, Path]:
    """Writes them under `folder`, and says where each opponent now is."""
    places = {}
    for number, (name, parts) in enumerate(files.items()):
        own = folder / f"opponent-{number}"
        for part, content in parts.items():
            (own / part).parent.mkdir(parents=True, exist_ok=True)
            write_atomically(own / part, content)
        places[name] = own / next(iter(parts)) if _is_bot(parts) else own
    return places


def relocate(team: str, places: Mapping[str, Path]) -> str:
    return _MEMBER.sub(lambda member: f"{places.get(member[1], member[1])}{member[2] or ''}", team)


def digests(files: OpponentFiles) -> dict[str, str]:
    """One for each run, and one for each file of a bot."""
    contents: dict[str, bytes] = {}
    for name, parts in files.items():
        first, *others = parts
        if _is_bot(parts):
            contents |= {name: parts[first]} | {f"{name}'s {other}": parts[other] for other in others}
        else:
            contents[name] = b"".join(parts.values())
    return {name: hashlib.sha256(content).hexdigest()[:16] for name, content in contents.items()}


def _is_bot(parts: Mapping[str, bytes]) -> bool:
    return next(iter(parts)).lower().endswith(".py")
