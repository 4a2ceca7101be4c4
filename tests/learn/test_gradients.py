"""Each estimator against the derivative it claims, on a problem small enough to enumerate.

An episode is two binary choices, so there are four. The reference is written apart from the product,
in float64 NumPy, and differentiated by finite differences.
"""

import itertools

import numpy as np
import pytest

from counterplay.learn import Batch, LearnSettings, Network, Spec
from counterplay.learn.learner import make_learner
from counterplay.learn.maml import Plan
from counterplay.learn.mwl_maml import softmax
from counterplay.learn.update import Update

SPEC = Spec(2, choices=(2,))
NETWORK = Network(SPEC, (3,))
EPISODES = list(itertools.product([0, 1], repeat=2))
# The second observation and both rewards depend on the first choice. Rewards are [task][first][second].
START, NEXT = [1.0, 0.2], [[-0.5, 1.0], [0.7, -0.8]]
FIRST_REWARD = [[0.3, -0.2], [-0.4, 0.6], [0.1, 0.2]]
SECOND_REWARD = [[[1.0, -0.5], [0.2, 2.0]], [[-1.0, 0.8], [1.5, 0.1]], [[0.4, 1.1], [-0.7, 0.3]]]
ALPHA = 0.4
STEPS = 2  # The learner's objectives are means over samples: the return divided by this.


def start_vector():
    vector = np.random.default_rng(3).normal(0, 0.6, sum(map(np.prod, NETWORK.shapes().values())))
    arrays = NETWORK.unflatten(vector)
    arrays["b0"][:] += 1
    arrays["value_moments"][:] = 0, 1
    return vector.astype(np.float32)


THETA = start_vector()


def log_probabilities(vector, episode):
    arrays = NETWORK.unflatten(vector)
    hidden = np.maximum(np.array([START, NEXT[episode[0]]]) @ arrays["w0"] + arrays["b0"], 0)
    logits = hidden @ arrays["w1"] + arrays["b1"]
    return logits[[0, 1], episode] - np.logaddexp(*logits.T)


def rewards(task, episode):
    return np.array([FIRST_REWARD[task][episode[0]], SECOND_REWARD[task][episode[0]][episode[1]]])


def chance(vector, episode):
    return np.exp(log_probabilities(vector, episode).sum())


def expected_return(vector, task):
    return sum(chance(vector, episode) * rewards(task, episode).sum() for episode in EPISODES)


def differences(function, point, step=1e-4):
    point = np.asarray(point, float)
    return np.array([function(point + h) - function(point - h) for h in step * np.eye(len(point))]) / (
        2 * step
    )


def to_go(task, episode):
    return rewards(task, episode)[::-1].cumsum()[::-1]


def adapted(vector, task, episodes, weights=None):
    shares = np.full(len(episodes), 1 / len(episodes)) if weights is None else weights

    def surrogate(at):
        terms = [log_probabilities(at, episode) @ to_go(task, episode) for episode in episodes]
        return shares @ terms / STEPS

    return vector + ALPHA * differences(surrogate, vector)


def ratio_objective(vector, played_at, task, episode):
    ratios = np.exp(log_probabilities(vector, episode) - log_probabilities(played_at, episode))
    return ratios @ to_go(task, episode) / STEPS


class Scripted:
    """Plays the episodes it is told to, so that a test can weigh every outcome by its chance."""

    spec = SPEC
    names = ("a", "b", "c")

    def __init__(self, *script):
        self.script = list(script)

    def collect(self, requests):
        return [
            self.batch(request, [self.script.pop(0) for _ in range(request.episodes)]) for request in requests
        ]

    def batch(self, request, episodes):
        vector, count = NETWORK.flatten(request.parameters), len(episodes)
        return Batch(
            np.array([seen for episode in episodes for seen in (START, NEXT[episode[0]])], np.float32),
            np.array(episodes, np.float32).reshape(-1, 1),
            np.concatenate([log_probabilities(vector, episode) for episode in episodes]),
            np.concatenate([rewards(request.task, episode) for episode in episodes]),
            np.full(count, STEPS),
            np.zeros(count, bool),
            np.zeros((count, 2), np.float32),
            np.arange(count),
        )


def play(plans, script, **changes):
    plain = {
        "discount": 1,
        "baseline": "none",
        "entropy_weight": 0,
        "value_weight": 0,
        "inner_kl_limit": None,
    }
    settings = LearnSettings(hidden_sizes=(3,), inner_step_size=ALPHA, **(plain | changes))
    learner = make_learner(Scripted(*script), settings)
    update = Update(learner.tasks, 0, 0, 0)
    _, adaptations = learner.play_and_adapt(update, "before", THETA, plans)
    return learner, update, learner.try_out(update, "after", plans, adaptations)


def mean_estimate(**changes):
    """The estimator's exact mean, over every episode before adapting and every one after."""
    mean = 0
    for before, after in itertools.product(EPISODES, repeat=2):
        learner, update, trials = play([Plan(0, 1, 1)], [before, after], **changes)
        [trial], _ = learner.revise_trials(update, THETA, trials, learner.initial_memory())
        gradient, _ = learner.meta_gradient(THETA, trial, learner.coefficients)
        mean += chance(THETA, before) * chance(trial.adaptation.vector, after) * gradient
    return mean * STEPS


def adapted_return(vector, sampled_at):
    return sum(
        chance(sampled_at, episode) * expected_return(adapted(vector, 0, [episode]), 0)
        for episode in EPISODES
    )


@pytest.fixture(scope="module")
def exact():
    first_order = sum(
        chance(THETA, episode) * differences(lambda at: expected_return(at, 0), adapted(THETA, 0, [episode]))
        for episode in EPISODES
    )
    return {
        "first order": first_order,
        "episodes held fixed": differences(lambda at: adapted_return(at, THETA), THETA),
        "whole": differences(lambda at: adapted_return(at, at), THETA),
    }


def test_the_three_claims_differ_by_far_more_than_the_tolerance(exact):
    for one, other in itertools.combinations(exact.values(), 2):
        assert np.abs(one - other).max() > 0.01


def test_the_adaptation_step_is_on_average_the_policy_gradient():
    steps = [play([Plan(1, 1, 1)], [episode] * 2, method="maml")[2][0].adaptation for episode in EPISODES]
    mean = sum(chance(THETA, episode) * step.gradient for episode, step in zip(EPISODES, steps, strict=True))
    assert mean * STEPS == pytest.approx(differences(lambda at: expected_return(at, 1), THETA), abs=1e-5)


@pytest.mark.parametrize(
    ("changes", "claim"),
    [
        ({"method": "maml", "first_order": True}, "first order"),
        ({"method": "maml"}, "episodes held fixed"),
        ({"method": "e-maml", "exploration_weight": 1}, "whole"),
    ],
)
def test_each_estimators_mean_is_the_gradient_it_claims(exact, changes, claim):
    assert mean_estimate(**changes) == pytest.approx(exact[claim], abs=1e-5)


def test_first_order_e_maml_keeps_its_own_term(exact):
    claim = exact["first order"] + exact["whole"] - exact["episodes held fixed"]
    assert mean_estimate(method="e-maml", exploration_weight=1, first_order=True) == pytest.approx(
        claim, abs=1e-5
    )


def test_a_meta_gradient_stays_exact_after_the_policy_has_moved():
    learner, _, [trial] = play([Plan(0, 1, 1)], [(0, 1), (1, 1)], method="maml", clip=10)
    moved = THETA + np.random.default_rng(0).normal(0, 0.03, len(THETA)).astype(np.float32)

    def objective(at):
        return ratio_objective(adapted(at, 0, [(0, 1)]), trial.adaptation.vector, 0, (1, 1))

    gradient, _ = learner.meta_gradient(moved, trial, learner.coefficients)
    assert gradient == pytest.approx(differences(objective, moved), abs=1e-4)


def test_e_maml_keeps_its_term_when_advantages_are_centred():
    script = [(0, 0), (1, 0), (0, 1), (1, 1), (0, 0), (1, 1), (0, 1), (1, 0)]
    learner, update, trials = play([Plan(0, 2, 2), Plan(1, 2, 2)], script, method="e-maml", baseline="fitted")
    usual = np.array([trials[0].mean_return - 1, trials[1].mean_return + 1, np.nan])
    (better, worse), memory = learner.revise_trials(update, THETA, trials, {"usual_returns": usual})
    assert better.credit > 0 > worse.credit
    assert memory["usual_returns"][:2] == pytest.approx(usual[:2] + np.array([0.2, -0.2]))


def test_the_task_weight_gradient_equals_finite_differences():
    before, after = [(0, 1), (1, 0), (0, 0)], [(1, 1), (0, 1), (1, 0)]
    held_before, held_after = [(1, 1), (0, 0), (0, 1)], [(0, 0), (1, 0), (0, 1)]
    plans = [Plan(task, 1, 1, held_out=2) for task in range(3)]
    script = before + after + held_before + held_after
    learner, update, trials = play(plans, script, method="mwl-maml", look_ahead_step_size=0.3)
    gradients = np.array([learner.meta_gradient(THETA, trial, learner.coefficients)[0] for trial in trials])
    log_weights = np.array([0.3, -0.5, 0.1])

    def after_adapting(at, task):
        return adapted(THETA + 0.3 * softmax(at) @ gradients, task, [held_before[task]])

    def held_out_objective(at):
        return np.mean(
            [
                ratio_objective(after_adapting(at, task), after_adapting(log_weights, task), task, episode)
                for task, episode in enumerate(held_after)
            ]
        )

    expected = differences(held_out_objective, log_weights)
    assert np.abs(expected).min() > 1e-4
    assert learner.task_weight_gradient(update, THETA, trials, softmax(log_weights)) == pytest.approx(
        expected, rel=2e-3
    )


def test_the_trajectory_weight_gradient_is_on_average_that_of_the_true_return():
    before, mean = [(0, 1), (1, 1), (1, 0)], 0
    for held_out in EPISODES:
        learner, _, [trial] = play(
            [Plan(0, 3, 1)], [*before, held_out], method="mwl-maml", weighting="trajectory"
        )
        gradient = learner.trajectory_weight_gradient(THETA, np.full(3, STEPS), trial)
        mean += chance(trial.adaptation.vector, held_out) * gradient
    expected = differences(lambda at: expected_return(adapted(THETA, 0, before, softmax(at)), 0), np.zeros(3))
    assert np.abs(expected).min() > 1e-3
    assert mean * STEPS == pytest.approx(expected, rel=1e-3)


def test_trajectory_weights_move_the_adapted_policy_up_the_held_out_objective():
    before, held_out = [(0, 1), (1, 1), (1, 0)], (1, 1)
    plans = [Plan(0, 3, 1, held_out=1)]
    learner, update, _ = play(plans, [*before, held_out], method="mwl-maml", weighting="trajectory")
    learner.tasks.script = [*before, held_out]
    batches, [plain] = learner.play_and_adapt(update, "before", THETA, plans)
    [revised] = learner.revise_adaptations(update, THETA, plans, batches, [plain])
    weights = revised.rows.weights[::STEPS] * STEPS
    assert revised.vector == pytest.approx(adapted(THETA, 0, before, weights), abs=1e-5)
    assert chance(revised.vector, held_out) > 1.01 * chance(plain.vector, held_out)


def test_task_weights_step_up_their_gradient_from_their_last_value():
    plans, last = [Plan(task, 1, 1, held_out=2) for task in range(3)], np.array([0.3, -0.5, 0.1])
    learner, update, trials = play(plans, [(1, 0)] * 18, method="mwl-maml", weight_step_size=0.2)
    gradient = learner.task_weight_gradient(update, THETA, trials, softmax(last))
    weighted, memory = learner.revise_trials(update, THETA, trials, {"log_weights": last})
    assert memory["log_weights"] == pytest.approx(last + 0.2 * gradient / np.sqrt(np.mean(gradient**2)))
    assert [trial.weight / 3 for trial in weighted] == pytest.approx(softmax(memory["log_weights"]))
    assert list(update.metrics["task_weights"].values()) == pytest.approx(softmax(memory["log_weights"]))
