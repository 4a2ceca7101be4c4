import numpy as np
import pytest

from counterplay.learn import Batch, Spec, act


class Doors:
    """Two agents walk up to four steps. One head pays for matching a cue, the other for the task's door."""

    spec = Spec(2, choices=(2, 3))

    def __init__(self, names=("left", "middle", "right"), reward_scale=1.0):
        self.names, self.reward_scale, self.requests = names, reward_scale, []

    def collect(self, requests):
        self.requests += requests
        return [self.play(request) for request in requests]

    def play(self, request):
        random, agents = np.random.default_rng(request.seed), 2 * request.episodes
        lengths = random.integers(1, 5, agents)
        cues = random.integers(2, size=lengths.sum())
        observations = np.eye(2, dtype=np.float32)[cues]
        actions, log_probabilities = act(request.parameters, self.spec, observations, random)
        matched, found = actions[:, 0] == cues, actions[:, 1] == request.task % 3
        episode = np.arange(agents) // 2
        owner = np.repeat(episode, lengths)
        return Batch(
            observations,
            actions,
            log_probabilities,
            rewards=(matched * 1.0 + found) * self.reward_scale,
            lengths=lengths,
            truncated=lengths == 4,
            final_observations=np.eye(2, dtype=np.float32)[np.arange(agents) % 2],
            episode=episode,
            statistics={
                "matched": np.bincount(owner, matched) / np.bincount(owner),
                "found": np.bincount(owner, found) / np.bincount(owner),
            },
        )


@pytest.fixture(scope="session")
def doors():
    return Doors
