"""A game on the 3 x 3 board, in which either side may be a person or the Outguesser."""

from bisect import bisect_left
from typing import Any

import numpy as np

from counterplay.core.errors import InputError, match_name
from counterplay.core.whole_numbers import as_whole
from counterplay.moles import Game
from counterplay.outguess import Outguesser
from counterplay.web.machines import HAMMERS, HUMAN, MOLES, OUTGUESSER

HOLES = 9
MAX_COUNT = 100
# What learners are tuned for and the switching mole paces itself by. A game may run on.
ROUNDS_WITH_A_PERSON, ROUNDS_OF_MACHINES = 200, 2000
PAYOFFS = {"hammer": np.eye(HOLES), "mole": -np.eye(HOLES)}


def range_of_luck(rounds: int, chance: float) -> list[float]:
    """The lowest and highest hit rates in the middle 95% of the binomial distribution."""
    from scipy.special import betaincc  # Slow to import, and the page can load meanwhile.

    def at_most(hits: int) -> float:
        return betaincc(hits + 1, rounds - hits, chance)

    return [bisect_left(range(rounds), tail, key=at_most) / max(rounds, 1) for tail in (0.025, 0.975)]


class Match:
    """A machine moves from the earlier rounds alone.

    `Game` sees to that for learners and adversaries. An Outguesser has chosen before `play` is called.
    """

    def __init__(self, hammer: str, mole: str, seed: int | None = None) -> None:
        names = {
            "hammer": match_name(hammer, [HUMAN, *HAMMERS], "hammer"),
            "mole": match_name(mole, [HUMAN, *MOLES], "mole"),
        }
        people = [side for side, name in names.items() if name == HUMAN]
        if len(people) > 1:
            raise InputError("At least one of the hammer and the mole must be a machine.")
        self.person = people[0] if people else None
        player, adversary = (None if name in (HUMAN, OUTGUESSER) else name for name in names.values())
        rounds = ROUNDS_WITH_A_PERSON if people else ROUNDS_OF_MACHINES
        self._game = Game(player, adversary, seed=seed, holes=HOLES, slots=1, rounds=rounds)
        self._outguessers = {
            side: Outguesser(PAYOFFS[side], seed, max_delay=1)
            for side, name in names.items()
            if name == OUTGUESSER
        }
        self._decisions = {side: machine.choose() for side, machine in self._outguessers.items()}
        self._moles_by_hole = np.zeros(HOLES)
        self._last: dict[str, Any] | None = None

    def play(self, hole: int | None = None, count: int = 1) -> None:
        """Plays a person's `hole`, or `count` rounds between machines. An error changes nothing."""
        if self.person is None:
            if hole is not None:
                raise InputError("Two machines are playing this game, so send a count and no hole.")
            for _ in range(as_whole("count", count, 1, MAX_COUNT)):
                self._play_round({})
        elif hole is None or count != 1:
            raise InputError(f"You are the {self.person} in this game, so send a hole and no count.")
        else:
            self._play_round({self.person: as_whole("hole", hole, 0, HOLES - 1)})

    def state(self) -> dict[str, Any]:
        """The score and the round just played. It tells nothing of the next."""
        game, moles = self._game, self._moles_by_hole
        # What a hammer striking at random could expect from the same moles.
        chance = moles.mean() / game.rounds if game.rounds else 1 / HOLES
        return {
            "rounds": game.rounds,
            "hits": game.hits,
            "hit_rate": game.hit_rate,
            "chance": chance,
            "luck": range_of_luck(game.rounds, chance),
            "regret": game.regret,
            "best_hole": int(moles.argmax()),
            "best_hole_moles": moles.max(),
            "last": self._last,
        }

    def _play_round(self, moves: dict[str, int]) -> None:
        moves = moves | {side: decision.arm for side, decision in self._decisions.items()}
        chances = {side: [*machine.probabilities().values()] for side, machine in self._outguessers.items()}
        if "hammer" in chances:
            self._game.adversary.chances[:] = chances["hammer"]  # The mind-reader reads every machine.
        played = self._game.step(strike=moves.get("hammer"), mole=moves.get("mole"))
        if played.probabilities:
            chances["hammer"] = played.probabilities
        moles = [hole for hole, reward in enumerate(played.rewards) if reward]
        for side, machine in self._outguessers.items():
            if seen := (moles if side == "hammer" else [played.strike]):  # No mole, nothing to learn.
                machine.observe(self._decisions[side], seen[0])
            self._decisions[side] = machine.choose()
        self._moles_by_hole += played.rewards
        self._last = {
            "strike": played.strike,
            "moles": moles,
            "hit": played.reward > 0,
            "probabilities": chances,
        }
