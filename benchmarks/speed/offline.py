"""`evaluate_offline` and `learn_from`, on logs in each form, beside playing as many rounds with SquareCB."""

import time
from collections.abc import Iterator

import numpy as np
import pandas as pd

from counterplay import bandits
from speed.timing import Row, Yardstick, once, seconds_each

ARMS, FEATURES = 10, 8


def write_log(count: int, are_named: bool) -> tuple[list[dict], Yardstick]:
    bandit, random, log = bandits.SquareCB(ARMS, exploration=30, seed=0), np.random.default_rng(0), []
    vectors, luck = random.normal(size=(count, FEATURES)).tolist(), random.random(count).tolist()
    contexts = [dict(zip("abcdefgh", vector, strict=True)) for vector in vectors] if are_named else vectors
    bandit.update(bandit.choose(context=contexts[0]), 0)
    started = time.perf_counter()
    for context, draw in zip(contexts, luck, strict=True):
        decision = bandit.choose(context=context)
        bandit.update(decision, reward := float(draw < 0.2 + decision.arm / 50))
        log.append(
            {"arm": decision.arm, "probability": decision.probability, "reward": reward, "context": context}
        )
    return log, Yardstick("playing", (time.perf_counter() - started) / count)


def rows() -> Iterator[Row]:
    for count, are_named in ((1000, False), (30_000, False), (30_000, True)):
        log, playing = write_log(count, are_named)
        frame, learner, first = pd.DataFrame(log), bandits.SquareCB(ARMS), "a" if are_named else 0
        learner.learn_from(log[:500])
        fixed, columns = dict.fromkeys(range(ARMS), 1 / ARMS), frame.to_dict("list")

        def by_context(context: object, first: object = first) -> dict:
            return {int(context[first] > 0): 1.0}

        for feature, form, work in [
            ("Evaluating a fixed policy", "columns", once(bandits.evaluate_offline, fixed, columns)),
            ("Evaluating a fixed policy", "a data frame", once(bandits.evaluate_offline, fixed, frame)),
            ("Evaluating a fixed policy", "dicts", once(bandits.evaluate_offline, fixed, log)),
            ("Evaluating a function", "columns", once(bandits.evaluate_offline, by_context, columns)),
            ("Evaluating a learner", "columns", once(bandits.evaluate_offline, learner, columns)),
            ("Exp3.learn_from", "columns", once(bandits.Exp3(ARMS).learn_from, columns)),
            ("LinUCB.learn_from", "columns", once(bandits.LinUCB(ARMS).learn_from, columns)),
        ]:
            case = f"{count:,} rows as {form}" + ", named features" * are_named
            yield Row(feature, case, seconds_each(work, spells=1) / count, "row", playing)
