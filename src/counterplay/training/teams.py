"""`counterplay.train`: training a tank team."""

import os
from collections.abc import Callable, Sequence
from typing import Any

from counterplay.learn.settings import parse_settings
from counterplay.training.folder import RunFolder
from counterplay.training.loop import Progress, train_tasks
from counterplay.training.opponents import opponent_digests
from counterplay.training.run import Run
from counterplay.training.settings import GameSettings, TrainSettings
from counterplay.training.tank_tasks import TankTasks

DEFAULT_FOLDER = "runs/team"


def train(
    settings: TrainSettings | None = None,
    /,
    out: str | os.PathLike[str] = DEFAULT_FOLDER,
    *,
    threads: int | None = None,
    keep_policies: int | Sequence[int] = 0,
    progress: Callable[[Progress], object] | None = None,
    **changes: Any,
) -> Run:
    """Trains a team in the folder `out`. The same call again resumes, and ends as an unbroken run would.

    `changes` are fields of `TrainSettings`, such as `method`, `opponents`, `rounds` and `seed`.
    `keep_policies` keeps the policy at that many evenly spaced points of the run, or after the listed rounds.
    """
    if "rounds" in changes:
        changes["episodes"] = changes.pop("rounds")
    chosen = parse_settings(
        TrainSettings, (settings.model_dump(exclude_unset=True) if settings else {}) | changes
    )
    game = chosen.model_dump(mode="json", include=set(GameSettings.model_fields))
    tasks = TankTasks(chosen, threads=threads)
    folder = RunFolder(out)
    stored = folder.description()["task_settings"] if folder.settings_path.is_file() else {}
    if digests := opponent_digests(tasks.teams, stored.get("opponent_digests", {})):
        game["opponent_digests"] = digests
    train_tasks(tasks, chosen, out, task_settings=game, keep_policies=keep_policies, progress=progress)
    return Run(out)
