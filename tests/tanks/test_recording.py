import numpy as np
import pytest

from counterplay.tanks.beliefs import ROUTE_TOLERANCE
from counterplay.tanks.bots import wrap
from counterplay.tanks.bots.programs import BOTS
from counterplay.tanks.bots.programs.riposte import riposte_with
from counterplay.tanks.brain.pilot.policy import Controls
from counterplay.tanks.brain.pilot.scripted import scripted_policy
from counterplay.tanks.brain.riposte.bins import BINS, factor_at
from counterplay.tanks.brain.riposte.salvo import SHOTS
from counterplay.tanks.brain.riposte.weights import load_weights
from counterplay.tanks.brain.tracking import NEVER
from counterplay.tanks.brain.waves import heading_of_factor
from counterplay.tanks.engine.setup import Conditions
from counterplay.tanks.play.arena import Arenas
from counterplay.tanks.play.match import battle_seeds, play_match
from counterplay.tanks.play.scoring import POINTS, TURNS, WINS
from counterplay.tanks.play.sides import Side
from counterplay.tanks.play.stepping import Stepper
from counterplay.tanks.recording import record_match

WALLS, FIRE = BOTS["Walls"], BOTS["Fire"]
LEARNER = scripted_policy(Controls())
PAPER = Conditions(rules="paper")
SIDES = [Side("bots", [[WALLS, FIRE]]), Side("learners", [[LEARNER, LEARNER]])]


@pytest.mark.parametrize("picked_by", [None, "bandit", "turns"])
def test_the_rounds_recorded_are_the_rounds_scored(picked_by):
    line_up = Side("either", [[WALLS, WALLS], [LEARNER, FIRE]], picked_by) if picked_by else SIDES[0]
    match = [line_up, SIDES[1]], PAPER, 7, 3, 5
    scored, rounds = play_match(*match).tally, record_match(*match)["rounds"]
    assert len(rounds) == 7
    for number, tally in enumerate(scored):
        battle = rounds[3 * number : 3 * number + 3]
        assert sum(played["turns"] for played in battle) == tally[0, TURNS]
        for side in (0, 1):
            assert sum(played["winner"] == side for played in battle) == tally[side, WINS]
            points = sum(played["sides"][side]["points"][-1] for played in battle)
            assert points == pytest.approx(tally[side, POINTS])
    if picked_by:
        fielded = {(played["sides"][0]["name"], played["tanks"][1]["name"]) for played in rounds}
        assert fielded == {("either (team 1)", "Walls 2"), ("either (team 2)", "Fire")}


def at(turn, thing, *fields):
    return [np.interp(turn, thing["turns"], thing[field]) for field in fields]


def test_every_turn_agrees_with_the_engine():
    # Surfer fires more shots than a pilot has room for waves, so old ones are overwritten.
    sides = [Side("bots", [[BOTS["Surfer"], FIRE]]), SIDES[1]]
    played = record_match(sides, PAPER, 1)["rounds"][0]
    stepper = Stepper(Arenas([side.teams[0] for side in sides], PAPER), int(battle_seeds(0, 1)[0]), 10)
    stepper.begin_round()
    battle, pilot, belief = stepper.arena.battle, stepper.arena.pilots[3], played["beliefs"][1]
    assert belief["tank"] == 3
    assert len(belief["waves"]) > len(pilot.incoming)
    assert {bullet["fate"] for bullet in played["bullets"]} >= {"wall", "tank"}
    for turn in range(1, played["turns"] + 1):
        before = battle.bullets[: battle.bullet_count][["serial", "x", "y"]].tolist()
        stepper.play_turn()
        for shown, tank in zip(played["tanks"], battle.tanks, strict=False):
            for field in ("x", "y", "energy", "shells", "alive"):
                assert shown[field][turn] == tank[field]
            for field in ("heading", "gun_heading", "radar_heading"):
                assert shown[field][turn] == np.degrees(tank[field])
        bullets = np.sort(battle.bullets[: battle.bullet_count + battle.ended_count], order="serial")
        bullets = [bullet for bullet in bullets if (bullet.serial, bullet.x, bullet.y) not in before]
        flying = [bullet for bullet in played["bullets"] if bullet["turns"][0] < turn <= bullet["turns"][1]]
        assert len(flying) == len(bullets)
        for shown, bullet in zip(flying, bullets, strict=True):
            assert at(turn, shown, "x", "y") == pytest.approx([bullet.x, bullet.y])
        waves = [wave for wave in belief["waves"] if wave["turns"][0] <= turn <= wave["turns"][1]]
        assert sorted(at(turn, wave, "radius")[0] for wave in waves) == pytest.approx(
            sorted((turn - wave.time) * wave.speed for wave in pilot.incoming if wave.time != NEVER)
        )
    assert battle.decided


def test_a_belief_is_the_truth_as_it_was_at_the_last_sighting():
    played = record_match(SIDES, PAPER, 1)["rounds"][0]
    for belief in played["beliefs"]:
        for contact in belief["contacts"]:
            tank, turns = played["tanks"][contact["tank"]], np.flatnonzero(contact["age"] >= 0)
            assert contact["age"][0] == -1
            assert contact["age"].max() > 0
            for field in ("x", "y", "heading"):
                assert contact[field][turns] == pytest.approx(tank[field][turns - contact["age"][turns]])


def test_limits_cut_the_recording_but_not_the_result():
    whole = record_match(SIDES, PAPER, 1000, max_rounds=3)["rounds"]
    cut = record_match(SIDES, PAPER, 1000, max_turns=whole[0]["turns"] + 20)["rounds"]
    assert (len(whole), len(cut)) == (3, 2)
    assert len(cut[1]["tanks"][0]["x"]) == 21
    assert (cut[1]["turns"], cut[1]["winner"]) == (whole[1]["turns"], whole[1]["winner"])


def test_ripostes_beliefs_show_its_likeliest_bullets_and_where_it_will_drive():
    teams = [[riposte_with(load_weights(), effort=6, shields=False)], [BOTS["Surfer"]]]
    played = record_match([Side("a", teams[:1]), Side("b", teams[1:])], Conditions(), 1)["rounds"][0]
    (belief,), tank = played["beliefs"], played["tanks"][0]
    stepper = Stepper(Arenas(teams, Conditions()), int(battle_seeds(0, 1)[0]), 10)
    stepper.begin_round()
    brain, sides = stepper.arenas.variables_of(0)[0].brain[0], set()
    for shown in belief["waves"]:
        while stepper.arena.battle.time < shown["turns"][0]:
            stepper.play_turn()
        slot = (brain.scout.incoming.shots - 1) % SHOTS
        danger = brain.danger.forecasts[slot].density * brain.scout.light[slot].reshape(BINS, -1).mean(axis=1)
        wave, levels = brain.scout.incoming.waves[slot], shown["dangers"][0]["levels"]
        off = wrap(np.degrees(heading_of_factor(wave, factor_at(danger.argmax() + 0.5))) - shown["heading"])
        assert levels[int((off / shown["spread"] + 1) / 2 * len(levels))] == max(levels) > "0"
        sides.add(wave.side)
    assert sides == {-1, 1}
    misses = [
        np.hypot(route["x"][point] - tank["x"][turn], route["y"][point] - tank["y"][turn])
        for route in belief["routes"]
        for point, turn in enumerate(range(route["turns"][0], route["turns"][1] + 1, route["step"]))
    ]
    assert len(misses) > len(belief["routes"]) > 10 and max(misses) < ROUTE_TOLERANCE


def test_bots_have_no_beliefs_and_classic_rules_no_count_of_shells():
    played = record_match([Side("a", [[WALLS]]), Side("a", [[FIRE]])], Conditions(), 1)["rounds"][0]
    assert [side["name"] for side in played["sides"]] == ["a #1", "a #2"]
    assert played["beliefs"] == []
    assert [(tank["name"], tank["shells"]) for tank in played["tanks"]] == [("Walls", None), ("Fire", None)]
