"""Playing many battles between the same sides, on all cores."""

import functools
import threading
import zlib
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from counterplay.core.errors import check_range
from counterplay.core.streams import stream_seeds
from counterplay.core.threads import map_in_threads, thread_count
from counterplay.tanks.engine.setup import Conditions
from counterplay.tanks.play.arena import Arenas
from counterplay.tanks.play.battle_log import BattleLog
from counterplay.tanks.play.logged import Logger
from counterplay.tanks.play.rounds import play_rounds
from counterplay.tanks.play.scoring import COLUMNS, POINTS, BattleResult, tally_rounds
from counterplay.tanks.play.sides import Selector, Side, has_plain_bots, tank_names

BATTLE_ROUNDS = 10
MAX_ROUNDS = 10_000_000
# A longer match pools neighbouring battles in its tally, so that memory does not grow with the rounds.
MAX_TALLY_ROWS = 10_000
_SEEDS_PER_BLOCK = 10_000
_LATER_BLOCKS = zlib.crc32(b"battles")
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
    battles = count_battles(rounds, battle_rounds)
    rounds, battle_rounds = int(rounds), int(battle_rounds)
    per_row = -(-battles // MAX_TALLY_ROWS)
    row_rounds = per_row * battle_rounds
    tally = np.zeros((-(-battles // per_row), len(sides), COLUMNS))
    template = arena_for(sides, conditions)
    changing = any(len(side.teams) > 1 for side in sides)
    threads = min(thread_count(threads), 1) if has_plain_bots(sides) else threads
    per_job = max(1, min(_ROUNDS_PER_CALL // row_rounds, len(tally) // (4 * thread_count(threads))))
    per_job = 1 if changing else per_job
    stop = threading.Event()

    def play(first_row: int) -> list[np.ndarray]:
        count = min(per_job * row_rounds, rounds - first_row * row_rounds)
        seeds = battle_seeds(seed, battles, slice(first_row * per_row, (first_row + per_job) * per_row))
        picks = [np.zeros(len(side.teams), int) for side in sides]
        for part in (
            _play_line_ups(sides, template, seeds, count, battle_rounds, picks)
            if changing
            else _play_fixed_sides(template.copy(), seeds, count, battle_rounds)
        ):
            sums = np.add.reduceat(part, range(0, len(part), row_rounds))
            tally[first_row : first_row + len(sums)] += sums
            progress(len(part))
            if stop.is_set():
                break
        return picks

    picks = zip(*map_in_threads(play, range(0, len(tally), per_job), threads, stop), strict=True)
    return BattleResult(
        [side.name for side in sides], tally, [np.sum(one, axis=0) for one in picks], battles, conditions
    )


def arena_for(sides: Sequence[Side], conditions: Conditions) -> Arenas:
    return Arenas([side.teams[0] for side in sides], conditions)


def play_logged(
    sides: Sequence[Side], conditions: Conditions, rounds: int, seed: int = 0, template: Arenas | None = None
) -> tuple[BattleLog, np.ndarray]:
    """The first battle of `play_match` from `seed`: its log, and a tally, [rounds, sides, columns].

    A `template` from `arena_for` saves setting the same sides up again.
    """
    [battle_seed] = match_seeds(seed, rounds, rounds).tolist()
    arenas = template.copy() if template else arena_for(sides, conditions)
    logger = Logger(arenas, battle_seed, rounds)

    def play(count: int = 1) -> np.ndarray:
        return tally_rounds(logger.play(count), arenas.sides)

    if any(len(side.teams) > 1 for side in sides):
        tally = np.concatenate([*play_changing_sides(sides, arenas, battle_seed, rounds, play)])
    else:
        tally = play(rounds)
    return logger.log(conditions, tank_names(sides)), tally


def _play_fixed_sides(
    arenas: Arenas, seeds: np.ndarray, rounds: int, battle_rounds: int
) -> Iterator[np.ndarray]:
    for done in range(0, rounds, _ROUNDS_PER_CALL):
        unused = seeds[-(-done // battle_rounds) :]
        played = play_rounds(arenas, unused, min(_ROUNDS_PER_CALL, rounds - done), battle_rounds)
        yield tally_rounds(played, arenas.sides)


def _play_line_ups(
    sides: Sequence[Side],
    template: Arenas,
    seeds: np.ndarray,
    rounds: int,
    battle_rounds: int,
    picks: Sequence[np.ndarray],
) -> Iterator[np.ndarray]:
    def play_round() -> np.ndarray:
        return tally_rounds(play_rounds(arenas, seed, 1, battle_rounds), arenas.sides)

    for number, seed in enumerate(seeds[:, None]):
        arenas, count = template.copy(), min(battle_rounds, rounds - number * battle_rounds)
        yield from play_changing_sides(sides, arenas, int(seed[0]), count, play_round, picks)


def count_battles(rounds: int, battle_rounds: int) -> int:
    check_range("The number of rounds", rounds, 1, MAX_ROUNDS)
    check_range("The number of rounds in a battle", battle_rounds, 1, MAX_ROUNDS)
    return -(-int(rounds) // int(battle_rounds))


def match_seeds(seed: int, rounds: int, battle_rounds: int) -> np.ndarray:
    """A seed for each battle of a match, once its length proves possible."""
    return battle_seeds(seed, count_battles(rounds, battle_rounds))


def battle_seeds(seed: int, battles: int, part: slice = slice(None)) -> np.ndarray:
    """A seed for each battle, or for a part of them. More battles only append to the list."""
    check_range("The seed", seed, 0, 2**64 - 1)
    first, end, _ = part.indices(battles)
    starts = range(first - first % _SEEDS_PER_BLOCK, end, _SEEDS_PER_BLOCK)
    blocks = [_seed_block(seed, start, min(_SEEDS_PER_BLOCK, battles - start)) for start in starts]
    return np.concatenate(blocks)[first - starts[0] : end - starts[0]]


@functools.lru_cache(maxsize=4)
def _seed_block(seed: int, start: int, size: int) -> np.ndarray:
    return stream_seeds(seed, size, _LATER_BLOCKS, start) if start else stream_seeds(seed, size)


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
