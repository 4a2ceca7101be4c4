import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import counterplay
from counterplay.core.errors import InputError
from counterplay.training.adapting import AdaptingPlan
from counterplay.training.settings import TrainSettings

TINY = {"rounds": 4, "episodes_per_update": 4, "team_size": 1, "field": "400x400", "threads": 1}


@pytest.mark.parametrize(
    "wrong",
    [{"rounds": 1.5}, {"battle_rounds": 2.5}, {"seed": "x"}, {"threads": 1.5}, {"field": 800}, {"rules": 1}],
)
def test_battle_refuses_wrong_types(wrong):
    with pytest.raises(InputError, match=str(*wrong.values())):
        counterplay.battle("Walls", "Fire", **wrong)


def test_other_entries_refuse_fractions(tmp_path):
    for call in (
        lambda: counterplay.train(out=tmp_path, threads=1.5),
        lambda: counterplay.train(out=tmp_path, keep_policies=1.5, opponents="Walls"),
        lambda: counterplay.train(out=tmp_path, keep_policies=[1.5], opponents="Walls"),
        lambda: counterplay.evaluate(tmp_path, rounds=1.5),
        lambda: counterplay.run_study("paper", tmp_path, workers=1.5),
        lambda: AdaptingPlan(steps=1.5),
    ):
        with pytest.raises(InputError, match=r"whole number, not 1\.5"):
            call()


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--controls raw --turn-limit 100000 --battle-rounds 10000 --episodes-per-update 100000", "GiB"),
        ("--hidden-sizes 4096 4096 4096", "hidden_sizes"),
    ],
)
def test_settings_that_would_exhaust_memory_are_refused(cli, tmp_path, flags, cause):
    outcome = cli("train", "--out", tmp_path / "run", *flags.split())
    assert outcome.code == 2 and cause in outcome.err
    assert not (tmp_path / "run").exists()


def test_settings_as_people_type_them():
    typed = TrainSettings(opponents="walls, Fire  crazy", reward="Share", method="PPO", memory="On")
    assert TrainSettings(baseline="None", weighting=" Task") == TrainSettings(baseline="none")
    assert typed == TrainSettings(
        opponents=["Walls,Fire", "Crazy"], reward="share", method="ppo", memory="on"
    )


def test_a_run_resumes_only_against_the_same_policy(tmp_path):
    def train_both(seed):
        counterplay.train(out=tmp_path / "rival", opponents="Walls", seed=seed, **TINY)
        counterplay.train(out=tmp_path / "run", opponents=[f"{tmp_path}/rival/:1"], **TINY)

    train_both(0)
    train_both(0)
    (tmp_path / "rival").rename(tmp_path / "former")
    with pytest.raises(InputError, match=r"the content of .*rival"):
        train_both(1)


def test_deeply_nested_settings_are_called_damaged(tmp_path):
    (tmp_path / "settings.json").write_text("[" * 100_000)
    with pytest.raises(InputError, match="damaged"):
        counterplay.load_run(tmp_path)


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        (
            "settings.json",
            '"hidden_sizes": [',
            '"hidden_sizes": [9,',
            "not the one that settings.json describes",
        ),
        ("settings.json", '"memory": "auto"', '"memory": "on"', "spec does not fit"),
        ("settings.json", '"episodes": 4', '"episodes": 3', "past the budget"),
        ("settings.json", '"choices": [', '"choices": ["x",', r"settings.json is damaged \(spec.choices"),
        ("settings.json", '"clip":', '"clap":', "settings.json is damaged, or from a later release"),
        ("metrics.jsonl", '"won":', '"wan":', "metrics.jsonl is damaged"),
        ("metrics.jsonl", '"mean":', '"moan":', "metrics.jsonl is damaged"),
    ],
)
def test_files_of_a_run_that_contradict_each_other_are_named(tmp_path, name, old, new, message):
    counterplay.train(out=tmp_path, opponents="Walls", **TINY)
    (tmp_path / name).write_text((tmp_path / name).read_text().replace(old, new))
    with pytest.raises(InputError, match=message):
        counterplay.load_run(tmp_path).metrics()


def test_too_much_adapting_is_refused_before_any_round(cli, tmp_path):
    outcome = cli("evaluate", tmp_path, "--steps", 100, "--step-rounds", 100, "--repeats", 100)
    assert outcome.code == 2 and "1,010,000 rounds against each opponent" in outcome.err


def test_a_closed_pipe_ends_the_command_quietly():
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, "-m", "counterplay", "battle", "Walls", "Fire", "--rounds", "1", "--json"]
    ended = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (ended.returncode, ended.stderr) == (141, b"")


def test_paths_may_start_with_a_tilde(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    assert counterplay.train(out="~/runs/a/", opponents="Walls", **TINY).path == tmp_path / "runs" / "a"
    assert counterplay.battle("~/runs/a/", "Fire", rounds=1).rounds == 1
    for read in (counterplay.load_run, counterplay.load_study, counterplay.verify):
        with pytest.raises(InputError, match="~no-such-user"):
            read("~no-such-user/a")


@pytest.mark.parametrize("release", ["0.1", "0.2"])
def test_a_stored_run_still_accepts_the_bot_it_was_trained_against(tmp_path, monkeypatch, release):
    monkeypatch.chdir(shutil.copytree(Path(__file__).parent / "data" / "against-a-bot", tmp_path / "copy"))
    assert counterplay.train(out=release, opponents=["mine.py"], hidden_sizes=[4], **TINY).rounds == 4


@pytest.mark.parametrize(
    "edit", [("= 100", "= 101"), ("= 2.0", "= 3.0"), ("self.drive", "self.turn"), ("Robot", "AdvancedRobot")]
)
def test_any_edit_that_changes_how_a_bot_plays_is_noticed(tmp_path, monkeypatch, edit):
    monkeypatch.chdir(shutil.copytree(Path(__file__).parent / "data" / "against-a-bot", tmp_path / "copy"))
    Path("mine.py").write_text(Path("mine.py").read_text().replace(*edit))
    with pytest.raises(InputError, match=r"the code of mine\.py"):
        counterplay.train(out="0.2", opponents=["mine.py"], hidden_sizes=[4], **TINY)
