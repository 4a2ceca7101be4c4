import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from counterplay import InputError, load_study, run_study
from counterplay.study import running
from counterplay.study.folder import StudyFolder

SAMPLE = Path(__file__).parent / "data" / "study-format-1"


@pytest.fixture
def home(finished, tmp_path):
    """A copy of the tiny study's files and of its finished folder, `out`."""
    return Path(shutil.copytree(finished.folder.parent, tmp_path / "home"))


@pytest.fixture
def started(finished, monkeypatch):
    """The jobs that run. Each returns a stored result at once, except that MAML fails on seed 0."""
    jobs, result = [], StudyFolder(finished.folder).result("PPO", 0)

    def run_job(job, folder):
        jobs.append((job.entry, job.seed))
        if jobs[-1] == ("MAML", 0):
            raise MemoryError("<b>no room</b>")
        return result

    monkeypatch.setattr(running, "run_job", run_job)
    monkeypatch.setattr(running, "LocalWorkers", ThreadPoolExecutor)
    return jobs


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def test_a_finished_study_runs_nothing_and_prints_its_summary(cli, home, started, finished):
    outcome = cli("study", home / "tiny.toml", "--out", home / "out", "--json")
    assert (outcome.code, started) == (0, [])
    assert json.loads(outcome.out) == json.loads((home / "out/summary.json").read_text()) == finished.summary
    assert finished.summary["jobs"] == {"finished": 4, "total": 4}
    assert "Too few seeds to conclude anything" in (home / "out/report.html").read_text()


def test_added_seeds_and_entries_run_alone_and_a_failure_loses_no_other(cli, home, started):
    edit(home / "tiny.toml", "[entries.PPO]", "[entries.MAML]\nseeds = 2\n[entries.PPO]")
    edit(home / "tiny.toml", "[entries.adaptive]", "[entries.adaptive]\nseeds = 2")
    outcome = cli("study", home / "tiny.toml", "--seeds", 3, "--workers", 1, "--out", home / "out")
    assert started == [("MAML", 0), ("MAML", 1), ("PPO", 2)]
    assert outcome.code == 1 and "MAML failed on seed 0: MemoryError" in outcome.err
    assert len((home / "out/results.csv").read_text().splitlines()) == 1 + 6
    assert "&lt;b&gt;no room" in (home / "out/report.html").read_text()

    again = run_study(load_study(home / "tiny.toml", seeds=3), home / "out")
    assert started[3:] == [("MAML", 0)] and again.reused == 6
    assert again.summary["tests"]["seeds"] == [1]


def test_a_study_whose_every_job_fails_says_so(cli, tmp_path, started):
    (tmp_path / "one.toml").write_text("seeds = 1\n[entries.MAML]")
    assert cli("study", tmp_path / "one.toml", "--out", tmp_path / "out").code == 1
    assert "1 of 1 jobs failed" in (tmp_path / "out/report.html").read_text()


@pytest.mark.parametrize(
    ("file", "old", "new", "message"),
    [
        ("tiny.toml", "rounds = 200", "rounds = 300", "rounds is 200 there and 300 here"),
        ("tiny.toml", "seeds = 2", "first_seed = 5", "first_seed is 0 there"),
        ("tiny.toml", "scored_rounds = 3", "scored_rounds = 4", "scored_rounds is 3 there"),
        ("tiny.toml", "[entries.PPO]", "[entries.PPO]\nclip = 0.123", "PPO's clip is"),
        ("tiny.toml", "[entries.PPO]", "", "the entry PPO has finished jobs"),
        ("dodger.py", "100", "101", "dodger.py has changed"),
        ("out/study.json", '"format": 1', '"format": 2', "Upgrade"),
        ("out/study.json", '"rounds": 200', '"rounds": 201', "damaged"),
        ("out/jobs/ppo-*/seed-0.json", '"periods": [', '"periods": [1', "damaged.*Delete it"),
        ("out/jobs/ppo-*/seed-0.json", "{", "", "damaged.*Delete it"),
    ],
)
def test_a_changed_study_or_damaged_folder_is_refused_and_left_alone(home, started, file, old, new, message):
    edit(next(home.glob(file)), old, new)
    before = {path: path.read_bytes() for path in home.glob("out/**/*.*")}
    with pytest.raises(InputError, match=message):
        run_study(home / "tiny.toml", home / "out")
    assert {path: path.read_bytes() for path in home.glob("out/**/*.*")} == before and not started


def test_another_studys_result_is_refused(home, started):
    shutil.copy(next(SAMPLE.glob("jobs/*/*")), next(home.glob("out/jobs/ppo-*")))
    with pytest.raises(InputError, match=r"seed-0\.json is not a result of this study"):
        run_study(home / "tiny.toml", home / "out")


def test_a_busy_folder_a_foreign_one_and_a_file_are_refused(home, started):
    study = load_study(home / "tiny.toml")
    with StudyFolder(home / "out").claimed(study), pytest.raises(InputError, match="Another command"):
        run_study(study, home / "out")
    for out, message in [(home, "not a study's"), (home / "dodger.py", "is a file")]:
        with pytest.raises(InputError, match=message):
            run_study(study, out)
    assert not (home / ".lock").exists()


def test_the_first_format_still_opens(tmp_path, started):
    out = shutil.copytree(SAMPLE, tmp_path / "out")
    # Every setting is spelt out, so that a change of defaults does not make it another study.
    settings = json.loads((out / "study.json").read_text())["content"]["entries"]["PPO"]
    lines = [f"{key} = {json.dumps(value)}" for key, value in settings.items() if value is not None]
    (tmp_path / "old.toml").write_text((out / "study.toml").read_text() + "\n".join(["[settings]", *lines]))
    outcome = run_study(tmp_path / "old.toml", out)
    assert not started and outcome.summary["entries"][0]["score"]["mean"] == pytest.approx(308.4)
