"""One update's dealings with the game: its randomness, the episodes it plays, and what they scored."""

import math
import zlib
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from counterplay.learn.network import check_played_by
from counterplay.learn.tasks import Batch, Parameters, Request, Tasks, collect_checked

FRESH_TASKS_PER_UPDATE = 10


class Played(NamedTuple):
    phase: str
    task: int
    episodes: int
    samples: int
    statistics: dict[str, np.ndarray]


class Update:
    """All randomness comes from (seed, index, purpose), so one purpose never shifts another's draws.

    >>> from counterplay.learn import Navigation
    >>> update = Update(Navigation(), seed=0, index=0, episodes=20)
    >>> [episodes for task, episodes in update.share_out(4)]
    [5, 5, 5, 5]
    """

    def __init__(self, tasks: Tasks, seed: int, index: int, episodes: int) -> None:
        self.tasks, self.seed, self.index, self.episodes = tasks, seed, index, episodes
        self.played: list[Played] = []
        self.metrics: dict[str, Any] = {}  # A method adds what it wants recorded.

    def random(self, purpose: str) -> np.random.Generator:
        return random_for(self.seed, self.index, purpose)

    def share_out(self, task_count: int | None, fewest_episodes: int = 1) -> list[tuple[int, int]]:
        """(task, episodes) for distinct random tasks, which share the update's episodes evenly."""
        lasting, random = len(self.tasks.names), self.random("tasks")
        count = task_count or lasting or FRESH_TASKS_PER_UPDATE
        count = max(1, min(count, lasting or count, self.episodes // fewest_episodes))
        chosen = random.permutation(lasting)[:count] if lasting else random.integers(2**63, size=count)
        each, spare = divmod(self.episodes, count)
        return sorted((int(task), each + (place < spare)) for place, task in enumerate(chosen))

    def play(self, phase: str, orders: Iterable[tuple[int, Parameters, int]]) -> list[Batch]:
        """A batch for each (task, parameters, episodes). Play each phase once in an update."""
        random = self.random(f"play {phase}")
        requests = [Request(*order, seed=int(random.integers(2**63))) for order in orders]
        batches = collect_checked(self.tasks, requests)
        # At updates 0, 1, 2, 4, 8 and so on, since a fault in a bias shows only once learning has moved it.
        if self.index.bit_count() <= 1 and requests:
            check_played_by(requests[0].parameters, self.tasks.spec, batches[0])
        for request, batch in zip(requests, batches, strict=True):
            statistics = {"return": batch.episode_returns(request.episodes), **batch.statistics}
            self.played.append(Played(phase, request.task, request.episodes, len(batch.rewards), statistics))
        return batches

    def summary(self) -> dict[str, Any]:
        """Mean statistics over all episodes, by lasting task, and by phase where there are several."""
        summary = self._summarise(self.played)
        phases = dict.fromkeys(played.phase for played in self.played)
        if len(phases) > 1:
            summary["phases"] = {
                phase: self._summarise([played for played in self.played if played.phase == phase])
                for phase in phases
            }
        return summary | self.metrics

    def _summarise(self, group: Sequence[Played]) -> dict[str, Any]:
        summary: dict[str, Any] = {"mean": mean_statistics(group)}
        if self.tasks.names:
            summary["tasks"] = {
                self.tasks.names[task]: mean_statistics([played for played in group if played.task == task])
                for task in sorted({played.task for played in group})
            }
        return summary


def random_for(seed: int, update: int, purpose: str) -> np.random.Generator:
    return np.random.default_rng(
        np.random.SeedSequence(seed, spawn_key=(update, zlib.crc32(purpose.encode())))
    )


def mean_statistics(group: Sequence[Played]) -> dict[str, float | None]:
    means: dict[str, float | None] = {"episodes": sum(played.episodes for played in group)}
    for name in dict.fromkeys(name for played in group for name in played.statistics):
        values = np.concatenate([played.statistics[name] for played in group if name in played.statistics])
        mean = float(values.mean(dtype=float))
        means[name] = mean if math.isfinite(mean) else None
    return means
