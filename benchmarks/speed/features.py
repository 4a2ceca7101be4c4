"""`choose` and `update` together with a context, from Python, beside the fastest way to run each peer."""

from collections.abc import Iterator
from importlib.util import find_spec
from itertools import cycle, islice

import numpy as np

from counterplay import bandits
from speed import contextual_peers as peers
from speed.timing import PEER_LEAD, Row, Work, Yardstick, once, seconds_each

# Arms, features, and how many of them a context has if it is a dict.
HEADLINE, HEADLINE_LEAD = (10, 64, None), 20
CASES = [HEADLINE, (2, 5, None), (10, 256, None), (100, 64, None), (1000, 5, None), (1000, 64, None)]
CASES += [(2, 5, 5), (10, 64, 64), (2, 10_000, 20), (10, 10_000, 20), (100, 10_000, 20), (1000, 10_000, 20)]
ROUNDS = 2000


def stream(arms: int, features: int, present: int | None) -> tuple[list, list]:
    random = np.random.default_rng(0)
    rewards = (random.random((ROUNDS, arms)) < 0.3).astype(float).tolist()
    if not present:
        return list(random.normal(size=(ROUNDS, features))), rewards
    keys = (random.choice(features, present, replace=False) for _ in range(ROUNDS))
    return [{f"key{key}": random.random() for key in row} for row in keys], rewards


def playing(step: peers.Step, contexts: list, rewards: list, steps: int) -> Work:
    rounds = cycle(zip(contexts, rewards, strict=True))

    def work() -> int:
        for context, paid in islice(rounds, steps):
            step(context, paid)
        return steps

    return work


def rows() -> Iterator[Row]:
    for case in CASES:
        (arms, features, present), (contexts, rewards), timed = case, stream(*case), {}
        if find_spec("vowpalwabbit"):
            texts = list(map(peers.as_text, contexts))
            for name in ("epsilon", "squarecb"):
                step = peers.vowpal(peers.VOWPAL_OPTIONS[name], arms)
                timed[f"Vowpal Wabbit {name}"] = seconds_each(playing(step, texts, rewards, 3))
        as_text = seconds_each(once(peers.as_text, contexts[0]), 0.01)
        if find_spec("mabwiser") and not present and arms <= 100:
            step = peers.mabwiser("LinUCB", arms, features)
            timed["MABWiser"] = seconds_each(playing(step, contexts, rewards, 3))
        fastest = min(timed, key=timed.get, default=None)
        peer = fastest and Yardstick(
            fastest, timed[fastest], HEADLINE_LEAD if case == HEADLINE else PEER_LEAD
        )
        others = "; ".join(f"{name}: {cost * 1e6:,.0f} µs" for name, cost in timed.items() if name != fastest)
        label = f"{arms:,} arms, {features:,} features" + f", {present} in a dict" * bool(present)
        for kind in (bandits.LinUCB, bandits.SquareCB):
            step = peers.ours(kind, arms)
            playing(step, contexts, rewards, ROUNDS)()  # Early rounds fit often, and meet new names.
            cost = seconds_each(playing(step, contexts, rewards, 50))
            yield Row(
                kind.__name__, label, cost, "step", peer, f"{others}; its text: {as_text * 1e6:.0f} µs more"
            )
