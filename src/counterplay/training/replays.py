"""The replay that `battle` writes, from either engine."""

import os
import threading
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from counterplay.reports.replay import check_replay_path, is_animation, write_replay
from counterplay.tanks.engine.setup import Conditions
from counterplay.tanks.play.battle_log import BattleLog
from counterplay.tanks.play.log_replay import record_log
from counterplay.tanks.play.sides import Side, tank_names
from counterplay.tanks.recording import MAX_ROUNDS, MAX_TURNS, record_match
from counterplay.training.short_names import short_names

if TYPE_CHECKING:
    from counterplay.robocode.contest import RealRound


class Replay:
    """Of the first of a match's `rounds`. A bad path is refused at once."""

    def __init__(self, path: str | os.PathLike[str], conditions: Conditions, rounds: int, seed: int) -> None:
        self.path, self.conditions, self.rounds, self.seed = check_replay_path(path), conditions, rounds, seed
        self._wanted = min(rounds, 1 if is_animation(self.path) else MAX_ROUNDS)
        self._taken: dict[int, RealRound] = {}
        self._taking = threading.Lock()

    def record(self, sides: Sequence[Side], battle_rounds: int) -> None:
        """Plays those rounds in our engine."""
        sides, rounds = _renamed(sides), min(self.rounds, self._wanted * battle_rounds)
        self._write(
            sides, record_match(sides, self.conditions, rounds, battle_rounds, self.seed, self._wanted), ""
        )

    def take(self, sides: Sequence[Side], number: int, played: "RealRound") -> None:
        """Takes the real game's rounds in any order, and writes as soon as it has the first ones."""
        if number >= self._wanted:
            return
        with self._taking:
            self._taken[number] = played
            if len(self._taken) < self._wanted:
                return
        sides, rounds = _renamed(sides), [self._taken[number] for number in range(self._wanted)]
        tanks_sides = [place for place, side in enumerate(sides) for _ in side.teams[0]]
        log = BattleLog.of_rounds(
            self.conditions, tank_names(sides), tanks_sides, [one.log for one in rounds]
        )
        recording = record_log(log, [side.name for side in sides], [one.points for one in rounds])
        self._write(sides, recording, "The real game, ")

    def _write(self, sides: Sequence[Side], recording: dict[str, Any], engine: str) -> None:
        played = self.conditions
        write_replay(
            self.path,
            recording,
            title=" vs ".join(side.name for side in sides),
            subtitle=f"{engine}{played.width}×{played.height}, {played.rules} rules, seed {self.seed}",
            note=f"Scored rounds shown: {len(recording['rounds'])} of {self.rounds:,}. "
            f"A page holds the first {MAX_ROUNDS}, up to {MAX_TURNS:,} turns in all.",
        )


def _renamed(sides: Sequence[Side]) -> list[Side]:
    short = short_names(side.name for side in sides)
    return [replace(side, name=short[side.name]) for side in sides]
