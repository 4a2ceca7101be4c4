import sys
from pathlib import Path

import jax
import numpy as np
import pytest

from counterplay.learn.mwl_maml import softmax
from counterplay.riposte.fitting import Fit
from counterplay.tanks.brain.riposte.salvo import FEATURES
from counterplay.tanks.brain.riposte.weights import load_weights

sys.path.append(str(Path(__file__).parents[2] / "benchmarks"))
from few_shot_trial import forecasts, training
from few_shot_trial.episodes import Duel, Split, author_of, episode_of, spare_waves, split_by_author
from few_shot_trial.methods import METHODS, examine
from few_shot_trial.report import over_robots


def duel_of(robot, place, waves=60):
    """A robot that always ends up at one place. A wave ends up to four waves after it begins."""
    random = np.random.default_rng(place)
    known = np.maximum(np.arange(waves) - random.integers(0, 5, waves), 0)
    features = random.uniform(-0.3, 0.3, (waves, FEATURES)).astype(np.float32)
    return Duel(robot, features, np.full(waves, place), np.full(waves, place + 6), known)


def test_every_robot_is_tested_once_and_no_author_is_on_two_sides_of_a_split():
    duels = [duel_of(f"{author}.Bot{number} 1.0", 9) for author in "aAbcdef" for number in (1, 2)]
    splits = split_by_author(duels, 3, seed=0)
    assert sorted(duel.robot for split in splits for duel in split.test) == sorted(d.robot for d in duels)
    for split in splits:
        assert all(split)
        assert sorted(a for part in split for a in {author_of(duel.robot) for duel in part}) == [*"abcdef"]


@pytest.mark.parametrize("shots", [0, 10, 25])
def test_queries_begin_after_the_support_has_ended(shots):
    duel = duel_of("a.A", 9)._replace(first=np.arange(60), end=np.arange(60) + 1)
    for start in range(spare_waves(duel, shots, 12) + 1):
        episode = episode_of(duel, shots, 12, start)
        assert episode.support.first[episode.support.end > 0].tolist() == [*range(start, start + shots)]
        assert (episode.queries.end > 0).all()
        assert duel.known[episode.queries.first.astype(int)].min() >= start + shots


def test_attention_and_its_step_learn_from_the_support_and_not_from_the_queries():
    episode, elsewhere = (episode_of(duel_of("a.A", place), 10, 12) for place in (20, 70))

    def foretold(**parts):
        _, queries = forecasts._recall_now(load_weights()["gun"], episode._replace(**parts))
        return np.concatenate([np.ravel(part) for part in jax.tree.leaves(queries)])

    def moved(part):
        waves, others = getattr(episode, part), getattr(elsewhere, part)
        return foretold(**{part: waves._replace(first=others.first, end=others.end)})

    assert (moved("queries") == foretold()).all()
    assert abs(moved("support") - foretold()).max() > 0.1


def test_fine_tuning_finds_where_an_unseen_robot_goes_only_if_it_is_shown():
    split = Split([], [duel_of("a.A", 40)], [duel_of("b.B", 20), duel_of("c.C", 70)])
    models = {"pretrained further": training.untrained(0)}
    (blind_loss, blind_hits), (loss, hits) = (
        examine(METHODS["Fine-tuning"], models, split, shots, queries=12).scores.mean(axis=0)
        for shots in (0, 10)
    )
    assert loss < blind_loss - 1
    assert blind_hits < 0.2 and hits > 0.5  # By chance, 6 bins in 96.


def test_robots_weights_climb_the_held_out_score():
    def objective(network, target):
        return forecasts.Score(((network["doubt"] - target) ** 2).sum(), 0)

    def held_out_loss(log_weights):
        direction = softmax(log_weights) @ [one["doubt"] for one in slopes]
        doubt = np.exp(free["doubt"] + training._LOOK_AHEAD_STEP_SIZE * direction)
        return np.mean([objective({"doubt": doubt}, target).log_loss for target in held_out])

    free = Fit.of({"doubt": np.ones(2, np.float32), "blurs": np.ones((1, 1), np.float32)}).free
    slopes = [training._slopes(objective, free, target) for target in np.float32([[0, 3], [2, 1], [4, 0]])]
    held_out, log_weights = list(np.float32([[3, 1], [2, 0]])), np.array([0.5, 0, -1])
    falls = [
        (held_out_loss(log_weights - h) - held_out_loss(log_weights + h)) / 0.02 for h in 0.01 * np.eye(3)
    ]
    gradient = training.weight_gradient(objective, free, slopes, softmax(log_weights), held_out)
    assert gradient == pytest.approx(falls, rel=0.01)


def test_only_a_steep_gradient_is_clipped():
    for scale, expected in ((100, [1.2, 1.6]), (0.1, [0.3, 0.4])):
        clipped = training._clipped({"one": np.array([3.0]) * scale, "two": np.array([[4.0]]) * scale})
        assert [array.item() for array in clipped.values()] == pytest.approx(expected)


def test_methods_that_adapt_try_equally_many_settings():
    assert {len(method.settings) for name, method in METHODS.items() if name != "No adapting"} == {12}


def test_a_robot_counts_once_however_many_duels_it_has():
    assert over_robots(np.array([0, 0, 0, 3, 6]), ["a.A", "a.A", "a.A", "a.B", "b.C"]).mean == 3
