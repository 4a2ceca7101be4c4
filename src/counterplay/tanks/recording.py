"""Recording rounds turn by turn, as plain data for a replay.

A recording has the field's `width` and `height`, `tank_size`, and `rounds`. A *series* is an array with a
value for each turn from 0. Angles are degrees clockwise from north, and y points north. A round has:

title, turns, winner: the winner is a side's number, or None.
sides: `name`, and the series `points`.
tanks: `name`, `side`, and the series `x`, `y`, `heading`, `gun_heading`, `radar_heading`, `energy`, `alive`
    and `shells` (None if unlimited).
bullets: `owner`, `power`, `fate` ("wall", "tank", "bullet", or None if still flying), `victim`, and the first
    and last values of `turns`, `x` and `y`.
beliefs: one for each learner or Riposte, as `beliefs.py` describes.
"""

import itertools
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.lib.recfunctions import repack_fields

from counterplay.tanks.beliefs import believers_in
from counterplay.tanks.engine import rules, state
from counterplay.tanks.engine.setup import Conditions
from counterplay.tanks.play.arena import Arenas, Driver
from counterplay.tanks.play.match import BATTLE_ROUNDS, battle_seeds, play_changing_sides
from counterplay.tanks.play.rounds import ROUND
from counterplay.tanks.play.scoring import POINTS, tally_rounds
from counterplay.tanks.play.sides import Side
from counterplay.tanks.play.stepping import Stepper

MAX_ROUNDS = 10
MAX_TURNS = 15_000  # over all the rounds of one recording

_TANK_FIELDS = ["x", "y", "heading", "gun_heading", "radar_heading", "energy", "shells", "alive"]
FATES = {state.ENDED_AT_WALL: "wall", state.ENDED_AT_TANK: "tank", state.ENDED_AT_BULLET: "bullet"}


def record_match(
    sides: Sequence[Side],
    conditions: Conditions,
    rounds: int,
    battle_rounds: int = BATTLE_ROUNDS,
    seed: int = 0,
    max_rounds: int = MAX_ROUNDS,
    max_turns: int = MAX_TURNS,
) -> dict[str, Any]:
    """The first rounds that `play_match` scores, given the same arguments.

    The round that passes `max_turns` is the last. Its states stop there, but its result is the real one.
    """
    recorded: list[dict[str, Any]] = []
    recorder = _Recorder(sides, max_turns)
    for played in itertools.islice(recorder.play(conditions, rounds, battle_rounds, seed), max_rounds):
        recorded.append({"title": f"Round {len(recorded) + 1}", **played})
        if recorder.turns_left <= 0:
            break
    return {
        "width": conditions.width,
        "height": conditions.height,
        "tank_size": rules.BOX,
        "rounds": recorded,
    }


class _Recorder:
    def __init__(self, sides: Sequence[Side], max_turns: int) -> None:
        self.sides, self.turns_left = sides, max_turns

    def play(
        self, conditions: Conditions, rounds: int, battle_rounds: int, seed: int
    ) -> Iterator[dict[str, Any]]:
        template = Arenas([side.teams[0] for side in self.sides], conditions)
        for number, battle_seed in enumerate(battle_seeds(seed, -(-rounds // battle_rounds))):
            self.stepper = Stepper(template.copy(), int(battle_seed), battle_rounds)
            count = min(battle_rounds, rounds - number * battle_rounds)
            for _ in play_changing_sides(
                self.sides, self.stepper.arenas, int(battle_seed), count, self._play_round
            ):
                yield self.latest

    def _play_round(self) -> np.ndarray:
        arenas, battle = self.stepper.arenas, self.stepper.arena.battle
        self.stepper.begin_round()
        film = _Film(arenas)
        film.take()
        while not film.decided[0]:
            self.stepper.play_turn()
            if self.turns_left > 0:
                self.turns_left -= 1
                film.take()
        result = np.zeros(1, ROUND)
        result["turns"], result["winner"], result["scores"] = battle.time, battle.winner, battle.scores
        self.latest = {
            "turns": int(battle.time),
            "winner": None if battle.winner == state.NOBODY else int(battle.winner),
            "sides": [
                {"name": _side_name(self.sides, number, arenas), "points": points}
                for number, points in enumerate(film.points())
            ],
            "tanks": film.tanks(),
            "bullets": film.bullets(),
            "beliefs": [believer.belief() for believer in film.believers],
        }
        return tally_rounds(result, arenas.sides)


class _Strip:
    """Snapshots of one part of the arena. Copying bytes is many times faster than copying records."""

    def __init__(self, live: np.ndarray) -> None:
        self.dtype, self.shape, self.frames = live.dtype, live.shape, bytearray()
        self._live = live.view(np.dtype((np.void, live.dtype.itemsize)))

    def take(self, count: int | None = None) -> None:
        self.frames += self._live[:count].tobytes()

    def flat(self) -> np.ndarray:
        return np.frombuffer(self.frames, self.dtype)

    def by_turn(self) -> np.ndarray:
        return self.flat().reshape(-1, *self.shape)


class _Film:
    """One round's states, from turn 0."""

    def __init__(self, arenas: Arenas) -> None:
        self.drivers, self.sides = list(arenas.drivers), arenas.sides
        battle, count = arenas.records["battle"], len(self.drivers)
        self.decided = battle["decided"]
        self._flying, self._ended = battle["bullet_count"], battle["ended_count"]
        # A tank's record is mostly its list of events, so only the fields that are drawn are copied.
        self._live_tanks = battle["tanks"][0, :count][_TANK_FIELDS]
        self._slim_tanks = repack_fields(self._live_tanks)
        self._tanks, self._scores = _Strip(self._slim_tanks), _Strip(battle["scores"][0])
        self._bullets = _Strip(battle["bullets"][0])
        self._bullet_counts: list[int] = []
        self.believers = believers_in(arenas)

    def take(self) -> None:
        self._slim_tanks[:] = self._live_tanks
        self._bullet_counts.append(self._flying[0] + self._ended[0])
        self._bullets.take(self._bullet_counts[-1])
        self._tanks.take()
        self._scores.take()
        for believer in self.believers:
            believer.take()

    def points(self) -> np.ndarray:
        """[sides, turns]"""
        so_far = np.zeros(len(self._bullet_counts), ROUND)
        so_far["scores"] = self._scores.by_turn()
        return tally_rounds(so_far, self.sides)[..., POINTS].T

    def tanks(self) -> list[dict[str, Any]]:
        return [
            {
                "name": name,
                "side": side,
                **{field: states[field] for field in ("x", "y", "energy", "alive")},
                **{field: np.degrees(states[field]) for field in _TANK_FIELDS if field.endswith("heading")},
                "shells": states["shells"] if states["shells"][0] < rules.ENDLESS_SHELLS else None,
            }
            for name, side, states in zip(
                _names(self.drivers), self.sides, self._tanks.by_turn().T, strict=True
            )
        ]

    def bullets(self) -> list[dict[str, Any]]:
        """Bullets fly straight and steadily, so each is its first state and its last."""
        states = self._bullets.flat()
        turns = np.repeat(np.arange(len(self._bullet_counts)), self._bullet_counts)
        return [
            {
                "owner": int(first["owner"]),
                "power": float(first["power"]),
                "turns": [int(turns[start]) - 1, int(turns[start]) - 1 + _steps(first, last)],
                "x": [float(first["last_x"]), float(last["x"])],
                "y": [float(first["last_y"]), float(last["y"])],
                "fate": FATES.get(int(last["fate"])),
                "victim": int(last["victim"]) if last["fate"] == state.ENDED_AT_TANK else None,
            }
            for start, end in _lifetimes(states["serial"])
            for first, last in [(states[start], states[end])]
        ]


def _steps(first: np.void, last: np.void) -> int:
    """One fewer than its turns in the air if another bullet stopped it before its own move."""
    flown = np.hypot(last["x"] - first["last_x"], last["y"] - first["last_y"])
    return round(flown / np.hypot(first["step_x"], first["step_y"]))


def _lifetimes(serials: np.ndarray) -> Iterator[tuple[int, int]]:
    """Where each serial number first appears, and where last."""
    _, firsts = np.unique(serials, return_index=True)
    _, from_the_end = np.unique(serials[::-1], return_index=True)
    return zip(firsts, len(serials) - 1 - from_the_end, strict=True)


def numbered(names: Sequence[str], sign: str = "") -> list[str]:
    """Tells equal names apart."""
    counts = Counter(names)
    return [
        f"{name} {sign}{names[: place + 1].count(name)}" if counts[name] > 1 else name
        for place, name in enumerate(names)
    ]


def _names(drivers: Sequence[Driver]) -> list[str]:
    return numbered([driver.__name__ if isinstance(driver, type) else "Learner" for driver in drivers])


def _side_name(sides: Sequence[Side], number: int, arenas: Arenas) -> str:
    """Tells sides of one name apart, and says which team of a line-up is playing."""
    side = sides[number]
    name = side.name if sum(other.name == side.name for other in sides) == 1 else f"{side.name} #{number + 1}"
    if len(side.teams) == 1:
        return name
    playing = [driver for driver, its in zip(arenas.drivers, arenas.sides, strict=True) if its == number]
    return f"{name} (team {[list(team) for team in side.teams].index(playing) + 1})"
