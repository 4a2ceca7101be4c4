"""What one job gives back: small, plain data, which is also what the study folder stores."""

from typing import Literal

from pydantic import BaseModel, ConfigDict

Standing = Literal["ahead", "behind"]
Tactic = Literal["pincer", "edge"]
# How many samples showed the tactic, and how many could have.
TacticCounts = dict[Tactic, dict[Standing, tuple[int, int]]]


class _Record(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)


class Score(_Record):
    """Means per round. `points` are the game's full score."""

    paper_score: float
    points: float
    opponent_points: float
    win_rate: float


class Scores(_Record):
    adapted: Score
    unadapted: Score


class JobResult(_Record):
    checkpoints: dict[int, dict[str, Scores]]  # by rounds of training, then by opponent
    periods: list[float]  # the mean paper score of each whole period of training rounds
    task_weights: dict[int, dict[str, float]]  # by rounds of training, then by opponent
    tactics: dict[Literal["trained", "untrained"], TacticCounts]
    seconds: dict[str, float]  # of processor time, since the job last started
    versions: dict[str, str]
