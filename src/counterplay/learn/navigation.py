"""2D navigation, the usual first test of meta-RL (Finn et al. 2017): reach a goal that is never observed."""

from collections.abc import Sequence

import numpy as np

from counterplay.learn.network import act
from counterplay.learn.tasks import Batch, Request, Spec

STEPS = 100
STRIDE = 0.1
NEAR = 0.01


class Navigation:
    """From the origin, to a goal uniform in [-0.5, 0.5]². The reward is minus the distance left.

    >>> from counterplay.learn import Request, initial_parameters
    >>> tasks = Navigation()
    >>> [batch] = tasks.collect([Request(7, initial_parameters(tasks.spec), episodes=3, seed=0)])
    >>> len(batch.lengths), bool(batch.rewards.max() < 0)
    (3, True)
    """

    spec = Spec(observation_size=2, continuous=2)
    names: Sequence[str] = ()

    def collect(self, requests: Sequence[Request]) -> list[Batch]:
        return [self._play(request) for request in requests]

    def _play(self, request: Request) -> Batch:
        goal = np.random.default_rng(request.task).uniform(-0.5, 0.5, 2).astype(np.float32)
        random, count = np.random.default_rng(request.seed), request.episodes
        positions = np.zeros((STEPS + 1, count, 2), np.float32)
        actions, log_probabilities = (
            np.empty((STEPS, count, 2), np.float32),
            np.empty((STEPS, count), np.float32),
        )
        for step, position in enumerate(positions[:-1]):
            actions[step], log_probabilities[step] = act(request.parameters, self.spec, position, random)
            positions[step + 1] = position + STRIDE * np.minimum(np.maximum(actions[step], -1), 1)
        # All episodes were stepped together to the limit; each is now cut where it arrived.
        offsets = positions[1:] - goal
        arrived = (np.abs(offsets) < NEAR).all(axis=2)
        lengths = np.where(arrived.any(axis=0), arrived.argmax(axis=0) + 1, STEPS)
        kept = np.arange(STEPS) < lengths[:, None]
        return Batch(
            observations=positions[:-1].swapaxes(0, 1)[kept],
            actions=actions.swapaxes(0, 1)[kept],
            log_probabilities=log_probabilities.T[kept],
            rewards=-np.linalg.norm(offsets, axis=2).T[kept],
            lengths=lengths,
            # The task is scored on its first 100 steps, so nothing follows them.
            truncated=np.zeros(count, bool),
            final_observations=positions[lengths, np.arange(count)],
            episode=np.arange(count),
            statistics={"arrived": arrived.any(axis=0)},
        )
