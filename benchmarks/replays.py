"""Times replays and the run report on one core, and weighs them: `python benchmarks/replays.py RUN`."""

import shutil
import sys
import tempfile
import time
from pathlib import Path

from counterplay import battle, evaluate, load_run
from counterplay.training.report import write_report


def measure(label, write):
    write()  # Loads the compiled code.
    start = time.perf_counter()
    path = write()
    print(f"{label:44} {time.perf_counter() - start:5.2f} s {path.stat().st_size / 1000:7,.0f} KB")


with tempfile.TemporaryDirectory() as folder:
    run = load_run(shutil.copytree(sys.argv[1], Path(folder, "team")))
    for label, name, sides, rounds in [
        ("page: the run against two bots, 1 round", "a.html", [run, "Walls,SpinBot"], 1),
        ("page: the run against two bots, 10 rounds", "a.html", [run, "Walls,SpinBot"], 10),
        ("page: Walls against Crazy, 10 rounds", "a.html", ["Walls", "Crazy"], 10),
        ("page: five learners a side, 10 rounds", "a.html", [f"{run.path}:5"] * 2, 10),
        ("GIF: the run against two bots", "a.gif", [run, "Walls,SpinBot"], 1),
    ]:

        def replay(path=run.path / name, sides=sides, rounds=rounds):
            battle(*sides, rounds=rounds, rules="paper", threads=1, replay=path)
            return path

        measure(label, replay)
    evaluation = evaluate(run, rounds=20, adapting=None)
    measure("run report, with 24 replayed rounds", lambda: write_report(run, evaluation))
