"""Playing many battles between the same sides, on all cores."""

import threading
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from counterplay.core.errors import check_range
from counterplay.core.streams import stream_seeds
from counterplay.core.threads import map_in_threads, thread_count
from counterplay.tanks.arena import Arenas
from counterplay.tanks.engine.setup import Conditions
from counterplay.tanks.rounds import play_rounds
from counterplay.tanks.scoring import COLUMNS, POINTS, BattleResult, tally_rounds
from counterplay.tanks.sides import Selector, Side

BATTLE_ROUNDS = 10
MAX_ROUNDS = 10_000_000
# Enough to hide Python's share of the work, and few enough that Ctrl-C is prompt.
_ROUNDS_PER_CALL = 100


def play_match(
    sides: Sequence[Side],
    conditions: Conditions,
    rounds: int,
    battle_rounds: int = BATTLE_ROUNDS,
    seed: int = 0,
    threads: int | None = None,
    progress: Callable[[int], object] = lambda rounds: None,
) -> BattleResult:
    """`rounds` in all, as battles of `battle_rounds`. `progress` is told of each few rounds played."""
    seeds = match_seeds(seed, rounds, battle_rounds)
    template = Arenas([side.teams[0] for side in sides], conditions)
    tally = np.zeros((len(seeds), len(sides), COLUMNS))
    changing = any(len(side.teams) > 1 for side in sides)
    per_job = max(1, min(_ROUNDS_PER_CALL // battle_rounds, len(seeds) // (4 * thread_count(threads))))
    per_job = 1 if changing else per_job
    stop = threading.Event()

    def play(first: int) -> list[np.ndarray]:
        arenas, own_seeds = template.copy(), seeds[first : first + per_job]
        count = min(len(own_seeds) * battle_rounds, rounds - first * battle_rounds)
        picks = [np.zeros(len(side.teams), int) for side in sides]

        def play_next(wanted: int) -> np.ndarray:
            return tally_rounds(play_rounds(arenas, own_seeds, wanted, battle_rounds), arenas.sides)

        parts: Iterator[np.ndarray] = (
            play_next(min(_ROUNDS_PER_CALL, count - done)) for done in range(0, count, _ROUNDS_PER_CALL)
        )
        if changing:
            parts = play_changing_sides(sides, arenas, int(own_seeds[0]), count, lambda: play_next(1), picks)
        for part in parts:
            sums = np.add.reduceat(part, range(0, len(part), battle_rounds))
            tally[first : first + len(sums)] += sums
            progress(len(part))
            if stop.is_set():
                break
        return picks

    picks = map_in_threads(play, range(0, len(seeds), per_job), threads, stop)
    return BattleResult(
        [side.name for side in sides], tally, [np.sum(column, axis=0) for column in zip(*picks, strict=True)]
    )


def match_seeds(seed: int, rounds: int, battle_rounds: int) -> np.ndarray:
    """A seed for each battle of a match, once its length proves possible."""
    check_range("The number of rounds", rounds, 1, MAX_ROUNDS)
    check_range("The number of rounds in a battle", battle_rounds, 1, MAX_ROUNDS)
    return battle_seeds(seed, -(-rounds // battle_rounds))


def battle_seeds(seed: int, battles: int) -> np.ndarray:
    check_range("The seed", seed, 0, 2**64 - 1)
    return stream_seeds(seed, battles)


def play_changing_sides(
    sides: Sequence[Side],
    arenas: Arenas,
    seed: int,
    rounds: int,
    play_round: Callable[[], np.ndarray],
    picks: Sequence[np.ndarray] = (),
) -> Iterator[np.ndarray]:
    """One battle. Fields each side's choice, then yields `play_round`'s tally, [1, sides, columns]."""
    selectors = [Selector(side, rounds, (seed + number) % 2**63) for number, side in enumerate(sides)]
    for round_number in range(rounds):
        for number, selector in enumerate(selectors):
            team = selector.choose(round_number)
            arenas.change_side(number, selector.side.teams[team])
            if picks:
                picks[number][team] += 1
        tally = play_round()
        for number, selector in enumerate(selectors):
            selector.learn(tally[0, number, POINTS], tally[0, :, POINTS])
        yield tally
