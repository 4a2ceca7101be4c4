"""A tournament's result: each side's APS, and its pairings."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from counterplay.core.intervals import mean_interval
from counterplay.tanks.play.scoring import described, field_of
from counterplay.training.tournaments.journal import Outcome, Totals
from counterplay.training.tournaments.schedule import Terms

Interval = tuple[float, float] | None  # 95%; one battle gives none


@dataclass(frozen=True)
class Showing:
    """How one side did over some battles. A rate is None if there was nothing to measure it on."""

    rounds_won: int
    hit_rate: float | None
    skipped_turns: int
    disabled_rounds: int
    thinking_ms: float | None  # CPU time for a turn of one robot
    thinking_share: float | None  # of the allowance


@dataclass(frozen=True)
class Pairing(Showing):
    opponent: str
    score_share: float  # 0 to 1, the mean over battles
    interval: Interval
    battles: int
    rounds: int
    opposing: Showing


@dataclass(frozen=True)
class Standing(Showing):
    name: str
    aps: float  # 0 to 100, the mean over opponents
    interval: Interval
    rounds: int
    pairings: Sequence[Pairing]


@dataclass(frozen=True)
class TournamentResult:
    """`standings` are best first.

    >>> import counterplay
    >>> best = counterplay.tournament("SittingDuck", "Walls", battles=2).standings[0]
    >>> best.name, best.pairings[0].opponent
    ('Walls', 'SittingDuck')
    """

    standings: Sequence[Standing]
    terms: Terms
    battles: int  # in each pairing
    allowance_ms: float | None
    remarks: Sequence[str]

    @property
    def summary(self) -> str:
        terms = self.terms
        place = "Our engine" if terms.engine == "native" else f"Robocode {terms.conditions.game_version}"
        limit = f"{self.allowance_ms:.3g} ms a turn" if self.allowance_ms else "no limit on thinking time"
        played = f"{terms.conditions.rules} rules on {field_of(terms.conditions)}"
        length = f"{self.battles} × {terms.battle_rounds} rounds a pairing"
        return ", ".join([place, played, length, *[limit] * (terms.engine != "native")])

    def to_json(self) -> dict[str, Any]:
        return {
            "engine": self.terms.engine,
            **described(self.terms.conditions),
            "battles": self.battles,
            "battle_rounds": self.terms.battle_rounds,
            "allowance_ms": self.allowance_ms,
            "remarks": list(self.remarks),
            "standings": [
                {"name": standing.name, "aps": standing.aps}
                | asdict(standing)
                | {"pairings": [{"opponent": one.opponent} | asdict(one) for one in standing.pairings]}
                for standing in self.standings
            ],
        }


def rank(outcomes: Sequence[Outcome], battle_rounds: int, both_count: bool) -> list[Standing]:
    """Unless `both_count`, only the first side of each battle is ranked."""
    met: dict[str, dict[str, list[tuple[Totals, Totals]]]] = defaultdict(lambda: defaultdict(list))
    for outcome in outcomes:
        for own in range(1 + both_count):
            met[outcome.names[own]][outcome.names[1 - own]].append(
                (outcome.sides[own], outcome.sides[1 - own])
            )
    standings = [_standing(name, its, battle_rounds, outcomes[0].allowance_ms) for name, its in met.items()]
    return sorted(standings, key=lambda standing: -standing.aps)


def _standing(
    name: str, met: dict[str, list[tuple[Totals, Totals]]], battle_rounds: int, allowance_ms: float | None
) -> Standing:
    pairings, shares = [], np.array([[_share(*battle) for battle in battles] for battles in met.values()])
    for (opponent, battles), its_shares in zip(met.items(), shares, strict=True):
        own, opposing = (_showing(totals, allowance_ms) for totals in zip(*battles, strict=True))
        mean, low, high = mean_interval(its_shares)
        interval = None if low is None or high is None else (max(low, 0.0), min(high, 1.0))
        pairings.append(
            Pairing(
                **vars(own), opponent=opponent, score_share=mean, interval=interval, battles=len(battles),
                rounds=len(battles) * battle_rounds, opposing=opposing,
            )
        )  # fmt: skip
    overall = _showing([own for battles in met.values() for own, _ in battles], allowance_ms)
    return Standing(
        **vars(overall), name=name, aps=float(100 * shares.mean()), interval=aps_interval(shares),
        rounds=shares.size * battle_rounds, pairings=pairings,
    )  # fmt: skip


def aps_interval(shares: np.ndarray) -> Interval:
    """From [opponents, battles], for these very opponents: Student's t, with Welch's degrees of freedom."""
    from scipy.special import stdtrit  # Slow to import.

    opponents, battles = shares.shape
    if battles < 2:
        return None
    variances, margin = shares.var(axis=1, ddof=1) / battles, 0.0
    if (squares := np.square(variances).sum()) > 0:
        freedom = (battles - 1) * variances.sum() ** 2 / squares
        margin = stdtrit(freedom, 0.975) * np.sqrt(variances.sum()) / opponents
    low, high = (100 * np.clip(shares.mean() + np.array([-margin, margin]), 0, 1)).tolist()
    return low, high


def _share(own: Totals, other: Totals) -> float:
    return own.score / (own.score + other.score) if own.score + other.score else 0.5


def _showing(battles: Sequence[Totals], allowance_ms: float | None) -> Showing:
    total = {field: sum(getattr(battle, field) for battle in battles) for field in Totals.model_fields}
    thinking_ms = 1000 * total["thinking_seconds"] / total["turns"] if total["turns"] else None
    return Showing(
        rounds_won=total["rounds_won"],
        hit_rate=total["hits"] / total["shots"] if total["shots"] else None,
        skipped_turns=total["skipped_turns"],
        disabled_rounds=total["disabled_rounds"],
        thinking_ms=thinking_ms,
        thinking_share=thinking_ms / allowance_ms if thinking_ms is not None and allowance_ms else None,
    )
