"""Playing battles in the real game, with the results that our engine gives."""

import threading
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from counterplay.core.errors import InputError
from counterplay.core.threads import map_in_threads, thread_count
from counterplay.robocode.game import Game, start_game, usable_cores
from counterplay.robocode.home import RELAY
from counterplay.robocode.install import Location, find_install
from counterplay.robocode.pilots import Pilots
from counterplay.robocode.robots import JavaRobot
from counterplay.tanks.bots.programs import SAMPLE_BOTS
from counterplay.tanks.brain.pilot.policy import Policy
from counterplay.tanks.engine.setup import Conditions
from counterplay.tanks.engine.state import Score
from counterplay.tanks.play.arena import Arenas, Driver
from counterplay.tanks.play.match import BATTLE_ROUNDS, match_seeds, play_changing_sides
from counterplay.tanks.play.rounds import ROUND
from counterplay.tanks.play.scoring import COLUMNS, BattleResult, tally_rounds
from counterplay.tanks.play.sides import Side

# Starting a game and warming it up costs about as much as playing this many rounds.
_ROUNDS_PER_GAME = 25


def play_real_match(
    sides: Sequence[Side],
    conditions: Conditions,
    rounds: int,
    battle_rounds: int = BATTLE_ROUNDS,
    seed: int = 0,
    threads: int | None = None,
    progress: Callable[[int], object] = lambda rounds: None,
    location: Location = None,
) -> BattleResult:
    """As `play_match`, with up to one game for each of `threads`. `location` is the folder of an install."""
    seeds = match_seeds(seed, rounds, battle_rounds)
    contest = Contest(sides, conditions)
    install, cores = find_install(location), usable_cores()
    install.classes()
    tally = np.zeros((len(seeds), len(sides), COLUMNS))
    games = min(thread_count(threads), len(cores), len(seeds), max(1, rounds // _ROUNDS_PER_GAME))
    stop = threading.Event()

    def play(first: int) -> list[np.ndarray]:
        picks = [np.zeros(len(side.teams), int) for side in sides]
        with start_game(install, contest.teams, cores[first]) as game:
            for battle in range(first, len(seeds), games):
                count = min(battle_rounds, rounds - battle * battle_rounds)
                for part in contest.play(game, int(seeds[battle]), count, picks):
                    tally[battle] += part[0]
                    progress(1)
                    if stop.is_set():
                        return picks
        return picks

    picks = zip(*map_in_threads(play, range(games), games, stop), strict=True)
    return BattleResult([side.name for side in sides], tally, [np.sum(column, axis=0) for column in picks])


class Contest:
    """Sides as the real game sees them, where a relay robot stands in for each policy."""

    def __init__(self, sides: Sequence[Side], conditions: Conditions) -> None:
        if conditions.rules != "classic":
            raise InputError(f"The real game plays only classic rules. Leave out --rules {conditions.rules}.")
        self.conditions = conditions
        self.teams = [[_java_robot(driver) for driver in side.teams[0]] for side in sides]
        for side, first in zip(sides, self.teams, strict=True):
            if any([*map(_java_robot, team)] != first for team in side.teams):
                raise InputError(
                    f"In the real game only runs can take turns, and {side.name} changes its bots."
                )
        self.sides = [
            Side(side.name, [[*map(_policy_or_robot, team)] for team in side.teams], side.picked_by)
            for side in sides
        ]
        self._template = Arenas([side.teams[0] for side in self.sides], conditions)

    def play(
        self, game: Game, seed: int, rounds: int, picks: Sequence[np.ndarray] = ()
    ) -> Iterator[np.ndarray]:
        """One battle. Yields each round's tally, [1, sides, columns]."""
        arenas = self._template.copy()
        reports = game.play(self.teams, self.conditions, rounds, seed, Pilots(arenas, seed, rounds).answer)
        so_far = np.zeros(len(arenas.sides), Score.dtype)

        def play_round() -> np.ndarray:
            result = np.zeros(1, ROUND)
            result["turns"], result["winner"], standings, _ = next(reports)
            for part in Score.dtype.names or ():
                result["scores"][part][0, : len(so_far)] = standings["score"][part] - so_far[part]
            so_far[:] = standings["score"]
            return tally_rounds(result, arenas.sides)

        yield from play_changing_sides(self.sides, arenas, seed, rounds, play_round, picks)
        next(reports, None)  # The game has yet to say that it is ready for another battle.


def _java_robot(driver: Driver) -> JavaRobot:
    if isinstance(driver, JavaRobot):
        return driver
    if isinstance(driver, Policy):
        return RELAY
    name = getattr(driver, "__name__", repr(driver))
    if SAMPLE_BOTS.get(name) is not driver:
        raise InputError(
            f"{name} is written in Python, and the real game fields only runs, its sample robots and robot "
            "jars. Leave out --engine robocode."
        )
    return JavaRobot(name=f"sample.{name}")


def _policy_or_robot(driver: Driver) -> Driver:
    return driver if isinstance(driver, Policy) else _java_robot(driver)
