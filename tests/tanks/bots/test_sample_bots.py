import csv
import math
from pathlib import Path

import pytest

import counterplay
from counterplay.tanks.bots.catalogue import find_robot
from counterplay.tanks.conformance.traces import read_trace
from counterplay.tanks.conformance.verify import conditions_of, follow, take_positions
from counterplay.tanks.engine.setup import Conditions
from counterplay.tanks.play.arena import Arenas
from counterplay.tanks.play.stepping import Stepper

DATA = Path(__file__).parent.parent / "data"
ROWS = [row for table in sorted(DATA.glob("*.csv")) for row in csv.DictReader(table.read_text().splitlines())]


@pytest.mark.parametrize("path", sorted(DATA.glob("sample-rounds/*")), ids=lambda path: path.name)
def test_bots_play_a_recorded_round_turn_for_turn(path):
    trace, sides = read_trace(path), {}
    for robot, side in zip(trace.robots, trace.sides, strict=True):
        sides.setdefault(side, []).append(find_robot(robot.name))
    stepper = Stepper(Arenas(list(sides.values()), conditions_of(trace)), 0, 1)
    stepper.begin_round()
    take_positions(stepper.arena.battle, trace)
    stepper.restart_drivers()
    turns = trace.turns[: trace.decided_turn]
    assert follow(trace, turns, stepper.arena.battle, lambda _: stepper.play_turn(), events=False) is None


@pytest.mark.parametrize("row", ROWS, ids=lambda row: f"{row['bot_a']}-{row['bot_b']}")
def test_long_battles_agree_with_the_real_game(row):
    sides = [row[key].replace("teams.Two", "").replace("*", ":2") for key in ("bot_a", "bot_b")]
    theirs, rounds = int(row["rounds"]), 2 * int(row["rounds"])
    field = f"{row['width']}x{row['height']}"
    result = counterplay.battle(*sides, rounds=rounds, battle_rounds=theirs, field=field)
    # 3.5 standard errors of the difference: 57 honest comparisons all pass 97 times in 100.
    margin = 3.5 * math.sqrt(1 / theirs + 1 / rounds)
    share_spread = float(row["score_share_se"]) * math.sqrt(theirs)
    won = (result.sides[0].win_rate * rounds + float(row["win_rate_a"]) * theirs) / (rounds + theirs)
    assert result.sides[0].score_share == pytest.approx(
        float(row["score_share_a"]), abs=margin * share_spread
    )
    assert result.sides[0].win_rate == pytest.approx(
        float(row["win_rate_a"]), abs=margin * math.sqrt(won * (1 - won))
    )
    assert result.turns / rounds == pytest.approx(
        float(row["mean_turns"]), abs=margin * float(row["sd_turns"])
    )


def test_corners_tries_the_next_corner_after_each_loss_until_the_battle_ends():
    arenas, headings = Arenas([[find_robot("Corners")], [find_robot("Surfer")]], Conditions()), []
    for seed, rounds in ((3, 6), (4, 1)):
        stepper = Stepper(arenas, seed, rounds)
        for _ in range(rounds):
            stepper.begin_round()
            tank = stepper.arena.battle.tanks[0]
            headings.append(round(math.degrees(tank.heading + tank.turn_left)) % 360)
            while not stepper.arena.battle.decided:
                stepper.play_turn()
            assert not tank.alive
    assert headings == [0, 90, 180, 270, 0, 90, 0]
