"""`open_shared`: `choose` and `update` together, beside bare SQLite making the same two commits."""

import functools
import multiprocessing
import sqlite3
import statistics
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

from counterplay import bandits
from speed.runs import fresh_path
from speed.timing import Row, Yardstick, seconds_each

SPELL, SPELLS = 0.7, 3
INSERT = "INSERT INTO log VALUES (NULL, ?, ?, ?, ?)"
MakeStep = Callable[[Path], Callable[[], object]]


def ours(path: Path) -> Callable[[], object]:
    bandit = bandits.open_shared(path, bandits.Exp3(9))
    return lambda: bandit.update(bandit.choose(), 1.0)


def ours_with_features(path: Path) -> Callable[[], object]:
    bandit, normal = bandits.open_shared(path, bandits.LinUCB(10)), np.random.default_rng().normal
    return lambda: bandit.update(bandit.choose(context=normal(size=64)), 1.0)


def connect(path: Path) -> sqlite3.Connection:
    database = sqlite3.connect(path, 60, isolation_level=None)
    database.execute("PRAGMA journal_mode = WAL")
    database.execute("PRAGMA synchronous = NORMAL")
    database.execute(
        "CREATE TABLE IF NOT EXISTS log (id INTEGER PRIMARY KEY, arm, probability, reward, context)"
    )
    return database


def bare(path: Path, context: bytes | None = None) -> Callable[[], object]:
    database = connect(path)

    def step() -> None:
        for reward in (None, 1.0):
            database.execute("BEGIN IMMEDIATE")
            database.execute(INSERT, (3, 0.11, reward, context))
            database.execute("COMMIT")

    return step


def serve(make: MakeStep, path: Path, gate, total) -> None:
    step, done = make(path), 0
    step()
    gate.wait()
    until = time.perf_counter() + SPELL
    while time.perf_counter() < until:
        step()
        done += 1
    with total.get_lock():
        total.value += done


def seconds_a_step(make: MakeStep, processes: int) -> float:
    context = multiprocessing.get_context("fork")
    with tempfile.TemporaryDirectory() as folder:
        path, gate, total = Path(folder, "shop.db"), context.Barrier(processes), context.Value("q", 0)
        sqlite3.connect(path).execute("PRAGMA journal_mode = WAL").connection.close()
        workers = [context.Process(target=serve, args=(make, path, gate, total)) for _ in range(processes)]
        for worker in workers:
            worker.start()
        for worker in workers:
            worker.join()
    return SPELL / total.value


def opening(path: Path) -> float:
    return seconds_each(lambda: bandits.open_shared(path).close() or 1)


def bulk_rows(count: int) -> Iterator[Row]:
    path, floor = fresh_path(".db"), connect(fresh_path(".db"))
    bandit, rewards = bandits.open_shared(path, bandits.Exp3(9)), [1.0] * count

    def insert() -> int:
        for reward in (None, 1.0):
            floor.execute("BEGIN IMMEDIATE")
            floor.executemany(INSERT, [(3, 0.11, reward, None)] * count)
            floor.execute("COMMIT")
        return count

    cost = seconds_each(lambda: len(bandit.update_many(bandit.choose_many(count), rewards)))
    inserting = Yardstick("bare SQLite", seconds_each(insert), 0.5)
    yield Row("A shared Exp3 in batches", f"{count:,} at once", cost, "step", inserting)
    cost = seconds_each(lambda: len(bandit.log()["arm"]))
    reading = seconds_each(lambda: len(floor.execute("SELECT * FROM log").fetchall()) / 2)
    case = f"{bandit.rounds:,} decisions"
    yield Row("A shared bandit's log", case, cost, "row", Yardstick("bare SQLite", reading, 0.5))


def rows() -> Iterator[Row]:
    bandits.Exp3(2).choose(), bandits.LinUCB(2).choose()  # Compiled before the workers start.
    cases = {
        "Exp3": (ours, bare),
        "LinUCB, 64 features": (ours_with_features, functools.partial(bare, context=bytes(512))),
    }
    for name, makers in cases.items():
        for processes in (4, 1):
            spells = [[seconds_a_step(make, processes) for make in makers] for _ in range(SPELLS)]
            cost, floor = map(statistics.median, zip(*spells, strict=True))
            yardstick = Yardstick("bare SQLite", floor, 0.5)
            yield Row(
                f"A shared {name}",
                f"{processes} at once",
                cost,
                "step",
                yardstick,
                f"{1 / cost:,.0f} a second",
            )
    for count in (10, 10_000):
        yield from bulk_rows(count)
    short = None
    for snapshots in (0, 100):
        with tempfile.TemporaryDirectory() as folder:
            with bandits.open_shared(path := Path(folder, "shop.db"), bandits.Exp3(9)) as bandit:
                bandit.choose_many(4096 * snapshots)
                bandit.choose_many(3000)  # Opening replays those since the last snapshot.
                yield Row(
                    "Opening a shared bandit",
                    f"{bandit.rounds:,} decisions",
                    cost := opening(path),
                    "call",
                    short,
                )
            short = Yardstick("a short log", cost)
