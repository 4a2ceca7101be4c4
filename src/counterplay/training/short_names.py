"""Names for pages and pictures, where a side's whole path would hide what tells it from the others."""

import os
import re
from collections import Counter
from collections.abc import Iterable
from pathlib import PurePath

_LONGEST_LEFT_ALONE = 24
_JOINTS = re.compile(r"([,+]| then )")  # Between a team's members, and a side's teams.
_PACKAGED_ROBOT = re.compile(r"([^_]+)\.([^_.]+)_([^_]+)\.jar")  # package.Robot_version.jar


def short_names(names: Iterable[str]) -> dict[str, str]:
    """Each path takes the shortest form that no other has, unless all the names are short already."""
    pieces = {name: [name] if os.path.lexists(name) else _JOINTS.split(name) for name in names}
    if all(len(name) <= _LONGEST_LEFT_ALONE for name in pieces):
        return {name: name for name in pieces}
    forms = {piece: _forms(piece) for its in pieces.values() for piece in its}
    claims = Counter(form for piece, its in forms.items() for form in {piece, *its})
    short = {piece: next((form for form in its if claims[form] == 1), piece) for piece, its in forms.items()}
    return {name: "".join(short[piece] for piece in its) for name, its in pieces.items()}


def _forms(path: str) -> list[str]:
    """Shortest first: the robot that a jar is named after, then ever more of the path's last parts."""
    parts = PurePath(path).parts
    tails = [os.fspath(PurePath(*parts[-count:])) for count in range(1, len(parts) + 1)]
    if jar := _PACKAGED_ROBOT.fullmatch(PurePath(path).name):
        return [*map(jar.expand, (r"\2", r"\2 \3", r"\1.\2 \3")), *tails]
    return tails
