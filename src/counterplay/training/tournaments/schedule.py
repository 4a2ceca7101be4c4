"""Who meets whom, and what makes a battle the same one when a tournament is resumed."""

import itertools
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from counterplay.core.compiling import source_digest
from counterplay.core.errors import InputError, check_range
from counterplay.robocode.fielding import digest_of, team_digest
from counterplay.tanks.engine.setup import Conditions, check_sides
from counterplay.tanks.play import match
from counterplay.tanks.play.battle_log import SUFFIX
from counterplay.tanks.play.sides import Side

MAX_BATTLES = 200_000


@dataclass(frozen=True)
class Terms:
    """What all the battles of a tournament share."""

    engine: str
    conditions: Conditions
    battle_rounds: int
    timed: bool  # the game's limit on thinking time is in force
    thinking_ms: float | None  # that limit, if the user set it


class Fixture(NamedTuple):
    """One battle."""

    sides: tuple[Side, Side]
    seed: int
    key: str  # changes with anything that could change its result

    @property
    def names(self) -> tuple[str, str]:
        return self.sides[0].name, self.sides[1].name

    def log_path(self, folder: Path) -> Path:
        names = [re.sub(r"[^\w.,+-]", "_", Path(side.name).name, flags=re.ASCII) for side in self.sides]
        first, second = (name.removesuffix(".jar")[:80] for name in names)
        return folder / f"{first}__{second}__{self.key[:12]}{SUFFIX}"


def schedule(
    sides: Sequence[Side], against: Sequence[Side], battles: int, seed: int, terms: Terms
) -> list[Fixture]:
    """Seeds come from names, so that adding a side changes no other battle.

    They leave out the name of a side that plays `against`, so all such sides meet the same starts.
    """
    check_range("The seed", seed, 0, 2**64 - 1)
    count = battles * (len(sides) * len(against) or len(sides) * (len(sides) - 1) // 2)
    if count > MAX_BATTLES:
        raise InputError(f"A tournament holds at most {MAX_BATTLES:,} battles, not {count:,}.")
    pairs, digests = _pairs(sides, against), {side.name: _side_digest(side) for side in sides}
    for side in against:
        if digests.setdefault(side.name, digest := _side_digest(side)) != digest:
            raise InputError(f"Two different sides are called {side.name}. Give one another name.")
    common = digest_of(terms, source_digest(match.__name__))

    def fixture(first: Side, second: Side, number: int) -> Fixture:
        own_seed = int(digest_of(seed, "" if against else first.name, second.name, number)[:15], 16)
        key = digest_of(common, own_seed, first.name, digests[first.name], digests[second.name])
        return Fixture((first, second), own_seed, key)

    return [fixture(*pair, number) for number in range(battles) for pair in pairs]


def _pairs(sides: Sequence[Side], against: Sequence[Side]) -> list[tuple[Side, Side]]:
    for group in (sides, against):
        for name, count in Counter(side.name for side in group).items():
            if count > 1:
                raise InputError(f"{name} is entered {count} times. Enter each side once.")
    opponents = {side.name for side in against or sides}
    if not sides or any(opponents == {side.name} for side in sides):
        raise InputError("Every side of a tournament needs an opponent other than itself.")
    if against:
        pairs = [(side, other) for side in sides for other in against if side.name != other.name]
    else:
        pairs = [*itertools.combinations(sorted(sides, key=lambda side: side.name), 2)]
    for first, second in pairs:
        check_sides([0] * len(first.teams[0]) + [1] * len(second.teams[0]))
    return pairs


def _side_digest(side: Side) -> str:
    return digest_of(side.picked_by, *map(team_digest, side.teams))
