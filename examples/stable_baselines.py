"""Trains an unmodified Stable-Baselines3 PPO to duel the paper's five bots.

pip install stable-baselines3
python examples/stable_baselines.py [STEPS]

`PPO("MlpPolicy", "counterplay/Tanks-v0")` works too, but many battles at once are far faster.
"""

import sys

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode
from stable_baselines3 import PPO
from stable_baselines3.common.vec_env import VecEnv

import counterplay.tanks  # noqa: F401 (registers the environment)


class TanksVecEnv(VecEnv):
    """The vector environment in Stable-Baselines3's dialect, which differs from Gymnasium's."""

    def __init__(self, battles: int, **options) -> None:
        self.envs = gymnasium.make_vec(
            "counterplay/Tanks-v0", battles, autoreset_mode=AutoresetMode.SAME_STEP, **options
        )
        super().__init__(battles, self.envs.single_observation_space, self.envs.single_action_space)

    def reset(self):
        observations, _ = self.envs.reset(seed=self._seeds)
        self._reset_seeds()
        return observations

    def step_async(self, actions):
        self.actions = actions

    def step_wait(self):
        observations, rewards, terminated, truncated, info = self.envs.step(self.actions)
        ended, infos = terminated | truncated, [{} for _ in range(self.num_envs)]
        for index in np.flatnonzero(ended):
            infos[index] = {
                "terminal_observation": info["final_obs"][index],
                "TimeLimit.truncated": truncated[index],
                "is_success": info["final_info"]["won"][index],
            }
        return observations, rewards, ended, infos

    def close(self):
        self.envs.close()

    def get_attr(self, attr_name, indices=None):
        return [getattr(self.envs, attr_name) for _ in self._get_indices(indices)]

    def set_attr(self, attr_name, value, indices=None):
        setattr(self.envs, attr_name, value)

    def env_method(self, method_name, *method_args, indices=None, **method_kwargs):
        raise NotImplementedError("The battles are not separate objects.")

    def env_is_wrapped(self, wrapper_class, indices=None):
        return [False for _ in self._get_indices(indices)]


def win_rate(model: PPO, rounds: int = 200) -> float:
    env = gymnasium.make("counterplay/Tanks-v0", team_size=1)
    wins = 0
    for seed in range(10**6, 10**6 + rounds):
        (observation, info), over = env.reset(seed=seed), False
        while not over:
            observation, _, terminated, truncated, info = env.step(model.predict(observation)[0])
            over = terminated or truncated
        wins += info["won"]
    return wins / rounds


if __name__ == "__main__":
    steps = int(sys.argv[1]) if len(sys.argv) > 1 else 1_000_000
    envs = TanksVecEnv(256, team_size=1)
    model = PPO("MlpPolicy", envs, n_steps=64, batch_size=1024, n_epochs=4, learning_rate=1e-3, seed=0)
    print(f"Untrained, it wins {win_rate(model):.0%} of rounds.")
    model.learn(steps)
    print(f"After {model.num_timesteps:,} steps, it wins {win_rate(model):.0%}.")
