"""Studies on tasks other than the tank game."""

import csv
from concurrent.futures import ThreadPoolExecutor

import pytest

from counterplay import InputError, run_study
from counterplay.learn import LearnSettings, Navigation, initial_parameters
from counterplay.study import running
from counterplay.study.definition import Evaluation
from counterplay.study.families import examine_tasks

STUDY = """
tasks = "{}"
rounds = 100
seeds = 2
checkpoints = []
[settings]
hidden_sizes = [4]
episodes_per_update = 50
tasks_per_update = 2
[evaluation]
battles = 2
adapt_rounds = 2
scored_rounds = 2
[entries.PPO]
[entries.MAML]
"""
POLES = """
from counterplay.learn import GymnasiumTasks
tasks = GymnasiumTasks({"short": "CartPole-v1", "tall": "CartPole-v1"}, max_steps=12, episodes_in_a_row=1)
"""


@pytest.mark.parametrize(
    ("tasks", "names", "sign"), [("Navigation", ["new tasks"], -1), ("poles.py", ["short", "tall"], 1)]
)
def test_a_study_of_other_tasks_has_the_same_statistics_and_report(
    study_from, tmp_path, monkeypatch, tasks, names, sign
):
    monkeypatch.setattr(running, "LocalWorkers", ThreadPoolExecutor)  # Spares each a start of JAX.
    (tmp_path / "poles.py").write_text(POLES)
    study = study_from(STUDY.format(tasks))
    outcome = run_study(study, tmp_path / "out", workers=1)
    assert not outcome.failures and len(outcome.summary["tests"]["pairs"]) == 1
    for entry in outcome.summary["entries"]:
        assert list(entry["opponents"]) == names and entry["score_share"] is None
        assert entry["score"]["low"] <= entry["score"]["mean"] <= entry["score"]["high"]
        assert sign * entry["score"]["mean"] > 5 and sign * entry["training_mean"]["mean"] > 5
    rows = list(csv.DictReader((outcome.folder / "checkpoints.csv").read_text().splitlines()))
    untrained = [row["unadapted_return"] for row in rows if row["rounds"] == "0"]
    assert untrained[: len(untrained) // 2] == untrained[len(untrained) // 2 :], "both meet the same episodes"
    page = (outcome.folder / "report.html").read_text("utf-8")
    assert "mean return of an episode" in page and "Score share" not in page and " rounds" not in page
    assert run_study(study, tmp_path / "out").reused == 4


def test_adapted_and_unadapted_episodes_are_paired():
    plan = Evaluation(battles=3, adapt_rounds=10, scored_rounds=4, tactics_rounds=0)
    parameters = initial_parameters(Navigation.spec, (4,))
    still, moved = (
        examine_tasks(
            Navigation(), LearnSettings(method="maml", inner_step_size=size), "new tasks", parameters, plan
        )
        for size in (0, 0.1)
    )
    assert still.adapted == still.unadapted == moved.unadapted
    assert moved.adapted.paper_score > moved.unadapted.paper_score


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"navigation"', '"navigaton"', "Did you mean navigation?"),
        ('"navigation"', '"empty.py"', "must define `tasks`"),
        ("battles = 2", "unseen = []", "belongs to the tank game"),
        ("hidden_sizes = [4]", "field = '400x400'", "no such setting"),
        ("entries.MAML", "entries.adaptive", "drawn afresh"),
    ],
)
def test_faults_are_named_before_any_job(study_from, tmp_path, old, new, message):
    (tmp_path / "empty.py").touch()
    with pytest.raises(InputError, match=message):
        study_from(STUDY.format("navigation").replace(old, new))
