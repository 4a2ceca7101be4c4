"""Making, saving and loading each learner, beside the plainest way to keep as many names and bytes."""

import json
import os
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

from counterplay import bandits, outguess
from speed.learners import LEARNERS, make, prompt
from speed.timing import Row, Yardstick, once, seconds_each


def write_plainly(path: Path, names: list, data: bytes) -> None:
    with path.open("wb") as file:
        file.write(json.dumps(names).encode() + b"\n" + data)
        file.flush()
        os.fsync(file.fileno())


def read_plainly(path: Path) -> tuple[dict, bytes]:
    names, _, data = path.read_bytes().partition(b"\n")
    return dict(enumerate(json.loads(names))), data


def save_and_load(player: object, case: str, names: list, load: Callable[[Path], object]) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        path, plain, data = Path(folder, "saved"), Path(folder, "plain"), player.to_bytes()
        for feature, ours, name, theirs in (
            ("Saving", once(player.save, path), "writing", once(write_plainly, plain, names, data)),
            ("Loading", once(load, path), "reading", once(read_plainly, plain)),
        ):
            cost, floor = seconds_each(ours, 0.01, 1), seconds_each(theirs, 0.01, 1)
            yardstick = Yardstick(f"{name} JSON and bytes", floor)
            yield Row(feature, case, cost, "file", yardstick, f"{len(data) / 1000:,.0f} kB")


def rows() -> Iterator[Row]:
    for size in (9, 100_000):
        exp3 = Yardstick("our Exp3", seconds_each(lambda size=size: bool(make(bandits.Exp3, size).choose())))
        for kind in LEARNERS:
            case = f"{kind.__name__}, {size:,} arms"
            first = seconds_each(lambda kind=kind, size=size: bool(make(kind, size).choose()), 0.01, 1)
            yield Row("A new learner's first choice", case, first, "learner", exp3)
            bandit = make(kind, size)
            prompt(bandit)()
            yield from save_and_load(bandit, case, bandit.arms, bandits.load)
    for size in (3, 1000):
        player = outguess.Outguesser(np.eye(size), seed=0)
        yield from save_and_load(player, f"Outguesser, {size:,} moves", [], outguess.load)
