import json

import numpy as np
import pytest
import safetensors.numpy

import counterplay
from counterplay.tanks.engine.setup import Conditions
from counterplay.tanks.play import logged
from counterplay.tanks.play.battle_log import BattleLog
from counterplay.tanks.play.log_replay import record_log
from counterplay.tanks.play.match import play_logged
from counterplay.tanks.play.scoring import TURNS
from counterplay.tanks.recording import record_match
from counterplay.training.entrants import parse_sides
from tests.log_checks import assert_follows_the_rules

NAMES = ("Walls,SpinBot", "TrackFire", "Fire+Crazy")


def play(names=NAMES, rounds=4):
    return play_logged(parse_sides(names), Conditions(), rounds, seed=3)


def test_the_log_is_of_the_battle_that_is_scored_and_follows_the_rules():
    log, tally = play()
    assert tally.sum(axis=0) == pytest.approx(
        counterplay.battle(*NAMES, rounds=4, battle_rounds=4, seed=3).tally[0]
    )
    assert (np.diff(log.round_starts) == tally[:, 0, TURNS] + 1).all()
    assert (log.names, log.sides) == (("Walls", "SpinBot", "TrackFire", "Fire+Crazy"), (0, 0, 1, 2))
    assert log.leaders == tuple(log.states[0]["energy"] == 200)
    assert set(log.shots["fate"]) == {0, 1, 2, 3}
    assert_follows_the_rules(log)


def test_a_round_that_outgrows_its_buffers_loses_nothing(monkeypatch):
    whole, _ = play()
    monkeypatch.setattr(logged, "_USUAL_TURNS", 7)
    pieced, _ = play()
    assert (pieced.states.tobytes(), pieced.shots.tobytes()) == (
        whole.states.tobytes(),
        whole.shots.tobytes(),
    )


def test_a_hit_on_a_teammate_is_no_hit():
    log, _ = play(("TrackFire,SittingDuck,SittingDuck", "SittingDuck"))
    struck = log.shots["victim"][log.shots["fate"] == 2]
    assert 0 < (struck == 3).sum() < len(struck)
    assert log.shots_and_hits().tolist() == [[len(log.shots), (struck == 3).sum()], [0, 0]]


@pytest.mark.parametrize("max_turns", [200, 15_000])
def test_a_log_replays_as_the_engines_own_recording(max_turns):
    log, _ = play(NAMES[:2], 2)
    points = [np.zeros((frames, 2)) for frames in np.diff(log.round_starts)]
    theirs = record_match(parse_sides(NAMES[:2]), Conditions(), 2, 2, 3, max_turns=max_turns)["rounds"]
    for ours, expected in zip(record_log(log, NAMES[:2], points, max_turns)["rounds"], theirs, strict=True):
        np.testing.assert_equal(
            *({key: one[key] for key in ("title", "turns", "winner", "tanks")} for one in (ours, expected))
        )
        for bullet, its in zip(ours["bullets"], expected["bullets"], strict=True):
            assert (bullet["fate"], bullet["victim"]) == (its["fate"], its["victim"])
            if bullet["fate"] != "bullet":  # The log does not say which of the two had moved.
                assert [*bullet["turns"], *bullet["x"], *bullet["y"]] == pytest.approx(
                    [*its["turns"], *its["x"], *its["y"]]
                )


@pytest.fixture
def saved(tmp_path):
    play()[0].save(tmp_path / "a.battle")
    return tmp_path / "a.battle"


def test_it_loads_as_it_was_saved(saved):
    np.testing.assert_equal(vars(BattleLog.load(saved)), vars(play()[0]))


@pytest.mark.parametrize(
    ("part", "change", "message"),
    [
        ("version", lambda _: 2, "newer counterplay"),
        ("names", lambda names: names[1:], "tanks are damaged"),
        ("width", lambda _: 0, "width"),
        ("states", lambda states: states * np.nan, "states are damaged"),
        ("states", lambda states: states[1:], "states are damaged"),
        ("round_starts", lambda starts: starts[[0, 2, 1, 3, 4]], "rounds are damaged"),
        ("shots/round", lambda rounds: rounds + 1, "no round"),
        *[
            (f"shots/{name}", lambda values: values + 10**6, "do not fit")
            for name in ("owner", "fired", "ended", "fate", "victim")
        ],
    ],
)
def test_numbers_that_would_be_bad_indices_are_refused(saved, part, change, message):
    with safetensors.safe_open(saved, "numpy") as file:
        header, tensors = json.loads(file.metadata()["counterplay"]), safetensors.numpy.load_file(saved)
    holder = header if part in header else tensors
    holder[part] = change(holder[part])
    saved.write_bytes(safetensors.numpy.save(tensors, {"counterplay": json.dumps(header)}))
    with pytest.raises(counterplay.InputError, match=message):
        BattleLog.load(saved)


def test_other_files_are_refused(saved):
    for content in (
        saved.read_bytes()[:-9],
        b"",
        b"#Battle Properties\n",
        safetensors.numpy.save({"a": np.ones(1)}),
    ):
        saved.write_bytes(content)
        with pytest.raises(counterplay.InputError, match="not a battle log"):
            BattleLog.load(saved)
