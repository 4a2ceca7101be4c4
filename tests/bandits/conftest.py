import random

import pytest

from counterplay import bandits

LEARNERS = {
    "exp3": (bandits.Exp3, {}),
    "exp3-horizon": (bandits.Exp3, {"horizon": 6000}),
    "exp3-gamma": (bandits.Exp3, {"gamma": 0.1}),
    "exp3-ix": (bandits.Exp3IX, {}),
    "exp3-p": (bandits.Exp3P, {}),
    "exp3-s": (bandits.Exp3S, {"segments": 1}),
    "tsallis": (bandits.TsallisINF, {}),
    "exp4": (bandits.Exp4, {}),
    "ucb1": (bandits.UCB1, {}),
    "thompson": (bandits.Thompson, {}),
    "history": (bandits.HistoryBandit, {}),
    "hierarchical": (bandits.HierarchicalExp3, {}),
    "contextual": (bandits.ContextualExp3, {}),
    "shared": (bandits.SharedExp3, {}),
}
_LISTED = {kind for kind, _ in LEARNERS.values()} | set(bandits.BASELINES)
LEARNERS |= {kind.__name__: (kind, {}) for kind in bandits.LEARNERS if kind not in _LISTED}


@pytest.fixture(params=LEARNERS, scope="session")
def make(request):
    """Makes each learner in turn. Arm n is named (n, 0), since the hierarchical one needs pairs."""
    kind, settings = LEARNERS[request.param]

    def make(count, **options):
        return kind([(arm, 0) for arm in range(count)], **{"seed": 0, **settings, **options})

    make.name = request.param
    return make


@pytest.fixture(scope="session")
def play():
    """Plays arms that pay with the given chances, and returns each one's share of the second half."""

    def play(bandit, chances, rounds, available=None, answer=None):
        coin, counts = random.Random(1).random, [0] * len(chances)
        for number in range(rounds):
            decision = bandit.choose(available)
            arm = decision.arm[0]
            (answer or bandit.update)(decision, float(coin() < chances[arm]))
            counts[arm] += number >= rounds // 2
        return [count / sum(counts) for count in counts]

    return play


@pytest.fixture(scope="session")
def learnt():
    """All that a learner saves but the lives that await answers, in which its copies differ."""

    def learnt(bandit):
        _, tensors = bandits.storage.decode(bandit.to_bytes())
        return {name: tensor.tobytes() for name, tensor in tensors.items() if name != "lives"}

    return learnt
