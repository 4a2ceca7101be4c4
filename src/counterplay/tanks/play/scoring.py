"""Adding up rounds: each side's points, shares and wins, with intervals over battles."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.lib.recfunctions import structured_to_unstructured

from counterplay.core.errors import check_range, match_name
from counterplay.core.intervals import Estimate, ratio_interval
from counterplay.core.whole_numbers import require_whole
from counterplay.tanks.engine.rules import MAX_TANKS
from counterplay.tanks.engine.setup import Conditions
from counterplay.tanks.engine.state import Score

# The columns of a tally, which is [..., sides, columns] and can be summed over rounds.
ROUNDS, TURNS, WINS, POINTS, PAPER_POINTS, BULLET_DAMAGE, RAM_DAMAGE = range(7)
COLUMNS = 7

_PAPER_PARTS = ("survival", "last_survivor", "bullet_damage")
_COUNTED_IN = {
    POINTS: (*_PAPER_PARTS, "bullet_kill", "ram_damage", "ram_kill"),
    PAPER_POINTS: _PAPER_PARTS,
    BULLET_DAMAGE: ("bullet_damage",),
    RAM_DAMAGE: ("ram_damage",),
}
_PARTS_TO_COLUMNS = np.array(
    [[part in _COUNTED_IN.get(column, ()) for column in range(COLUMNS)] for part in Score.dtype.names or ()],
    float,
)
_PER_ROUND = {
    "win_rate": WINS,
    "score": POINTS,
    "paper_score": PAPER_POINTS,
    "bullet_damage": BULLET_DAMAGE,
    "ram_damage": RAM_DAMAGE,
}
MEASURES = ("score_share", *_PER_ROUND)


def field_of(conditions: Conditions) -> str:
    return f"{conditions.width}x{conditions.height}"


def described(conditions: Conditions) -> dict[str, str]:
    return {"rules": conditions.rules, "field": field_of(conditions), "game_version": conditions.game_version}


def tally_rounds(rounds: np.ndarray, sides: Sequence[int]) -> np.ndarray:
    """[rounds, sides, columns], from ROUND records and each tank's side."""
    numbers = np.arange(max(sides) + 1)
    members = np.zeros((len(numbers), MAX_TANKS))
    members[sides, range(len(sides))] = 1
    tally = members @ structured_to_unstructured(rounds["scores"]) @ _PARTS_TO_COLUMNS
    tally[..., ROUNDS], tally[..., TURNS] = 1, rounds["turns"][:, None]
    tally[..., WINS] = rounds["winner"][:, None] == numbers
    return tally


@dataclass(frozen=True)
class SideResult:
    """`score` and what follows it are means per round. `paper_score` leaves out kill and ram points."""

    name: str
    score_share: float
    win_rate: float
    score: float
    paper_score: float
    bullet_damage: float
    ram_damage: float


@dataclass(frozen=True, eq=False)
class BattleResult:
    """What `counterplay.battle` returns.

    >>> import counterplay
    >>> result = counterplay.battle("Walls", "SittingDuck", rounds=20)
    >>> result.sides[0].win_rate, result.estimate(0, "score_share").low > 0.9
    (1.0, True)
    """

    names: Sequence[str]
    tally: np.ndarray  # [rows, sides, columns]; a row is a battle or, in a long match, a few in a row
    picks: Sequence[np.ndarray] = ()  # for each side, the rounds that each of its teams played
    battles: int | None = None  # if not one for each row
    conditions: Conditions | None = None
    disabled_rounds: Sequence[
        int
    ] = ()  # for each side, the rounds in which the real game stopped a robot of it
    remarks: Sequence[str] = ()  # what a reader of the figures must know

    @property
    def rounds(self) -> int:
        return int(self.tally[:, 0, ROUNDS].sum())

    @property
    def turns(self) -> int:
        return int(self.tally[:, 0, TURNS].sum())

    @property
    def sides(self) -> list[SideResult]:
        return [
            SideResult(name, **{measure: self._mean(side, measure) for measure in MEASURES})
            for side, name in enumerate(self.names)
        ]

    def estimate(self, side: int, measure: str) -> Estimate:
        """With a 95% interval over battles, cut to the values that are possible."""
        require_whole(side=side)
        check_range("The number of a side", side, -len(self.names), len(self.names) - 1)
        measure = match_name(measure, MEASURES, "measure")
        mean, low, high = ratio_interval(*self._terms(int(side), measure))
        if low is None or high is None:
            return Estimate(mean, None, None)
        if measure == "win_rate" and low == high:
            # With every round alike the spread is 0; this is the exact bound for independent rounds.
            unseen = 1 - 0.025 ** (1 / self.rounds)
            low, high = mean - unseen, mean + unseen
        return Estimate(
            mean, max(low, 0.0), min(high, 1.0) if measure in ("score_share", "win_rate") else high
        )

    def to_json(self) -> dict[str, Any]:
        sides = [vars(side) for side in self.sides]
        for number, side in enumerate(sides):
            side["intervals"] = {measure: self.estimate(number, measure)[1:] for measure in MEASURES}
            if self.picks and len(self.picks[number]) > 1:
                side["rounds_by_team"] = self.picks[number].tolist()
            if any(self.disabled_rounds):
                side["disabled_rounds"] = self.disabled_rounds[number]
        return {
            **(described(self.conditions) if self.conditions else {}),
            "remarks": list(self.remarks),
            "rounds": self.rounds,
            "battles": self.battles or len(self.tally),
            "turns": self.turns,
            "sides": sides,
        }

    def _terms(self, side: int, measure: str) -> tuple[np.ndarray, np.ndarray]:
        """Each measure is the sum of the first over the sum of the second."""
        if measure == "score_share":
            return self.tally[:, side, POINTS], self.tally[..., POINTS].sum(axis=1)
        return self.tally[:, side, _PER_ROUND[measure]], self.tally[:, side, ROUNDS]

    def _mean(self, side: int, measure: str) -> float:
        top, bottom = (terms.sum() for terms in self._terms(side, measure))
        return float(top / bottom) if bottom else 0.0
