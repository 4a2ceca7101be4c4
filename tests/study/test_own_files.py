"""A researcher's own method and reward, through `train`, `train_tasks` and a study."""

import shutil
from pathlib import Path

import numpy as np
import pytest

import counterplay
from counterplay import InputError
from counterplay.learn import LearnSettings, Navigation, Request, initial_parameters
from counterplay.study.job import Job, run_job
from counterplay.training.settings import TrainSettings
from counterplay.training.tank_tasks import TankTasks
from counterplay.training.teams import choose_settings

METHOD = """
from counterplay.learn import PPO, Settings
from turns import whose_turn

class InTurn(PPO):
    class Options(Settings):
        stay: int = 1

    def choose_tasks(self, state, update):
        return [(whose_turn(state.updates, self.options.stay), update.episodes)]
"""
REWARD = "def reward(steps):\n    return steps.seen.own.energy + 10 * (steps.is_last & steps.round_won)\n"
TINY = {"episodes_per_update": 4, "field": "400x400", "hidden_sizes": [8], "opponents": "Walls Fire"}
STUDY = """
rounds = 16
seeds = 1
[settings]
opponents = ["Walls", "Fire", "self"]
field = "400x400"
hidden_sizes = [8]
episodes_per_update = 4
[evaluation]
unseen = []
adapt_rounds = 1
scored_rounds = 1
tactics_rounds = 0
[entries.mine]
method = "in_turn.py"
reward = "alive.py"
stay = 2
"""


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("in_turn.py").write_text(METHOD)
    Path("turns.py").write_text("def whose_turn(update, stay):\n    return update // stay % 2\n")
    Path("alive.py").write_text(REWARD)


def met(run):
    return [name for update in run.metrics() for name in update["tasks"]]


def test_a_method_in_a_file_trains_with_its_own_settings_and_must_not_change(cli):
    def train(**changes):
        return counterplay.train(out="run", **{"method": "in_turn.py", "rounds": 16} | TINY | changes)

    assert met(train(stay=2)) == ["Walls", "Walls", "Fire", "Fire"]
    Path("in_turn.py").write_text(METHOD + "# A comment changes nothing.\n")
    assert train(method=Path("./in_turn.py"), options={"stay": "2"}).settings.options == {"stay": 2}
    assert (
        "stay is 2 there and 3 here"
        in cli("train", "--out", "run", "--method", "in_turn.py", "--options", "stay", 3).err
    )
    with pytest.raises(InputError, match="If you trust it"):
        train(method=None)
    Path("turns.py").write_text("whose_turn = None")
    with pytest.raises(InputError, match=r"the code of in_turn\.py"):
        train(stay=2)
    Path("in_turn.py").write_text("raise SystemExit")
    assert counterplay.battle("run", "Fire,Fire", rounds=1).rounds == 1


def test_train_is_quick_by_default_for_its_own_ppo_alone_and_a_run_goes_on_as_it_began():
    def chosen(**given):
        settings = choose_settings(given, "run")
        return settings.overlap, settings.epochs

    assert (chosen(method="ppo"), chosen(method="in_turn.py")) == ((True, 1), (False, 4))
    counterplay.train(out="run", method="ppo", rounds=4, overlap=False, epochs=3, **TINY)
    assert (chosen(), chosen(epochs=2)) == ((False, 3), (False, 2))


def test_it_trains_on_any_tasks():
    tasks = type("TwoGoals", (Navigation,), {"names": ("near", "far")})()
    settings = LearnSettings(method="in_turn.py", episodes=12, episodes_per_update=4, hidden_sizes=(4,))
    assert met(counterplay.train_tasks(tasks, settings, "run")) == ["near", "far", "near"]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("stay: int", "stays: int", "stay = 2: no such setting. Did you mean stays?"),
        ("stay: int = 1", "stay: int = 1\n        clip: float = 1", "cannot have clip"),
        ("(PPO)", "", "one subclass of counterplay.learn.Learner, and defines 0"),
        ("PPO", "Learner", "must define `improve`"),
        ("from turns", "from tunrs", "fails to load at line 3"),
    ],
)
def test_a_fault_in_the_file_is_named_before_any_work(study_from, old, new, message):
    Path("in_turn.py").write_text(METHOD.replace(old, new))
    for start in (
        lambda: study_from(STUDY),
        lambda: counterplay.train(out="run", method="in_turn.py", stay=2),
    ):
        with pytest.raises(InputError, match=message):
            start()
    assert not Path("run").exists()


def test_a_reward_in_a_file_sees_each_step():
    tasks = TankTasks(TrainSettings(**TINY, reward="alive.py", team_size=1), ["Fire"], threads=1)
    (batch,) = tasks.collect([Request(0, initial_parameters(tasks.spec, (8,)), 12, 0)])
    expected = batch.observations[:, 0].copy()
    expected[batch.lengths.cumsum() - 1] += 10 * batch.statistics["won"].astype(np.float32)
    assert batch.statistics["won"].sum() > 0 and np.array_equal(batch.rewards, expected)
    Path("alive.py").write_text("def reward(steps):\n    return 1\n")
    with pytest.raises(InputError, match="must give a number for each"):
        counterplay.train(out="run", rounds=4, reward="alive.py", **TINY)


def test_both_travel_with_a_studys_job(study_from, tmp_path, monkeypatch):
    study = study_from(STUDY)
    assert study.opponents == ("Walls", "Fire")
    job = Job.of(study, study.entries[0], 0)
    for name in ("in_turn.py", "turns.py", "alive.py"):
        Path(name).unlink()
    run_job(job, tmp_path / "runs" / "a")
    run = counterplay.load_run(tmp_path / "runs" / "a")
    assert met(run) == ["Walls", "Walls", "Fire", "Fire"] and run.metrics()[0]["mean"]["return"] > 20


def test_a_studys_entry_starts_from_a_run_that_travels_too(study_from, tmp_path):
    source = counterplay.train(out="source", rounds=4, seed=7, **TINY)
    study = study_from(STUDY + 'from = "source"')
    shutil.rmtree("source")
    run_job(Job.of(study, study.entries[0], 0), tmp_path / "runs" / "a")
    np.testing.assert_equal(counterplay.RunFolder(tmp_path / "runs" / "a").parameters(0), source.parameters)
