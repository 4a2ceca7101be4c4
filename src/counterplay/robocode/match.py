"""Playing battles in the real game, with the results that our engine gives."""

import threading
from collections.abc import Callable, Sequence

import numpy as np

from counterplay.core.errors import InputError
from counterplay.core.threads import map_in_threads, thread_count
from counterplay.robocode.contest import Contest, RealRound
from counterplay.robocode.game import start_game
from counterplay.robocode.install import Location, find_install
from counterplay.tanks.engine.setup import Conditions
from counterplay.tanks.play.battle_log import BattleLog
from counterplay.tanks.play.match import BATTLE_ROUNDS, match_seeds
from counterplay.tanks.play.scoring import COLUMNS, BattleResult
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
    watch: Callable[[int, RealRound], object] = lambda number, played: None,
    location: Location = None,
) -> BattleResult:
    """As `play_match`, with up to one game for each of `threads`. `location` is the folder of an install.

    `watch` is given each round and its number in the match, on the thread of the game that played it.
    """
    seeds = match_seeds(seed, rounds, battle_rounds)
    contest = Contest(sides, conditions, location)
    install = find_install(location)
    install.classes()
    tally, disabled = np.zeros((len(seeds), len(sides), COLUMNS)), np.zeros((len(seeds), len(sides)), int)
    games = min(thread_count(threads), thread_count(None), len(seeds), max(1, rounds // _ROUNDS_PER_GAME))
    stop = threading.Event()

    def play(first: int) -> list[np.ndarray]:
        picks = [np.zeros(len(side.teams), int) for side in sides]
        with start_game(install, contest.teams) as game:
            for battle in range(first, len(seeds), games):
                start = battle * battle_rounds
                count = min(battle_rounds, rounds - start)
                for number, played in enumerate(contest.play(game, int(seeds[battle]), count, picks), start):
                    tally[battle] += played.tally
                    disabled[battle] += played.conduct["disabled"] > 0
                    watch(number, played)
                    if stop.is_set():
                        return picks
        return picks

    picks = [
        np.sum(one, axis=0) for one in zip(*map_in_threads(play, range(games), games, stop), strict=True)
    ]
    names, disabled_rounds = [side.name for side in sides], disabled.sum(axis=0).tolist()
    if rounds in disabled_rounds:
        raise InputError(
            f"The game disabled {names[disabled_rounds.index(rounds)]} in every round, so there is no "
            "result. Its errors are given above."
        )
    remarks = [
        f"The game DISABLED {name} in {count:,} of the rounds, which flatters its opponents."
        for name, count in zip(names, disabled_rounds, strict=True)
        if count
    ]
    return BattleResult(names, tally, picks, None, conditions, disabled_rounds, remarks)


def play_real_logged(
    sides: Sequence[Side], conditions: Conditions, rounds: int, seed: int = 0, location: Location = None
) -> tuple[BattleLog, np.ndarray]:
    """As `play_logged`, in a game of its own and with no limit on thinking time."""
    played: list[RealRound] = []
    play_real_match(sides, conditions, rounds, rounds, seed, 1, lambda _, one: played.append(one), location)
    return Contest(sides, conditions, location).log_of(played), np.array([one.tally for one in played])
