"""A decision belongs to one life of one learner, and survives wherever people keep it."""

import copy
import csv
import io
import json
import multiprocessing
import threading

import numpy as np
import pandas as pd
import pytest

from counterplay import bandits, outguess
from counterplay.bandits import forks
from counterplay.core.errors import InputError

pytestmark = pytest.mark.filterwarnings("ignore:.*fork")


@pytest.fixture(params=["bandit", "outguesser"])
def kind(request):
    """Its package, a maker, and how it is answered."""
    if request.param == "bandit":
        return bandits, lambda seed=None: bandits.Exp3(9, seed=seed), bandits.Exp3.update
    return outguess, lambda seed=None: outguess.Outguesser(np.eye(9), seed), outguess.Outguesser.observe


def arms(learner):
    return [learner.choose().arm for _ in range(30)]


def in_a_fork(work):
    context = multiprocessing.get_context("fork")
    ours, theirs = context.Pipe()

    def report():
        try:
            theirs.send(work())
        except Exception as error:
            theirs.send(error)

    child = context.Process(target=report, daemon=True)
    child.start()
    assert ours.poll(60)
    child.join()
    return ours.recv()


@pytest.mark.parametrize("seed", [0, None])
def test_after_a_crash_lost_decisions_raise_and_all_others_count(kind, seed):
    package, make, answer = kind
    live = make(seed)
    before, saved = live.choose(), live.to_bytes()
    lost = [live.choose() for _ in range(20)]
    restored = package.from_bytes(saved)
    fresh = [restored.choose() for _ in range(10)]
    for learner in (restored, package.from_bytes(restored.to_bytes())):
        for decision in lost:
            with pytest.raises(InputError, match="after this learner was saved"):
                answer(learner, decision, 1)
        assert all(answer(learner, decision, 1) for decision in [before, *fresh])


def test_learners_with_one_seed_draw_alike_and_save_alike_but_refuse_each_other(kind):
    package, make, answer = kind
    one, other = make(0), make(0)
    for _ in range(20):
        own, stranger = one.choose(), other.choose()
        with pytest.raises(InputError, match="same seed"):
            answer(one, stranger, 1)
        assert own[:3] == stranger[:3] and answer(one, own, 1) and answer(other, stranger, 1)
        other = package.from_bytes(other.to_bytes())
    assert one.to_bytes() == other.to_bytes()
    assert answer(other, stranger, 1) is False


@pytest.mark.parametrize("seed", [0, None])
def test_copies_draw_alike_only_if_seeded(kind, seed):
    package, make, _ = kind
    learner = make(seed)
    copies = [package.from_bytes(learner.to_bytes()), copy.copy(learner)]
    draws = [
        in_a_fork(lambda: arms(learner)),
        in_a_fork(lambda: arms(learner)),
        *map(arms, [learner, *copies]),
    ]
    assert len(set(map(tuple, draws))) == (5 if seed is None else 1)
    learner.reseed()
    assert arms(copy.copy(learner)) != arms(learner)


def test_a_child_answers_what_came_before_the_fork_and_its_parent_nothing_of_the_childs(kind):
    _, make, answer = kind
    learner = make(0)
    early = learner.choose()
    counted, childs = in_a_fork(lambda: (answer(learner, early, 1), learner.choose()))
    own = learner.choose()
    with pytest.raises(InputError, match="forked"):
        answer(learner, childs, 1)
    assert counted and answer(learner, own, 1)


def test_a_fork_waits_for_a_call_in_another_thread_or_else_the_child_raises(kind, monkeypatch):
    learner, held, done = kind[1](), threading.Event(), threading.Event()

    def hold():
        with learner._lock:
            held.set()
            done.wait()

    threading.Thread(target=hold, daemon=True).start()
    held.wait()
    monkeypatch.setattr(forks, "_PATIENCE", 0.01)
    assert "when the process forked" in str(in_a_fork(learner.choose))
    monkeypatch.setattr(forks, "_PATIENCE", 60)
    threading.Timer(0.05, done.set).start()
    assert in_a_fork(learner.choose).number == learner.choose().number == 0


def test_lives_that_await_nothing_do_not_pile_up():
    bandit = bandits.UniformRandom(2, max_delay=1000)
    waiting = bandit.choose()
    for _ in range(200):
        bandit = bandits.from_bytes(bandit.to_bytes())
        bandit.update(bandit.choose(), 1)
    assert len(bandits.storage.decode(bandit.to_bytes())[1]["lives"]) < 70
    assert bandit.update(waiting, 1)


@pytest.mark.parametrize("seed", [0, None])
def test_a_save_over_an_unseen_change_is_refused(kind, seed, tmp_path):
    (package, make, answer), path = kind, tmp_path / "learner"
    make(seed).save(path)
    first, second = package.load(path), package.from_bytes(path.read_bytes())
    for learner in (first, second):
        answer(learner, learner.choose(), 1)
    first.save(path)
    kept = path.read_bytes()
    for stale in (second, make(seed)):
        with pytest.raises(InputError, match="overwrite=True"):
            stale.save(path)
    assert path.read_bytes() == kept and list(tmp_path.iterdir()) == [path]
    first.choose()
    copy.copy(first).save(path)
    second.save(path, overwrite=True)
    second.choose(), second.choose()
    second.save(path)
    assert package.load(path).rounds == 3


def test_a_seeded_script_may_save_the_same_again(tmp_path):
    for _ in range(2):
        bandit = bandits.Exp3(3, seed=0)
        bandit.update(bandit.choose(), 1)
        bandit.save(tmp_path / "bandit")
    assert bandits.load(tmp_path / "bandit").rounds == 1


TRIPS = {
    "read_csv": lambda table: pd.read_csv(io.StringIO(table.to_csv())).to_dict("records"),
    "DictReader": lambda table: csv.DictReader(io.StringIO(table.to_csv(index=False))),
    "to_json": lambda table: json.loads(table.to_json(orient="records")),
    "six decimals": lambda table: table.round(6).assign(user=7).itertuples(),
    "iterrows": lambda table: (row for _, row in table.rename(columns=str.upper).iterrows()),
}


@pytest.mark.parametrize("trip", TRIPS.values(), ids=TRIPS)
@pytest.mark.parametrize(
    ("learner", "names", "context"),
    [
        (bandits.Thompson, ["007", "NA", "a, b"], None),
        (bandits.Exp3, range(3000), None),
        (bandits.HierarchicalExp3, [("a", 1), ("a", 2), ("b", 1)], None),
        (bandits.SquareCB, [0.1, 2 / 3, 5], {"age": 1 / 3, "income": 1e6 / 7, "city": "Oslo"}),
    ],
)
def test_a_decision_survives_a_table(trip, learner, names, context):
    bandit = learner(names, seed=0)
    decisions = [bandit.choose(None if turn % 2 else bandit.arms[:2], context=context) for turn in range(20)]
    twin = copy.copy(bandit)
    assert all(bandit.update(row, 1) for row in trip(pd.DataFrame(decisions)))
    twin.update_many(decisions, [1] * 20)
    assert bandit.probabilities(context=context) == pytest.approx(
        twin.probabilities(context=context), rel=1e-5
    )


def test_an_outguessers_decision_survives_a_table():
    for trip in TRIPS.values():
        player = outguess.Outguesser(np.eye(3), seed=0)
        assert all(player.observe(row, 1) for row in trip(pd.DataFrame([player.choose() for _ in range(5)])))


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ("arm", "c"),
        ("arm", "z"),
        ("probability", 0.4),
        ("probability", "high"),
        ("number", 1.5),
        ("number", 7),
        ("seal", None),
        ("available", None),
        ("memo", [1.5]),
        ("memo", "text"),
    ],
)
def test_a_refusal_names_the_field(field, value):
    bandit = bandits.SquareCB(["a", "b", "c"], seed=0)
    row = bandit.choose(["a", "b"], context=[1.0])._asdict()
    with pytest.raises(InputError, match=f"`{field}`"):
        bandit.update(row | {field: value}, 1)
    with pytest.raises(InputError, match=f"`{field}`"):
        bandit.update({name: cell for name, cell in row.items() if name != field}, 1)
    assert bandit.update(row, 1)
