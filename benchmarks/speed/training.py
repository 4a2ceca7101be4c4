"""`counterplay.train` once under way, beside its run playing as many rounds in `battle`."""

import time
from collections.abc import Iterator
from typing import NamedTuple

import counterplay
from counterplay.learn import METHODS
from counterplay.training.settings import TrainSettings
from speed.runs import fresh_path
from speed.timing import Row, Yardstick, seconds_each

WARM_UP = 2  # Updates that are left out, since they compile.
VARIANTS = {
    "1v1": {"team_size": 1},
    "5v5": {"team_size": 5},
    "raw controls": {"controls": "raw"},
    "5000x5000": {"field": "5000x5000"},
}


class Training(NamedTuple):
    run: "counterplay.Run"
    seconds: float
    rounds: int
    samples: int
    first_seconds: float  # Until the end of the warm-up.


def time_training(updates: int, **settings: object) -> Training:
    marks, started = [], time.perf_counter()

    def mark(progress: object) -> None:
        if progress.metrics:
            marks.append((time.perf_counter(), progress.episodes, progress.metrics["samples"]))

    rounds = (WARM_UP + updates) * TrainSettings(**settings).episodes_per_update
    run = counterplay.train(out=fresh_path(), rounds=rounds, progress=mark, **{"method": "ppo"} | settings)
    spent = [last - first for first, last in zip(marks[WARM_UP - 1], marks[-1], strict=True)]
    return Training(run, *spent, marks[WARM_UP - 1][0] - started)


def row(feature: str, case: str, updates: int, **settings: object) -> Row:
    run, seconds, rounds, samples, first_seconds = time_training(updates, **settings)
    game = run.settings

    def play() -> int:
        sides = [f"{bot}:{game.team_size}" for bot in game.opponents]
        options = {"rounds": 20, "field": game.field, "rules": game.rules}
        return sum(counterplay.battle(run, side, **options).rounds for side in sides)

    note = (
        f"{samples / seconds:,.0f} samples a second; the first {WARM_UP} updates took {first_seconds:.1f} s"
    )
    return Row(feature, case, seconds / rounds, "round", Yardstick("playing", seconds_each(play)), note)


def rows() -> Iterator[Row]:
    for method in METHODS:
        yield row(f"Training by {method}", "2v2", 10, method=method)
    for case, settings in VARIANTS.items():
        yield row("Training by ppo", case, 3, **settings)
