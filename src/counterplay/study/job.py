"""One job: train one entry on one seed, and score its checkpoints. The same code runs on every worker."""

import functools
import io
import shutil
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib.format import open_memmap

from counterplay.core.errors import InputError
from counterplay.core.files import write_atomically
from counterplay.learn.settings import LearnSettings
from counterplay.learn.tasks import Batch, Parameters, Request, Tasks, collect_checked
from counterplay.study import tactics
from counterplay.study.definition import Evaluation, Study
from counterplay.study.entries import Entry
from counterplay.study.examination import Opponents
from counterplay.study.families import examine_tasks, load_tasks
from counterplay.study.opponents import OpponentFiles, unpack_files
from counterplay.study.results import JobResult, Scores
from counterplay.study.schedule import PERIOD_ROUNDS, converged_checkpoints
from counterplay.training.folder import RunFolder
from counterplay.training.loop import Progress, train_tasks
from counterplay.training.opponents import expand_opponents
from counterplay.training.settings import TrainSettings
from counterplay.training.stored import reading
from counterplay.training.teams import train_network

_WEIGHT_POINTS = 100

_TaskWeights = dict[int, dict[str, float]]


@dataclass(frozen=True)
class Job:
    """All that a worker needs."""

    entry: str
    settings: LearnSettings
    checkpoints: tuple[int, ...]
    evaluation: Evaluation
    opponents: tuple[str, ...]
    unseen: tuple[str, ...]
    files: OpponentFiles
    tasks: str | None = None
    tensorboard: bool = False

    @classmethod
    def of(cls, study: Study, entry: Entry, seed: int) -> "Job":
        settings = entry.settings.model_copy(update={"seed": seed})
        parts = (study.checkpoints, study.evaluation, study.opponents, study.unseen, study.files, study.tasks)
        return cls(entry.name, settings, *parts)

    @property
    def seed(self) -> int:
        return self.settings.seed

    def policy_at(self, checkpoint: int) -> int:
        """The last update to end by the checkpoint, so that no entry is scored on rounds beyond it."""
        settings = self.settings
        return checkpoint - (
            0 if checkpoint == settings.episodes else checkpoint % settings.episodes_per_update
        )


def run_job(job: Job, folder: Path | None) -> JobResult:
    """Trains in `folder`, resuming what is there, or without one in a folder that it then deletes."""
    with _scratch_beside(folder) as scratch:
        places, began = unpack_files(job.files, scratch), time.process_time()
        if isinstance(settings := job.settings, TrainSettings):
            tasks: Tasks = Opponents(
                settings, expand_opponents(settings.opponents, settings.team_size), places
            )
        else:
            tasks = load_tasks(places.get(str(job.tasks), str(job.tasks)))
        folder = folder or scratch / "run"
        run, round_scores, task_weights = _train(job, tasks, folder, places)
        trained, plan, watched, few_rounds = time.process_time(), job.evaluation, None, {}
        if isinstance(settings, TrainSettings):
            names = list(dict.fromkeys([*job.opponents, *job.unseen, tactics.OPPONENT]))
            opponents = Opponents(settings, names, places)
            examine, watched = opponents.examine, _watch(job, run, opponents)
            few_rounds = _few_rounds(job, run, opponents, places)
        else:
            examine = functools.partial(examine_tasks, tasks, settings)
        checkpoints = _examine(job, run, lambda name, parameters: examine(name, parameters, plan))
        whole = len(round_scores) // PERIOD_ROUNDS * PERIOD_ROUNDS
        return JobResult(
            checkpoints=checkpoints,
            periods=round_scores[:whole].reshape(-1, PERIOD_ROUNDS).mean(axis=1).round(4).tolist(),
            task_weights=task_weights,
            tactics=watched,
            seconds={"training": trained - began, "evaluation": time.process_time() - trained},
            versions=history[-1]["versions"] if (history := run.versions()) else {},
            **few_rounds,
        )


@contextmanager
def _scratch_beside(folder: Path | None) -> Iterator[Path]:
    """Ctrl-C kills a local worker, so its scratch folder has a name that the next attempt reuses."""
    scratch = folder.with_name(f".{folder.name}") if folder else Path(tempfile.mkdtemp(prefix="counterplay-"))
    try:
        yield scratch
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


class _Recorded:
    """Stands in for `tasks` and keeps each round's score, since an update need not be a period long."""

    def __init__(self, tasks: Tasks, folder: Path) -> None:
        self._tasks, self.path, self.played = tasks, folder / "round-scores.npy", 0
        self.statistic = "paper_score" if isinstance(tasks, Opponents) else "return"

    def __getattr__(self, name: str) -> Any:
        return getattr(self._tasks, name)

    def follow(self, progress: Progress) -> None:
        # Only the first report matters, which comes once the folder is ours.
        if progress.metrics is not None:
            return
        self.played = progress.episodes
        if not self.played:
            # Written out in full, because a full disk would kill the process that stores into a mapped hole.
            np.save(zeros := io.BytesIO(), np.zeros(progress.budget))
            write_atomically(self.path, zeros.getvalue())
        with reading(self.path, f"Delete {self.path.parent} to train it again."):
            self.scores = open_memmap(self.path, "r+") if self.path.exists() else np.zeros(0)
            if (self.scores.shape, self.scores.dtype) != ((progress.budget,), np.float64):
                raise ValueError("it does not hold a score for each round")

    def collect(self, requests: Sequence[Request]) -> list[Batch]:
        batches = collect_checked(self._tasks, requests)
        for request, batch in zip(requests, batches, strict=True):
            scores = {"return": batch.episode_returns(request.episodes), **batch.statistics}[self.statistic]
            self.scores[self.played : self.played + len(scores)] = scores
            self.played += len(scores)
        return batches


def _train(
    job: Job, played: Tasks, folder: Path, places: Mapping[str, Path]
) -> tuple[RunFolder, np.ndarray, _TaskWeights]:
    tasks: Any = _Recorded(played, folder)
    options: dict[str, Any] = {
        "keep_policies": sorted({job.policy_at(checkpoint) for checkpoint in job.checkpoints}),
        "progress": tasks.follow,
        "method_path": places.get(job.settings.method),
        "tensorboard": job.tensorboard,
    }
    if isinstance(job.settings, TrainSettings):
        source = job.settings.start_from
        run = train_network(tasks, RunFolder(folder), source and str(places[source]), {}, **options)
    else:
        run = train_tasks(tasks, job.settings, folder, threads=1, **options)
    ends, means, task_weights = _read_updates(run, tasks.statistic)
    updates, random = np.split(np.array(tasks.scores), ends[:-1]), np.random.default_rng(job.seed)
    if not np.allclose([one.mean() for one in updates], means):
        raise InputError(f"{tasks.path} disagrees with the run's metrics. Delete {folder} to train it again.")
    # An update plays opponent by opponent. Unshuffled, a period inside one would see only some of them.
    return run, np.concatenate([random.permutation(one) for one in updates]), task_weights


def _read_updates(
    run: RunFolder, statistic: str = "paper_score"
) -> tuple[list[int], list[float], _TaskWeights]:
    """Each update's end and mean score, and the weights at evenly spaced ones, of which the last is one."""
    count = run.checkpoint().state.updates
    stride = -(-count // _WEIGHT_POINTS) or 1
    ends, means, task_weights = [], [], {}
    for update in run.updates([statistic]):
        ends.append(update["episodes"])
        means.append(update["mean"][statistic])
        if "task_weights" in update and (count - update["updates"]) % stride == 0:
            task_weights[update["episodes"]] = update["task_weights"]
    return ends, means, task_weights


def _examine(job: Job, run: RunFolder, examine: Callable[[str, Parameters], Scores]) -> dict[int, Any]:
    scores, converged = {}, converged_checkpoints(job.checkpoints)
    for checkpoint in job.checkpoints:
        parameters = run.parameters(job.policy_at(checkpoint))
        names = job.opponents + (job.unseen if checkpoint in converged else ())
        scores[checkpoint] = {name: examine(name, parameters) for name in names}
    return scores


def _few_rounds(job: Job, run: RunFolder, opponents: Opponents, places: Mapping[str, Path]) -> dict[str, Any]:
    if not (few := job.evaluation.few_rounds):
        return {}

    def stages(policies: Mapping[str, Parameters]) -> dict[int, dict[str, Scores]]:
        plans = {
            rounds: job.evaluation.model_copy(
                update={"battles": few.battles, "adapt_rounds": rounds, "scored_rounds": 1}
            )
            for rounds in few.after
        }
        return {
            rounds: {name: opponents.examine(name, policy, plan) for name, policy in policies.items()}
            for rounds, plan in plans.items()
        }

    def specialist(number: int, name: str) -> Parameters:
        own = {"opponents": (name,), "episodes": min(few.specialist_rounds, job.settings.episodes)}
        settings = opponents.settings.model_copy(update=own)
        return train_network(
            Opponents(settings, [name], places),
            RunFolder(run.path.with_name(f"{run.path.name}-specialist-{number}")),
            settings.start_from and str(places[settings.start_from]),
            {},
            method_path=places.get(settings.method),
        ).parameters()

    scores = {"few_rounds": stages(dict.fromkeys(job.unseen, run.parameters()))}
    if job.entry == few.specialists:
        scores["specialists"] = stages({name: specialist(at, name) for at, name in enumerate(job.unseen, 1)})
    return scores


def _watch(job: Job, run: RunFolder, opponents: Opponents) -> dict[Any, Any]:
    seeds = opponents.battle_seeds("tactics", job.evaluation.tactics_rounds)
    return {
        policy: tactics.count_tactics(opponents.arenas(tactics.OPPONENT, parameters), seeds)
        for policy, parameters in (("trained", run.parameters()), ("untrained", run.parameters(0)))
    }
