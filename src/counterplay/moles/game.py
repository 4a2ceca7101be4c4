"""One game of whack-a-mole, played a round or a million rounds at a time."""

from concurrent.futures import CancelledError
from typing import Any, NamedTuple

import numpy as np

from counterplay.bandits import Bandit
from counterplay.bandits.checks import MAX_ROUNDS
from counterplay.core.errors import InputError
from counterplay.core.threads import stop_signal
from counterplay.core.whole_numbers import as_whole
from counterplay.moles import referee
from counterplay.moles.adversaries import find_adversary
from counterplay.moles.custom import Placed
from counterplay.moles.players import LAYERED, MakePlayer, find_player

# Compiled code cannot be interrupted, so it returns to Python after about this many rounds × arms.
_WORK_PER_CALL = 2**19


class Round(NamedTuple):
    """What `Game.step` returns.

    >>> from counterplay.moles import Game
    >>> played = Game("round-robin", None, holes=3).step(mole=0)
    >>> played.strike, played.reward, played.rewards
    (0, 1.0, [1.0, 0.0, 0.0])
    """

    strike: int
    reward: float
    rewards: list[float]  # What each hole would have paid.
    probabilities: list[float] | None  # From which the player drew; None if the caller struck.


class Game:
    """A player against an adversary. Either may be None, and the caller then makes its moves.

    player: a name from PLAYERS, or a function of the `Setup` and a seed that makes a learner.
    adversary: a name from ADVERSARIES, a table of losses, a function, or a file of either.
    sizes: any of `Setup`'s fields.

    The two sides draw from unrelated streams, and neither sees the other's move for the round.

    A game is for one thread at a time.

    >>> Game("ucb1", "mind-reader", seed=0).play(1000).hit_rate
    0.0
    >>> Game("exp3-anytime", None).step(mole=4).rewards[4]  # You are the mole.
    1.0
    """

    def __init__(
        self, player: str | MakePlayer | None, adversary: Any, *, seed: int | None = None, **sizes: int | None
    ) -> None:
        opponent = find_adversary(adversary)
        self.setup = opponent.setup(**sizes)
        self.adversary = opponent.make(self.setup, seed)
        self._by_hand = self.adversary if type(self.adversary) is Placed else None
        self.player: Bandit | None = None
        self._strikes: list[int] = []  # Kept only for an adversary that thinks in Python.
        self._plans = np.zeros((self.setup.segments, self.setup.arms + 1))
        scores = np.zeros(1, referee.SCORE)
        self._score: Any = scores[0]
        self._address = scores.ctypes.data
        self._score["board_at"], self._score["plans_at"] = self.adversary.address, self._plans.ctypes.data
        if player is not None:
            name, make = find_player(player)
            self.player = make(self.setup, seed)
            self._score["is_layered"] = name == LAYERED

    @property
    def rounds(self) -> int:
        """How many have been played."""
        return int(self.adversary.head["round"])

    @property
    def hits(self) -> float:
        """The player's total reward."""
        return float(self._score["hits"])

    @property
    def hit_rate(self) -> float:
        return self.hits / max(1, self.rounds)

    @property
    def regret(self) -> float:
        """What the best single hole would have earned from the same moles, less the hits."""
        return float(self._plans[0, -1]) - self.hits

    @property
    def switching_regret(self) -> float:
        """The same, against the best plan that changes hole at most `segments` - 1 times."""
        return float(self._plans[-1, -1]) - self.hits

    def step(self, strike: int | None = None, mole: Any = None) -> Round:
        """Plays one round. Give `strike` if there is no player, and `mole` if there is no adversary.

        `mole` is a hole, or a loss for each hole.
        """
        if (self._by_hand is None) != (mole is None):
            raise InputError("Give `mole` when the game has no adversary, and only then.")
        given_strike = self._ready(strike)
        if self._by_hand:
            self._by_hand.place(mole)
        struck = self._advance(1, given_strike, weighs=True)
        moles, rewards = self.adversary.moles[: self.adversary.head["mole_count"]], np.zeros(self.setup.arms)
        rewards[moles["arm"]] = moles["reward"]
        probabilities = None if self.player is None else self.adversary.chances.tolist()
        return Round(struck, float(rewards[struck]), rewards.tolist(), probabilities)

    def play(self, rounds: int | None = None, strike: int | None = None) -> "Game":
        """Plays that many more rounds; by default, up to the setup's. `strike` is struck in all of them."""
        if self._by_hand:
            raise InputError("A game with no adversary goes a round at a time: call step(mole=...).")
        left = max(0, self.setup.rounds - self.rounds) if rounds is None else rounds
        left, given_strike = as_whole("`rounds`", left, 0, MAX_ROUNDS), self._ready(strike)
        batch = 1 if self.adversary.prepare else max(16, _WORK_PER_CALL // self.setup.arms)
        stop = stop_signal()
        for done in range(0, left, batch):
            if stop.is_set():
                raise CancelledError
            self._advance(min(batch, left - done), given_strike, self.adversary.reads_player)
        return self

    def _ready(self, strike: int | None) -> int:
        if (self.player is None) == (strike is None):
            raise InputError("Give `strike` when the game has no player, and only then.")
        if self.player is None:
            self._score["player_at"] = 0
            return as_whole("The hole to strike", strike, 0, self.setup.arms - 1)
        if not isinstance(self.player, Bandit) or self.player.arm_count != self.setup.arms:
            raise InputError(
                f"The player must be a learner with {self.setup.arms} arms, not {self.player!r}."
            )
        self._score["player_at"] = self.player.address()
        return 0

    def _advance(self, rounds: int, given_strike: int, weighs: bool) -> int:
        if not self.adversary.prepare:
            return referee.play(self._address, rounds, given_strike, weighs)
        self.adversary.prepare(self._strikes)
        self._strikes.append(referee.play(self._address, rounds, given_strike, weighs))
        return self._strikes[-1]
