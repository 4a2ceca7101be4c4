import pytest

from counterplay.training.history import MAX_POINTS, History


def played(episodes, score, won=1.0):
    return {"tasks": {"Walls": {"episodes": episodes, "score": score, "opponent_score": 100, "won": won}}}


def test_curves_pool_updates_by_their_rounds():
    span = [played(3, 100, won=0.0), played(1, 900), {"tasks": {}}]
    updates = (update | {"episodes": 4 * number} for number, update in enumerate(span * MAX_POINTS, 1))
    share, won = History(updates, 12 * MAX_POINTS).learning_curves("Walls")
    assert share.mean == pytest.approx([0.75] * MAX_POINTS)
    assert won.mean == pytest.approx([0.25] * MAX_POINTS)
    assert won.x == pytest.approx(range(5, 12 * MAX_POINTS, 12))


def test_a_meta_learner_has_a_curve_before_adapting_and_one_after():
    phases = {"before": played(1, 100), "after": played(1, 300)}
    updates = [played(2, 200) | {"episodes": 2, "phases": phases}, played(1, 0) | {"episodes": 3}]
    before, after, won = History(updates, 3).learning_curves("Walls")
    assert (list(before.mean), list(after.mean), list(won.x)) == ([0.5], [0.75], [2, 3])


def test_weights_are_each_spans_last_even_if_the_run_has_gone_on():
    rounds = 10 * MAX_POINTS
    updates = (played(1, 0) | {"episodes": n, "task_weights": {"Walls": -n}} for n in range(1, rounds + 6))
    (curve,) = History(updates, rounds).weight_curves()
    assert list(curve.x) == [*range(10, rounds, 10), rounds + 5]
    assert list(curve.mean) == [-n for n in curve.x]
