"""Any sequence of calls leaves a learner sound, and a copy reloaded along the way indistinguishable."""

import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from counterplay import bandits

CALLS = st.lists(
    st.tuples(
        st.sampled_from(["choose"] * 3 + ["answer"] * 3 + ["restrict", "add", "remove", "reload"]),
        st.integers(0, 255),
        st.sampled_from([0.0, 1.0, 0.3]),
    ),
    min_size=15,
    max_size=50,
)


def check(learnt, bandit, calls, extras=lambda bandit, pick: {}):
    twin, decisions, twins, answered = bandits.from_bytes(bandit.to_bytes()), [], [], set()
    for call, pick, reward in calls:
        arms, name = bandit.arms, (pick % 7, pick % 2)
        if call in ("choose", "restrict"):
            some = [arm for place, arm in enumerate(arms) if pick >> place & 1] or arms[-1:]
            available, extra = some if call == "restrict" else None, extras(bandit, pick)
            chances, decision = bandit.probabilities(available, **extra), bandit.choose(available, **extra)
            assert list(chances) == arms and min(chances.values()) >= 0
            assert sum(chances.values()) == pytest.approx(sum(chances[arm] for arm in available or arms))
            assert sum(chances.values()) == pytest.approx(1, abs=1e-12)
            assert 0 < decision.probability == pytest.approx(chances[decision.arm])
            assert decision.probability <= 1
            twins.append(twin.choose(available, **extra))
            assert twins[-1]._replace(seal=decision.seal) == decision
            decisions.append(decision)
        elif call == "answer" and decisions:
            decision = decisions[-1 - pick % len(decisions)]
            due = decision.number not in answered
            assert (
                bandit.update(decision, reward)
                == twin.update(json.loads(json.dumps(twins[decision.number])), reward)
                == due
            )
            answered.add(decision.number)
        elif call == "add" and name not in arms:
            bandit.add_arm(name), twin.add_arm(name)
        elif call == "remove" and len(arms) > 1:
            gone = arms[pick % len(arms)]
            bandit.remove_arm(gone), twin.remove_arm(gone)
            answered |= {decision.number for decision in decisions if decision.arm == gone}
        elif call == "reload":
            assert learnt(bandit) == learnt(twin)
            twin = bandits.from_bytes(twin.to_bytes())
    assert learnt(bandit) == learnt(twin)


@settings(max_examples=12)
@given(CALLS, st.integers(1, 4), st.sampled_from(["worst", "ignore"]))
def test_every_learner(make, learnt, calls, count, unanswered):
    small = {"sized_for": 5000} if make.name == "history" else {}
    check(learnt, make(count, unanswered=unanswered, max_delay=64, **small), calls)


@settings(max_examples=12)
@given(CALLS)
def test_with_advice(learnt, calls):
    def advice(bandit, pick):
        return {"advice": np.eye(bandit.arm_count)[np.arange(pick, pick + 2) % bandit.arm_count]}

    check(learnt, bandits.Exp4(3, experts=2, seed=0, max_delay=64), calls, advice)


@settings(max_examples=12)
@given(CALLS)
def test_with_contexts(learnt, calls):
    bandit = bandits.ContextualExp3(3, contexts=["a", ("b", 1)], seed=0, max_delay=64)
    check(learnt, bandit, calls, lambda _, pick: {"context": ["a", ("b", 1)][pick % 2]})


@pytest.mark.parametrize("kind", [bandits.LinUCB, bandits.SquareCB])
@settings(max_examples=12)
@given(CALLS)
def test_with_features(learnt, kind, calls):
    def features(_, pick):
        return {"context": {"size": pick * 1e4, "colour": str(pick % 5), f"rare{pick % 11}": pick % 3}}

    check(learnt, kind(3, joint_features=5, seed=0, max_delay=64), calls, features)
