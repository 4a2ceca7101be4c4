"""One learner for many processes."""

import copy
import json
import multiprocessing
import os
import shutil
import socket
import sqlite3
import subprocess
import sys
import time
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from counterplay import bandits
from counterplay.bandits import Exp3, journal, open_shared, sharing
from counterplay.core.caching import cache_root
from counterplay.core.errors import InputError

pytestmark = pytest.mark.filterwarnings("ignore:.*fork")


@pytest.fixture
def path(tmp_path, monkeypatch):
    monkeypatch.setattr(sharing, "_LEAST_SPACING", 16)
    return tmp_path / "shop.db"


def check_against_one_learner(path, alone, contexts):
    """Three handles take turns at random, and must do exactly what a learner on its own does."""
    handles, random, waiting = [open_shared(path, alone) for _ in range(3)], np.random.default_rng(0), []
    for turn in range(60):
        one, other = (handles[place] for place in random.integers(3, size=2))
        available, context = alone.arms[1:] if turn % 5 == 0 else None, contexts[turn % len(contexts)]
        waiting.append((alone.choose(available, context=context), one.choose(available, context=context)))
        assert waiting[-1][0][:3] == waiting[-1][1][:3]
        if turn % 3:
            own, shared = waiting.pop(random.integers(len(waiting)))
            reward = random.random()
            assert alone.update(own, reward) == other.update(json.loads(json.dumps(shared)), reward)
            assert not one.update(shared, 1)
        if turn == 30:
            alone.add_arm((9, 0)), one.add_arm((9, 0))
            assert alone.probabilities(context=context) == other.probabilities(context=context)
            alone.remove_arm((0, 0)), other.remove_arm((0, 0))
    assert all(handle.summary() == alone.summary() for handle in [*handles, open_shared(path)])


def test_any_learner_shared_does_what_it_would_alone(make, path):
    check_against_one_learner(path, make(3, max_delay=64), [None])


@pytest.mark.parametrize(
    "contexts",
    [
        [np.array([0.1, 5e3]), [1, 2], pd.Series([3.0, 1 / 3])],
        [{"age": np.float32(0.3), 7: 1}, pd.Series({"age": 41, "city": "Oslo"}), {"city": "Lima"}],
    ],
)
def test_with_features_too(path, contexts):
    check_against_one_learner(path, bandits.SquareCB([(0, 0), (1, 0), (2, 0)], seed=0), contexts)


def check_batches(path, alone, contexts=None):
    one, other = open_shared(path, alone), open_shared(path)
    for available in (None, alone.arms[1:]):
        own, shared = (each.choose_many(3, available, contexts=contexts) for each in (alone, one))
        assert alone.update(own[1], 0.5) and other.update(shared[1], 0.5)
        assert alone.update_many(own, [1, 1, 0.25]).tolist() == [True, False, True]
        assert one.update_many(shared, [1, 1, 0.25]).tolist() == [True, False, True]
        assert alone.summary() == one.summary() == other.summary()
    log = other.log()
    assert (log["reward"], log["available"][2:4]) == ([1, 0.5, 0.25] * 2, [None, tuple(alone.arms[1:])])


def test_so_do_its_batches(make, path):
    check_batches(path, make(3))


def test_and_a_table_of_features(path):
    check_batches(path, bandits.SquareCB(3, seed=0), np.arange(6).reshape(3, 2) ** 2)


def test_the_log_can_be_read_evaluated_and_pruned(path):
    bandit, idle = open_shared(path, Exp3(["a", "b"], reward_range=(0, 5), seed=0)), open_shared(path)
    batch = bandit.choose_many(contexts=[{"visit": visit} for visit in range(200)])
    clicks = [decision for decision in batch[1:] if decision.arm == "a"]
    assert bandit.update_many(clicks, [5] * len(clicks)).all()
    log = pd.DataFrame(bandit.log())
    assert log.arm.tolist() == batch.arms and log.probability.tolist() == batch.probabilities.tolist()
    assert log.context[7] == {"visit": 7} and log.reward.sum() == 5 * log.answered.sum() == 5 * len(clicks)
    assert bandits.evaluate_offline({"a": 1}, log[1:]).value == pytest.approx(5)
    summary = bandit.summary()
    assert bandit.prune(before=log.time[0]) == 0 and bandit.prune(keep=50) == 150
    assert idle.log()["number"] == list(range(150, 200)) and idle.prune(before=time.time() + 1) == 50
    assert idle.log()["arm"] == [] and idle.summary() == copy.copy(bandit).copy().summary() == summary
    assert idle.update(batch[0], 5) and idle.rounds == 200


def serve(bandit, pipe):
    while True:
        decision = bandit.choose()
        os.write(pipe, json.dumps([decision, False]).encode() + b"\n")
        os.write(pipe, json.dumps([decision, bandit.update(decision, decision.arm / 2)]).encode() + b"\n")


def test_killing_every_process_loses_nothing_that_a_call_returned(path):
    bandit, context, heard = open_shared(path, Exp3(3)), multiprocessing.get_context("fork"), []
    for _ in range(4):
        reading, writing = os.pipe()
        workers = [context.Process(target=serve, args=(bandit, writing), daemon=True) for _ in range(3)]
        for worker in workers:
            worker.start()
        os.close(writing)
        with open(reading) as lines:  # noqa: PTH123
            heard += [lines.readline() for _ in range(500)]
            for worker in workers:
                worker.kill(), worker.join()
            heard += lines
    reopened = open_shared(path)
    log, heard = (
        reopened.log(),
        [(bandits.Decision(*fields), counted) for fields, counted in map(json.loads, heard)],
    )
    assert log["number"] == list(range(reopened.rounds))
    assert sum(row["answered"] for row in reopened.summary()) == sum(log["answered"])
    assert len({decision.number for decision, _ in heard}) == sum(not counted for _, counted in heard)
    for decision, counted in heard:
        assert (log["arm"][decision.number], log["probability"][decision.number]) == decision[:2]
        assert log["answered"][decision.number] or not counted
        assert reopened.update(decision, 1) != log["answered"][decision.number]


def test_opening_replays_only_what_came_after_the_latest_snapshot(path, monkeypatch):
    bandit, replayed, replay = open_shared(path, Exp3(3, max_delay=64)), [], sharing.SharedBandit._replay
    for _ in range(500):
        bandit.choose()
    monkeypatch.setattr(
        sharing.SharedBandit, "_replay", lambda *call: replayed.extend(call[1]) or replay(*call)
    )
    assert open_shared(path).rounds == 500 and len(replayed) < 32


def test_a_failed_commit_leaves_no_trace_in_memory(path, monkeypatch):
    bandit = open_shared(path, Exp3(3))
    decision = bandit.choose()
    with monkeypatch.context() as broken:
        broken.setattr(journal, "APPEND", "INSERT INTO nowhere VALUES (1)")
        for call in (bandit.choose, lambda: bandit.update(decision, 1)):
            with pytest.raises(OSError, match=r"shop\.db"):
                call()
    assert bandit.rounds == 1 and bandit.update(decision, 1)


def test_a_decision_that_a_backup_lacks_is_refused(path):
    with open_shared(path, Exp3(3, seed=0)) as bandit:
        early = bandit.choose()
        bandit.close()
        shutil.copy(path, path.with_name("backup"))
        lost = bandit.choose()
    restored = open_shared(path.with_name("backup"))
    fresh = restored.choose()
    with pytest.raises(InputError, match="seal"):
        restored.update(lost, 1)
    assert restored.update(early, 1) and restored.update(fresh, 1)


def test_other_files_are_refused_and_left_alone(path):
    def database(name, statement):
        with closing(sqlite3.connect(path.with_name(name))) as connection:
            connection.execute(statement)

    open_shared(path, Exp3(2)).close()
    database(path.name, "PRAGMA user_version = 2")
    database("other", "CREATE TABLE orders (id)")
    Exp3(2).save(path.with_name("saved"))
    for name, cause in {
        path.name: "newer counterplay",
        "other": "another program",
        "saved": "not a shared",
    }.items():
        before = path.with_name(name).read_bytes()
        with pytest.raises(InputError, match=cause):
            open_shared(path.with_name(name), Exp3(2))
        assert path.with_name(name).read_bytes() == before
    with pytest.raises(InputError, match="pass a learner"):
        open_shared(path.with_name("missing"))


@pytest.mark.parametrize("options", [[], ["--preload"]])
def test_the_example_under_gunicorn(path, options):
    bandits.SquareCB(2).choose(context={"warm": 1})  # So that the workers need not each compile it.
    with socket.create_server(("127.0.0.1", 0)) as listener:
        command = [sys.executable, "-m", "gunicorn", "-w2", f"-bfd://{listener.fileno()}", *options]
        server = subprocess.Popen(
            [*command, "--pythonpath", Path(__file__).parents[2] / "examples", "shared_service:app"],
            env=os.environ
            | {"BANDIT_FILE": str(path), "HOME": str(path.parent), "COUNTERPLAY_CACHE": str(cache_root())},
            pass_fds=[listener.fileno()],
        )
        opener, port = urllib.request.build_opener(urllib.request.ProxyHandler({})), listener.getsockname()[1]

        def ask(page, body=None):
            headers, data = {"Content-Type": "application/json"}, body and json.dumps(body).encode()
            with opener.open(
                urllib.request.Request(f"http://127.0.0.1:{port}/{page}", data, headers), timeout=120
            ) as reply:
                return json.load(reply)

        try:
            with ThreadPoolExecutor(4) as pool:
                offers = list(pool.map(ask, [f"offer?device=phone&basket={size}" for size in range(100)]))
                answers = list(pool.map(lambda offer: ask("accepted", offer["decision"]), offers * 2))
            summary = ask("summary")
        finally:
            server.terminate(), server.wait()
    assert sorted(offer["decision"]["number"] for offer in offers) == list(range(100))
    assert sum(answer["counted"] for answer in answers) == sum(row["answered"] for row in summary) == 100
