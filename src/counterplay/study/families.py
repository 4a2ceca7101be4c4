"""A study's tasks when they are not the tank game, and their fixed evaluation."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from counterplay.core.errors import InputError, match_name
from counterplay.core.user_files import names_a_file, run_file
from counterplay.learn.navigation import Navigation
from counterplay.learn.settings import LearnSettings
from counterplay.learn.tasks import Batch, Parameters, Spec, Tasks
from counterplay.learn.update import Update
from counterplay.study.results import Score, Scores

if TYPE_CHECKING:
    from counterplay.study.definition import Evaluation

NEW_TASKS = "new tasks"  # What is scored where tasks are drawn afresh.
_BUILT_IN = {"navigation": Navigation}
_EVALUATION = 2**40 - 1  # As an update's number, which no training reaches.


def load_tasks(source: str | Path) -> Tasks:
    """By name, or from a file that defines `tasks`."""
    if not names_a_file(str(source)):
        return _BUILT_IN[match_name(source, _BUILT_IN, "family of tasks (or give a .py file)")]()
    tasks = vars(run_file(source, "tasks").module).get("tasks")
    if (
        isinstance(tasks, type)
        or not isinstance(getattr(tasks, "spec", None), Spec)
        or not hasattr(tasks, "collect")
    ):
        raise InputError(f"{source} must define `tasks`, such as tasks = GymnasiumTasks(...).")
    return tasks  # type: ignore[return-value]


def scored_names(tasks: Tasks) -> tuple[str, ...]:
    return tuple(tasks.names) or (NEW_TASKS,)


def examine_tasks(
    tasks: Tasks, settings: LearnSettings, name: str, parameters: Parameters, plan: "Evaluation"
) -> Scores:
    """A trial stands for a battle: its scored episodes are played from one seed, adapted and unadapted."""
    from counterplay.learn.tuning import adapt_by  # Loads JAX, which only workers need.

    trials, adapting, scored = plan.battles, plan.adapt_rounds, plan.scored_rounds
    update = Update(tasks, settings.seed, _EVALUATION, 0)
    drawn = update.random("tasks").integers(2**63, size=trials).tolist()
    chosen = [tasks.names.index(name)] * trials if tasks.names else drawn

    def play(phase: str, policies: Sequence[Parameters], count: int) -> list[Batch]:
        return update.play(f"{phase} {name}", [(*pair, count) for pair in zip(chosen, policies, strict=True)])

    def score(policies: Sequence[Parameters]) -> Score:
        mean = np.mean([batch.episode_returns(scored) for batch in play("scored", policies, scored)])
        return Score(paper_score=mean, points=0, opponent_points=0, win_rate=0)

    stored = adapted = [parameters] * trials
    if adapting:
        batches = play("adapting", stored, adapting)
        adapted = [adapt_by(settings.way_to_adapt, parameters, one, tasks.spec, settings) for one in batches]
    return Scores(adapted=score(adapted), unadapted=score(stored))
