"""One battle in the real game, between sides as our engine knows them."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.lib.recfunctions import structured_to_unstructured

from counterplay.core.errors import InputError
from counterplay.robocode.fielding import java_team
from counterplay.robocode.game import Conduct, Game, Report
from counterplay.robocode.home import RELAY
from counterplay.robocode.install import Location
from counterplay.robocode.pilots import Pilots
from counterplay.robocode.robots import JavaRobot
from counterplay.tanks.engine.setup import Conditions
from counterplay.tanks.engine.state import Score
from counterplay.tanks.play.arena import Arenas, Driver
from counterplay.tanks.play.battle_log import BattleLog, RoundLog
from counterplay.tanks.play.match import play_changing_sides
from counterplay.tanks.play.rounds import ROUND
from counterplay.tanks.play.scoring import POINTS, tally_rounds
from counterplay.tanks.play.sides import Side, tank_names


def check_classic(rules: str) -> None:
    if rules != "classic":
        raise InputError(f"The real game plays only classic rules. Leave out --rules {rules}.")


class RealRound(NamedTuple):
    tally: np.ndarray  # [sides, columns]
    conduct: np.ndarray  # a Conduct for each side, summed over its tanks
    points: np.ndarray  # [turns + 1, sides]
    log: RoundLog


class Contest:
    """Sides as the real game sees them. `location` is the folder of its install."""

    def __init__(self, sides: Sequence[Side], conditions: Conditions, location: Location = None) -> None:
        check_classic(conditions.rules)
        self.conditions, self.names = conditions, tank_names(sides)
        self.teams = [java_team(side, location) for side in sides]
        self.sides = [
            replace(side, teams=[[*map(_in_our_arena, team, robots)] for team in side.teams])
            for side, robots in zip(sides, self.teams, strict=True)
        ]
        self._template = Arenas([side.teams[0] for side in self.sides], conditions)

    def play(
        self, game: Game, seed: int, rounds: int, picks: Sequence[np.ndarray] = ()
    ) -> Iterator[RealRound]:
        arenas = self._template.copy()
        reports = game.play(self.teams, self.conditions, rounds, seed, Pilots(arenas, seed, rounds).answer)
        so_far = np.zeros(len(arenas.sides), Score.dtype)
        members = np.equal.outer(range(len(self.sides)), arenas.sides)
        report: Report

        def play_round() -> np.ndarray:
            nonlocal report
            report, result = next(reports), np.zeros(1, ROUND)
            self._check_conduct(report.conduct, game)
            result["turns"], result["winner"] = report.turns, report.winner
            for part in Score.dtype.names or ():
                result["scores"][part][0, : len(so_far)] = report.scores[part] - so_far[part]
            so_far[:] = report.scores
            return tally_rounds(result, arenas.sides)

        for tally in play_changing_sides(self.sides, arenas, seed, rounds, play_round, picks):
            conduct = (members @ structured_to_unstructured(report.conduct)).view(Conduct.dtype)[:, 0]
            conduct["disabled"] = conduct["disabled"] > 0
            points = report.points @ members.T
            points[-1] = tally[0, :, POINTS]
            yield RealRound(tally[0], conduct, points, report.log)
        next(reports, None)  # The game has yet to say that it is ready for another battle.

    def log_of(self, rounds: Sequence[RealRound]) -> BattleLog:
        logs = [played.log for played in rounds]
        return BattleLog.of_rounds(self.conditions, self.names, self._template.sides, logs)

    def _check_conduct(self, conduct: np.ndarray, game: Game) -> None:
        for name, its in zip(self.names, conduct, strict=True):
            if its["banned"]:
                raise InputError(
                    f"The game has disabled and banned {name} for breaking its rules, so there is no result. "
                    f"{game.last_warning}"
                )
            if its["skipped_turns"] and game.thinking_time is None:
                raise InputError(f"{name} skipped a turn, so the result would not be its own.")


def _in_our_arena(driver: Driver, robot: JavaRobot) -> Driver:
    return driver if robot == RELAY else robot
