"""Checking a battle's settings and writing them into its record."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from counterplay.core.errors import InputError, check_range, match_name
from counterplay.tanks.engine import rules
from counterplay.tanks.engine.rules import COOLING_RATE, INACTIVITY_TURNS
from counterplay.tanks.engine.state import Battle

RULE_SETS = ("classic", "paper")
LATEST_GAME = "1.11.1"
Field = str | tuple[int, int]


@dataclass(frozen=True)
class Conditions:
    """Under `paper` rules no tank leads its team, and each has 100 shells.

    `game_version` names the release of Robocode whose rules for rams and corners are played.
    """

    width: int = 800
    height: int = 600
    rules: str = "classic"
    cooling_rate: float = COOLING_RATE
    inactivity_turns: int = INACTIVITY_TURNS
    game_version: str = LATEST_GAME

    def __post_init__(self) -> None:
        check_range("The field's width", self.width, rules.MIN_FIELD, rules.MAX_FIELD)
        check_range("The field's height", self.height, rules.MIN_FIELD, rules.MAX_FIELD)
        object.__setattr__(self, "rules", match_name(self.rules, RULE_SETS, "rule set"))
        parse_version(self.game_version)


def parse_version(version: str) -> tuple[int, ...]:
    match = re.match(r"\s*[vV]?(\d{1,9}(\.\d{1,9})+)", version)
    if not match:
        raise InputError(f"The game_version {version!r} is not a version of Robocode, such as {LATEST_GAME}.")
    return tuple(map(int, match[1].split(".")))


def parse_field(field: Field) -> tuple[int, int]:
    text = field if isinstance(field, str) else "x".join(map(str, field))
    match = re.fullmatch(r"\s*(\d{1,9})\s*[xX×*,]\s*(\d{1,9})\s*", text)
    if not match:
        raise InputError(f"The field {field!r} is not a size. Write it as WIDTHxHEIGHT, such as 800x600.")
    return int(match[1]), int(match[2])


def check_sides(sides: Sequence[int]) -> None:
    if len(set(sides)) < 2:
        raise InputError("A battle needs at least two sides.")
    if len(sides) > rules.MAX_TANKS:
        raise InputError(f"A battle holds at most {rules.MAX_TANKS} tanks, and this one has {len(sides)}.")


def configure(battle: Battle, conditions: Conditions, sides: Sequence[int]) -> None:
    """`sides` gives each tank's side, in battle order. Under classic rules a team's first tank leads it."""
    check_sides(sides)
    width, height, cooling_rate = conditions.width, conditions.height, conditions.cooling_rate
    if rules.most_bullets_in_flight(len(sides), width, height, cooling_rate) > rules.MAX_BULLETS:
        raise InputError(f"Guns that cool by {cooling_rate} a turn fire too many bullets for this field.")
    classic = conditions.rules == "classic"
    battle.width, battle.height, battle.tank_count = width, height, len(sides)
    battle.cooling_rate, battle.inactivity_turns = cooling_rate, conditions.inactivity_turns
    battle.shells = rules.ENDLESS_SHELLS if classic else rules.PAPER_SHELLS
    version = parse_version(conditions.game_version)
    battle.stale_ram_boxes, battle.one_wall_corners = version < (1, 9, 4, 1), version < (1, 9, 4, 3)
    for number, side in enumerate(sides):
        tank = battle.tanks[number]
        tank.field_width, tank.field_height, tank.tank_count = width, height, len(sides)
        tank.number, tank.side = number, side
        tank.teammates = sum(1 << mate for mate, its in enumerate(sides) if its == side and mate != number)
        tank.leader = classic and tank.teammates != 0 and sides.index(side) == number
        tank.advanced = tank.reads_bearings = True
