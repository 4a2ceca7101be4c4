from pathlib import Path

import pytest

from counterplay import InputError, load_study
from counterplay.study.schedule import converged_checkpoints, converged_periods

ENTRY = "\n[entries.PPO]\n"


def test_paper_is_the_papers_protocol():
    study = load_study(" Paper ")
    ranked = [entry.settings for entry in study.entries if entry.ranked]
    assert [one.method for one in ranked] == ["ppo", "maml", "e-maml", "mwl-maml", "adaptive"]
    assert {(one.episodes, one.field, one.rules, one.team_size) for one in ranked} == {
        (50_000, "1200x1200", "paper", 2)
    }
    readings = {entry.settings.weighting for entry in study.entries if entry.settings.method == "mwl-maml"}
    assert readings == {"task", "trajectory"}
    assert (len(study.seeds), len(study.opponents), len(study.unseen)) == (10, 5, 7)
    assert sum(point <= 5000 for point in study.checkpoints) >= 10
    assert converged_checkpoints(study.checkpoints) == [42_500, 45_000, 47_500, 50_000]
    assert converged_periods(500) == 100


def test_paper_raw_is_the_same_game_on_the_games_own_orders():
    study, game = load_study(" Paper_Raw"), {"opponents", "rules", "field", "team_size", "reward", "episodes"}
    assert [entry.settings.method for entry in study.entries] == ["ppo", "maml", "e-maml", "mwl-maml"]
    for entry in study.entries:
        assert entry.settings.controls == "held" and len(entry.seeds) >= 8
        assert entry.settings.model_dump(include=game) == load_study("paper").entries[0].settings.model_dump(
            include=game
        )


def test_the_example_loads():
    study = load_study(Path(__file__).parents[2] / "examples" / "study.toml")
    assert [entry.seeds for entry in study.entries] == [range(100, 108)] * 4 + [range(100, 103)]


def test_an_entry_overrides_shared_settings_and_flags_override_the_file(study_from):
    text = "checkpoints = [900, 50]\n[settings]\nclip = 0.3\n[entries.PPO]\n"
    text += "[entries.MAML]\nclip = 0.1\nseeds = 5"
    study = study_from(text, rounds=300, seeds=3)
    assert [(entry.settings.clip, entry.settings.episodes, len(entry.seeds)) for entry in study.entries] == [
        (0.3, 300, 3),
        (0.1, 300, 3),
    ]
    assert study.checkpoints == (0, 50, 300)


def test_a_file_as_windows_saves_it(study_from):
    clean = study_from('[settings]\nopponents = ["Walls,Fire"]\n[entries.a]\nmethod = "e-maml"\n')
    typed = '[settings]\r\nopponents = [" walls, FIRE"]\r\n[entries.a]\r\nmethod = " E-MAML "\r\n'
    assert study_from(typed.encode("utf-8-sig")) == clean


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("seedz = 3" + ENTRY, "seedz = 3: no such setting. Did you mean seeds"),
        ("seeds = 0" + ENTRY, "seeds = 0"),
        ("seeds = true" + ENTRY, "seeds = True"),
        ("seeds = 1_000_000_000" + ENTRY, "less than or equal to 1000"),
        ("seeds = 1000" + "".join(f"\n[entries.e{n}]\nmethod='ppo'" for n in range(11)), "number of jobs"),
        ("rounds = 100\ncheckpoints = [200]" + ENTRY, "checkpoints must be from 0 to 100"),
        ("rounds = 100", "needs entries"),
        ("[settings]\nseed = 3" + ENTRY, "Set first_seed"),
        ("[settings]\nclipp = 0.1" + ENTRY, r"\[settings\].*Did you mean clip"),
        ("[settings]\nopponents = ['Wals']" + ENTRY, "Did you mean Walls"),
        ("[settings]\nopponents = ['absent.py']" + ENTRY, "no bot file"),
        ("[settings]\nopponents = ['Walls,Fire,Fire']" + ENTRY, "has 3 tanks"),
        (f"[settings]\nopponents = ['{'x' * 300}']" + ENTRY, "too long"),
        (ENTRY + "hidden_sizes = [4096, 4096]", "entry 'PPO'.*number of weights"),
        ("[evaluation]\nadapt_rounds = 1000" + ENTRY + "turn_limit = 99999\nperiod = 2", "adapt_rounds.*GiB"),
        ("[evaluation]\nbatles = 3" + ENTRY, r"\[evaluation\].*Did you mean battles"),
        ("[evaluation]\nunseen = ['walls']" + ENTRY, "PPO trains on it"),
        ("[evaluation]\nopponents = []" + ENTRY, "opponents is empty"),
        (ENTRY + "rankd = false", "entry 'PPO'.*Did you mean ranked"),
        (ENTRY + "learning_rate = -1", "learning_rate = -1"),
        (ENTRY + "rounds = 5", "whole study's"),
        (ENTRY + "field = '800x600'", "one game"),
        (ENTRY + "seeds = 11", "only 10"),
        ("[entries.mine]", "Unknown method 'mine'"),
        ('[entries."a\\nb"]\nmethod = "ppo"', "printable"),
        ("seeds = ", "not valid TOML"),
        (ENTRY.encode("utf-16"), "Save it as UTF-8"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_faults_are_named(study_from, text, message):
    with pytest.raises(InputError, match=message):
        study_from(text)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["papr"], "no study file"),
        (["paper", "--rounds", 0], "rounds = 0"),
        (["paper", "--seeds", 10**9], "seeds = 1000000000"),
        (["paper", "--workers", 0], "number of workers"),
        (["paper", "--scheduler", " "], "address is empty"),
    ],
)
def test_bad_commands_exit_2_and_make_nothing(cli, tmp_path, arguments, message):
    outcome = cli("study", *arguments, "--out", tmp_path / "out")
    assert outcome.code == 2 and message in outcome.err
    assert not (tmp_path / "out").exists()


def test_a_bot_that_needs_more_than_travels_is_named_before_any_job(study_from, tiny_file, tmp_path):
    opening = "import pathlib\npathlib.Path(__file__).with_name('notes.txt').read_text()\n"
    (tmp_path / "reader.py").write_text(opening + tiny_file.with_name("dodger.py").read_text())
    (tmp_path / "notes.txt").touch()
    with pytest.raises(InputError, match=r"A job gets a copy of reader\.py.*notes\.txt"):
        study_from("[evaluation]\nunseen = ['reader.py']" + ENTRY)


def test_a_bot_with_a_mistake_is_named_before_any_job(study_from, tiny_file, tmp_path):
    (tmp_path / "bad.py").write_text(tiny_file.with_name("dodger.py").read_text().replace("drive", "fly"))
    with pytest.raises(InputError, match=r"there is no self\.fly"):
        study_from("[evaluation]\nunseen = ['bad.py']" + ENTRY)


def test_a_list_sweeps_a_setting(study_from):
    study = study_from(
        "[settings]\nepochs = [2, 3]\nopponents = ['Walls', 'Fire']\n"
        "[entries.PPO]\nhidden_sizes = [[4], [4, 4]]\n[entries.MAML]\nepochs = 1\nhidden_sizes = [4, 5]"
    )
    assert [(one.name, one.settings.epochs, one.settings.hidden_sizes) for one in study.entries] == [
        ("PPO (epochs=2, hidden_sizes=[4])", 2, (4,)),
        ("PPO (epochs=2, hidden_sizes=[4, 4])", 2, (4, 4)),
        ("PPO (epochs=3, hidden_sizes=[4])", 3, (4,)),
        ("PPO (epochs=3, hidden_sizes=[4, 4])", 3, (4, 4)),
        ("MAML", 1, (4, 5)),
    ]
    wide = "".join(f"{key} = {list(range(8, 108))}\n" for key in ("epochs", "minibatch_size", "period"))
    for keys, message in (
        ("clip = []", "at least one"),
        ("epochs = [1, 0]", "epochs = 0"),
        (wide, "1000000"),
    ):
        with pytest.raises(InputError, match=message):
            study_from(f"[entries.PPO]\n{keys}")
