import json
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

import counterplay
from counterplay.core.errors import InputError

STORED = Path(__file__).parent / "data" / "team-format-1"
SMALL = ["--opponents", "SpinBot", "Walls", "--episodes-per-update", "40", "--field", "600x600"]


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return counterplay.train(
        out=tmp_path_factory.mktemp("runs") / "a, b+c", method="ppo", rounds=4000, field="800x600"
    )


def test_training_beats_where_it_started_on_fresh_seeds(cli, run):
    result = json.loads(cli("evaluate", run.path, "--rounds", 40, "--steps", 0, "--json").out)
    opponents = {opponent["name"]: opponent for opponent in result["opponents"]}
    assert [opponent["seen"] for opponent in opponents.values()] == [True] * 5 + [False] * 7
    for name in ("Walls", "SpinBot", "MyFirstJuniorRobot"):
        assert (
            opponents[name]["trained"]["score_share"]["low"]
            > opponents[name]["untrained"]["score_share"]["high"]
        )


def test_evaluate_shows_score_against_rounds_of_adaptation(cli, run):
    options = [
        "--opponents",
        "Walls",
        "Tracker",
        "--rounds",
        10,
        "--steps",
        2,
        "--step-rounds",
        3,
        "--repeats",
        2,
    ]
    adaptation = json.loads(cli("evaluate", run.path, *options, "--baseline", STORED, "--json").out)[
        "adaptation"
    ]
    assert adaptation["rounds"] == [0, 3, 6]
    curves = {(curve["learner"], curve["opponent"]): curve["paper_score"] for curve in adaptation["overall"]}
    by_gradient, by_ppo = (
        curves["trained, gradient steps", "seen"],
        curves["trained, PPO fine-tuning", "seen"],
    )
    assert by_gradient[0] == by_ppo[0], "both start from the same policy and rounds"
    assert by_gradient[1] != by_ppo[1]
    assert curves["random start, PPO fine-tuning", "seen"][0]["mean"] < by_ppo[0]["mean"]
    assert len(curves["baseline, PPO fine-tuning", "unseen"]) == 3


def test_a_run_fields_its_team_or_single_tanks(run):
    assert counterplay.battle(run, "Walls,Walls", rounds=20).sides[0].win_rate > 0.8
    alone = counterplay.battle(f"{STORED}:1", "SittingDuck", rounds=5, rules="paper")
    assert alone.sides[0].paper_score == pytest.approx(160)


def test_a_policy_with_memory_carries_nothing_from_one_battle_to_the_next(tmp_path):
    remembering = counterplay.train(out=tmp_path, rounds=300, method="adaptive")
    # One thread plays several battles in one arena; many threads play each in its own.
    few, many = (
        counterplay.battle(remembering, "Surfer,Crazy", rounds=160, threads=n).tally for n in (1, 16)
    )
    assert few.tolist() == many.tolist()


def test_a_team_stored_in_format_1_still_wins():
    """It fails if the meaning of observations or actions drifts."""
    for opponent in ("Walls,Walls", "Crazy,Crazy", "SpinBot,SpinBot"):
        result = counterplay.battle(STORED, opponent, rounds=100, rules="paper", field="1200x1200")
        assert result.sides[0].score_share > 0.96


def test_train_prints_a_table_and_names_its_report(cli, tmp_path):
    outcome = cli("train", *SMALL, "--rounds", 50, "--method", "E-MAML", "--out", tmp_path / "run")
    assert outcome.code == 0
    assert "SittingDuck" in outcome.out
    assert Path(outcome.out.split(": ")[-1].strip()).is_file()
    assert counterplay.load_run(tmp_path / "run").rounds == 50


@pytest.mark.parametrize(("method", "stop"), [("adaptive", signal.SIGKILL), ("ppo", signal.SIGINT)])
def test_a_stopped_run_ends_as_an_unbroken_one(tmp_path, method, stop):
    settings = {"opponents": "SpinBot Walls", "episodes_per_update": 40, "field": "600x600", "method": method}
    whole = counterplay.train(out=tmp_path / "whole", rounds=1200, threads=1, **settings)
    broken = tmp_path / "broken"
    command = [sys.executable, "-m", "counterplay", "train", *SMALL, "--rounds", "1200", "--method", method]
    # A shell's background job ignores Ctrl-C, and its children would inherit that.
    usual = signal.signal(signal.SIGINT, signal.default_int_handler)
    with subprocess.Popen([*command, "--out", broken], stderr=subprocess.PIPE) as process:
        signal.signal(signal.SIGINT, usual)
        while (
            process.poll() is None
            and sum(path.stat().st_size for path in broken.glob("metrics.jsonl")) < 2000
        ):
            time.sleep(0.005)
        process.send_signal(stop)
        assert b"Traceback" not in process.communicate()[1]
    assert counterplay.load_run(broken).rounds < 1200
    counterplay.train(out=broken, rounds=1200, threads=2, **settings)
    for name in ("checkpoint.safetensors", "metrics.jsonl"):
        assert (broken / name).read_bytes() == (whole.path / name).read_bytes()


def test_other_settings_are_refused_but_other_spellings_are_not(run):
    before = (run.path / "checkpoint.safetensors").read_bytes()
    with pytest.raises(InputError, match="rules"):
        counterplay.train(out=run.path, rounds=4000, field="800x600", rules="classic")
    counterplay.train(out=run.path, rounds=4000, field=" 800 X 600", rules="Paper")
    assert (run.path / "checkpoint.safetensors").read_bytes() == before


def test_a_damaged_checkpoint_is_named(cli, tmp_path):
    copy = shutil.copytree(STORED, tmp_path / "copy")
    (copy / "checkpoint.safetensors").write_bytes((STORED / "checkpoint.safetensors").read_bytes()[:-9])
    for command in (["evaluate", copy], ["battle", copy, "Walls"]):
        outcome = cli(*command)
        assert outcome.code == 2
        assert "checkpoint.safetensors is damaged" in outcome.err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--rounds", 0], "rounds = 0"),
        (["--method", "mamel"], "maml?"),
        (["--opponents", "Wals"], "Did you mean Walls?"),
        (["--field", "90x90"], "width"),
        (["--controls", "row"], "raw?"),
        (["--team-size", 6], "team_size"),
    ],
)
def test_bad_settings_exit_2_and_write_nothing(cli, tmp_path, arguments, message):
    outcome = cli("train", *arguments, "--out", tmp_path / "run")
    assert outcome.code == 2
    assert message in outcome.err
    assert not (tmp_path / "run").exists()
