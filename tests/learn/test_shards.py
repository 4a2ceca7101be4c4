"""Learning on several cores, and beside play."""

import numpy as np
import pytest

from counterplay.learn import LearnSettings, shards
from counterplay.learn.learner import make_learner


def trained(tasks, threads, **changes):
    usual = {"episodes": 400, "episodes_per_update": 200, "hidden_sizes": (8,), "outer_minibatches": 1}
    learner = make_learner(tasks, LearnSettings(**usual | changes))
    learner.threads, state = threads, learner.start()
    while state.episodes < learner.settings.episodes:
        state, _ = learner.step(state)
    assert not state.backlog
    return state


@pytest.mark.parametrize("changes", [{"overlap": True}, {"method": "maml", "episodes_per_update": 400}])
def test_shards_sum_to_the_whole_and_threads_change_no_bit(doors, monkeypatch, changes):
    whole = trained(doors(["left"]), 1, **changes).parameters
    monkeypatch.setattr(shards, "SHARD_WORK", 20_000)
    one, many = (trained(doors(["left"]), threads, **changes).parameters for threads in (1, 3))
    np.testing.assert_equal(one, many)
    for name, array in whole.items():
        np.testing.assert_allclose(one[name], array, atol=1e-5)


def test_overlap_plays_one_update_behind_and_still_learns_from_every_episode(doors):
    late, prompt = doors(["left"]), doors(["left"])
    steps = [
        trained(tasks, 2, episodes=600, overlap=overlap).optimiser["count"]
        for tasks, overlap in ((late, True), (prompt, False))
    ]
    assert steps[0] == steps[1]
    np.testing.assert_equal(late.requests[1].parameters, prompt.requests[0].parameters)
    np.testing.assert_equal(late.requests[2].parameters["b1"] != 0, True)
