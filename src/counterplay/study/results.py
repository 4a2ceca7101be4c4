"""What one job gives back: small, plain data, which is also what the study folder stores."""

from typing import Annotated, Literal

from pydantic import Field

from counterplay.training.stored import Stored

Standing = Literal["ahead", "behind"]
Tactic = Literal["pincer", "edge"]

_Amount = Annotated[float, Field(ge=-1e12, le=1e12)]
_Count = Annotated[int, Field(ge=0, le=10**12)]
_BOTH = Field(min_length=2)  # Of the two keys that a dictionary may have.

# How many samples showed the tactic, and how many could have.
TacticCounts = Annotated[dict[Tactic, Annotated[dict[Standing, tuple[_Count, _Count]], _BOTH]], _BOTH]


class Score(Stored):
    """Means per round. `points` are the game's full score. Other tasks have only the first: a return."""

    paper_score: _Amount
    points: _Amount
    opponent_points: _Amount
    win_rate: _Amount


class Scores(Stored):
    adapted: Score
    unadapted: Score


class JobResult(Stored):
    checkpoints: dict[int, dict[str, Scores]]  # by rounds of training, then by opponent
    periods: list[_Amount]  # the mean paper score of each whole period of training rounds
    task_weights: dict[_Count, dict[str, _Amount]]  # by rounds of training, then by opponent
    tactics: Annotated[dict[Literal["trained", "untrained"], TacticCounts], _BOTH] | None
    # Of processor time, since the job last started.
    seconds: Annotated[dict[Literal["training", "evaluation"], _Amount], _BOTH]
    versions: dict[str, str]
    few_rounds: dict[int, dict[str, Scores]] = Field({})  # by rounds of adapting, then by unseen opponent
    specialists: dict[int, dict[str, Scores]] = Field({})  # the same, in one entry's jobs
