"""Loads a trained run and lets it drive its team in a loop of your own.

counterplay train --method ppo --out runs/ppo
python examples/act_with_a_run.py runs/ppo
"""

import sys

import counterplay
import counterplay.tanks

run = counterplay.load_run(sys.argv[1] if len(sys.argv) > 1 else "runs/ppo")
# A run trained with the defaults needs none of these options.
trained_with = run.settings.model_dump(include={"team_size", "controls", "period", "rules", "field"})
env = counterplay.tanks.parallel_env(opponents="Walls", **trained_with)

for round_number in range(10):
    observations, infos = env.reset(seed=0 if round_number == 0 else None)
    while env.agents:
        actions = {agent: run.act(observations[agent]) for agent in env.agents}
        observations, rewards, terminated, truncated, infos = env.step(actions)
    result = next(iter(infos.values()))
    print(
        f"Round {result['round']}: {'won' if result['won'] else 'not won'} in {result['turns']} turns, "
        f"{result['score']:.0f} points to {result['opponent_score']:.0f}"
    )
