"""`run_study`: runs the jobs that a folder lacks, then writes its tables, figures and report."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, as_completed
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

from counterplay.core.errors import InputError, check_range
from counterplay.core.threads import MAX_THREADS, thread_count
from counterplay.core.whole_numbers import require_whole
from counterplay.study.definition import Study, load_study
from counterplay.study.folder import StudyFolder
from counterplay.study.job import Job, run_job
from counterplay.study.workers import LocalWorkers, dask_workers
from counterplay.training.tensorboard import writer_class


class Failure(NamedTuple):
    entry: str
    seed: int
    error: str


class StudyProgress(NamedTuple):
    done: int  # finished or failed, those of earlier commands included
    total: int
    failure: Failure | None  # of the job that has just ended


@dataclass(frozen=True)
class StudyOutcome:
    folder: Path
    summary: dict[str, Any]  # as in summary.json
    failures: list[Failure]
    reused: int  # jobs that were already finished


def run_study(
    study: Study | str | os.PathLike[str],
    out: str | os.PathLike[str],
    *,
    workers: int | None = None,
    scheduler: str | None = None,
    tensorboard: bool = False,
    progress: Callable[[StudyProgress], object] = lambda now: None,
) -> StudyOutcome:
    """Runs `paper`, a TOML file or a loaded study in the folder `out`. The same call again resumes.

    A failed job is listed in the outcome and left out of the statistics; the next call tries it again.

    Args:
        workers: Processes on this machine; by default one for each core.
        scheduler: The address of a Dask scheduler, whose workers then run the jobs.
        tensorboard: Write TensorBoard curves in each job's run folder.
    """
    if workers is not None:
        require_whole(workers=workers)
        check_range("The number of workers", workers, 1, MAX_THREADS)
        if scheduler is not None:
            raise InputError("A scheduler brings its own workers. Give either workers or a scheduler.")
    if scheduler is not None and not (isinstance(scheduler, str) and scheduler.strip()):
        raise InputError("The scheduler's address is empty or not text. Give it as tcp://HOST:PORT.")
    if tensorboard:
        writer_class()
        if scheduler:
            raise InputError(
                "A scheduler's workers keep no run folder for TensorBoard. Leave out one or the other."
            )
    study = study if isinstance(study, Study) else load_study(study)
    folder, jobs = StudyFolder(out), [replace(job, tensorboard=tensorboard) for job in _jobs(study)]
    with folder.claimed(study):
        finished = {(entry.name, seed) for entry in study.entries for seed in folder.results(study, entry)}
        waiting = [job for job in jobs if (job.entry, job.seed) not in finished]
        reused, failures = len(jobs) - len(waiting), []
        progress(StudyProgress(reused, len(jobs), None))
        if waiting:
            with (
                dask_workers(scheduler.strip()) if scheduler else LocalWorkers(thread_count(workers)) as pool
            ):
                for done, failure in enumerate(_run(waiting, pool, folder, not scheduler), reused + 1):
                    failures += [failure] if failure else []
                    progress(StudyProgress(done, len(jobs), failure))
        from counterplay.study.outputs import write_outputs  # SciPy and Matplotlib are slow to load.

        failures.sort()
        summary = write_outputs(study, folder, [failure._asdict() for failure in failures])
    return StudyOutcome(folder.path, summary, failures, reused)


def _jobs(study: Study) -> list[Job]:
    """Seed by seed, and ranked entries first, so that whole blocks finish early."""
    return [
        Job.of(study, entry, seed)
        for ranked in (True, False)
        for seed in study.seeds
        for entry in study.entries
        if entry.ranked == ranked and seed in entry.seeds
    ]


def _run(jobs: Sequence[Job], pool: Any, folder: StudyFolder, shares_disk: bool) -> Iterator[Failure | None]:
    """Yields as each job ends, once its result is stored."""
    futures = {
        pool.submit(run_job, job, folder.run_path(job.entry, job.seed) if shares_disk else None): job
        for job in jobs
    }
    for future in as_completed(futures):
        job = futures.pop(future)
        try:
            result = future.result()
        except CancelledError:
            raise InputError(
                "Lost the scheduler. Finished jobs are kept, and the same command goes on from them."
            ) from None
        except Exception as error:
            cause = (
                str(error) if isinstance(error, InputError | OSError) else f"{type(error).__name__}: {error}"
            )
            yield Failure(job.entry, job.seed, cause)
        else:
            folder.save(job.entry, job.seed, result)
            yield None
