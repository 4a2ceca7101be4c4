import numpy as np
import pytest

from counterplay.core.errors import InputError
from counterplay.learn.network import _log_probabilities, check_played_by, initial_parameters, outputs_of
from counterplay.learn.tasks import Request
from counterplay.training.settings import TrainSettings
from counterplay.training.tank_tasks import TankTasks


def collect(rounds=12, threads=None, **changes):
    tasks = TankTasks(TrainSettings(**{"opponents": ["SpinBot"]} | changes), threads=threads)
    random = np.random.default_rng(0)
    parameters = {
        name: (array + random.normal(0, 0.1, array.shape)).astype(np.float32)
        for name, array in initial_parameters(tasks.spec, tasks.settings.hidden_sizes).items()
    }
    return tasks.spec, parameters, tasks.collect([Request(0, parameters, rounds, 5)])[0]


@pytest.mark.parametrize(
    "changes", [{}, {"controls": "raw"}, {"controls": "held"}, {"memory": "on", "hidden_sizes": (33, 7, 100)}]
)
def test_the_compiled_policy_is_the_learners_policy(changes):
    spec, parameters, batch = collect(2, **changes)
    expected = _log_probabilities(parameters, spec, outputs_of(parameters, batch.observations), batch.actions)
    assert batch.log_probabilities == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("controls", ["tactical", "raw"])
def test_even_an_untrained_policy_played_wrongly_is_noticed(controls):
    tasks = TankTasks(TrainSettings(opponents=["SpinBot"], controls=controls))
    parameters = initial_parameters(tasks.spec)
    (batch,) = tasks.collect([Request(0, parameters, 1, 5)])
    check_played_by(parameters, tasks.spec, batch)
    for fault in ({"w1": parameters["w1"].T}, {"w2": parameters["w2"] * 1.1}):
        with pytest.raises(InputError, match="differ by"):
            check_played_by(parameters | fault, tasks.spec, batch)


def test_choices_are_drawn_as_often_as_the_policy_says():
    spec, parameters, batch = collect(memory="off")
    odds = np.exp(outputs_of(parameters, batch.observations)[:, : spec.choices[0]])
    expected = (odds / odds.sum(axis=1, keepdims=True)).sum(axis=0)
    assert (abs(np.bincount(batch.actions[:, 0].astype(int)) - expected) < 4 * np.sqrt(expected)).all()


def test_a_lone_survivors_rewards_add_up_to_its_paper_score():
    _, _, batch = collect(reward="score", team_size=1, opponents=["Fire"])
    won = batch.statistics["won"] == 1
    assert won.any()
    assert 100 * batch.episode_returns(12)[won] == pytest.approx(
        batch.statistics["paper_score"][won], abs=1e-3
    )


def test_team_spirit_adds_the_teammates_points_even_after_a_tanks_death():
    def returns(team_spirit):
        _, _, batch = collect(10, reward="score", team_spirit=team_spirit)
        assert (batch.lengths[:10] != batch.lengths[10:]).any()
        return np.add.reduceat(batch.rewards, np.cumsum(batch.lengths) - batch.lengths).reshape(2, 10)

    alone = returns(0)
    assert returns(0.25) == pytest.approx(alone + 0.25 * alone[::-1], abs=1e-4)


def test_a_dead_tank_stops_giving_samples_and_pays_for_its_death():
    _, _, batch = collect(opponents=["Surfer"], team_spirit=0)
    decisions = np.ceil(batch.statistics["turns"] / 8)[batch.episode]
    died_early = batch.lengths < decisions
    assert died_early.any()
    assert (batch.lengths <= decisions).all()
    assert (batch.rewards[np.cumsum(batch.lengths) - 1][died_early] < 0).all()
    assert not batch.truncated.any()


def test_the_turn_limit_truncates_and_gives_the_observation_that_would_come_next():
    _, _, short = collect(1, turn_limit=40)
    _, _, longer = collect(1, turn_limit=48)
    assert short.truncated.all()
    assert short.lengths.tolist() == [5, 5]
    assert np.array_equal(short.final_observations, longer.observations[[5, 11]])


def test_a_batch_does_not_depend_on_the_threads():
    assert np.array_equal(collect(25, 1)[2].observations, collect(25, 3)[2].observations)


def test_opponents_may_be_mixed_teams():
    assert len(TankTasks(TrainSettings(opponents=["walls", "MIXED", "Walls, fire"])).names) == 11
    with pytest.raises(InputError, match="Put spaces between opponents"):
        TankTasks(TrainSettings(opponents=["Walls,Fire,Crazy"]))
