"""`counterplay train`"""

from pathlib import Path
from typing import Any

from counterplay.cli.display import print_json, progress_bar
from counterplay.cli.evaluate import print_evaluation
from counterplay.learn.settings import parse_settings
from counterplay.training.evaluation import evaluate
from counterplay.training.loop import Progress
from counterplay.training.settings import TrainSettings
from counterplay.training.teams import DEFAULT_FOLDER, train


class Flags(TrainSettings):
    """What to train for, and how. An episode is a round."""

    def __init__(self, episodes: int, **given: Any) -> None:
        # Checked first by our own function, whose messages are plainer than Pydantic's.
        super().__init__(**parse_settings(TrainSettings, {"rounds": episodes, **given}).model_dump())


def main(
    settings: Flags, out: Path = Path(DEFAULT_FOLDER), threads: int | None = None, json: bool = False
) -> None:
    """Train a tank team, then show how it does against each sample bot.

    Args:
        out: The run folder. The same command again resumes it.
        threads: By default, one for each core. The result does not depend on it.
        json: Print one JSON object.
    """
    from counterplay.training.report import write_report

    with progress_bar("Training", settings.episodes) as bar:
        run = train(
            settings,
            out,
            threads=threads,
            progress=lambda now: bar.update(completed=now.episodes, note=_note(now)),
        )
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
    mean = progress.metrics["mean"]
    share = mean["score"] / max(mean["score"] + mean["opponent_score"], 1e-9)
    return f"winning {mean['won']:.0%} of rounds and {share:.0%} of the score"
