import json
import shutil

import numpy as np
import pytest

import counterplay
from counterplay.robocode.contest import Contest
from counterplay.robocode.game import start_game
from counterplay.robocode.match import play_real_logged
from counterplay.robocode.pilots import Pilots
from counterplay.tanks.bots.programs import BOTS
from counterplay.tanks.brain.pilot.policy import Controls, Policy
from counterplay.tanks.brain.pilot.scripted import scripted_policy
from counterplay.tanks.engine.setup import Conditions
from counterplay.tanks.engine.state import BULLET_HIT_BULLET, HIT_ROBOT
from counterplay.tanks.engine.turn import place
from counterplay.tanks.play.arena import Arenas
from counterplay.tanks.play.scoring import TURNS
from counterplay.tanks.play.sides import Side
from counterplay.tanks.play.stepping import Stepper
from counterplay.training import replays
from counterplay.training.entrants import parse_sides
from tests.log_checks import assert_follows_the_rules

TACTICAL = scripted_policy(Controls(remembers=True))
RAW = scripted_policy(Controls("raw"))
FIELD = Conditions(1200, 1200)


def view(arenas, count):
    """The pilots' observations, and whether something has happened that the game's random orders decide."""
    arena = arenas.records[0]
    kinds = {event.kind for tank in arena.battle.tanks for event in tank.events[: tank.event_count]}
    return arena.pilots[:count]["observation"]["vector"].copy(), bool(kinds & {HIT_ROBOT, BULLET_HIT_BULLET})


def real_round(game, contest, seed, count):
    pilots, views = Pilots(Arenas([side.teams[0] for side in contest.sides], FIELD), seed, 1), []

    def answer(turn):
        orders = pilots.answer(turn)
        views.append(view(pilots.arenas, count))
        return orders

    [report] = game.play(contest.teams, FIELD, 1, seed, answer)
    return report.log[0][0], views


@pytest.mark.parametrize(("team", "bots"), [([TACTICAL] * 2, ["Walls", "SpinBot"]), ([RAW], ["Crazy"])])
def test_relayed_pilots_observe_in_the_real_game_what_they_observe_in_ours(install, team, bots):
    """From the same start and seed, observations agree on every turn until chance comes into it."""
    teams = [team, [BOTS[name] for name in bots]]
    contest, compared = Contest([Side("", [team] * 2, "turns") for team in teams], FIELD), 0
    with start_game(install, contest.teams) as game:
        rounds = [real_round(game, contest, seed, len(team)) for seed in (5, 6, 7)]
    for seed, (starts, views) in enumerate(rounds, 5):
        stepper = Stepper(Arenas(teams, FIELD), seed, 1)
        stepper.begin_round()
        for tank, start in zip(stepper.arena.battle.tanks, starts, strict=False):
            place(tank, start.x, start.y, start.heading)
        stepper.restart_drivers()
        for real, real_chance in views[:-1]:
            stepper.play_turn()
            ours, our_chance = view(stepper.arenas, len(team))
            if real_chance or our_chance:
                break
            np.testing.assert_allclose(real, ours, atol=1e-4)
            compared += 1
    assert compared > 300


def test_the_seed_decides_the_result_of_a_line_up_and_a_jar_on_any_number_of_games(install, monkeypatch):
    monkeypatch.setattr("counterplay.robocode.match._ROUNDS_PER_GAME", 1)
    idle = Policy({**TACTICAL.parameters, "b0": -TACTICAL.parameters["b0"]}, TACTICAL.controls)
    line_up = Side("line-up", [[TACTICAL] * 2, [idle] * 2], "turns")
    one, two = (
        counterplay.battle(
            line_up,
            Side("exported", [[TACTICAL] * 2]),
            rounds=3,
            battle_rounds=2,
            threads=threads,
            engine="robocode",
        )
        for threads in (1, 2)
    )
    np.testing.assert_array_equal(one.tally, two.tally)
    assert (one.rounds, len(one.tally), one.picks[0].tolist()) == (3, 2, [2, 1])
    assert one.sides[0].bullet_damage > 0


def test_sample_robots_meet_in_an_install_named_by_its_folder(install, cli, tmp_path):
    (tmp_path / "libs").mkdir()
    for jar in {*install.jars, *install.jars[0].parent.glob("robocode*.jar")}:
        shutil.copy(jar, tmp_path / "libs")
    shutil.copytree(install.robots / "sample", tmp_path / "robots" / "sample")
    sides = ("trackfire", "SittingDuck", "sample.sittingduck")
    outcome = cli("battle", *sides, "--rounds", 2, "--engine", "Robocode", "--robocode", tmp_path, "--json")
    assert outcome.code == 0, outcome.err
    result = json.loads(outcome.out)
    assert result.keys() == counterplay.battle(*sides, rounds=1).to_json().keys()
    # Two ducks of 100 energy: 200 damage, 40 for the kills, 100 for surviving them and 20 for being last.
    winner = result["sides"][0]
    assert (winner["win_rate"], winner["bullet_damage"], winner["score"]) == pytest.approx((1, 200, 360))


def test_a_log_follows_the_rules(install):
    log, tally = play_real_logged(
        parse_sides(["Walls,SpinBot", "TrackFire", "Fire"]), Conditions(), 3, seed=1
    )
    assert (np.diff(log.round_starts) == tally[:, 0, TURNS] + 1).all()
    assert log.leaders == tuple(log.states[0]["energy"] == 200)
    assert set(log.shots["fate"]) == {0, 1, 2, 3}
    assert_follows_the_rules(log)


def test_a_replay_shows_the_rounds_that_were_scored(install, tmp_path, monkeypatch):
    recordings, write = [], replays.write_replay
    monkeypatch.setattr(
        replays,
        "write_replay",
        lambda path, data, **text: recordings.append(data) or write(path, data, **text),
    )
    page = tmp_path / "real.html"
    result = counterplay.battle(
        "TrackFire", "RamFire", rounds=3, battle_rounds=2, engine="robocode", replay=page
    )
    [rounds] = [recording["rounds"] for recording in recordings]
    assert "The real game" in page.read_text()
    assert sum(one["turns"] for one in rounds) == result.turns
    for number, side in enumerate(result.sides):
        points = [one["sides"][number]["points"] for one in rounds]
        assert np.mean([series[-1] for series in points]) == pytest.approx(side.score)
        assert all(series[0] == 0 < series[-2] and (np.diff(series) > -1e-9).all() for series in points)
        assert np.mean([one["winner"] == number for one in rounds]) == pytest.approx(side.win_rate)


def test_a_users_bots_are_exported_and_not_passed_off_as_the_sample_of_their_name(install, tmp_path):
    bot = tmp_path / "walls.py"
    bot.write_text("from counterplay.tanks.bots import Robot\nclass Walls(Robot): ...\n")
    idle, shooter = counterplay.battle(f"{bot}:2,SittingDuck", "TrackFire", rounds=1, engine="robocode").sides
    assert idle.bullet_damage == 0 < shooter.bullet_damage


def test_a_team_can_play_its_twin(install):
    team = Side("twins", [[TACTICAL] * 2])
    result = counterplay.battle(team, team, rounds=1, field="400x400", engine="robocode")
    assert min(side.bullet_damage for side in result.sides) > 0


def test_an_unknown_sample_robot_gets_a_suggestion(install, cli):
    assert "Did you mean sample.Target?" in cli("battle", "sample.Targt", "Fire", "--engine", "robocode").err


def test_fresh_recordings_match_our_engine(install, cli, tmp_path):
    outcome = cli("verify", "--record", 4, "--seed", 1, "--keep", tmp_path / "new")
    assert (outcome.code, outcome.out.count("turns match")) == (0, 4)
    assert len(list((tmp_path / "new").glob("*.json.gz"))) == 4
