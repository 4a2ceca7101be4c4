"""`counterplay train`"""

from pathlib import Path
from typing import Annotated, Any

import tyro
from pydantic import Field

from counterplay.cli.display import print_json, progress_bar
from counterplay.cli.evaluate import print_evaluation
from counterplay.learn.settings import METHODS
from counterplay.training.evaluation import evaluate
from counterplay.training.fit_settings import FitSettings, RiposteOptions
from counterplay.training.loop import Progress
from counterplay.training.settings import TrainSettings
from counterplay.training.teams import DEFAULT_FOLDER, QUICK_PPO, choose_settings, train

_RIPOSTE_RATE = FitSettings.model_fields["learning_rate"].default


def _usual(name: str) -> str:
    riposte, others = (model.model_fields[name].default for model in (FitSettings, TrainSettings))
    return f"By default {riposte:,} for riposte, and {others:,} for the rest."


def _quick(name: str, first: str = "") -> Any:
    field = TrainSettings.model_fields[name]
    defaults = f"{first}{QUICK_PPO[name]} for ppo and adaptive, and otherwise {field.default}"
    return Field(None, description=f"{field.description} By default {defaults}.")


class Flags(RiposteOptions, TrainSettings):
    """What to train for, and how. An episode is a round."""

    # The defaults of these depend on the method.
    method: str | None = Field(  # type: ignore[assignment]
        None,
        description=f"riposte, {', '.join(METHODS)}, or a .py file. "
        "By default that of the run resumed or started from; "
        "or ppo, given a setting that riposte lacks; or else riposte.",
    )
    episodes: Annotated[int | None, tyro.conf.arg(name="rounds")] = Field(  # type: ignore[assignment]
        None,
        description=f"The budget: every round played. A larger one trains a run on. {_usual('episodes')}",
    )
    learning_rate: float | None = _quick("learning_rate", f"{_RIPOSTE_RATE} for riposte, ")  # type: ignore[assignment]
    gae_lambda: float | None = _quick("gae_lambda")  # type: ignore[assignment]
    epochs: int | None = _quick("epochs")  # type: ignore[assignment]
    minibatch_size: int | None = _quick("minibatch_size")  # type: ignore[assignment]
    overlap: bool | None = _quick("overlap")  # type: ignore[assignment]
    opponents: tuple[str, ...] = Field(
        (),
        description=f"{TrainSettings.model_fields['opponents'].description} "
        "By default the paper's five, and for riposte `self` too.",
    )

    options: dict[str, str] = Field({})  # type: ignore[assignment]
    """For a method in a file: the name and value of each of its own settings."""

    def __init__(self, **flags: Any) -> None:
        # Not checked here, since which of them are allowed depends on the method.
        super().__init__(**{})
        vars(self).update(flags)

    def given(self) -> dict[str, Any]:
        return {name: value for name, value in self if value != Flags.model_fields[name].default}


def main(
    settings: Flags,
    out: Path = Path(DEFAULT_FOLDER),
    threads: int | None = None,
    tensorboard: bool = False,
    json: bool = False,
) -> None:
    """Train a tank team, then show how it does against strong opponents and each sample bot.

    Args:
        out: The run folder. The same command again resumes it.
        threads: By default, one for each core. The result does not depend on it.
        tensorboard: Write TensorBoard curves in the run's folder.
        json: Print one JSON object.
    """
    from counterplay.training.report import write_report

    chosen = choose_settings(settings.given(), out)
    total, counter = (chosen.steps, "samples") if isinstance(chosen, FitSettings) else (0, "")
    with progress_bar(f"Training {chosen.method}", total or chosen.episodes) as bar:

        def show(now: Progress) -> None:
            done = (now.metrics or {}).get(counter, 0) if total else now.episodes
            bar.update(completed=done, note=_note(now))

        run = train(chosen, out, threads=threads, tensorboard=tensorboard, progress=show)
    with progress_bar("Evaluating", 1) as bar:
        evaluation = evaluate(run, adapting=None, threads=threads, progress=bar.show)
        report = write_report(run, evaluation)
    if json:
        print_json(evaluation.to_json() | {"report": str(report)})
        return
    print_evaluation(evaluation)
    print(f"\nLearning curves and replays: {report}")


def _note(progress: Progress) -> str:
    if progress.metrics is None:
        return "(the first start compiles the game)"
    if gains := [
        f"{name} {gain:.2f}"
        for name in ("gun", "danger")
        if (gain := progress.metrics.get("learning", {}).get(f"{name}_gain")) is not None
    ]:
        return f"steps, {progress.episodes:,} rounds; nats gained: {', '.join(gains)}"
    if not (mean := progress.metrics["mean"]):
        return ""
    share = mean["score"] / max(mean["score"] + mean["opponent_score"], 1e-9)
    return f"winning {mean['won']:.0%} of rounds and {share:.0%} of the score"
