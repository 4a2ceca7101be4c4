import pytest

from counterplay.training.history import MAX_POINTS, History


def played(episodes, score, won=1.0):
    return {"tasks": {"Walls": {"episodes": episodes, "score": score, "opponent_score": 100, "won": won}}}


def test_curves_pool_updates_by_their_rounds():
    updates = [played(1, 25), played(3, 100, won=0.0), played(1, 900), {"tasks": {}}]
    ended = [update | {"episodes": 1000 + 4 * number} for number, update in enumerate(updates)]
    share, won = History(ended, 1012).learning_curves("Walls")
    assert (list(share.x), list(share.mean), list(won.mean)) == ([0, 1001], [0.2, 0.75], [1, 0.25])


def test_a_long_run_keeps_its_early_updates_apart():
    updates = (played(10, 100) | {"episodes": rounds} for rounds in range(10, 10_001, 10))
    share, _ = History(updates, 10_000).learning_curves("Walls")
    assert list(share.x[:6]) == [0, 10, 20, 30, 40, 50]
    assert len(share.x) <= MAX_POINTS and share.x[-1] > 9000


def test_the_curve_of_all_opponents_starts_from_measured_means_only_if_each_has_them():
    means = played(1, 100)["tasks"]["Walls"]
    history = History([{"episodes": 2, "mean": means, "tasks": {"Walls": means, "Fire": means}}], 2)

    def starts():
        return [history.learning_curves(name)[0].mean[0] for name in ("Walls", "Fire", None)]

    history.start_at({"Walls": (10, 90, 0), "Unseen": (1, 1, 1)})
    assert starts() == pytest.approx([0.1, 0.5, 0.5])
    history.start_at({"Walls": (10, 90, 0), "Fire": (30, 70, 0)})
    assert starts() == pytest.approx([0.1, 0.3, 0.2])


def test_a_meta_learner_has_a_curve_before_adapting_and_one_after():
    phases = {"before": played(1, 100), "after": played(1, 300)}
    updates = [played(2, 200) | {"episodes": 2, "phases": phases}, played(1, 0) | {"episodes": 3}]
    before, after, won = History(updates, 3).learning_curves("Walls")
    assert (list(before.mean), list(after.mean), list(won.x)) == ([0.5], [0.75], [0, 2])


def test_weights_are_each_spans_last_even_if_the_run_has_gone_on():
    rounds = 10 * MAX_POINTS
    updates = (played(1, 0) | {"episodes": n, "task_weights": {"Walls": -n}} for n in range(1, rounds + 6))
    (curve,) = History(updates, rounds).weight_curves()
    assert (curve.x[0], curve.x[-1]) == (1, rounds + 5) and len(curve.x) <= MAX_POINTS
    assert list(curve.mean) == [-n for n in curve.x]
