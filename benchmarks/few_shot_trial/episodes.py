"""From battle logs to episodes: some waves aimed at a robot to learn from, and later ones to foretell."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from counterplay.core.errors import InputError
from counterplay.riposte.examples import tasks_of
from counterplay.riposte.model import Array, Entries
from counterplay.tanks.brain.riposte.network import REAL_VISITS
from counterplay.tanks.play.battle_log import BattleLog

_MARKSMANSHIP = 38  # This feature sums up all earlier outcomes, and so would get round the limit.
_LEAST_ROWS = 10  # With padding up to this, no shots and ten share their compiled code.


class Duel(NamedTuple):
    """The real waves aimed at one robot in one battle, in the order in which they ended."""

    robot: str
    features: np.ndarray
    first: np.ndarray  # With `end`, the bins that would have hit.
    end: np.ndarray
    known: np.ndarray  # how many waves had ended when this one began


class Episode(NamedTuple):
    shots: Array
    support: Entries
    known: Array  # for each wave of the support, how many of the others had ended when it began
    queries: Entries


class Split(NamedTuple):
    training: list[Duel]
    validation: list[Duel]
    test: list[Duel]


def duels_of(log: BattleLog) -> list[Duel]:
    """Riposte is left out as a target, and so are battles of more than two."""
    duels = []
    for shooter, robot in enumerate(log.names[::-1] if len(log.names) == 2 else ()):
        if "Riposte" not in robot:
            task = tasks_of(log, shooter)["gun"]
            waves, known = task.entries[REAL_VISITS], task.queries["known"][:, REAL_VISITS]
            waves["features"][:, _MARKSMANSHIP] = 0
            duels.append(Duel(robot, waves["features"], waves["first"], waves["end"], known))
    return duels


def author_of(robot: str) -> str:
    """A robot's name is `author.package.Class version`."""
    return robot.partition(" ")[0].partition(".")[0].lower()


def split_by_author(duels: Sequence[Duel], folds: int, seed: int) -> list[Split]:
    """Each group of authors is tested in one fold, and validates in another."""
    robots = [author_of(robot) for robot in sorted({duel.robot for duel in duels})]
    authors = np.random.default_rng(seed).permutation(sorted(set(robots))).tolist()
    if not 3 <= folds <= len(authors):
        raise InputError(f"Folds must be from 3 to the {len(authors)} authors that have long enough duels.")
    group_of, sizes = {}, np.zeros(folds)
    for author in sorted(authors, key=robots.count, reverse=True):
        group_of[author] = sizes.argmin()
        sizes[group_of[author]] += robots.count(author)
    groups = [[duel for duel in duels if group_of[author_of(duel.robot)] == at] for at in range(folds)]
    turns = (groups[at:] + groups[:at] for at in range(folds))
    return [
        Split([duel for group in rest for duel in group], second, first) for first, second, *rest in turns
    ]


def spare_waves(duel: Duel, shots: int, queries: int) -> int:
    """The latest start of an episode; negative if the duel is too short for any."""
    return int(np.sort(duel.known)[-queries]) - shots if len(duel.known) >= queries else -1


def episode_of(duel: Duel, shots: int, queries: int, start: int = 0) -> Episode:
    """The queries are the next waves that began after all of the support had ended."""
    support, rows = np.arange(start, start + shots), max(shots, _LEAST_ROWS)
    later = np.flatnonzero(duel.known >= start + shots)[:queries]
    known = _padded(np.maximum(duel.known[support] - start, 0), rows)
    return Episode(
        np.float32(shots), _entries(duel, support, rows, 0), known, _entries(duel, later, queries, rows)
    )


def _entries(duel: Duel, waves: np.ndarray, rows: int, earlier: int) -> Entries:
    """Whether a wave's bullet struck is withheld, because only attention could use it."""
    columns = (_padded(column[waves], rows) for column in (duel.features, duel.first, duel.end))
    return Entries(*columns, np.zeros(rows, np.float32), earlier + 1 + np.arange(rows, dtype=np.float32))


def _padded(values: np.ndarray, rows: int) -> np.ndarray:
    return np.concatenate([values, np.zeros((rows - len(values), *values.shape[1:]))], dtype=np.float32)
