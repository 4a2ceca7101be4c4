import dataclasses
from types import SimpleNamespace

import numpy as np
import pytest

from counterplay import InputError, load_run, load_study
from counterplay.learn import initial_parameters
from counterplay.study import tactics
from counterplay.study.definition import Evaluation
from counterplay.study.examination import Opponents, means_of_adapting
from counterplay.study.folder import StudyFolder
from counterplay.study.job import Job, _read_updates, run_job
from counterplay.tanks.play.rounds import play_rounds
from counterplay.tanks.play.scoring import PAPER_POINTS, tally_rounds
from counterplay.training.folder import RunFolder
from counterplay.training.settings import TrainSettings

PLAN = Evaluation(battles=2, adapt_rounds=3, scored_rounds=4, tactics_rounds=0)


@pytest.fixture
def job(tiny_file):
    study = load_study(tiny_file)
    return Job.of(study, study.entries[0], 1)


def untrained(**settings):
    opponents = Opponents(TrainSettings(hidden_sizes=(8,), **settings), ["Crazy"], {})
    return opponents, initial_parameters(opponents.spec, (8,), 0)


def test_an_interrupted_job_resumes_to_the_same_result(job, finished, tmp_path, monkeypatch):
    append, played = RunFolder.append_metrics, []

    def interrupt_once(folder, metrics):
        played.append(metrics["episodes"])
        if len(played) == 3:
            raise KeyboardInterrupt
        return append(folder, metrics)

    monkeypatch.setattr(RunFolder, "append_metrics", interrupt_once)
    with pytest.raises(KeyboardInterrupt):
        run_job(job, tmp_path)
    resumed, unbroken = run_job(job, tmp_path), StudyFolder(finished.folder).result("PPO", 1)
    assert played == [40, 80, 120, 120, 160, 200]
    assert resumed.model_dump(exclude={"seconds"}) == unbroken.model_dump(exclude={"seconds"})

    np.save(tmp_path / "round-scores.npy", np.zeros(200))
    with pytest.raises(InputError, match="disagrees"):
        run_job(job, tmp_path)
    for content in (b"", b"text", (tmp_path / "round-scores.npy").read_bytes()[:-8]):
        (tmp_path / "round-scores.npy").write_bytes(content)
        with pytest.raises(InputError, match=r"round-scores\.npy.*Delete"):
            run_job(job, tmp_path)


def test_checkpoints_never_exceed_their_rounds_and_periods_cover_all_training(finished):
    folder = StudyFolder(finished.folder)
    run, result = load_run(folder.run_path("PPO", 0)), folder.result("PPO", 0)
    assert list(result.checkpoints) == [0, 100, 200] and run.folder.kept_policies() == [0, 80, 200]
    assert [list(scores) for scores in result.checkpoints.values()][1:] == [
        ["Fire", "dodger.py"],
        ["Fire", "dodger.py", "Crazy"],
    ]
    assert len(result.periods) == 2
    assert np.mean(result.periods) == pytest.approx(
        np.mean([update["mean"]["paper_score"] for update in run.metrics()])
    )
    assert list(folder.result("adaptive", 0).task_weights[200]) == ["Fire", "dodger.py"]


def test_a_run_folder_travels_with_the_job(job, finished, study_from):
    rival = f"{StudyFolder(finished.folder).run_path('PPO', 0)}:1,Fire"
    study = study_from(f"[evaluation]\nunseen = ['{rival}']\n[entries.PPO]")
    ((path, parts),) = study.files.items()
    elsewhere = rival.replace(path, "only/here")
    moved = dataclasses.replace(job, unseen=(elsewhere,), files={**job.files, "only/here": parts})
    assert run_job(moved, None).checkpoints[200][elsewhere].adapted.opponent_points > 0


def test_the_files_that_a_bot_imports_travel_with_it(job, tiny_file, study_from, tmp_path):
    def study_with(stride):
        (tmp_path / "gait/strides.py").write_text(f"STRIDE = {stride}")
        return study_from("[evaluation]\nunseen = ['strider.py']\n[entries.PPO]")

    (tmp_path / "gait").mkdir()
    source = tiny_file.with_name("dodger.py").read_text().replace("100", "STRIDE")
    (tmp_path / "strider.py").write_text("from gait.strides import STRIDE" + source)
    study, folder = study_with(100), StudyFolder(tmp_path / "out")
    moved = dataclasses.replace(job, unseen=study.unseen, files={**job.files, **study.files})
    assert "strider.py" in run_job(moved, tmp_path / "runs/run").checkpoints[200]
    assert list((tmp_path / "runs").iterdir()) == [tmp_path / "runs/run"]
    with folder.claimed(study):
        pass
    with pytest.raises(InputError, match=r"gait/strides\.py has changed"), folder.claimed(study_with(50)):
        pass


def test_every_method_meets_the_same_battles_and_adapts_by_its_own_means():
    scores = {}
    for method in ("ppo", "maml"):
        opponents, parameters = untrained(method=method)
        scores[means_of_adapting(opponents.settings)] = opponents.examine("Crazy", parameters, PLAN)
    tuned, stepped = scores["PPO fine-tuning"], scores["gradient step"]
    assert tuned.unadapted == stepped.unadapted
    assert len({tuned.adapted, stepped.adapted, tuned.unadapted}) == 3
    assert untrained(seed=1)[0].examine("Crazy", parameters, PLAN).unadapted != tuned.unadapted


def test_a_step_of_nothing_changes_nothing():
    opponents, parameters = untrained(method="maml", inner_step_size=0)
    scores = opponents.examine("Crazy", parameters, PLAN)
    assert scores.adapted == scores.unadapted


def test_memory_is_scored_on_the_end_of_one_unbroken_battle():
    opponents, parameters = untrained(method="adaptive")
    arenas = opponents.arenas("Crazy", parameters)
    battles = [play_rounds(arenas.copy(), seed, 7, 7)[3:] for seed in opponents.battle_seeds("Crazy", 2)]
    expected = tally_rounds(np.concatenate(battles), arenas.sides)[:, 0, PAPER_POINTS].mean()
    scores = opponents.examine("Crazy", parameters, PLAN)
    assert scores.adapted.paper_score == pytest.approx(expected)
    assert scores.unadapted != scores.adapted


@pytest.mark.parametrize(
    ("ours", "expected"),
    [
        ([300, -300], True),
        ([300, 300j], True),
        ([300, 10 + 300j], False),
        ([300, -401], False),
        ([300], False),
    ],
)
def test_a_pincer_by_hand(ours, expected):
    assert tactics.is_pincer(ours, [5000, 0]) == expected


def test_the_edge_by_hand():
    places = [99 + 300j, 101 + 300j, 701 + 300j, 400 + 501j, 400 + 499j, 400 + 20j]
    assert tactics.count_at_edge(places, 800, 600) == 4


def test_tactics_are_counted_by_standing():
    opponents, parameters = untrained()
    arenas, seeds = opponents.arenas("Crazy", parameters), opponents.battle_seeds("Crazy", 5)
    counts = tactics.count_tactics(arenas, seeds)
    samples = list(tactics._samples(arenas, seeds))
    assert sum(tanks["time"][0] == 50 for tanks in samples) == 5
    first = [tanks["energy"][0] for tanks in samples if tanks["time"][0] == 50]
    assert [energy > 75 for energy in first] == [True, False, True, False, True]
    ahead = [tanks for tanks in samples if tanks["energy"] @ np.where(tanks["side"], -1, 1) >= 20]
    alive = [(tanks["side"] == 0).sum() for tanks in ahead]
    assert 0 < counts["edge"]["ahead"][0] < counts["edge"]["ahead"][1] == sum(alive)
    assert counts["pincer"]["ahead"][1] == alive.count(2)


def test_a_long_run_keeps_evenly_spaced_task_weights_that_end_with_its_last():
    updates = [
        {"updates": n, "episodes": 10 * n, "mean": {"paper_score": 0}, "task_weights": {"Walls": n}}
        for n in range(1, 251)
    ]
    state = SimpleNamespace(updates=len(updates))
    run = SimpleNamespace(checkpoint=lambda: SimpleNamespace(state=state), updates=lambda _: updates)
    assert _read_updates(run)[2] == {10 * n: {"Walls": n} for n in range(1, 251, 3)}
