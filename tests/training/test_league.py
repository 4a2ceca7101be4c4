"""Self-play and warm starts, for the methods that train a network."""

import json
import shutil
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

import counterplay
from counterplay.core.errors import InputError
from counterplay.learn import Request
from counterplay.training.league import MOST_SNAPSHOTS, League
from counterplay.training.tank_tasks import TankTasks

STORED = Path(__file__).parents[1] / "cli" / "data" / "team-format-1"
TINY = {"episodes_per_update": 4, "field": "400x400", "hidden_sizes": [4], "turn_limit": 80, "threads": 1}


def test_the_bandit_seeks_the_hardest_opponent_and_forgets():
    league = League.of(["a", "b", "c", "d"], {}, seed=0)
    for hardest, picks in (("a", 600), ("c", 200)):
        played = []
        for _ in range(picks):
            league = League.from_arrays(league.arrays())
            played.append((pick := league.pick()).arm)
            league.report(pick, 1, 4 if pick.arm == hardest else 0.25)
        assert Counter(played[-60:])[hardest] > 30


def test_a_full_pool_still_spans_the_run():
    league = League.of(["self"], {"w": np.zeros(1)}, seed=0)
    for rounds in range(1, 201):
        league.add_snapshot(rounds, {"w": np.full(1, rounds)})
    times = sorted(int(snapshot["w"][0]) for snapshot in league.snapshots.values())
    assert league.chances().keys() == {f"self@{time}" for time in times}
    assert len(times) == MOST_SNAPSHOTS and (times[0], times[-1]) == (0, 200) and times[1] < 170


@pytest.mark.parametrize("method", ["ppo", "mwl-maml", "adaptive"])
def test_self_play_meets_its_snapshots_and_resumes_exactly(tmp_path, monkeypatch, method):
    def train(name, **options):
        settings = {"method": method, "opponents": "Self Fire", "rounds": 100, "keep_policies": [40, 80]}
        return counterplay.train(out=tmp_path / name, **settings, **TINY, **options)

    def stop(now):
        if now.episodes == 60 and now.metrics:
            raise KeyboardInterrupt

    fielded, field = [], TankTasks.field_snapshot
    monkeypatch.setattr(TankTasks, "field_snapshot", lambda *given: fielded.append(given[1]) or field(*given))
    whole = train("whole")
    met = {
        int(update["league"]["played"][0].removeprefix("self@")): snapshot
        for update, snapshot in zip(whole.metrics(), fielded, strict=True)
        if "league" in update
    }
    assert {0, 40} <= met.keys()
    for rounds, snapshot in met.items():
        np.testing.assert_equal(snapshot, whole.folder.parameters(rounds))
    with pytest.raises(KeyboardInterrupt):
        train("broken", progress=stop)
    broken = train("broken")
    for name in ("checkpoint.safetensors", "metrics.jsonl"):
        assert (broken.path / name).read_bytes() == (whole.path / name).read_bytes()


def test_the_task_self_is_played_by_the_snapshot():
    trained = counterplay.load_run(STORED)
    tasks = TankTasks(trained.settings, ["self", str(STORED)], threads=1)
    tasks.field_snapshot(trained.parameters)
    mirror, other = tasks.collect([Request(task, trained.parameters, 1, 0) for task in (0, 1)])
    assert np.array_equal(mirror.observations, other.observations)


def test_a_run_starts_from_a_stored_one_and_needs_it_no_longer(cli, tmp_path):
    source, out = shutil.copytree(STORED, tmp_path / "source"), tmp_path / "run"
    stored = counterplay.load_run(source)
    shape = {"hidden_sizes": stored.settings.hidden_sizes, "memory": stored.settings.pilot.remembers}

    def train(rounds, **options):
        return counterplay.train(out=out, rounds=rounds, keep_policies=1, **TINY | shape | options)

    with pytest.raises(InputError, match="add --hidden-sizes"):
        train(4, start_from=source, hidden_sizes=[3])
    assert not out.exists()
    run = train(4, start_from=stored)
    assert run.settings.method == stored.settings.method
    np.testing.assert_equal(run.folder.parameters(0), stored.parameters)
    shutil.rmtree(source)
    assert train(8, start_from=f"{source}/").rounds == 8


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--from nowhere", "nowhere is not a run folder"),
        ("--from riposte --method ppo", "whose weights ppo cannot use"),
        (f"--from {STORED} --method riposte", "whose weights riposte cannot use"),
        ("--method ppo --opponents self,Walls", "self is a whole team"),
        ("--method ppo --opponents some.jar", "only in the real game"),
        ("--method ppo --fit-steps 5", "ppo has no fit_steps"),
        ("--method riposte --controls raw", "--method ppo"),
        ("--rounds 0", "give both logs and fit_steps"),
        ("--logs nowhere", "no battle log or folder"),
    ],
)
def test_what_does_not_go_together_exits_2_and_writes_nothing(cli, tmp_path, flags, message):
    outcome = cli("train", *flags.split(), "--out", tmp_path / "run")
    assert outcome.code == 2 and message in outcome.err
    assert not (tmp_path / "run").exists()


def test_evaluation_leaves_self_out_unless_asked(cli, tmp_path):
    counterplay.train(out=tmp_path, opponents="self", rounds=4, **TINY)
    for asked, first in (((), "Walls"), (("--opponents", "self"), "self")):
        outcome = cli("evaluate", tmp_path, *asked, "--rounds", 1, "--steps", 0, "--json")
        assert json.loads(outcome.out)["opponents"][0]["name"] == first
