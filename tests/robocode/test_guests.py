"""Other people's robots."""

import json
import socket

import pytest

import counterplay
from counterplay.robocode.contest import Contest
from counterplay.robocode.game import start_game
from counterplay.tanks.brain.pilot.policy import Controls
from counterplay.tanks.brain.pilot.scripted import scripted_policy
from counterplay.tanks.engine.setup import Conditions
from counterplay.tanks.play.sides import Side
from counterplay.training.entrants import parse_sides

ATTEMPTS = 9


def test_a_slow_team_from_a_jar_plays_without_skipping(make_jar, caplog, monkeypatch):
    jar = make_jar("Shooter", team="guest.Shooter 1.0,guest.Shooter 1.0")
    result = counterplay.battle(jar, "SittingDuck", rounds=1, engine="robocode")
    assert result.sides[0].win_rate == 1
    assert result.sides[0].bullet_damage == pytest.approx(100)
    assert not caplog.messages

    monkeypatch.setattr("counterplay.robocode.home._UNLIMITED", 2_000_000)
    with pytest.raises(counterplay.InputError, match="skipped a turn"):
        counterplay.battle(jar, "SittingDuck", rounds=1, engine="robocode")


def test_a_stuck_or_broken_robot_is_named(make_jar, cli, monkeypatch):
    jar = make_jar("Stuck", "Broken")
    broken = cli("battle", f"{jar}:guest.Broken", "Fire", "--engine", "robocode")
    assert broken.code == 2
    assert "cannot load guest.Broken" in broken.err
    monkeypatch.setattr("counterplay.robocode.game.PATIENCE_SECONDS", 2)
    stuck = cli("battle", f"{jar}:guest.Stuck", "Fire", "--engine", "robocode")
    assert stuck.code == 2
    assert "not finished its turn in 2 seconds: guest.Stuck 1.0." in stuck.err


def test_a_disabled_robot_gives_no_normal_result(make_jar, cli, caplog):
    jar, real = make_jar("Crasher", "Faulty", "Clock"), ("--engine", "robocode", "--rounds", 2)
    once = cli("battle", f"{jar}:guest.Crasher", f"{jar}:guest.Clock", "TrackFire", *real, "--json")
    result = json.loads(once.out)
    assert [side["disabled_rounds"] for side in result["sides"]] == [1, 0, 0]
    assert f"DISABLED {jar}:guest.Crasher in 1 of the rounds" in result["remarks"][0]
    assert "IllegalStateException: second round" in caplog.text
    late = cli("battle", f"{jar}:guest.Crasher", f"{jar}:guest.Faulty", *real[:-1], 1)
    assert "too late" not in caplog.text
    assert (late.code, late.out) == (2, "")
    assert "guest.Faulty in every round" in late.err


def test_a_guest_is_sandboxed_while_a_relay_plays(install, make_jar, tmp_path):
    (tmp_path / "private").write_text("secret")
    with socket.create_server(("127.0.0.1", 0)) as server:
        jar = make_jar("Snoop", FOLDER=tmp_path, PORT=server.getsockname()[1])
        sides = parse_sides([jar], "robocode") * ATTEMPTS + [
            Side("ours", [[scripted_policy(Controls())]] * 2, "turns")
        ]
        contest = Contest(sides, Conditions(400, 400))
        with start_game(install, contest.teams) as game:
            with pytest.raises(counterplay.InputError, match="disabled and banned guest"):
                list(contest.play(game, 0, 1))
            tried, managed = ({*game.home.rglob(f"{word}?")} for word in ("tried", "managed"))
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()
    assert len(tried) == ATTEMPTS
    assert [path.name for path in managed] == ["managed0"]
    assert not (tmp_path / "written").exists()


def test_the_game_is_not_run_without_its_sandbox(install, cli, monkeypatch):
    monkeypatch.setenv("JAVA_TOOL_OPTIONS", "-DNOSECURITY=true")
    outcome = cli("battle", "Fire", "Walls", "--rounds", 1, "--engine", "robocode")
    assert outcome.code == 2
    assert "sandbox is off" in outcome.err
