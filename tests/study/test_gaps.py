"""Adapting to unseen opponents in a few rounds, beside specialists."""

import pytest

import counterplay
from counterplay import InputError, load_study, run_study
from counterplay.study.folder import StudyFolder
from counterplay.study.job import Job, run_job
from counterplay.study.results import JobResult

STUDY = """
rounds = 8
seeds = 2
[settings]
opponents = ["Fire"]
field = "400x400"
hidden_sizes = [8]
episodes_per_update = 4
[evaluation]
unseen = ["Walls", "Crazy"]
adapt_rounds = 1
scored_rounds = 1
tactics_rounds = 0
few_rounds = { after = [1, 3], battles = 2, specialists = "PPO", specialist_rounds = 4 }
[entries.PPO]
[entries.MAML]
[entries.adaptive]
"""
# The share in percent: unadapted, and gained in each round of adapting. Memory is no generalist.
TRUTH = {"PPO": (40, 0), "MAML": (50, 5), "adaptive": (60, 10)}


def scores(unadapted, adapted):
    return {
        mode: {"paper_score": share, "points": share, "opponent_points": 100 - share, "win_rate": 0}
        for mode, share in (("unadapted", unadapted), ("adapted", adapted))
    }


def made_up(study, name):
    share, gain = TRUTH[name]
    counts = dict.fromkeys(["pincer", "edge"], dict.fromkeys(["ahead", "behind"], (0, 0)))
    return JobResult(
        checkpoints={
            rounds: dict.fromkeys(["Fire", *study.unseen], scores(50, 50)) for rounds in study.checkpoints
        },
        periods=[],
        task_weights={},
        tactics={"trained": counts, "untrained": counts},
        seconds={"training": 1, "evaluation": 1},
        versions={},
        few_rounds={
            after: dict.fromkeys(study.unseen, scores(share, share + after * gain)) for after in (1, 3)
        },
        specialists={after: {"Walls": scores(80, 0), "Crazy": scores(100, 0)} for after in (1, 3)}
        if name == "PPO"
        else {},
    )


def test_the_part_of_the_gap_that_each_entry_closes(study_from, tmp_path, cli):
    study, folder = study_from(STUDY), StudyFolder(tmp_path / "out")
    with folder.claimed(study):
        for entry in study.entries:
            for seed in entry.seeds:
                folder.save(entry.name, seed, made_up(study, entry.name))
    gaps = run_study(study, folder.path).summary["few_rounds"]
    assert gaps["generalist"]["name"] == "MAML"
    assert [stage["mean"] for stage in gaps["gap"]] == pytest.approx([0.4, 0.4])
    closed = [stage["mean"] for entry in gaps["entries"] for stage in entry["closed"]]
    assert closed == pytest.approx([-0.25, -0.25, 0.125, 0.375, 0.5, 1])
    assert "Part of the gap closed" in (folder.path / "report.html").read_text()
    folder.save("PPO", 0, made_up(study, "MAML"))
    assert "is not a result of this study" in cli("study", tmp_path / "study.toml", "--out", folder.path).err


def test_each_specialist_trains_on_its_one_opponent(study_from, tmp_path):
    study = study_from(STUDY)
    result = run_job(Job.of(study, study.entries[0], 0), tmp_path / "runs" / "a")
    for number, name in enumerate(study.unseen, 1):
        run = counterplay.load_run(tmp_path / "runs" / f"a-specialist-{number}")
        assert [list(update["tasks"]) for update in run.metrics()] == [[name]]
    assert list(result.few_rounds) == list(result.specialists) == [1, 3]
    assert result.few_rounds[1] != result.few_rounds[3] != result.specialists[3]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('["Walls", "Crazy"]', "[]", "there are none"),
        ('specialists = "PPO"', 'specialists = "DQN"', "one of the entries: PPO, MAML"),
        ("[settings]", "[settings]\nmemory = true", "an entry without memory"),
        ("[1, 3]", "[3, 3]", "must rise"),
    ],
)
def test_faults_are_named(study_from, old, new, message):
    with pytest.raises(InputError, match=message):
        study_from(STUDY.replace(old, new))


def test_the_published_study_scores_members_that_it_never_trains_on():
    study = load_study("Adaptation")
    assert study.evaluation.few_rounds.after == (1, 3, 10)
    assert sorted(study.opponents + study.unseen) == [f"Quirk{number}" for number in range(1, 10)]
