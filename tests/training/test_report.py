from dataclasses import replace

import pytest

from counterplay import evaluate, train
from counterplay.core.intervals import Estimate
from counterplay.training import adapting, report
from counterplay.training.report import write_report

HOSTILE = "<img src=x onerror=alert(1)>"


@pytest.fixture(scope="module")
def evaluation(tmp_path_factory):
    out = tmp_path_factory.mktemp("runs") / HOSTILE
    small = {"rounds": 8, "episodes_per_update": 4, "field": "400x400", "threads": 1}
    run = train(out=out, method="ppo", opponents="Walls Fire", **small)
    return evaluate(run, opponents=["Walls", "Tracker"], rounds=20, adapting=None, threads=1)


def test_the_report_has_curves_the_table_and_both_replays(evaluation, open_page):
    path = write_report(evaluation.run, evaluation)
    assert path == evaluation.run.path / "report.html"
    page = open_page(path, viewport={"width": 390, "height": 800})
    assert page.locator("h1").inner_text() == HOSTILE
    assert page.locator("img").count() == 0
    assert page.locator(".plot h4").all_inner_texts() == ["All opponents", "Against Walls", "Against Fire"]
    for opponent in evaluation.to_json()["opponents"]:
        cells = page.locator("section tr", has_text=opponent["name"]).locator("td").all_inner_texts()
        shares = [opponent[policy]["score_share"]["mean"] for policy in ("trained", "untrained", "scripted")]
        assert [cell.split()[0] for cell in cells[:3]] == [f"{share:.1%}" for share in shares]
    page.wait_for_selector(".viewer[aria-busy]", state="detached")
    before, after = page.locator(".viewer").all()
    assert [one.locator(".side h4 .name").first.inner_text() for one in (before, after)] == [
        "Untrained team",
        "Trained team",
    ]
    after.get_by_label("Round", exact=True).select_option(index=1)
    after.get_by_label("Step forward").click()
    page.keyboard.press("ArrowRight")
    assert after.locator(".tank .name").last.inner_text() == "Tracker 2"
    assert [one.get_by_label("Turn", exact=True).input_value() for one in (before, after)] == ["0", "2"]
    assert page.evaluate("document.documentElement.scrollWidth") <= 390


def test_curves_start_at_the_untrained_score_on_a_log_axis(evaluation, open_page, check_legible, monkeypatch):
    drawn, draw = {}, report.curve_panels
    monkeypatch.setattr(
        report,
        "curve_panels",
        lambda panels, *rest, **how: drawn.update(panels) or draw(panels, *rest, **how),
    )
    page = open_page(write_report(evaluation.run, evaluation))
    [untrained] = [
        one.results["untrained"].sides[0] for one in evaluation.matchups if one.opponent == "Walls"
    ]
    share, won, _ = drawn["Against Walls"]
    assert list(share.x) == [0, 4]
    assert (share.mean[0], won.mean[0]) == pytest.approx((untrained.score_share, untrained.win_rate))
    assert page.locator(".plot text", has_text="(log scale)").count() == 3
    check_legible(page)


def test_adaptation_and_task_weights_are_plotted_when_there_are_any(evaluation, monkeypatch):
    run = evaluation.run
    plain = write_report(run, evaluation).read_text(encoding="utf-8")
    shares = [Estimate(0.5, 0.4, 0.6), Estimate(0.7, None, None)]
    curves = [[adapting.Curve("fine-tuned", opponent, shares, shares)] for opponent in ("unseen", "Tracker")]
    weighted = [update | {"task_weights": {"Walls": 0.3, "Fire": 0.7}} for update in run.metrics()]
    monkeypatch.setattr(run, "updates", lambda: weighted)
    adapted = replace(evaluation, adaptation=adapting.Adaptation([0, 10], *curves))
    full = write_report(run, adapted).read_text(encoding="utf-8")
    for words in ("All unseen opponents", "Against Tracker", "fine-tuned", "Share of the weight"):
        assert words in full
        assert words not in plain


def test_a_run_stopped_before_its_first_update_has_a_report(evaluation, monkeypatch):
    monkeypatch.setattr(evaluation.run, "updates", list)
    assert "no update yet" in write_report(evaluation.run, evaluation).read_text(encoding="utf-8")
