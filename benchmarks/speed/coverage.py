"""How often `evaluate_offline`'s 95% intervals hold the truth, on fixed and learning policies' logs."""

from collections.abc import Callable, Iterator

import numpy as np

from counterplay import InputError, bandits
from speed.timing import Row

LOGS, ROUNDS = 400, 2000
RATES, SLOPES = np.array([0.5, 0.4, 0.2]), np.array([-0.2, 0.3, 0.1])  # A context is one number in ±1.
LOGGERS = {
    "uniform": lambda seed: bandits.UniformRandom(3, seed=seed),
    "Exp3(gamma=0.1)": lambda seed: bandits.Exp3(3, gamma=0.1, seed=seed),
    "Exp3": lambda seed: bandits.Exp3(3, seed=seed),
    "TsallisINF": lambda seed: bandits.TsallisINF(3, seed=seed),
    "Thompson": lambda seed: bandits.Thompson(3, seed=seed),
    "SquareCB": lambda seed: bandits.SquareCB(3, seed=seed),
}
# Each with its true value.
POLICIES = {
    "the best arm": ({0: 1.0}, 0.5),
    "the worst arm": ({2: 1.0}, 0.2),
    "uniform": (dict.fromkeys(range(3), 1 / 3), RATES.mean()),
    "by context": (lambda context: {int(context[0] > 0): 1.0}, 0.575),
}


def write_log(make: Callable[[int], bandits.Bandit], seed: int) -> dict:
    bandit, random, rows = make(seed), np.random.default_rng(seed), []
    contexts = random.uniform(-1, 1, (ROUNDS, 1))
    paid = (random.random((ROUNDS, 3)) < RATES + SLOPES * contexts).astype(float).tolist()
    for context, rewards in zip(contexts, paid, strict=True):
        decision = bandit.choose(context=context if bandit.uses_context else None)
        bandit.update(decision, rewards[decision.arm])
        rows.append((decision.arm, decision.probability, rewards[decision.arm], context))
    return dict(zip(["arm", "probability", "reward", "context"], zip(*rows, strict=True), strict=True))


def rows() -> Iterator[Row]:
    print("Logger, policy: refused; coverage (doubly robust, weighted, normalised); the first's width")
    for logger, make in LOGGERS.items():
        logs = [write_log(make, seed) for seed in range(LOGS)]
        for name, (policy, truth) in POLICIES.items():
            found = []
            for log in logs:
                try:
                    result = bandits.evaluate_offline(policy, log)
                except InputError:
                    continue
                found.append([result.doubly_robust, result.importance_weighted, result.self_normalised])
            _, low, high = np.reshape(found, (-1, 3, 3)).T
            covered = ", ".join(f"{share:.1%}" for share in ((low <= truth) & (truth <= high)).mean(axis=1))
            print(
                f"{logger}, {name}: {1 - len(found) / LOGS:.0%}; {covered}; {np.median(high[0] - low[0]):.3f}"
            )
    yield from ()
