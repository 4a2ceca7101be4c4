"""Meta-learning on your own Gymnasium environment: a boat that must hold station in an unknown current.

Run it again, or after Ctrl-C, and it resumes from runs/boat.
"""

import gymnasium
import numpy as np

from counterplay import train_tasks
from counterplay.learn import GymnasiumTasks, LearnSettings, adaptation_stages, initial_parameters


class Boat(gymnasium.Env):
    """Fog hides where the boat is: it sees only the time, and is paid for staying near its mooring."""

    observation_space = gymnasium.spaces.Box(0, 1, (1,))
    action_space = gymnasium.spaces.Box(-2, 2, (1,))

    def __init__(self, task_seed: int) -> None:
        self.current = np.random.default_rng(task_seed).uniform(-1, 1)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.position, self.time = 0.0, 0
        return np.zeros(1, np.float32), {}

    def step(self, action):
        self.position += 0.1 * (self.current + float(action[0]))
        self.time += 1
        return np.array([self.time / 10], np.float32), -abs(self.position), self.time == 10, False, {}


def main() -> None:
    # Or lasting tasks: {"calm": make_calm, "stormy": make_stormy}
    tasks = GymnasiumTasks(Boat, episodes_in_a_row=1)  # A boat keeps nothing from one episode to the next.
    settings = LearnSettings(
        method="maml",
        episodes=16_000,
        episodes_per_update=200,
        tasks_per_update=5,
        inner_step_size=0.1,
        inner_kl_limit=None,
        outer_learning_rate=0.005,
    )
    run = train_tasks(tasks, settings, "runs/boat")

    print("Mean return in 30 new currents, after 0, 1 and 2 steps of 20 episodes:")
    for name, parameters in {"MAML": run.parameters(), "untrained": initial_parameters(tasks.spec)}.items():
        stages = adaptation_stages(tasks, range(30), parameters, settings, episodes=20, steps=2, seed=1)
        returns = [np.mean([batch.episode_returns(20) for _, batch in stage]) for stage in stages]
        print(f"{name:>10}", *(f"{value:7.2f}" for value in returns))


if __name__ == "__main__":
    main()
