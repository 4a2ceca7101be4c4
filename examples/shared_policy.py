"""Trains one Stable-Baselines3 policy that both tanks of a team share, through SuperSuit.

pip install stable-baselines3 supersuit
python examples/shared_policy.py [STEPS]
"""

import sys

import supersuit
from stable_baselines3 import PPO

import counterplay.tanks


def team_vec_env(battles: int, **options):
    """Each tank of each battle is one row. SuperSuit needs the rows fixed, so the dead must stay."""
    env = counterplay.tanks.parallel_env(keep_dead=True, **options)
    rows = supersuit.pettingzoo_env_to_vec_env_v1(env)
    return supersuit.concat_vec_envs_v1(rows, battles, base_class="stable_baselines3")


def score_share(model: PPO, rounds: int = 100) -> float:
    env, ours, theirs = counterplay.tanks.parallel_env(), 0.0, 0.0
    for number in range(rounds):
        seen, _ = env.reset(seed=number)
        while env.agents:
            seen, *_ = env.step({agent: model.predict(seen[agent])[0] for agent in env.agents})
        ours += env.results["tank_0"]["score"]
        theirs += env.results["tank_0"]["opponent_score"]
    return ours / (ours + theirs)


if __name__ == "__main__":
    # No seed is given, since SuperSuit's wrapper lacks the method that would take it.
    model = PPO("MlpPolicy", team_vec_env(16), n_steps=256, batch_size=1024, n_epochs=4, learning_rate=1e-3)
    before = score_share(model)
    model.learn(int(sys.argv[1]) if len(sys.argv) > 1 else 300_000)
    print(f"Score share against the paper's five: {before:.0%} before, {score_share(model):.0%} after")
