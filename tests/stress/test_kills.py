"""SIGKILL at random moments: what is on disk opens, nothing is lost, and resuming changes no result."""

import json
import os
import shutil
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

import counterplay
from counterplay import bandits
from counterplay.core.files import is_draft
from counterplay.study.folder import StudyFolder

TRAIN = """
import json, sys, counterplay
from counterplay.training.loop import train_tasks
train_tasks.__kwdefaults__["checkpoint_seconds"] = 0.02
counterplay.train(out=sys.argv[1], **json.loads(sys.argv[2]))
"""
SAVE = """
import os, sys
from counterplay.bandits import load
bandit = load(sys.argv[1])
while True:
    decision = bandit.choose()
    bandit.update(decision, decision.arm % 2)
    bandit.save(sys.argv[1], overwrite=True)
    os.write(1, b"%d " % bandit.rounds)
"""


def listing(folder):
    with suppress(FileNotFoundError):
        return {path: path.stat().st_mtime_ns for path in folder.rglob("*")}


def contents(folder, *leave_out):
    files = (path for path in folder.rglob("*") if path.is_file() and not any(map(path.match, leave_out)))
    return {str(path.relative_to(folder)): path.read_bytes() for path in files}


def kill(process, chance, folder, most_changes, children_too=True):
    """Kills it soon after some change to the folder, and waits for its children. False if it ended first."""
    changes, before, children = chance.randint(1, most_changes), listing(folder), []
    try:
        while changes and process.poll() is None:
            time.sleep(0.005)
            before, earlier = listing(folder), before
            changes -= before != earlier
        time.sleep(chance.choice([0, 0.003, 0.1]) * chance.random())
    finally:
        with suppress(psutil.NoSuchProcess):
            children = process.children(recursive=True)
            for one in [process, *children * children_too]:
                one.kill()
    status = process.wait()
    for _ in range(1000):
        children = [child for child in children if is_running(child)]
        time.sleep(0.02 if children else 0)
    for child in children:
        child.kill()
    for semaphore in Path("/dev/shm").glob(f"sem.loky-{process.pid}-*"):  # What would remove it is dead too.
        semaphore.unlink()
    assert not children and status <= 0
    return status < 0


def is_running(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE


@pytest.mark.parametrize("method", ["adaptive", "ppo", "mwl-maml"])
def test_training(tmp_path, chance, thorough, method):
    if not thorough and method != "adaptive":
        pytest.skip("make stress runs it")
    settings = {"method": method, "team_size": 1, "field": "400x400", "hidden_sizes": [8], "threads": 1}
    settings |= {"opponents": "Fire Walls", "episodes_per_update": 20, "rounds": 3000 if thorough else 600}
    settings |= {"keep_policies": 10}
    whole, out = counterplay.train(out=tmp_path / "whole", **settings).path, tmp_path / "out"
    kills, rounds = 0, 0
    while kills < (10 if thorough else 1):
        process = psutil.Popen([sys.executable, "-c", TRAIN, out, json.dumps(settings)])
        if not kill(process, chance, out, 30):
            assert contents(out, ".lock") == contents(whole, ".lock")
            shutil.rmtree(out)
            rounds = 0
            continue
        kills += 1
        if rounds or (out / "checkpoint.safetensors").exists():
            run = counterplay.load_run(out)
            assert rounds <= run.rounds == 20 * len(run.metrics())
            rounds = run.rounds
        # Resumed here too, since the next kill might hide what this one did.
        copy = shutil.copytree(out, tmp_path / f"copy-{kills}")
        assert contents(counterplay.train(out=copy, **settings).path, ".lock") == contents(whole, ".lock")
        print(rounds, end=" ")


def test_a_study(study, tmp_path, chance, thorough):
    loaded, folder = counterplay.load_study(study), StudyFolder(tmp_path / "out")
    command = [sys.executable, "-m", "counterplay", "study", study, "--out", folder.path, "--workers", "1"]
    timed = ("jobs/*/*.json", "summary.json", "report.html", ".lock")  # All but the lock hold times.

    def finished():
        return {
            (entry.name, seed): result.model_dump(exclude={"seconds"})
            for entry in loaded.entries
            for seed, result in folder.results(loaded, entry).items()
        }

    kills, before = 0, {}
    while kills < (30 if thorough else 1):
        process = psutil.Popen(
            command, stdout=subprocess.DEVNULL, env=os.environ | {"PYTHONWARNINGS": "ignore"}
        )
        if kill(process, chance, folder.path, 30, children_too=kills % 2):
            assert before.items() <= finished().items()
            kills, before = kills + 1, finished()
            print(len(before), end=" ")
        else:
            assert contents(folder.path, *timed) == contents(study.with_name("out"), *timed)
            shutil.rmtree(folder.path)
            before = {}
    assert counterplay.run_study(study, folder.path, workers=1).reused == len(before)
    assert contents(folder.path, *timed) == contents(study.with_name("out"), *timed)


@pytest.mark.parametrize("rivals", [0, 1])
def test_saving_a_bandit(tmp_path, chance, thorough, rivals):
    """A rival saves to the same path meanwhile, and must never fail."""
    path, unbroken = tmp_path / "bandit", bandits.Exp3(3000, seed=0)
    unbroken.save(path)

    def start():
        return psutil.Popen([sys.executable, "-c", SAVE, path], stdout=subprocess.PIPE)

    for _ in range(30 if thorough else 2):
        savers = [start() for _ in range(1 + rivals)]
        saved = [saver.stdout.read1() for saver in savers]
        assert all([kill(saver, chance, tmp_path, 5) for saver in savers])  # noqa: C419 (each must be killed)
        last = int((saved[0] + savers[0].communicate()[0]).split()[-1])
        bandit = bandits.load(path)
        assert rivals or bandit.rounds in (last, last + 1)
        twin = bandits.from_bytes(unbroken.to_bytes())
        while twin.rounds < bandit.rounds:
            twin.update(decision := twin.choose(), decision.arm % 2)
        assert twin.to_bytes() == path.read_bytes()
        drafts = sum(map(is_draft, tmp_path.iterdir()))
        assert drafts <= 1
        print(drafts, end=" ")
    bandit.save(path)
    assert list(tmp_path.iterdir()) == [path]
