"""What sets entries against each other: the rank tests, and the paper's claims and aims."""

import itertools
from collections.abc import Collection, Iterator, Sequence
from typing import Any

import numpy as np

from counterplay.core.intervals import Estimate
from counterplay.study.measures import Measures, common_seeds
from counterplay.study.statistics import (
    LEVEL,
    aim_verdict,
    rank_tests,
    relative_change,
    seeds_needed,
    verdict,
)

# The paper's relative change for MWL-MAML, against each method.
_MEAN_CLAIMS = {"ppo": 0.487, "maml": 0.141, "e-maml": 0.071}
_DEVIATION_CLAIMS = {"ppo": -0.228, "maml": -0.108, "e-maml": -0.045}
_CLAIMS = {"score": _MEAN_CLAIMS, "training_deviation": _DEVIATION_CLAIMS, "training_mean": _MEAN_CLAIMS}
# It also aims to converge sooner and to be less unequal across tasks, and gives these no size.
_AIMS = {"curve_mean": 1, "opponent_deviation": -1, "worst_opponent_score": 1}


def compare(entries: Sequence[Measures]) -> dict[str, Any]:
    """The tests on the converged score, over the seeds that every ranked entry has finished."""
    ranked = [one for one in entries if one.entry.ranked]
    seeds = common_seeds(ranked)
    if len(ranked) < 2 or not seeds:
        statement = "Nothing can be concluded: the tests need two ranked entries that have finished one seed."
        return {"seeds": seeds, "enough_seeds": False, "statement": statement, "pairs": [], "friedman": None}
    scores = np.array([one.of_seeds("score", seeds) for one in ranked]).T
    tests, needed = rank_tests([one.entry.name for one in ranked], scores), seeds_needed(len(ranked))
    statement = _findings(tests)
    if len(seeds) < needed:
        statement = (
            f"Too few seeds to conclude anything: {len(seeds)}. Among {len(ranked)} entries, Wilcoxon-Holm "
            f"needs at least {needed} to reach p < {LEVEL}, however large the differences."
        )
    return {"seeds": seeds, "enough_seeds": len(seeds) >= needed, "statement": statement, **tests}


def judge_claims(entries: Sequence[Measures]) -> list[dict[str, Any]]:
    claims = []
    for change, method, measured in _changes(entries, _CLAIMS):
        claimed = _CLAIMS[change["measure"]][method]
        claims.append(change | {"claimed": claimed, "verdict": verdict(claimed, measured, change["seeds"])})
    return claims


def judge_aims(entries: Sequence[Measures]) -> list[dict[str, Any]]:
    return [
        change | {"verdict": aim_verdict(_AIMS[change["measure"]], measured, change["seeds"])}
        for change, _, measured in _changes(entries, _AIMS)
    ]


def _changes(
    entries: Sequence[Measures], columns: Collection[str]
) -> Iterator[tuple[dict[str, Any], str, Estimate]]:
    """MWL-MAML's relative change in each column, against each of the paper's other methods.

    The first entry of each method stands for it, ranked ones first; so too for MWL-MAML's readings.
    """
    rivals: dict[str, Measures] = {}
    readings: dict[str, Measures] = {}
    for one in sorted(entries, key=lambda one: not one.entry.ranked):
        rivals.setdefault(one.entry.settings.method, one)
        if one.entry.settings.method == "mwl-maml":
            readings.setdefault(one.entry.settings.weighting, one)
    methods = [method for method in _MEAN_CLAIMS if method in rivals]
    for subject, column, method in itertools.product(readings.values(), columns, methods):
        seeds = common_seeds([subject, rival := rivals[method]])
        ours, theirs = subject.of_seeds(column, seeds), rival.of_seeds(column, seeds)
        if ours is not None and theirs is not None and theirs.any():
            measured = relative_change(ours, theirs)
            names = {"entry": subject.entry.name, "against": rival.entry.name, "measure": column}
            yield names | {"seeds": len(seeds), "measured": measured._asdict()}, method, measured


def _findings(tests: dict[str, Any]) -> str:
    best, pairs = next(iter(tests["mean_ranks"])), tests["pairs"]
    differing = [pair for pair in pairs if pair["significant"]]
    if not differing:
        return f"No two entries differ at the {LEVEL} level. That does not show that they are equal."
    beaten = [pair["second"] for pair in differing if pair["first"] == best]
    ahead = [pair["first"] for pair in differing if pair["second"] == best]
    level = [name for name in tests["mean_ranks"] if name not in (best, *beaten, *ahead)]
    sentences = [f"{best} has the best mean rank."]
    sentences += [f"It beats {', '.join(beaten)}."] if beaten else []
    sentences += [f"Seed for seed, it loses to {', '.join(ahead)}."] if ahead else []
    sentences += [f"It cannot be told apart from {', '.join(level)}."] if level else []
    return " ".join(
        [*sentences, f"Pairs that differ at the {LEVEL} level: {len(differing)} of {len(pairs)}."]
    )
