import counterplay
from counterplay.tanks.play.battle_log import BattleLog


def test_riposte_trains_against_a_jar_and_keeps_the_battle_and_evaluate_faces_it(make_jar, tmp_path):
    jar = make_jar("Shooter")
    small = {"team_size": 1, "field": "400x400", "fit_waves": 16, "fit_entries": (16, 32, 8), "threads": 1}
    run = counterplay.train(out=tmp_path / "run", opponents=[jar], rounds=1, **small)
    (kept,) = run.path.glob("battles/*.battle")
    assert (BattleLog.load(kept).rules, run.settings.rules) == ("classic", "paper")
    assert run.metrics()[-1]["learning"]["gun_gain"] > 0
    network = counterplay.train(out=tmp_path / "ppo", method="ppo", rounds=4, team_size=1, field="400x400")
    real, native = counterplay.evaluate(network, opponents=["Fire", jar], rounds=1, adapting=None).matchups
    assert (real.in_real_game, real.strong, native.in_real_game) == (True, True, False)
    assert real.results["scripted"].sides[0].bullet_damage > 0
