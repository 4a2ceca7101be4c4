"""Summaries, tables and the page, from made-up results whose right answers are known."""

import csv
import itertools

import numpy as np
import pytest
from scipy import stats

from counterplay import load_study, run_study
from counterplay.core.intervals import Estimate
from counterplay.study.folder import StudyFolder
from counterplay.study.measures import Measures
from counterplay.study.results import JobResult
from counterplay.study.statistics import aim_verdict

MARKUP, FORMULA = "<img src=x onerror=alert(1)>$^$", "=1+1"
STUDY = f"""
title = "</title><script>alert(1)</script>"
rounds = 1000
seeds = 9
checkpoints = [500, 900]
targets = [150]
[settings]
opponents = ["Walls", "Fire"]
[evaluation]
unseen = ["Tracker"]
[entries.PPO]
[entries."{MARKUP}"]
method = "maml"
[entries."{FORMULA}"]
method = "mwl-maml"
[entries.other]
method = "mwl-maml"
weighting = "trajectory"
seeds = 2
ranked = false
"""
# The converged score of seed 4, and what adapting adds to it.
TRUTH = {"PPO": (200, -50), MARKUP: (250, 10), FORMULA: (290, 10), "other": (500, 0)}


def made_up(name, seed, gain=None):
    level, gain = TRUTH[name][0], gain or TRUTH[name][1]

    def scores(rounds, offset):
        base = level * min(rounds / 900, 1) + offset + seed - 4
        figures = {"points": 300, "opponent_points": 100, "win_rate": 0.5}
        return {
            "adapted": {"paper_score": base + gain, **figures},
            "unadapted": {"paper_score": base, **figures},
        }

    counts = {"pincer": {"ahead": (1, 4), "behind": (0, 0)}, "edge": {"ahead": (1, 2), "behind": (seed, 10)}}
    offsets = {"Walls": -20, "Fire": 20, "Tracker": 70}
    return JobResult(
        checkpoints={
            rounds: {bot: scores(rounds, offset) for bot, offset in offsets.items()}
            for rounds in (0, 500, 900, 1000)
        },
        periods=[0] * 8 + [level - 1000 / level, level + 1000 / level],
        task_weights={100: {"Walls": 0.5, "Fire": 0.5}, 1000: {"Walls": 0.7, "Fire": 0.3}}
        if name == FORMULA
        else {},
        tactics={"trained": counts, "untrained": counts},
        seconds={"training": 1, "evaluation": 1},
        versions={"counterplay": "0"},
    )


@pytest.fixture(scope="module")
def outcome(tmp_path_factory):
    path = tmp_path_factory.mktemp("made-up") / "study.toml"
    path.write_text(STUDY)
    study, folder = load_study(path), StudyFolder(path.with_name("out"))
    with folder.claimed(study):
        for entry in study.entries:
            for seed in entry.seeds:
                folder.save(entry.name, seed, made_up(entry.name, seed))
    return run_study(study, folder.path)


def test_an_entrys_figures(outcome):
    ppo, maml, mwl, _ = outcome.summary["entries"]
    assert (ppo["credited"], maml["credited"]) == ("unadapted", "adapted")
    means = {
        "score": 200,
        "interquartile_mean": 200,
        "adaptation_gain": -50,
        "worst_opponent_score": 180,
        "unseen_score": 270,
        "score_share": 0.75,
        "opponent_deviation": 20,
        "curve_mean": 110,
        "training_mean": 200,
        "training_deviation": 5 * 2**0.5,
    }
    assert {name: ppo[name]["mean"] for name in means} == pytest.approx(means)
    assert ppo["seed_deviation"] == pytest.approx(7.5**0.5)
    interval = stats.ttest_1samp(np.arange(256, 265), 0).confidence_interval()
    assert (maml["score"]["low"], maml["score"]["high"]) == pytest.approx(tuple(interval))
    assert ppo["rounds_to_reach"][0]["rounds"] == pytest.approx(675)
    assert ppo["rounds_to_best_other"]["rounds"] is None
    best = mwl["rounds_to_best_other"]  # Not the other reading, which is the same method.
    assert (best["entry"], best["target"], best["rounds"]) == (MARKUP, 260, pytest.approx(900 * 250 / 290))
    assert mwl["task_weights"]["Walls"]["mean"] == pytest.approx([0.5, 0.7])
    trained = ppo["tactics"]["trained"]
    assert trained["edge"]["behind"]["share"]["mean"] == 0.4 and trained["pincer"]["behind"]["share"] is None


def test_a_seed_is_credited_by_the_other_seeds_alone(study_from):
    study = study_from(STUDY)

    def scores(entry, gains):
        results = {seed: made_up("PPO", 4, gain) for seed, gain in enumerate(gains)}
        return (Measures(study, study.entries[entry], results).by_seed["score"] - 200).tolist()

    assert scores(0, [30, -10, -10]) == [0, -10, -10]
    assert (scores(0, [30]), scores(1, [-30])) == ([0], [-30])
    # Where adapting makes no difference, the choice adds nothing: the better mean would add 3.75.
    assert np.mean([scores(0, gains) for gains in itertools.product([-20, 20], repeat=4)]) == 0


def test_an_unranked_entry_neither_joins_nor_shortens_the_tests(outcome):
    tests = outcome.summary["tests"]
    assert tests["mean_ranks"] == {FORMULA: 1, MARKUP: 2, "PPO": 3} and len(tests["seeds"]) == 9
    assert f"It beats {MARKUP}, PPO." in tests["statement"]


def test_the_claims(outcome):
    claims = {
        (one["entry"], one["against"], one["measure"]): (
            one["claimed"],
            one["measured"]["mean"],
            one["verdict"],
        )
        for one in outcome.summary["claims"]
    }
    assert claims[FORMULA, "PPO", "score"] == (0.487, 0.5, "holds")
    assert claims[FORMULA, "PPO", "training_mean"] == (0.487, pytest.approx(0.45), "does not hold: smaller")
    assert claims[FORMULA, MARKUP, "training_deviation"] == (-0.108, pytest.approx(250 / 290 - 1), "holds")
    assert claims["other", "PPO", "score"][1:] == (pytest.approx(300 / 196.5), "too few seeds")


def test_the_aims(outcome):
    aims = {
        (one["against"], one["measure"]): (one["measured"]["mean"], one["verdict"])
        for one in outcome.summary["aims"]
        if one["entry"] == FORMULA
    }
    assert aims["PPO", "curve_mean"] == (pytest.approx((0.55 * 290 + 10) / 110 - 1), "holds")
    assert aims[MARKUP, "worst_opponent_score"] == (pytest.approx(280 / 240 - 1), "holds")
    assert aims["PPO", "opponent_deviation"] == (0, "not shown")
    lower = Estimate(-0.2, -0.3, -0.1)
    assert [aim_verdict(sign, lower, 8) for sign in (-1, 1)] == ["holds", "does not hold: reversed"]


@pytest.mark.parametrize("name", ["results.csv", "checkpoints.csv"])
def test_a_formula_stays_text(outcome, name):
    rows = list(csv.DictReader((outcome.folder / name).read_text().splitlines()))
    assert {row["entry"] for row in rows} == {"PPO", MARKUP, f"'{FORMULA}", "other"}


def test_results_have_a_row_for_each_job_and_the_figures_are_written(outcome):
    rows = list(csv.DictReader((outcome.folder / "results.csv").read_text().splitlines()))
    assert len(rows) == 29 and [float(row["score"]) for row in rows[:9]] == list(range(196, 205))
    for name in ("learning-curves.png", "critical-difference.png"):
        assert (outcome.folder / name).read_bytes().startswith(b"\x89PNG")


def test_the_page_keeps_names_as_text_and_fits_a_phone(outcome, open_page, check_legible):
    page = open_page(outcome.folder / "report.html", viewport={"width": 390, "height": 800})
    assert page.locator("img, script").count() == 0
    assert page.locator("h1").inner_text() == "</title><script>alert(1)</script>"
    assert page.get_by_role("rowheader", name=MARKUP, exact=True).count() > 0
    assert page.locator("h2").count() == 9
    page.get_by_text("Settings, times and versions").click()
    assert page.get_by_text('weighting = "trajectory"').is_visible()
    check_legible(page)
    for title in ("Score share", FORMULA):
        assert "%" in page.get_by_role("img", name=title, exact=True).text_content()
