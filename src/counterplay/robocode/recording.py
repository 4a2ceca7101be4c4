"""Recording fresh rounds of the real game, between scripted robots that try every rule."""

import gzip
import os
from collections.abc import Generator
from pathlib import Path

import numpy as np

from counterplay.core.errors import check_range
from counterplay.core.files import write_atomically
from counterplay.robocode.game import start_game
from counterplay.robocode.home import PUPPETS, Team
from counterplay.robocode.install import Location, find_install
from counterplay.tanks.engine.setup import Conditions
from counterplay.tanks.play.match import battle_seeds

MAX_RECORDINGS = 1000
# The size of each side. Rounds take these in turn.
_FORMATIONS = {"duel": (1, 1), "teams": (2, 2), "melee": (1, 1, 1, 1, 1), "uneven": (3, 2, 1)}
_FIELDS = (400, 1400)


def record_rounds(
    count: int, folder: str | os.PathLike[str], seed: int = 0, location: Location = None
) -> Generator[Path, None, None]:
    """Yields each trace as it is written to `folder`. The seed decides robots, fields and play."""
    check_range("The number of rounds to record", count, 1, MAX_RECORDINGS)
    seeds, install = battle_seeds(seed, count).tolist(), find_install(location)
    plans = [_plan(number, own_seed) for number, own_seed in enumerate(seeds)]
    Path(folder).mkdir(parents=True, exist_ok=True)
    with start_game(install, [team for _, teams, _ in plans for team in teams]) as game:
        for number, (formation, teams, conditions) in enumerate(plans):
            list(game.play(teams, conditions, 1, seeds[number] >> 1, record=True))
            path = Path(folder, f"seed{seed}-{number + 1}-{formation}.json.gz")
            write_atomically(path, gzip.compress((game.home / "trace.json").read_bytes(), 1, mtime=0))
            yield path


def _plan(number: int, seed: int) -> tuple[str, list[Team], Conditions]:
    random, formation = np.random.default_rng(seed), list(_FORMATIONS)[number % len(_FORMATIONS)]
    teams: list[Team] = [
        [PUPPETS[pick] for pick in random.integers(len(PUPPETS), size=size)]
        for size in _FORMATIONS[formation]
    ]
    width, height = random.integers(*_FIELDS, size=2).tolist()
    return formation, teams, Conditions(width, height)
