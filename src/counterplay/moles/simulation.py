"""Many games of each pairing, summarised with 95% intervals."""

import functools
import os
from collections.abc import Callable
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from counterplay.bandits.checks import as_seed
from counterplay.core.errors import InputError
from counterplay.core.intervals import Estimate, mean_interval
from counterplay.core.streams import stream_seeds
from counterplay.core.threads import map_in_threads, thread_count
from counterplay.core.whole_numbers import as_whole
from counterplay.moles.adversaries import ADVERSARIES, Opponent, find_adversary
from counterplay.moles.game import Game
from counterplay.moles.players import MakePlayer, find_player, usual_players
from counterplay.moles.setup import Setup

MAX_REPEATS = 100_000
_CURVE_POINTS = 40
MEASURES = ("hit_rate", "regret", "regret_per_root_round", "policy_regret", "switching_regret")


@dataclass(frozen=True)
class Result:
    """A player against an adversary, as means over the games. Each estimate has `.mean`, `.low` and `.high`.

    >>> from counterplay.moles import simulate
    >>> [result] = simulate("exp3", "stochastic", rounds=5000, repeats=10)
    >>> result.regret.high < result.bound
    True
    """

    player: str
    adversary: str
    setup: Setup
    hit_rate: Estimate
    regret: Estimate
    regret_per_root_round: Estimate
    policy_regret: Estimate  # Against the best hole had it really been struck throughout.
    switching_regret: Estimate
    bound: float | None  # The player's proven limit on regret.
    # The rounds at which regret was noted, the regret then, and the bound then. Empty unless asked for.
    curve: list[tuple[int, Estimate, float | None]]

    def as_json(self) -> dict[str, Any]:
        estimates = {measure: getattr(self, measure) for measure in MEASURES}
        return {
            "player": self.player,
            "adversary": self.adversary,
            **{measure: estimate.mean for measure, estimate in estimates.items()},
            "intervals": {measure: [estimate.low, estimate.high] for measure, estimate in estimates.items()},
            "bound": self.bound,
            **asdict(self.setup),
        }


def simulate(
    players: Any = None,
    adversaries: Any = None,
    *,
    repeats: int = 20,
    seed: int | None = 0,
    threads: int | None = None,
    curves: bool = False,
    progress: Callable[[int, int], None] | None = None,
    **sizes: int | None,
) -> list[Result]:
    """Plays each player against each adversary. Each is one of what `Game` takes, a list, or None for all.

    Game n of every pairing has the same seed, so a result does not depend on what else is asked for.
    `progress` hears how many pairings are done, and of how many.
    """
    seeds = stream_seeds(as_seed(seed), as_whole("`repeats`", repeats, 1, MAX_REPEATS)).tolist()
    threads = thread_count(threads)
    pairings = []
    for opponent in map(find_adversary, _listed(adversaries) or _usual_adversaries()):
        setup = opponent.setup(**sizes)
        best_policy = functools.cache(functools.partial(_best_policy, opponent, setup))
        for player in _listed(players) or usual_players(setup):
            pairings.append((player, find_player(player)[0], opponent, setup, best_policy))
    if sizes.get("slots") is not None and not any("slots" in pairing[2].sizes for pairing in pairings):
        raise InputError("Only the space-time adversary has `slots`. Name it, or leave them out.")
    results: list[Result] = []
    for player, name, opponent, setup, best_policy in pairings:
        if progress:
            progress(len(results), len(pairings))
        stops = np.unique(
            np.linspace(0, setup.rounds, _CURVE_POINTS + 1 if curves else 2).astype(int)
        ).tolist()
        first = Game(player, opponent, seed=0, **asdict(setup))
        play = functools.partial(_play, player, opponent, setup, best_policy, stops)
        scores = np.array(map_in_threads(play, seeds, 1 if first.adversary.prepare else threads))
        hit_rate, policy_regret, switching_regret, *regrets = map(mean_interval, scores.T)
        bounds = [first.player.regret_bound(stop) if first.player else None for stop in stops]
        scaled = mean_interval(scores[:, -1] / np.sqrt(setup.rounds))
        measures = hit_rate, regrets[-1], scaled, policy_regret, switching_regret
        curve = list(zip(stops, regrets, bounds, strict=True)) if curves else []
        results.append(Result(name, opponent.name, setup, *measures, bounds[-1], curve))
    return results


def _usual_adversaries() -> list[str]:
    return [name for name in ADVERSARIES if "slots" not in find_adversary(name).sizes]


def _listed(given: Any) -> list[Any]:
    """A list of rows of numbers is one table, not several adversaries."""
    if given is None:
        return []
    if not isinstance(given, list | tuple):
        return [given]
    if not given:
        raise InputError("The list of players or adversaries is empty. Leave it out to take them all.")
    is_table = not any(callable(item) or isinstance(item, str | os.PathLike) for item in given)
    return [given] if is_table and np.ndim(given[0]) < 2 else list(given)


def _play(
    player: str | MakePlayer,
    opponent: Opponent,
    setup: Setup,
    best_policy: Callable[[int], float],
    stops: list[int],
    seed: int,
) -> list[float]:
    game = Game(player, opponent, seed=seed, **vars(setup))
    regrets = [game.play(stop - game.rounds).regret for stop in stops]
    policy_regret = best_policy(seed) - game.hits if game.adversary.arms_to_replay() else game.regret
    return [game.hit_rate, policy_regret, game.switching_regret, *regrets]


def _best_policy(opponent: Opponent, setup: Setup, seed: int) -> float:
    """Replays the adversary, with the same random stream, against each hole struck throughout."""
    arms = opponent.make(setup, seed).arms_to_replay()
    return max(Game(None, opponent, seed=seed, **vars(setup)).play(strike=arm).hits for arm in arms)
