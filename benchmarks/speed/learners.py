"""`choose` and `update` together, from Python, on arms that pay at rates of their own."""

import random
import time
from collections import deque
from collections.abc import Iterator
from importlib.util import find_spec
from itertools import count, cycle, islice

import numpy as np

from counterplay import bandits
from speed.timing import PEER_LEAD, Row, Work, Yardstick, once, seconds_each

SIZES = (2, 9, 1000, 100_000)
LEARNERS = [kind for kind in bandits.LEARNERS if kind not in bandits.BASELINES]
DELAY, EXPERTS = 50, 5
SPELL, WEARING_IN = 0.01, 0.1


def make(kind: type[bandits.Bandit], size: int) -> bandits.Bandit:
    return kind([divmod(arm, 3) for arm in range(size)] if kind is bandits.HierarchicalExp3 else size, seed=0)


def steps_a_call(size: int) -> int:
    """Enough that the stopwatch costs nothing beside them."""
    return 100 if size < 1000 else 20 if size == 1000 else 4


def rewards_for(arms: list) -> dict:
    """For each arm, an endless run of ones and zeros, at one of a hundred rates."""
    coin = random.Random(1).random
    runs = [cycle([float(coin() < rate) for _ in range(101)]) for rate in [coin() for _ in range(100)]]
    return dict(zip(arms, cycle(runs)))


def prompt(bandit: bandits.Bandit, awake: int | None = None) -> Work:
    arms, steps = bandit.arms, steps_a_call(awake or bandit.arm_count)
    rewards, sample = rewards_for(arms), random.Random(2).sample
    offers = cycle([awake and sample(arms, awake) for _ in range(7)])

    def work() -> int:
        for available in islice(offers, steps):
            decision = bandit.choose(available)
            bandit.update(decision, next(rewards[decision.arm]))
        return steps

    return work


def late(bandit: bandits.Bandit) -> Work:
    """Rewards are fractions here."""
    waiting, steps = deque(bandit.choose() for _ in range(DELAY)), steps_a_call(bandit.arm_count)
    fraction = random.Random(3).random

    def work() -> int:
        for _ in range(steps):
            waiting.append(bandit.choose())
            bandit.update(waiting.popleft(), fraction())
        return steps

    return work


def changing(bandit: bandits.Bandit) -> Work:
    """Each step retires the oldest arm for a new one."""
    arms, numbers = deque(bandit.arms), count(bandit.arm_count)

    def work() -> int:
        number = next(numbers)
        arms.append(divmod(number, 3) if isinstance(arms[0], tuple) else number)
        bandit.add_arm(arms[-1])
        bandit.remove_arm(arms.popleft())
        bandit.update(bandit.choose(), number % 2)
        return 1

    return work


def all_unlike(kind: type[bandits.Bandit], size: int) -> Work:
    """Every arm has been played, and no two have paid the same."""
    bandit, fraction = make(kind, size), random.Random(4).random
    for arm in bandit.arms:
        bandit.update(bandit.choose([arm]), fraction())
    return prompt(bandit)


def advised(size: int) -> Work:
    bandit, steps = bandits.Exp4(size, experts=EXPERTS, seed=0), steps_a_call(size)
    advice = np.random.default_rng(0).dirichlet(np.ones(size), EXPERTS)

    def work() -> int:
        for step in range(steps):
            bandit.update(bandit.choose(advice=advice), step % 2)
        return steps

    return work


def river_loop(name: str, size: int, awake: int | None = None) -> Work:
    from river import bandit, proba

    policy = {
        "Exp3": lambda: bandit.Exp3(gamma=0.1, seed=0),
        "UCB1": lambda: bandit.UCB(delta=1, seed=0),
        "Thompson": lambda: bandit.ThompsonSampling(proba.Beta(), seed=0),
    }[name]()
    arms, steps = list(range(size)), 100 if size < 1000 else 1
    rewards, sample = rewards_for(arms), random.Random(2).sample
    offers = cycle([sample(arms, awake) if awake else arms for _ in range(7)])

    def work() -> int:
        for available in islice(offers, steps):
            arm = policy.pull(available)
            policy.update(arm, next(rewards[arm]))
        return steps

    return work


def numpy_thompson(size: int) -> Work:
    """What people write for themselves. Unlike ours, it gives no probability."""
    wins, losses, generator = np.ones(size), np.ones(size), np.random.default_rng(0)
    rewards, steps = rewards_for(list(range(size))), steps_a_call(size)

    def work() -> int:
        for _ in range(steps):
            arm = generator.beta(wins, losses).argmax()
            (wins if next(rewards[arm]) else losses)[arm] += 1
        return steps

    return work


def fastest_peer(name: str, size: int, awake: int | None = None) -> Yardstick | None:
    peers = {"a NumPy loop": numpy_thompson(size)} if name == "Thompson" and not awake else {}
    if name in ("Exp3", "UCB1", "Thompson") and find_spec("river"):
        peers["river"] = river_loop(name, size, awake)
    timed = [Yardstick(peer, seconds_each(work, SPELL), PEER_LEAD) for peer, work in peers.items()]
    return min(timed, key=lambda peer: peer.cost, default=None)


def costs(kind: type[bandits.Bandit], size: int) -> dict[str, float]:
    bandit = make(kind, size)
    usual = prompt(bandit)
    usual()
    until = time.perf_counter() + WEARING_IN * (size >= 1000)  # New arms are all alike, which may be quicker.
    while time.perf_counter() < until:
        usual()
    works = {case: prompt(bandit, awake) for case, awake in prompt_cases(size).items()}
    works |= {f", rewards {DELAY} late": late(bandit), ", one replaced each step": changing(bandit)}
    return {case: seconds_each(work, SPELL) for case, work in works.items()}


def prompt_cases(size: int) -> dict[str, int | None]:
    """How many arms are available in each."""
    return {"": None} | {f", {awake:,} available": awake for awake in (min(10, size - 1), (size + 1) // 2)}


def as_dict(numbers: np.ndarray) -> dict:
    return dict(enumerate(numbers.tolist()))


def rows() -> Iterator[Row]:
    for size in SIZES:
        exp3, cases = costs(bandits.Exp3, size), prompt_cases(size)
        for kind in LEARNERS:
            for case, cost in (exp3 if kind is bandits.Exp3 else costs(kind, size)).items():
                own = Yardstick("our Exp3", exp3[case])
                if kind is bandits.Exp3:
                    own = Yardstick("a usual step", exp3[""]) if case else None
                peer = fastest_peer(kind.__name__, size, cases[case]) if case in cases else None
                yield Row(kind.__name__, f"{size:,} arms{case}", cost, "step", peer or own)
        usual = Yardstick("our Exp3", exp3[""])
        for kind in (bandits.UCB1, bandits.Thompson):  # Like or untried arms save them work.
            cost, peer = seconds_each(all_unlike(kind, size), SPELL), fastest_peer(kind.__name__, size)
            yield Row(f"{kind.__name__}, no two arms alike", f"{size:,} arms", cost, "step", peer or usual)
        yield Row(
            f"Exp4 with {EXPERTS} experts",
            f"{size:,} arms",
            seconds_each(advised(size), SPELL),
            "step",
            usual,
        )
        listing = Yardstick("making such a dict", seconds_each(once(as_dict, np.ones(size)), SPELL))
        cost = seconds_each(once(make(bandits.Exp3, size).probabilities), SPELL)
        yield Row("Exp3.probabilities", f"{size:,} arms", cost, "call", listing)
