"""Training on any tasks, in a run folder that survives interruption."""

import bisect
import dataclasses
import os
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from pydantic import BaseModel

from counterplay.core.errors import check_range
from counterplay.core.whole_numbers import require_whole
from counterplay.learn.settings import LearnSettings
from counterplay.learn.tasks import DivergedError, Tasks
from counterplay.training.folder import Checkpoint, RunFolder


class Progress(NamedTuple):
    episodes: int
    budget: int
    metrics: dict[str, Any] | None  # Of the update just made; None in the first report, made before any.


def train_tasks(
    tasks: Tasks,
    settings: LearnSettings,
    out: str | os.PathLike[str],
    *,
    task_settings: BaseModel | Mapping[str, Any] | None = None,
    keep_policies: int | Sequence[int] = 0,
    progress: Callable[[Progress], object] | None = None,
    checkpoint_seconds: float = 5.0,
) -> RunFolder:
    """Trains until the budget is spent. The same call again resumes, and ends as an unbroken run would.

    Args:
        task_settings: Whatever else defines the tasks, as JSON data. It is stored, and must match to resume.
        keep_policies: Keep the policy at this many evenly spaced points of the budget, the last at its end,
            and the untrained policy too. Or a list of the points, in episodes.
        progress: Called at the start and after each update.
        checkpoint_seconds: About the most work that a kill can lose.
    """
    if not isinstance(keep_policies, Iterable):
        require_whole(keep_policies=keep_policies)
        keep_policies = int(keep_policies)
        check_range("The number of policies to keep", keep_policies, 0, 100_000)
        points = [-(-settings.episodes * part // keep_policies) for part in range(1, keep_policies + 1)]
    else:
        points = list(keep_policies)
        for point in points:
            require_whole(keep_policies=point)
            check_range("A point at which to keep the policy", point, 0, settings.episodes)
        points = keep_policies = sorted(map(int, points))
    if isinstance(task_settings, BaseModel):
        task_settings = task_settings.model_dump(mode="json")
    description = {
        "settings": settings.model_dump(mode="json", include=set(LearnSettings.model_fields)),
        "spec": dataclasses.asdict(tasks.spec),
        "task_names": list(tasks.names),
        "task_settings": dict(task_settings or {}),
        "keep_policies": keep_policies,
    }
    report = progress or (lambda _: None)
    folder = RunFolder(out)
    with folder.claimed(description):
        latest = folder.checkpoint() if folder.has_begun() else None
        report(Progress(latest.state.episodes if latest else 0, settings.episodes, None))
        if latest is None or latest.state.episodes < settings.episodes:
            _train(folder, latest, tasks, settings, points, report, checkpoint_seconds)
    return folder


def _train(
    folder: RunFolder,
    latest: Checkpoint | None,
    tasks: Tasks,
    settings: LearnSettings,
    keep_at: Sequence[int],
    report: Callable[[Progress], object],
    checkpoint_seconds: float,
) -> None:
    from counterplay.learn.learner import make_learner  # Loads JAX, which a finished run does not need.

    learner, budget = make_learner(tasks, settings), settings.episodes
    if latest is None:
        latest = Checkpoint(learner.start(), 0)
        if keep_at:
            folder.keep_policy(latest.state)
        folder.save(latest)
    else:
        folder.check_resumable(latest.state, learner.start())
    folder.rewind_metrics(latest.metrics_size)
    folder.record_versions(latest.state.episodes)
    saved_at = time.monotonic()
    try:
        while latest.state.episodes < budget:
            state, metrics = learner.step(latest.state)
            if bisect.bisect(keep_at, state.episodes) > bisect.bisect(keep_at, latest.state.episodes):
                folder.keep_policy(state)
            latest = Checkpoint(state, folder.append_metrics(metrics))
            if time.monotonic() - saved_at >= checkpoint_seconds:
                folder.save(latest)
                saved_at = time.monotonic()
            report(Progress(state.episodes, budget, metrics))
    except DivergedError as error:
        raise DivergedError(
            f"{error} Training stopped; {folder.path} keeps the last good checkpoint, "
            f"after {latest.state.episodes:,} episodes."
        ) from None
    finally:
        folder.save(latest)  # Whole whenever we are stopped, since it changes in one assignment.
