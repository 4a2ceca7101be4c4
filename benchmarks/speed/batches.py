"""`choose_many` and `update_many` in batches of 1,000, beside the same learner's single calls."""

from collections.abc import Iterator

import numpy as np

from counterplay import bandits
from speed.timing import Row, Work, Yardstick, seconds_each

BATCH, EXP3_LEAD = 1000, 10


def works(kind: type[bandits.Bandit], arms: int, contexts: np.ndarray | None) -> tuple[Work, Work]:
    one, many = kind(arms, seed=0), kind(arms, seed=0)
    rewards = (np.random.default_rng(0).random(BATCH) < 0.3).astype(float)
    singles = rewards.tolist()

    def singly() -> int:
        if contexts is None:
            for reward in singles:
                one.update(one.choose(), reward)
        else:
            for context, reward in zip(contexts, singles, strict=True):
                one.update(one.choose(context=context), reward)
        return BATCH

    def together() -> int:
        decisions = many.choose_many(BATCH, contexts=contexts)
        many.update_many(decisions, rewards)
        return len(decisions.arms)

    return singly, together


def rows() -> Iterator[Row]:
    vectors = np.random.default_rng(0).normal(size=(BATCH, 64))
    cases = [(bandits.Exp3, arms, None) for arms in (2, 9, 1000)]
    cases += [(kind, 9, None) for kind in (bandits.Thompson, bandits.UCB1, bandits.HistoryBandit)]
    for kind, arms, contexts in [*cases, (bandits.LinUCB, 10, vectors)]:
        singly, together = map(seconds_each, works(kind, arms, contexts))
        own = Yardstick("its single calls", singly, EXP3_LEAD if kind is bandits.Exp3 else 1)
        yield Row(f"{kind.__name__} in batches", f"{arms:,} arms", together, "step", own)
