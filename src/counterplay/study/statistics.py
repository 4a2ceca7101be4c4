"""Comparing entries with seeds as blocks: Friedman, Wilcoxon-Holm, relative changes and rounds to a score."""

import itertools
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats

from counterplay.core.intervals import Estimate, mean_interval, ratio_interval

LEVEL = 0.05
FEWEST_SEEDS = 6  # With fewer, not even one pair can differ by Wilcoxon's test.
_RESAMPLES = 2000
_PERMUTATIONS = 50_000


class Reach(NamedTuple):
    """Rounds to reach a score. None in `rounds` is never; in a bound, never or unknown."""

    rounds: float | None
    low: float | None
    high: float | None


def holm(p_values: ArrayLike) -> np.ndarray:
    """Holm's step-down adjustment: the k-th smallest of m is multiplied by m - k + 1, keeping their order."""
    given = np.asarray(p_values, float)
    order, adjusted = np.argsort(given), np.empty_like(given)
    adjusted[order] = np.maximum.accumulate(given[order] * np.arange(len(given), 0, -1))
    return adjusted.clip(max=1)


def seeds_needed(entries: int) -> int:
    """The fewest seeds n at which any pair can differ: Holm's smallest p is pairs × 2 / 2ⁿ."""
    return math.floor(math.log2(2 * math.comb(entries, 2) / LEVEL)) + 1


def rank_tests(names: Sequence[str], scores: np.ndarray) -> dict[str, Any]:
    """`scores` is [seeds, entries], higher being better. Pairs differ only if Friedman's test rejects.

    A pair's `first` is the one that Wilcoxon's test favours, which need not have the better mean rank.
    """
    ranks = dict(zip(names, stats.rankdata(-scores, axis=1).mean(axis=0).tolist(), strict=True))
    order = sorted(names, key=ranks.__getitem__)
    columns, friedman = dict(zip(names, scores.T, strict=True)), _friedman(scores)
    gaps: dict[tuple[str, str], np.ndarray] = {}
    for first, second in itertools.combinations(order, 2):
        gap = columns[first] - columns[second]
        gaps |= {(first, second): gap} if _signed_rank_sum(gap) >= 0 else {(second, first): -gap}
    plain = [float(stats.wilcoxon(gap).pvalue) if gap.any() else 1.0 for gap in gaps.values()]
    rejected = friedman is None or friedman["p"] < LEVEL
    pairs = [
        {
            "first": first,
            "second": second,
            "difference": mean_interval(gap)._asdict(),
            "p": p,
            "holm_p": adjusted,
            "significant": rejected and adjusted < LEVEL,
        }
        for ((first, second), gap), p, adjusted in zip(gaps.items(), plain, holm(plain).tolist(), strict=True)
    ]
    differing = {(pair["first"], pair["second"]) for pair in pairs if pair["significant"]}
    differing |= {(second, first) for first, second in differing}
    return {
        "mean_ranks": {name: ranks[name] for name in order},
        "friedman": friedman,
        "pairs": pairs,
        "groups": groups_alike(order, differing),
    }


def groups_alike(order: Sequence[str], differing: set[Any]) -> list[list[str]]:
    """The longest runs of neighbours in `order` that hold no differing pair: the bars of the diagram."""
    groups, end = [], 0
    for start in range(len(order)):
        end = reached = max(end, start + 1)
        while end < len(order) and not any((name, order[end]) in differing for name in order[start:end]):
            end += 1
        if end > reached:
            groups.append(list(order[start:end]))
    return groups


def relative_change(ours: ArrayLike, theirs: ArrayLike) -> Estimate:
    """mean(ours) / mean(theirs) - 1, for samples paired by seed."""
    return cut_to(ratio_interval(np.subtract(ours, theirs), theirs), -1, math.inf)


def cut_to(estimate: Estimate, lowest: float, highest: float) -> Estimate:
    """Without the part of its interval that is impossible."""
    mean, low, high = estimate
    return estimate if low is None or high is None else Estimate(mean, max(low, lowest), min(high, highest))


def verdict(claimed: float, measured: Estimate, seeds: int) -> str:
    """A claim holds if the interval shows an effect in its direction and reaches its size."""
    if seeds < FEWEST_SEEDS or measured.low is None or measured.high is None:
        return "too few seeds"
    least, most = sorted(bound * math.copysign(1, claimed) for bound in (measured.low, measured.high))
    if most >= abs(claimed):
        return "holds" if least > 0 else "undecided"
    if least > 0:
        return "does not hold: smaller"
    return "does not hold: reversed" if most < 0 else "does not hold"


def aim_verdict(direction: int, measured: Estimate, seeds: int) -> str:
    """For a claim that has a direction, 1 or -1, and no size."""
    if seeds < FEWEST_SEEDS or measured.low is None or measured.high is None:
        return "too few seeds"
    least, most = sorted((measured.low * direction, measured.high * direction))
    return "holds" if least > 0 else "does not hold: reversed" if most < 0 else "not shown"


def rounds_to_reach(target: float, checkpoints: Sequence[int], curves: np.ndarray) -> Reach:
    """Where the mean of `curves`, [seeds, checkpoints], first reaches `target`; seeds are bootstrapped."""
    seeds = len(curves)
    rounds, bounds = _crossings(target, checkpoints, curves.mean(axis=0, keepdims=True))[0], [np.inf] * 2
    if seeds >= FEWEST_SEEDS:
        counts = np.random.default_rng(0).multinomial(seeds, np.full(seeds, 1 / seeds), _RESAMPLES)
        resampled = _crossings(target, checkpoints, counts @ curves / seeds)
        bounds = np.quantile(resampled, [LEVEL / 2, 1 - LEVEL / 2], method="nearest").tolist()
    return Reach(*(float(value) if value < np.inf else None for value in (rounds, *bounds)))


def interquartile_mean(scores: np.ndarray) -> Estimate:
    """Of [seeds, opponents], with seeds resampled for each opponent apart (Agarwal et al. 2021)."""
    mean = float(stats.trim_mean(scores, 0.25, axis=None))
    if len(scores) < FEWEST_SEEDS:
        return Estimate(mean, None, None)
    random = np.random.default_rng(0)
    draws = (random.integers(len(scores), size=(100, *scores.shape)) for _ in range(_RESAMPLES // 100))
    resampled = (np.take_along_axis(scores[None], draw, axis=1).reshape(100, -1) for draw in draws)
    means = np.concatenate([stats.trim_mean(some, 0.25, axis=1) for some in resampled])
    return Estimate(mean, *np.quantile(means, [LEVEL / 2, 1 - LEVEL / 2]).tolist())


def _crossings(target: float, checkpoints: Sequence[int], curves: np.ndarray) -> np.ndarray:
    """For each curve, on straight lines between checkpoints; infinite if it never gets there."""
    reached, rows, points = curves >= target, np.arange(len(curves)), np.asarray(checkpoints)
    after = reached.argmax(axis=1)
    before = np.maximum(after - 1, 0)
    rise = curves[rows, after] - curves[rows, before]
    share = (target - curves[rows, before]) / np.where(rise > 0, rise, 1)
    return np.where(reached.any(axis=1), points[before] + share * (points[after] - points[before]), np.inf)


def _signed_rank_sum(gaps: np.ndarray) -> float:
    unequal = gaps[gaps != 0]
    return float(np.sign(unequal) @ stats.rankdata(abs(unequal)))


def _friedman(scores: np.ndarray) -> dict[str, float] | None:
    """None for two entries, which Wilcoxon's test compares alone."""
    if scores.shape[1] < 3:
        return None
    if (scores == scores[:, :1]).all():
        return {"statistic": 0.0, "p": 1.0}
    # The usual χ² approximation is poor at ten seeds, so each seed's ranks are shuffled instead.
    ranks, random = stats.rankdata(scores, axis=1), np.random.default_rng(0)
    observed, as_large = np.square(ranks.sum(axis=0)).sum(), 1
    for _ in range(_PERMUTATIONS // 100):
        shuffled = random.permuted(np.broadcast_to(ranks, (100, *ranks.shape)), axis=2)
        as_large += int((np.square(shuffled.sum(axis=1)).sum(axis=1) >= observed).sum())
    statistic = float(stats.friedmanchisquare(*scores.T).statistic)
    return {"statistic": statistic, "p": as_large / (_PERMUTATIONS + 1)}
