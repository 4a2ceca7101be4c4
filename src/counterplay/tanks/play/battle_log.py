"""The log of one battle, from either engine: every tank on every turn, and every shot.

Angles are radians. The file is safetensors, with the tensors `states`, `round_starts` and `shots/FIELD`. The
rest is JSON in the metadata entry `counterplay`. A fate is 0 (flying), 1 (wall), 2 (tank) or 3 (bullet).
"""

import json
import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import safetensors.numpy

from counterplay.core.errors import InputError
from counterplay.core.files import write_atomically
from counterplay.core.paths import output_path, user_path
from counterplay.core.records import Record
from counterplay.tanks.engine.setup import Conditions, check_sides
from counterplay.tanks.engine.state import ENDED_AT_BULLET, ENDED_AT_TANK, FLYING

SUFFIX = ".battle"
FORMAT, VERSION = "counterplay-battle", 1
STILL_FLYING = NO_VICTIM = -1


class TankState(Record):
    x: float
    y: float
    heading: float
    gun_heading: float
    radar_heading: float
    velocity: float
    energy: float
    heat: float
    alive: float  # 1 or 0; the other fields of a dead tank mean nothing


class Shot(Record):
    round: int
    owner: int
    fired: int  # the turn in which it first moves, from where its owner stood at turn `fired - 1`
    ended: int  # the turn in which it stopped, or STILL_FLYING at the deciding turn
    fate: int  # FLYING, ENDED_AT_WALL, ENDED_AT_TANK or ENDED_AT_BULLET
    victim: int  # the tank that it hit, or the index of the shot that it met, or NO_VICTIM
    heading: float
    power: float


# One round's states, [turns + 1, tanks], and its shots, which refer to each other by place in that round.
RoundLog = tuple[np.ndarray, np.ndarray]


@dataclass(frozen=True, eq=False)
class BattleLog:
    """Rounds lie end to end, each from turn 0 to its deciding turn: frame = round_starts[round] + turn.

    >>> import counterplay, pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     _ = counterplay.tournament("Fire", "Walls", battles=1, keep=folder)
    ...     [log] = map(BattleLog.load, pathlib.Path(folder).iterdir())
    >>> log.names, log.rounds, log.states[0]["energy"].tolist()
    (('Fire', 'Walls'), 10, [100.0, 100.0])
    """

    width: int
    height: int
    rules: str
    names: tuple[str, ...]  # these three have an entry for each tank
    sides: tuple[int, ...]
    leaders: tuple[bool, ...]
    states: np.ndarray  # [frames, tanks] of TankState
    round_starts: np.ndarray  # [rounds + 1]
    shots: np.ndarray  # of Shot, in order of round and turn

    @classmethod
    def of_rounds(
        cls, conditions: Conditions, names: Sequence[str], sides: Sequence[int], rounds: Sequence[RoundLog]
    ) -> "BattleLog":
        states, shots_by_round = zip(*rounds, strict=True)
        shots, counts = joined(shots_by_round), [*map(len, shots_by_round)]
        shots["round"] = np.repeat(np.arange(len(rounds)), counts)
        shots["victim"] += np.cumsum([0, *counts])[shots["round"]] * (shots["fate"] == ENDED_AT_BULLET)
        starts = np.cumsum([0, *map(len, states)], dtype=np.int64)
        return cls.of_arrays(conditions, names, sides, joined(states), starts, shots)

    @classmethod
    def of_arrays(
        cls, conditions: Conditions, names: Sequence[str], sides: Sequence[int], *arrays: np.ndarray
    ) -> "BattleLog":
        states, starts, shots = arrays
        leaders = [
            conditions.rules == "classic" and sides.count(side) > 1 and sides.index(side) == tank
            for tank, side in enumerate(sides)
        ]
        return cls(
            *(conditions.width, conditions.height, conditions.rules),
            *(tuple(names), tuple(sides), tuple(leaders)),
            *(states, starts, shots),
        )

    @property
    def rounds(self) -> int:
        return len(self.round_starts) - 1

    def shots_and_hits(self) -> np.ndarray:
        """[sides, 2]: the bullets that each side fired, and those of them that hit an enemy."""
        sides, shots = np.array(self.sides), self.shots
        shooters, struck = sides[shots["owner"]], shots["fate"] == ENDED_AT_TANK
        hitters = shooters[struck][shooters[struck] != sides[shots["victim"][struck]]]
        return np.column_stack([np.bincount(some, minlength=sides.max() + 1) for some in (shooters, hitters)])

    def save(self, path: str | os.PathLike[str]) -> None:
        header = {"format": FORMAT, "version": VERSION} | {name: getattr(self, name) for name in _HEADER}
        tensors = {f"shots/{name}": np.ascontiguousarray(self.shots[name]) for name in _SHOT_FIELDS}
        tensors["states"] = np.ascontiguousarray(self.states)[..., None].view(np.float64)
        tensors["round_starts"] = self.round_starts
        content = safetensors.numpy.save(tensors, {"counterplay": json.dumps(header)})
        write_atomically(output_path(path, "battle log", [SUFFIX]), content)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "BattleLog":
        if not user_path(path).is_file():
            raise InputError(f"There is no battle log at {path}.")
        try:
            with safetensors.safe_open(user_path(path), "numpy") as file:
                header = json.loads(file.metadata()["counterplay"])
                if header["format"] != FORMAT:
                    raise ValueError("it is another kind of file")
                if header["version"] != VERSION:
                    raise ValueError(f"its format version {header['version']} needs a newer counterplay")
                tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118 (not a dict)
            log = cls._of_stored(header, tensors)
            log._check()
        except (safetensors.SafetensorError, LookupError, TypeError, RecursionError):
            raise InputError(f"{path} is cut short, damaged or not a battle log.") from None
        except ValueError as error:
            raise InputError(f"Cannot read the battle log {path}: {error!s:.200}.") from None
        return log

    @classmethod
    def _of_stored(cls, header: dict[str, Any], tensors: dict[str, np.ndarray]) -> "BattleLog":
        def stored(name: str, kind: Any, *shape: int) -> np.ndarray:
            array = tensors[name]
            if array.dtype != kind or array.shape != shape or not np.isfinite(array).all():
                raise ValueError(f"its {name} are damaged")
            return array

        conditions = Conditions(header["width"], header["height"], header["rules"])
        names, sides = tuple(map(str, header["names"])), tuple(map(int, header["sides"]))
        leaders = tuple(map(bool, header["leaders"]))
        check_sides(sides)
        shots = np.zeros(len(tensors["shots/round"]), Shot.dtype)
        for name in _SHOT_FIELDS:
            shots[name] = stored(f"shots/{name}", Shot.dtype[name], len(shots))
        starts = stored("round_starts", np.int64, len(tensors["round_starts"]))
        numbers = stored("states", np.float64, starts[-1], len(sides), len(TankState.dtype.names or ()))
        states = numbers.view(TankState.dtype)[..., 0]
        return cls(
            conditions.width,
            conditions.height,
            conditions.rules,
            names,
            sides,
            leaders,
            states,
            starts,
            shots,
        )

    def _check(self) -> None:
        """Compiled code trusts these numbers as indices."""
        shots, tanks, last_turns = self.shots, len(self.sides), np.diff(self.round_starts) - 1
        if not len(self.names) == len(self.leaders) == tanks:
            raise ValueError("its tanks are damaged")
        if not self.rounds or self.round_starts[0] or not _within(last_turns, 0, len(self.states)):
            raise ValueError("its rounds are damaged")
        if not _within(shots["round"], 0, self.rounds - 1):
            raise ValueError("a shot belongs to no round")
        last, fate, victim = last_turns[shots["round"]], shots["fate"], shots["victim"]
        flying, victims = (
            fate == FLYING,
            np.select([fate == ENDED_AT_TANK, fate == ENDED_AT_BULLET], [tanks, len(shots)]),
        )
        if not (
            _within(shots["owner"], 0, tanks - 1)
            and _within(fate, FLYING, ENDED_AT_BULLET)
            and _within(shots["fired"], 1, last)
            and _within(shots["ended"], *np.where(flying, STILL_FLYING, [shots["fired"], last]))
            and _within(victim, np.where(victims, 0, NO_VICTIM), victims - 1)
            and _within(np.diff(self.round_starts[shots["round"]] + shots["fired"]), 0, len(self.states))
        ):
            raise ValueError("its shots do not fit its rounds")


_HEADER = ("width", "height", "rules", "names", "sides", "leaders")
_SHOT_FIELDS = Shot.dtype.names or ()


def joined(parts: Sequence[np.ndarray]) -> np.ndarray:
    """Concatenates as bytes, because NumPy copies structured arrays field by field."""
    return np.concatenate([part.view(np.uint8) for part in parts]).view(parts[0].dtype)


def _within(values: np.ndarray, lowest: Any, highest: Any) -> bool:
    return bool(((lowest <= values) & (values <= highest)).all())
