"""Training by any method, in a run folder that survives interruption."""

import bisect
import dataclasses
import os
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from pydantic import BaseModel

from counterplay.core.errors import InputError, check_range
from counterplay.core.threads import thread_count
from counterplay.core.user_files import names_a_file
from counterplay.core.whole_numbers import require_whole, require_whole_or_none
from counterplay.learn.network import Network
from counterplay.learn.settings import LearnSettings
from counterplay.learn.state import State
from counterplay.learn.tasks import DivergedError, Parameters, Tasks
from counterplay.training.fit_settings import FitSettings
from counterplay.training.folder import DIGESTS, Checkpoint, RunFolder
from counterplay.training.tensorboard import curves_in, writer_class


class Progress(NamedTuple):
    episodes: int
    budget: int
    metrics: dict[str, Any] | None  # Of the update just made; None in the first report, made before any.


class Trainer(Protocol):
    """Whatever must last from one update to the next is in the State."""

    def start(self) -> State: ...

    def step(self, state: State) -> tuple[State, dict[str, Any]]:
        """The state after one more update, and that update's metrics."""


def train_tasks(
    tasks: Tasks,
    settings: LearnSettings,
    out: str | os.PathLike[str],
    *,
    task_settings: BaseModel | Mapping[str, Any] | None = None,
    start_from: Parameters | None = None,
    keep_policies: int | Sequence[int] = 0,
    progress: Callable[[Progress], object] | None = None,
    checkpoint_seconds: float = 5.0,
    tensorboard: bool = False,
    threads: int | None = None,
    wrap: Callable[[Trainer], Trainer] | None = None,
    method_path: str | Path | None = None,
) -> RunFolder:
    """Trains until the budget is spent. The same call again resumes, and a larger budget trains on.

    Args:
        task_settings: Whatever else defines the tasks, as JSON data. It is stored, and must match to resume.
        start_from: The policy with which a new run begins, such as another run's `parameters()`.
        keep_policies: Keep the policy at this many evenly spaced points of the budget, the last at its end,
            and the first policy too. Or a list of the points, in episodes.
        progress: Called at the start and after each update.
        checkpoint_seconds: About the most work that a kill can lose.
        tensorboard: Write TensorBoard curves in the run's folder.
        threads: For learning, by default one for each core. The result does not depend on it.
        wrap: Gives what to step in the learner's place, as self-play does to change the tasks.
        method_path: Where the method's file is, if it has moved from where the settings say.
    """
    require_whole_or_none(threads=threads)
    cores = thread_count(threads)
    if start_from is not None and Network.of(start_from, tasks.spec).hidden_sizes != settings.hidden_sizes:
        raise InputError(f"The policy to start from does not have the hidden_sizes {settings.hidden_sizes}.")
    if isinstance(task_settings, BaseModel):
        task_settings = task_settings.model_dump(mode="json")
    task_settings, method = dict(task_settings or {}), None
    if names_a_file(settings.method):
        from counterplay.learn.methods import find_method

        method = find_method(settings, method_path)
        settings = settings.model_copy(update={"options": method.options.model_dump(mode="json")})
        digests = task_settings.get(DIGESTS, {}) | {f"the code of {settings.method}": method.digest}
        task_settings[DIGESTS] = digests
    description = {
        "settings": settings.model_dump(mode="json", include=set(LearnSettings.model_fields)),
        "spec": dataclasses.asdict(tasks.spec),
        "task_names": list(tasks.names),
        "task_settings": task_settings,
    }

    def make_trainer() -> Trainer:
        from counterplay.learn.learner import make_learner  # Loads JAX, which a finished run does not need.

        learner = method.learner(tasks, settings) if method else make_learner(tasks, settings)
        learner.first_parameters, learner.threads = start_from, cores
        return wrap(learner) if wrap else learner

    folder = RunFolder(out)
    train_in(
        folder, description, settings, make_trainer, keep_policies, progress, checkpoint_seconds, tensorboard
    )
    return folder


def train_in(
    folder: RunFolder,
    description: Mapping[str, Any],
    settings: LearnSettings | FitSettings,
    make_trainer: Callable[[], Trainer],
    keep_policies: int | Sequence[int] = 0,
    progress: Callable[[Progress], object] | None = None,
    checkpoint_seconds: float = 5.0,
    tensorboard: bool = False,
) -> None:
    if tensorboard:
        writer_class()
    keep_policies, keep_at = _points_to_keep(keep_policies, settings.episodes)
    description, report = {**description, "keep_policies": keep_policies}, progress or (lambda _: None)
    with folder.claimed(description), ExitStack() as stack:
        latest = folder.checkpoint() if folder.has_begun() else None
        if latest:
            folder.tidy(latest.state)
        report(Progress(latest.state.episodes if latest else 0, settings.episodes, None))
        if not (latest and settings.is_spent(latest.state)):
            trainer = make_trainer()
            latest = _opening(folder, description, latest, trainer.start(), bool(keep_at))
        counter = "samples" if isinstance(settings, FitSettings) else "episodes"
        draw = stack.enter_context(curves_in(folder, counter)) if tensorboard else lambda _: None
        if settings.is_spent(latest.state):
            return
        saved_at = time.monotonic()
        try:
            while not settings.is_spent(latest.state):
                state, metrics = trainer.step(latest.state)
                if bisect.bisect(keep_at, _reached(state, settings)) > bisect.bisect(
                    keep_at, _reached(latest.state, settings)
                ):
                    folder.keep_policy(state)
                latest = Checkpoint(state, folder.append_metrics(metrics))
                if time.monotonic() - saved_at >= checkpoint_seconds:
                    folder.save(latest)
                    saved_at = time.monotonic()
                draw(metrics)
                report(Progress(state.episodes, settings.episodes, metrics))
        except DivergedError as error:
            raise DivergedError(
                f"{error} Training stopped; {folder.path} keeps the last good checkpoint, "
                f"after {latest.state.episodes:,} episodes."
            ) from None
        finally:
            folder.save(latest)  # Whole whenever we are stopped, since it changes in one assignment.


def _opening(
    folder: RunFolder, description: Mapping[str, Any], latest: Checkpoint | None, fresh: State, keeps: bool
) -> Checkpoint:
    """Writes nothing until the run proves able to go on."""
    if latest:
        folder.check_resumable(latest.state, fresh)
        folder.rewind_metrics(latest.metrics_size)
    folder.describe(description)
    if latest is None:
        latest = Checkpoint(fresh, 0)
        if keeps:
            folder.keep_policy(fresh)
        folder.save(latest)
    folder.record_versions(latest.state.episodes)
    return latest


def _reached(state: State, settings: LearnSettings | FitSettings) -> int:
    """The end of the budget is reached only once all that it played has been learned from."""
    return state.episodes if settings.is_spent(state) else min(state.episodes, settings.episodes - 1)


def _points_to_keep(given: int | Sequence[int], budget: int) -> tuple[int | list[int], list[int]]:
    """As it is stored, and as episodes."""
    if not isinstance(given, Iterable):
        require_whole(keep_policies=given)
        check_range("The number of policies to keep", given, 0, 100_000)
        return int(given), [-(-budget * part // int(given)) for part in range(1, given + 1)]
    points = list(given)
    for point in points:
        require_whole(keep_policies=point)
        check_range("A point at which to keep the policy", point, 0, budget)
    points = sorted(map(int, points))
    return points, points
