"""Picks a headline for each visitor. Only clicks are reported, they come late, and the service restarts."""

import json
import random
import tempfile
from collections import deque
from pathlib import Path

from counterplay.bandits import TsallisINF, load

CLICK_RATES = {"plain": 0.10, "question": 0.15, "number": 0.30}

visitors = random.Random(0)
bandit = TsallisINF(["plain", "question"], seed=0)
clicks_on_their_way = deque()

for visit in range(1, 30_001):
    decision = bandit.choose()
    if visitors.random() < CLICK_RATES[decision.arm]:
        clicks_on_their_way.append(json.dumps(decision))  # As it would travel in a link or a queue.
    if len(clicks_on_their_way) > 20:
        bandit.update(json.loads(clicks_on_their_way.popleft()), reward=1)
    if visit % 10_000 == 0:
        print(visit, {arm: round(chance, 2) for arm, chance in bandit.probabilities().items()})
        with tempfile.TemporaryDirectory() as folder:
            bandit.save(Path(folder) / "headlines.bandit")
            bandit = load(Path(folder) / "headlines.bandit")
    if visit == 10_000:
        bandit.add_arm("number")
