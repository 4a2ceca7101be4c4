"""How a study's budget is marked out: periods, checkpoints, and the part that counts as converged."""

from collections.abc import Sequence

PERIOD_ROUNDS = 100
CONVERGED_PARTS = 5  # The paper judges the last 100 of its 500 periods.

_EARLY = [step * 10**power for power in range(7) for step in (100, 200, 300, 500, 700)]


def default_checkpoints(rounds: int) -> tuple[int, ...]:
    """Dense in the first fifth, where learning is fast, and in the last, which gives the converged score."""
    early = [point for point in (*_EARLY, 1500, 4000) if point < rounds / 5]
    later = [rounds * percent // 100 for percent in (20, 30, 40, 50, 60, 70, 85, 90, 95)]
    return tuple(sorted({0, *early, *(point - point % PERIOD_ROUNDS for point in later), rounds}))


def default_evaluation(rounds: int) -> dict[str, int]:
    """Smaller in a shorter study than the paper's, so that a quick trial stays quick."""
    return {"battles": min(-(-rounds // 12_500), 4), "tactics_rounds": min(max(rounds // 500, 10), 100)}


def converged_checkpoints(checkpoints: Sequence[int]) -> list[int]:
    budget = checkpoints[-1]
    return [point for point in checkpoints if (budget - point) * CONVERGED_PARTS < budget]


def converged_periods(periods: int) -> int:
    return -(-periods // CONVERGED_PARTS)
