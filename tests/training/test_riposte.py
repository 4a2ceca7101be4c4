"""The method `riposte`, on runs of a few short duels."""

import json
import shutil

import numpy as np
import pytest

import counterplay
from counterplay.core.errors import InputError
from counterplay.tanks.brain.riposte.weights import flatten, initial_weights, load_weights
from counterplay.tanks.engine.setup import Conditions
from counterplay.tanks.play.match import play_logged
from counterplay.training.entrants import parse_sides
from counterplay.training.report import write_report
from counterplay.training.teams import choose_settings

SMALL = {"team_size": 1, "field": "400x400", "fit_waves": 16, "fit_entries": (16, 32, 8), "threads": 1}
LEAGUE = SMALL | {"rounds": 8, "battle_rounds": 1, "battles_per_update": 2, "replay_battles": 3, "effort": 2}


def contents(folder):
    return {
        path.relative_to(folder): path.read_bytes() for path in folder.rglob("*.*") if path.name != ".lock"
    }


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return counterplay.train(out=tmp_path_factory.mktemp("riposte"), keep_policies=1, **LEAGUE)


@pytest.fixture(scope="module")
def logs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("logs")
    play_logged(parse_sides(["Walls", "SpinBot"]), Conditions(), 5)[0].save(folder / "kept.battle")
    return folder


def test_the_default_is_riposte_in_a_league_without_surfer(run, tmp_path):
    assert run.settings.method == "riposte" and run.rounds == 8
    assert [(update["episodes"], update["samples"]) for update in run.metrics()] == [
        (2, 0), (4, 40), (6, 80), (8, 120), (8, 160),
    ]  # fmt: skip
    league = run.metrics()[-2]["league"]["chances"]
    assert {"self@0", "self@4", "self, aiming head-on", "Walls"} <= league.keys()
    met = [name for update in run.metrics()[:-1] for name in update["league"]["played"]]
    assert met.count("random dummies") == 3
    assert not any("Surfer" in name for name in league)
    np.testing.assert_equal(run.folder.parameters(0), flatten(initial_weights(0)))
    np.testing.assert_equal(run.folder.parameters(8), run.parameters)
    assert not (run.path / "battles").exists()
    assert choose_settings({"controls": "raw"}, tmp_path).method == "ppo"


def test_a_kill_at_any_update_changes_no_byte_on_any_number_of_threads(run, tmp_path, monkeypatch):
    live, wrecks = tmp_path / "live", []
    append = type(run.folder).append_metrics

    def wreck(folder, metrics):
        """The update's battles are written, and its checkpoint is not."""
        if metrics["updates"] in (3, 5):
            wrecks.append(shutil.copytree(live, tmp_path / str(len(wrecks))))
        return append(folder, metrics)

    with monkeypatch.context() as patch:
        patch.setattr(type(run.folder), "append_metrics", wreck)
        patch.setattr(
            "counterplay.training.loop.time",
            type("Clock", (), {"monotonic": iter(range(0, 999, 9)).__next__}),
        )
        counterplay.train(out=live, keep_policies=1, **LEAGUE | {"threads": 3})
    assert [counterplay.load_run(one).rounds for one in wrecks] == [4, 8]
    assert [len(list(one.glob("battles/*"))) for one in wrecks] == [5, 3]
    for folder in wrecks:
        counterplay.train(out=folder, keep_policies=1, **LEAGUE)
    assert contents(live) == contents(wrecks[0]) == contents(wrecks[1]) == contents(run.path)


def test_a_finished_run_trains_on(run, tmp_path):
    out = shutil.copytree(run.path, tmp_path / "run")
    longer = counterplay.train(out=out, keep_policies=1, **LEAGUE | {"rounds": 10})
    assert longer.metrics()[:5] == run.metrics() and longer.metrics()[-1]["samples"] == 200
    assert not np.array_equal(longer.parameters["gun/first"], run.parameters["gun/first"])
    with pytest.raises(InputError, match="holds a run of the method riposte, not ppo"):
        counterplay.train(out=out, method="ppo")


def test_logs_alone_teach_both_predictors(logs, tmp_path):
    def train(steps):
        return counterplay.train(out=tmp_path, rounds=0, logs=logs, fit_steps=steps, **SMALL)

    train(20)
    first, second = (update["learning"] for update in train(200).metrics())
    assert all(second[gain] > first[gain] + 0.1 for gain in ("gun_gain", "danger_gain"))
    shutil.copy(logs / "kept.battle", logs / "more.battle")
    with pytest.raises(InputError, match="the list of logs"):
        train(300)


def test_a_damaged_log_is_named_and_the_folder_stays_free(tmp_path):
    (tmp_path / "bad.battle").write_text("no")
    with pytest.raises(InputError, match=r"bad\.battle is cut short"):
        counterplay.train(out=tmp_path / "run", logs=tmp_path / "bad.battle", **LEAGUE)
    assert contents(tmp_path / "run") == {}


def test_a_run_starts_from_riposte_or_from_another(run, tmp_path):
    for number, (source, weights) in enumerate([("riposte", flatten(load_weights())), (run, run.parameters)]):
        idle = LEAGUE | {"rounds": 1, "fit_steps": 0, "opponents": "Fire"}
        started = counterplay.train(out=tmp_path / str(number), start_from=source, **idle)
        np.testing.assert_equal(started.parameters, weights)


def test_a_changed_run_is_noticed_as_an_opponent(run, tmp_path):
    rival = shutil.copytree(run.path, tmp_path / "rival")
    against = LEAGUE | {"out": tmp_path / "run", "rounds": 1, "opponents": [rival]}
    counterplay.train(**against)
    counterplay.train(**against)
    counterplay.train(out=rival, keep_policies=1, **LEAGUE | {"rounds": 9})
    with pytest.raises(InputError, match=r"the content of .*rival"):
        counterplay.train(**against)


def test_the_table_and_report_lead_with_the_strong_opponent(cli, run, tmp_path):
    out = shutil.copytree(run.path, tmp_path / "run")
    outcome = cli("evaluate", out, "--opponents", "Fire", "Surfer", "--rounds", 1, "--json")
    surfer, fire = json.loads(outcome.out)["opponents"]
    assert [(one["name"], one["strong"], one["seen"]) for one in (surfer, fire)] == [
        ("Surfer", True, False),
        ("Fire", False, True),
    ]
    assert len({surfer[policy]["score"]["mean"] for policy in ("trained", "untrained", "unadapted")}) == 3
    evaluation = counterplay.evaluate(out, opponents=["Fire", "Surfer"], rounds=1, adapting=None)
    page = write_report(evaluation.run, evaluation).read_text("utf-8")
    assert page.index("Strong opponents") < page.index("Seen in training") < page.index("Gain in log-lik")


def test_a_run_battles_with_its_own_weights_and_takes_no_observations(run):
    own = counterplay.battle(run, "Fire", rounds=1).tally
    assert np.array_equal(own, counterplay.battle(run.driver(run.parameters), "Fire", rounds=1).tally)
    assert not np.array_equal(
        own, counterplay.battle(run.driver(run.folder.parameters(0)), "Fire", rounds=1).tally
    )
    with pytest.raises(InputError, match="takes no observation"):
        run.act(np.zeros(72))
