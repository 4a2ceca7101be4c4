"""Score against rounds of adaptation: how fast a policy improves on meeting an opponent."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, cast

import numpy as np

from counterplay.core.errors import check_range
from counterplay.core.intervals import Estimate, mean_interval, ratio_interval
from counterplay.core.streams import stream_seeds
from counterplay.core.threads import map_in_threads
from counterplay.core.whole_numbers import require_whole
from counterplay.learn.tasks import Parameters
from counterplay.training.bouts import Bout
from counterplay.training.run import Run, untrained_parameters
from counterplay.training.settings import SELF, TrainSettings
from counterplay.training.tank_tasks import TankTasks

_STATISTICS = ("score", "opponent_score", "paper_score")


@dataclass(frozen=True)
class AdaptingPlan:
    """A policy plays `step_rounds`, adapts and plays on, `steps` times, in each of `repeats` battles."""

    steps: int = 3
    step_rounds: int = 10
    repeats: int = 5

    def __post_init__(self) -> None:
        require_whole(**vars(self))
        check_range("The number of adaptation steps", self.steps, 1, 100)
        check_range("The number of rounds in an adaptation step", self.step_rounds, 1, 100)
        check_range("The number of repeats", self.repeats, 1, 1000)


@dataclass(frozen=True)
class Curve:
    """One estimate for each stage. `opponent` is a name, or `seen` or `unseen` for all of that kind."""

    learner: str
    opponent: str
    score_share: list[Estimate]
    paper_score: list[Estimate]


@dataclass(frozen=True)
class Adaptation:
    rounds: list[int]  # of adaptation before each stage
    overall: list[Curve]
    by_opponent: list[Curve]

    def to_json(self) -> dict[str, Any]:
        def plain(curve: Curve) -> dict[str, Any]:
            stages = {
                name: [one._asdict() for one in getattr(curve, name)]
                for name in ("score_share", "paper_score")
            }
            return vars(curve) | stages

        curves = {
            name: [plain(curve) for curve in getattr(self, name)] for name in ("overall", "by_opponent")
        }
        return {"rounds": self.rounds, **curves}


def adaptation_curves(
    run: Run,
    baseline: Run | None,
    seen: Mapping[str, bool],
    plan: AdaptingPlan,
    seed: int,
    threads: int | None,
    progress: Callable[[float], object],
) -> Adaptation:
    """Every learner adapts on the same number of rounds, from the same seeds. `seen` lists the opponents."""
    settings = cast(TrainSettings, run.settings)
    learners: list[tuple[str, Run, Parameters, str]] = [
        ("trained, gradient steps", run, run.parameters, "gradient"),
        ("trained, PPO fine-tuning", run, run.parameters, "ppo"),
        ("random start, PPO fine-tuning", run, untrained_parameters(settings), "ppo"),
    ]
    if settings.pilot.remembers:
        learners.insert(0, ("trained, memory alone", run, run.parameters, "memory"))
    if baseline:
        learners.insert(-1, ("baseline, PPO fine-tuning", baseline, baseline.parameters, "ppo"))
    overall: list[Curve] = []
    by_opponent: list[Curve] = []
    is_seen = np.array(list(seen.values()))
    for label, source, parameters, way in learners:
        game = run.settings.model_dump(include={"rules", "field", "team_size"})
        names = [str(run.path) if name == SELF else name for name in seen]
        tasks = TankTasks(cast(TrainSettings, source.settings).model_copy(update=game), names, threads)
        scores = []
        for task, name in enumerate(seen):
            scores.append(_stages(tasks, tasks.names.index(names[task]), parameters, way, plan, seed))
            progress((len(by_opponent) + 1) / (len(learners) * len(seen)))
            by_opponent.append(_curve(label, name, np.array(scores[-1])))
        for kind, chosen in (("seen", is_seen), ("unseen", ~is_seen)):
            if chosen.any():
                overall.append(_curve(label, kind, np.array(scores)[chosen].mean(axis=0)))
    return Adaptation([stage * plan.step_rounds for stage in range(plan.steps + 1)], overall, by_opponent)


def _stages(
    tasks: TankTasks, task: int, parameters: Parameters, way: str, plan: AdaptingPlan, seed: int
) -> np.ndarray:
    """The mean statistics of each stage of each battle: [stages, repeats, statistics]."""
    seeds = stream_seeds(int(stream_seeds(seed, task + 1, 1)[-1]), plan.repeats)[:, None]

    def play(seed: np.ndarray) -> list[list[float]]:
        bout, stages = Bout(tasks, task, parameters, seed, (plan.steps + 1) * plan.step_rounds), []
        for step in range(plan.steps + 1):
            batch = bout.play(plan.step_rounds)
            stages.append([batch.statistics[name].mean() for name in _STATISTICS])
            if step < plan.steps:
                bout.adapt(batch, way)
        return stages

    return np.swapaxes(map_in_threads(play, seeds, tasks.threads), 0, 1)


def _curve(learner: str, opponent: str, stages: np.ndarray) -> Curve:
    """`stages` is [stages, repeats, statistics]."""
    own, theirs, paper = np.moveaxis(stages, -1, 0)
    shares = [ratio_interval(top, bottom) for top, bottom in zip(own, own + theirs, strict=True)]
    return Curve(learner, opponent, shares, [mean_interval(stage) for stage in paper])
