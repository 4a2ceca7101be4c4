"""`choose_many` and `update_many`, beside the same learner's single calls."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from counterplay import bandits
from speed.timing import Row, Work, Yardstick, seconds_each

USUAL_BATCH, EXP3_LEAD = 1000, 10


def works(kind: type[bandits.Bandit], arms: int, batch: int, contexts: Any) -> tuple[Work, Work]:
    one, many = kind(arms, seed=0), kind(arms, seed=0)
    rewards = (np.random.default_rng(0).random(batch) < 0.3).astype(float)
    singles = rewards.tolist()

    def singly() -> int:
        if contexts is None:
            for reward in singles:
                one.update(one.choose(), reward)
        else:
            for context, reward in zip(contexts, singles, strict=True):
                one.update(one.choose(context=context), reward)
        return batch

    def together() -> int:
        decisions = many.choose_many(batch, contexts=contexts)
        many.update_many(decisions, rewards)
        return len(decisions.arms)

    return singly, together


def rows() -> Iterator[Row]:
    vectors = np.random.default_rng(0).normal(size=(USUAL_BATCH, 64))
    named = [{f"key{place}": value for place, value in enumerate(row)} for row in vectors[:, :5].tolist()]
    cases = [(bandits.Exp3, arms, USUAL_BATCH, None, "") for arms in (2, 9, 1000)]
    cases += [(bandits.Exp3, 9, batch, None, "") for batch in (10, 100_000)]
    cases += [
        (kind, 9, USUAL_BATCH, None, "") for kind in (bandits.Thompson, bandits.UCB1, bandits.HistoryBandit)
    ]
    for kind in (bandits.LinUCB, bandits.SquareCB):
        cases += [(kind, 10, USUAL_BATCH, vectors[:, :size], f", {size} features") for size in (5, 64)]
        cases += [(kind, 10, USUAL_BATCH, named, ", 5 in a dict")]
    for kind, arms, batch, contexts, label in cases:
        singly, together = map(seconds_each, works(kind, arms, batch, contexts))
        lead = EXP3_LEAD if kind is bandits.Exp3 and batch >= USUAL_BATCH else 1
        own = Yardstick("its single calls", singly, lead)
        yield Row(
            f"{kind.__name__} in batches", f"{batch:,} at once, {arms:,} arms{label}", together, "step", own
        )
