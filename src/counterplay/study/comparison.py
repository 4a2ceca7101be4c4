"""What sets entries against each other: the rank tests, and the paper's six claims."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from counterplay.study.measures import Measures
from counterplay.study.statistics import LEVEL, rank_tests, relative_change, seeds_needed, verdict

# The paper's relative change for MWL-MAML, against each method.
_MEAN_CLAIMS = {"ppo": 0.487, "maml": 0.141, "e-maml": 0.071}
_DEVIATION_CLAIMS = {"ppo": -0.228, "maml": -0.108, "e-maml": -0.045}
_CLAIMS = {"score": _MEAN_CLAIMS, "training_deviation": _DEVIATION_CLAIMS, "training_mean": _MEAN_CLAIMS}


def compare(entries: Sequence[Measures]) -> dict[str, Any]:
    """The tests on the converged score, over the seeds that every ranked entry has finished."""
    ranked = [one for one in entries if one.entry.ranked]
    seeds = _common_seeds(ranked)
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
    """The first entry of each method stands for it, ranked ones first; so too for MWL-MAML's readings."""
    rivals: dict[str, Measures] = {}
    readings: dict[str, Measures] = {}
    for one in sorted(entries, key=lambda one: not one.entry.ranked):
        rivals.setdefault(one.entry.settings.method, one)
        if one.entry.settings.method == "mwl-maml":
            readings.setdefault(one.entry.settings.weighting, one)
    claims = [
        _judge(subject, rivals[method], column, claimed)
        for subject in readings.values()
        for column, sizes in _CLAIMS.items()
        for method, claimed in sizes.items()
        if method in rivals
    ]
    return [claim for claim in claims if claim]


def _judge(subject: Measures, rival: Measures, column: str, claimed: float) -> dict[str, Any] | None:
    seeds = _common_seeds([subject, rival])
    ours, theirs = subject.of_seeds(column, seeds), rival.of_seeds(column, seeds)
    if ours is None or theirs is None or not theirs.any():
        return None
    measured = relative_change(ours, theirs)
    return {
        "entry": subject.entry.name,
        "against": rival.entry.name,
        "measure": column,
        "seeds": len(seeds),
        "claimed": claimed,
        "measured": measured._asdict(),
        "verdict": verdict(claimed, measured, len(seeds)),
    }


def _common_seeds(entries: Sequence[Measures]) -> list[int]:
    return sorted(set.intersection(*(set(one.seeds) for one in entries))) if entries else []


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
