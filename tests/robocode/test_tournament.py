import json

import counterplay
from counterplay.robocode import game
from counterplay.tanks.play.battle_log import BattleLog
from tests.log_checks import assert_follows_the_rules


def test_skipping_and_crashing_are_counted_for_each_side_and_logs_are_kept(make_jar, cli, tmp_path):
    jar = make_jar("Shooter", "Crasher")
    slow, crashing = f"{jar}:guest.Shooter", f"{jar}:guest.Crasher"
    terms = (
        "--engine",
        "robocode",
        "--thinking-ms",
        2,
        "--battles",
        1,
        "--battle-rounds",
        2,
        "--field",
        "400x400",
    )
    outcome = cli(
        "tournament", slow, crashing, "--against", "TrackFire", *terms, "--keep", tmp_path / "logs", "--json"
    )
    result = json.loads(outcome.out)
    sides = {side["name"]: side for side in result["standings"]}
    assert sides[slow]["skipped_turns"] > 10
    assert sides[slow]["thinking_share"] == sides[slow]["thinking_ms"] / 2 > sides[crashing]["thinking_share"]
    assert sides[crashing]["disabled_rounds"] >= 1
    assert any(f"DISABLED {crashing}" in remark for remark in result["remarks"])
    assert any(f"{slow} skipped" in remark for remark in result["remarks"])
    logs = [*map(BattleLog.load, (tmp_path / "logs").iterdir())]
    assert sorted(log.names[0] for log in logs) == ["guest.Crasher 1.0", "guest.Shooter 1.0"]
    for log in logs:
        assert_follows_the_rules(log)


def test_a_robot_that_never_comes_back_skips_all_its_turns(make_jar):
    terms = {"battles": 1, "battle_rounds": 1, "field": "400x400", "thinking_ms": 1}
    result = counterplay.tournament(make_jar("Stuck"), against="TrackFire", engine="robocode", **terms)
    assert result.standings[0].skipped_turns > 50


def test_the_game_measures_its_own_limit(install):
    assert 1e-4 < game.measure_thinking_time(install) < 1
