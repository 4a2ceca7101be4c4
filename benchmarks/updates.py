"""The CPU time of each method's update, without the game's, on random data of the tank game's sizes.

python benchmarks/updates.py
"""

import resource
import time

import numpy as np

from counterplay.learn import Batch, LearnSettings, Request, Spec, act
from counterplay.learn.learner import make_learner

UPDATES = 15
SAMPLES_IN_A_RUN = 15e6
VARIANTS = {
    "ppo": {"method": "ppo"},
    "maml": {"method": "maml"},
    "maml, first order": {"method": "maml", "first_order": True},
    "e-maml": {"method": "e-maml"},
    "mwl-maml, task": {"method": "mwl-maml"},
    "mwl-maml, trajectory": {"method": "mwl-maml", "weighting": "trajectory"},
}


class Noise:
    """Five tasks; two agents and about 300 samples an episode. Counts its own CPU time."""

    spec = Spec(72, choices=(9, 2, 9, 5))
    names = tuple("abcde")
    seconds = 0.0

    def collect(self, requests: list[Request]) -> list[Batch]:
        started = time.process_time()
        batches = [self._play(request) for request in requests]
        self.seconds += time.process_time() - started
        return batches

    def _play(self, request: Request) -> Batch:
        random = np.random.default_rng(request.seed)
        lengths = random.integers(100, 200, 2 * request.episodes)
        observations = random.random((lengths.sum(), self.spec.observation_size), np.float32) - 0.5
        actions, log_probabilities = act(request.parameters, self.spec, observations, random)
        rewards = random.standard_normal(len(actions), np.float32)
        truncated, episode = lengths > 195, np.arange(len(lengths)) // 2
        finals = observations[lengths.cumsum() - 1]
        return Batch(observations, actions, log_probabilities, rewards, lengths, truncated, finals, episode)


def main() -> None:
    print(f"{'Method':22}{'first update, s':>16}{'µs a sample':>13}{'s for 15 M samples':>20}")
    for name, changes in VARIANTS.items():
        tasks = Noise()
        learner = make_learner(tasks, LearnSettings(**changes))
        started = time.process_time()
        warm, _ = learner.step(learner.start())
        first = time.process_time() - started
        state, tasks.seconds, started = warm, 0.0, time.process_time()
        for _ in range(UPDATES):
            state, _ = learner.step(state)
        each = (time.process_time() - started - tasks.seconds) / (state.samples - warm.samples)
        print(f"{name:22}{first:16.1f}{each * 1e6:13.2f}{each * SAMPLES_IN_A_RUN:20.0f}")
    print(f"Peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f} MB")


if __name__ == "__main__":
    main()
