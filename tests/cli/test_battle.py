import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import counterplay
from counterplay.tanks.bots.catalogue import find_robot
from counterplay.tanks.engine.setup import Conditions
from counterplay.tanks.play import match
from counterplay.tanks.play.arena import Arenas


def test_json_gives_each_sides_results(cli):
    outcome = cli(
        "battle", " walls , SPINBOT", "Fire,Crazy", "--rounds", 25, "--field", "1000 X 900", "--json"
    )
    result = json.loads(outcome.out)
    first, second = result["sides"]
    assert (result["rounds"], result["battles"], first["name"]) == (25, 3, "Walls,SpinBot")
    assert 25 * 500 < result["turns"] < 25 * 4000
    assert first["score_share"] == pytest.approx(first["score"] / (first["score"] + second["score"]))
    assert first["win_rate"] > 0.8
    low, high = first["intervals"]["score_share"]
    assert low < first["score_share"] < high


def test_points_against_a_duck_add_up_by_hand():
    tracker, duck = counterplay.battle("Tracker", "SittingDuck", rounds=5).sides
    # 100 damage and a fifth more for the kill, 50 for surviving and 10 for being the last.
    assert (tracker.score, tracker.paper_score, tracker.win_rate, duck.score) == pytest.approx(
        (180, 160, 1, 0)
    )


def test_the_seed_alone_decides_the_result():
    def tally(**options):
        return counterplay.battle("Corners", "Surfer", "Crazy:2", **{"rounds": 95} | options).tally.tolist()

    assert tally(threads=1) == tally(threads=2) == tally(threads=7)
    assert tally(rounds=30) == tally()[:3]
    assert tally(seed=1) != tally()


def test_a_long_battle_is_counted_whole():
    result = counterplay.battle("Walls", "Fire", rounds=530, battle_rounds=250)
    assert result.tally[:, 0, 0].tolist() == [250, 250, 30]


@pytest.mark.parametrize(("side", "battle_rounds"), [("Walls", 1), ("Walls", 30), ("Walls+Crazy", 3)])
def test_a_long_match_pools_its_battles_and_loses_none(monkeypatch, side, battle_rounds):
    def play(threads):
        rounds = 23 * battle_rounds - battle_rounds // 2
        return counterplay.battle(side, "Fire", rounds=rounds, battle_rounds=battle_rounds, threads=threads)

    monkeypatch.setattr(match, "_SEEDS_PER_BLOCK", 7)
    apart = play(1)
    monkeypatch.setattr(match, "MAX_TALLY_ROWS", 5)
    pooled = play(1)
    assert pooled.tally == pytest.approx(np.add.reduceat(apart.tally, range(0, 23, 5)))
    assert pooled.tally.tolist() == play(3).tally.tolist()
    assert (pooled.to_json()["battles"], pooled.picks[0].tolist()) == (23, apart.picks[0].tolist())


def test_every_battle_has_a_seed_of_its_own_whatever_the_matchs_length():
    seeds = match.battle_seeds(0, 25_000)
    assert len(set(seeds)) == 25_000
    assert match.battle_seeds(0, 10**7, slice(9_990, 20_010)).tolist() == seeds[9_990:20_010].tolist()


def test_a_melee_of_ten(cli):
    bots = ["Walls", "Fire", "SpinBot", "Crazy", "Tracker"] * 2
    sides = json.loads(cli("battle", *bots, "--rounds", 10, "--field", "400x400", "--json").out)["sides"]
    assert sum(side["score_share"] for side in sides) == pytest.approx(1)
    assert 0.8 <= sum(side["win_rate"] for side in sides) <= 1 + 1e-9


def test_a_bandit_learns_which_team_of_a_line_up_to_field():
    result = counterplay.battle("SittingDuck+Walls", "Fire", rounds=400, battle_rounds=200)
    duck, walls = result.picks[0]
    assert walls > 3 * duck > 0


def test_swapping_bots_in_and_out_takes_no_more_memory():
    surfer, walls = find_robot("Surfer"), find_robot("Walls")
    arenas, sizes = Arenas([[surfer], [walls]], Conditions()), set()
    for bot in [walls, surfer] * 3:
        arenas.change_side(0, [bot])
        sizes.add(arenas.memory.size)
    assert len(sizes) == 1


def test_a_side_can_change_in_mid_battle():
    result = counterplay.battle(counterplay.in_turns("Surfer", "SittingDuck"), "Tracker", rounds=20)
    assert result.picks[0].tolist() == [10, 10]
    assert result.sides[0].win_rate == 0.5


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["Wals", "Fire"], "Did you mean Walls?"),
        (["Walls"], "at least two sides"),
        (["Walls,", "Fire"], "empty name"),
        (["Walls"] * 11, "at most 10 tanks"),
        (["Walls", "Fire", "--rounds", 0], "number of rounds"),
        (["Walls", "Fire", "--field", "100x600"], "from 400 to 5,000"),
        (["Walls", "Fire", "--field", "big"], "WIDTHxHEIGHT"),
        (["Walls", "Fire", "--rules", "papr"], "Did you mean paper?"),
        (["Walls", "Fire", "--seed", -1], "seed"),
        (["Walls", "Fire", "--threads", 0], "threads"),
        (["Walls", "runs/missing"], "not a run folder"),
        (["Walls", "missing.py"], "no bot file"),
        (["Walls+Fire,Fire", "Fire"], "same number of tanks"),
    ],
)
def test_bad_input_exits_2_with_the_cause(cli, arguments, message):
    outcome = cli("battle", *arguments)
    assert outcome.code == 2
    assert message in outcome.err


@pytest.mark.parametrize(
    "arguments", [["--help"], ["train", "--help"], ["battle", "Walls", "Fire", "--rounds", "1"]]
)
def test_light_commands_load_neither_jax_nor_matplotlib(arguments):
    command = [sys.executable, "-X", "importtime", "-m", "counterplay", *arguments]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    loaded = {line.split("|")[-1].strip() for line in imports.splitlines()}
    assert "counterplay.cli" in loaded
    assert not loaded & {"jax", "matplotlib"}


def test_it_says_what_was_played_and_when_a_run_was_trained_for_something_else(cli):
    run = Path(__file__).with_name("data") / "team-format-1"
    told = cli("battle", run, "Walls:2", "--rounds", 1).out
    assert "Classic rules on 800x600" in told
    assert "trained for paper rules on 1200x1200. To match that, add --field 1200x1200 --rules paper." in told
    matched = ("--field", "1200x1200", "--rules", "paper", "--rounds", 1, "--json")
    result = json.loads(cli("battle", run, "Walls:2", *matched).out)
    assert (result["rules"], result["field"], result["remarks"]) == ("paper", "1200x1200", [])


def test_an_older_games_rules_can_be_played():
    old, new = (
        counterplay.battle("RamFire", "SpinBot", rounds=5, game_version=one) for one in ("1.9.3.9", None)
    )
    assert old.to_json()["game_version"] == "1.9.3.9"
    assert old.turns != new.turns


def test_a_bot_run_as_plain_python_leaves_the_json_alone(cli, tmp_path):
    bot = tmp_path / "talker.py"
    bot.write_text(
        "from counterplay.tanks.bots import Robot\n"
        "class Talker(Robot):\n    async def run(self):\n        print('hello')\n"
    )
    outcome = cli("battle", bot, "Walls", "--rounds", 1, "--plain-python", "--json")
    assert (json.loads(outcome.out)["rounds"], outcome.err) == (1, "hello\n")
