import json
import os
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from counterplay.core.errors import InputError
from counterplay.learn import DivergedError, LearnSettings, Request, Spec, initial_parameters
from counterplay.learn.adaptation import take_step
from counterplay.learn.advantages import score_for_task
from counterplay.learn.learner import make_learner
from counterplay.learn.network import Network
from counterplay.learn.ppo import PPO
from counterplay.learn.settings import parse_settings
from counterplay.learn.tuning import adapt, adaptation_stages

VARIANTS = [
    {"method": "ppo"},
    {"method": "maml"},
    {"method": "maml", "first_order": True},
    {"method": "e-maml"},
    {"method": "mwl-maml"},
    {"method": "mwl-maml", "weighting": "trajectory"},
]
every_variant = pytest.mark.parametrize("variant", VARIANTS, ids=lambda variant: str(list(variant.values())))


def small(**changes):
    quick = {"episodes_per_update": 60, "learning_rate": 0.02, "outer_learning_rate": 0.02, "discount": 0.5}
    return LearnSettings(hidden_sizes=(8,), **(quick | changes))


def run(learner):
    state, history = learner.start(), []
    while state.episodes < learner.settings.episodes:
        state, metrics = learner.step(state)
        history.append(metrics)
    return state, history


@every_variant
@pytest.mark.parametrize("names", [("left", "middle", "right"), ()], ids=["lasting", "fresh"])
def test_every_method_learns_and_spends_exactly_its_budget(doors, variant, names):
    _, history = run(make_learner(doors(names), small(episodes=1800, tasks_per_update=3, **variant)))
    assert history[0]["mean"]["matched"] < 0.65 and history[-1]["mean"]["matched"] > 0.9
    for budget in [1, 2, 3, 4, 5, 7, 13, 61, 62, 63]:
        tasks = doors(names)
        _, history = run(make_learner(tasks, small(episodes=budget, **variant)))
        assert sum(request.episodes for request in tasks.requests) == budget
        assert sum(metrics["mean"]["episodes"] for metrics in history) == budget
        assert min(request.episodes for request in tasks.requests) >= 1
        assert len({request.seed for request in tasks.requests}) == len(tasks.requests)
        json.dumps(history, allow_nan=False)


@pytest.mark.parametrize("scale", [1e-3, 1e4])
def test_ppo_learns_whatever_the_reward_scale(doors, scale):
    _, history = run(make_learner(doors(reward_scale=scale), small(episodes=1800)))
    assert history[-1]["mean"]["matched"] > 0.9


@every_variant
def test_rewards_of_zero_give_no_nan(doors, variant):
    state, _ = run(make_learner(doors(reward_scale=0), small(episodes=180, **variant)))
    assert all(np.isfinite(array).all() for array in state.parameters.values())


def test_maml_adapts_in_one_step_where_an_untrained_policy_does_not(doors):
    settings = small(method="maml", episodes=4800, inner_kl_limit=None)
    state, history = run(make_learner(doors(), settings))
    assert set(history[-1]["phases"]["after"]["tasks"]) == {"left", "middle", "right"}

    def found(parameters, by="gradient"):
        stages = adaptation_stages(doors(), [0, 1, 2] * 3, parameters, settings, episodes=10, steps=1, by=by)
        return [np.mean([batch.statistics["found"] for _, batch in stage]) for stage in stages]

    untrained = initial_parameters(doors.spec, (8,))
    before, after = found(state.parameters)
    assert before < 0.45 and after > 0.85
    assert found(untrained)[1] < 0.6
    before, after = found(untrained, by="ppo")
    assert before == found(untrained)[0] and after > before + 0.03


@pytest.mark.parametrize("weighting", ["task", "trajectory"])
def test_mwl_maml_with_frozen_uniform_weights_is_maml(doors, weighting):
    def final(**changes):
        return run(make_learner(doors(), small(episodes=240, **changes)))[0].parameters["w0"]

    maml = final(method="maml")
    assert np.array_equal(final(method="mwl-maml", weighting=weighting, weight_step_size=0), maml)
    assert not np.allclose(final(method="mwl-maml", weighting=weighting), maml)


@pytest.mark.parametrize("weighting", ["task", "trajectory"])
def test_held_out_episodes_act_only_through_the_weights(doors, weighting):
    def final(episodes, **changes):
        settings = small(episodes=episodes, episodes_per_update=episodes, weighting=weighting, **changes)
        return run(make_learner(doors(), settings))[0].parameters["w0"]

    maml = final(48, method="maml")
    assert final(60, method="mwl-maml", weight_step_size=1e-12) == pytest.approx(maml, abs=1e-6)
    assert final(60, method="mwl-maml", weight_step_size=1) != pytest.approx(maml, abs=1e-3)


def test_a_curriculum_chooses_the_tasks_and_keeps_its_state(doors):
    class InTurn(PPO):
        def initial_memory(self):
            return {"next": np.array(0)}

        def choose_tasks(self, state, update):
            return [(int(state.memory["next"]), update.episodes)]

        def review(self, state, update, chosen, batches):
            return {"next": np.array((chosen[0][0] + 1) % 3)}

    _, history = run(InTurn(doors(), small(episodes=240)))
    assert [list(metrics["tasks"]) for metrics in history] == [["left"], ["middle"], ["right"], ["left"]]


def test_the_limit_for_each_sample_lets_more_episodes_take_a_longer_step(doors):
    tasks, settings = doors(), small(inner_step_size=100, inner_kl_limit=None, inner_kl_per_sample=1e-4)
    network, parameters = Network(tasks.spec, (8,)), initial_parameters(tasks.spec, (8,))
    vector = network.flatten(parameters)
    for episodes in (5, 100):
        (batch,) = tasks.collect([Request(0, parameters, episodes, 0)])
        step = take_step(network, vector, score_for_task(network, vector, batch, settings).rows, settings)
        assert 0.5 < step.kl / (1e-4 * len(batch.rewards)) <= 1


def test_a_before_weight_learns_from_the_episodes_before_adapting(doors):
    class UnpaidAfter(doors):
        def collect(self, requests):
            paid = not len(self.requests) // 3 % 2
            return [replace(batch, rewards=batch.rewards * paid) for batch in super().collect(requests)]

    for weight, learns in ((0, False), (1, True)):
        settings = small(method="maml", episodes=900, before_weight=weight, value_weight=0)
        _, history = run(make_learner(UnpaidAfter(), settings))
        assert (history[-1]["phases"]["before"]["mean"]["matched"] > 0.8) == learns


def test_a_long_adaptation_step_is_shortened_to_the_kl_limit(doors):
    _, [metrics] = run(make_learner(doors(), small(method="maml", episodes=60, inner_step_size=1000)))
    assert 0.01 < metrics["learning"]["inner_kl"] <= 0.02


@pytest.mark.parametrize(
    ("spoil", "error", "message"),
    [
        (lambda batch: {"rewards": batch.rewards[:-1]}, InputError, "Batch.rewards has shape"),
        (lambda batch: {"lengths": -batch.lengths}, InputError, "Batch.lengths"),
        (lambda batch: {"episode": batch.episode + 1}, InputError, "Batch.episode"),
        (lambda batch: {"statistics": {"won": np.zeros(1)}}, InputError, "'won'"),
        (lambda batch: {"actions": batch.actions + 1}, InputError, "Batch.actions"),
        (lambda batch: {"log_probabilities": batch.log_probabilities / 2}, InputError, "log_probabilities"),
        (lambda batch: {"actions": batch.actions * np.nan}, DivergedError, "infinite actions"),
    ],
)
def test_a_faulty_game_is_told_what_is_wrong(doors, spoil, error, message):
    class Faulty(doors):
        def play(self, request):
            batch = super().play(request)
            return replace(batch, **spoil(batch))

    with pytest.raises(error, match=message):
        run(make_learner(Faulty(), small(episodes=60)))


def test_parameters_of_another_game_are_refused(doors):
    [batch] = doors().collect([Request(0, initial_parameters(doors.spec), 2, 0)])
    with pytest.raises(InputError, match="not made for"):
        adapt(initial_parameters(Spec(3, choices=(5,))), batch, doors.spec, small())


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"episodes": 0}, "episodes = 0"),
        ({"epoch": 3}, "epoch = 3: no such setting. Did you mean epochs"),
        ({"method": "mamal"}, "Did you mean maml"),
        ({"learning_rate": float("nan")}, "learning_rate"),
    ],
)
def test_bad_settings_are_named(values, message):
    with pytest.raises(InputError, match=message):
        parse_settings(LearnSettings, values)


def test_method_names_ignore_case_and_spaces():
    assert LearnSettings(method=" E-MAML ").method == "e-maml"


ONE_UPDATE = """
import hashlib, os, sys
os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[: int(sys.argv[1])])
from counterplay.learn import LearnSettings
from counterplay.learn.learner import make_learner
from counterplay.learn.navigation import Navigation
learner = make_learner(Navigation(), LearnSettings(episodes_per_update=200))
print(hashlib.sha256(learner.network.flatten(learner.step(learner.start())[0].parameters)).hexdigest())
"""


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="Needs a way to limit the cores.")
def test_results_do_not_depend_on_the_core_count():
    one, many = (subprocess.check_output([sys.executable, "-c", ONE_UPDATE, cores]) for cores in ("1", "64"))
    assert one == many


TWO_DEVICES = """
import jax, numpy as np
jax.config.update("jax_num_cpu_devices", 2)
jax.config.update("jax_default_device", jax.devices()[1])
from counterplay.learn.device import compiled
print(compiled(jax.numpy.sin, ())(np.ones(2)).device.id, jax.numpy.ones(2).device.id)
"""


def test_learning_keeps_to_its_own_device_and_leaves_the_callers():
    assert subprocess.check_output([sys.executable, "-c", TWO_DEVICES]).split() == [b"0", b"1"]


def test_a_game_that_drops_the_biases_is_noticed_once_they_matter(doors):
    class Unbiased(doors):
        def play(self, request):
            zeroed = {name: array * (name[0] != "b") for name, array in request.parameters.items()}
            return super().play(request._replace(parameters=zeroed))

    learner = make_learner(Unbiased(), LearnSettings(hidden_sizes=(16,)))
    state, _ = learner.step(learner.start())
    with pytest.raises(InputError, match="differ by"):
        learner.step(state)
