"""What a service relies on: checked input, each round counted once, restarts, threads and fixed size."""

import copy
import gzip
import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from counterplay.bandits import UniformRandom, storage
from counterplay.core.errors import InputError
from counterplay.outguess import Outguesser, from_bytes, load

RPS = [[0, -1, 1], [1, 0, -1], [-1, 1, 0]]
NOISE = np.random.default_rng(0).integers(3, size=1500).tolist()


def play(player, their_moves):
    decisions = []
    for their_move in their_moves:
        decision = player.choose()
        assert player.observe(decision, their_move)
        decisions.append(decision._replace(seal=None))  # No two copies share seals.
    return decisions


@pytest.fixture
def player():
    player = Outguesser(RPS, seed=0)
    play(player, NOISE[:50])
    return player


@pytest.mark.parametrize(
    ("payoff", "cause"),
    [
        ([], "shape"),
        ([[]], "shape"),
        ([1, 2], "shape"),
        (None, "shape"),
        ([[1, 2], [3]], "table of numbers"),
        ([["rock"]], "table of numbers"),
        ([[0, float("nan")]], r"payoff\[0\]\[1\] is nan"),
        ([[0], [float("inf")]], r"payoff\[1\]\[0\] is inf"),
        (np.zeros((1, 1001)), "up to 1,000 moves"),
    ],
)
def test_a_bad_payoff_is_refused_with_its_cause(payoff, cause):
    with pytest.raises(InputError, match=cause):
        Outguesser(payoff)


@pytest.mark.parametrize("their_move", [-1, 3, 10**30, 0.5, float("nan"), float("inf"), "rock", None, [1]])
def test_a_bad_move_changes_nothing(player, their_move):
    decision = player.choose()
    before = player.to_bytes()
    with pytest.raises(InputError, match="Their move"):
        player.observe(decision, their_move)
    assert player.to_bytes() == before
    assert player.observe(decision, np.int64(2))


def test_an_altered_or_foreign_decision_changes_nothing(player):
    decision = player.choose()
    before = player.to_bytes()
    changes = [
        {"arm": (decision.arm + 1) % 3},
        {"arm": "a"},
        {"arm": 7},
        {"probability": 0.123},
        {"number": 2**70},
    ]
    others = [Outguesser(RPS, seed=1).choose(), None, 1, decision[:2]]
    for wrong in [decision._replace(**change) for change in changes] + others:
        with pytest.raises(InputError, match="decision"):
            player.observe(wrong, 0)
    assert player.to_bytes() == before


def test_decisions_count_once_in_any_order_and_survive_json_and_a_restart(player):
    decisions = [player.choose() for _ in range(4)]
    restarted = from_bytes(player.to_bytes())
    for decision in reversed(decisions):
        assert restarted.observe(json.loads(json.dumps(decision)), 1)
        after = restarted.to_bytes()
        assert not restarted.observe(json.loads(json.dumps(decision._asdict())), 2)
        assert restarted.to_bytes() == after
    assert restarted.observed == 54
    with pytest.raises(InputError, match="after this learner was saved"):
        restarted.observe(player.choose(), 0)


def test_unobserved_decisions_expire_and_the_state_stops_growing():
    player, sizes = Outguesser(RPS, seed=0, max_delay=10), []
    for _ in range(3):
        play(player, NOISE)
        decisions = [player.choose() for _ in range(100)]
        sizes.append(len(player.to_bytes()))
    assert len(set(sizes)) == 1
    assert [player.observe(decision, 0) for decision in decisions] == [False] * 90 + [True] * 10


def test_a_saved_or_copied_player_continues_identically(tmp_path):
    player = Outguesser([[3, -1, 4], [-2, 1, 5]], seed=3)
    play(player, NOISE)
    player.save(tmp_path / "player")
    twins = [load(tmp_path / "player"), copy.deepcopy(player)]
    future = play(player, NOISE[:300])
    for twin in twins:
        assert play(twin, NOISE[:300]) == future
        assert twin.to_bytes() == player.to_bytes()


def test_a_file_of_version_1_still_opens():
    # It was saved after 30 rounds of rock, paper, scissors in turn, so rock is next.
    player = from_bytes(gzip.decompress(Path(__file__).with_name("version-1.outguesser.gz").read_bytes()))
    assert player.observed == 30
    assert [decision.arm for decision in play(player, [0, 1, 2])] == [1, 2, 0]


def test_a_file_of_version_1_takes_its_pending_decisions_and_plays_on_as_it_would_have():
    stored = Path(__file__).with_name("version-1-pending.outguesser.gz")
    expected = json.loads(stored.with_name("version-1-pending.json").read_text())
    player = from_bytes(gzip.decompress(stored.read_bytes()))
    assert list(player.probabilities().values()) == expected["probabilities"]
    assert [player.observe(decision, 1) for decision in expected["pending"] * 2] == [True, True, False, False]
    assert [decision.arm for decision in play(player, expected["their_moves"])] == expected["replies"]


def test_a_damaged_file_is_refused(player, tmp_path):
    data, path = player.to_bytes(), tmp_path / "player"
    flipped = bytearray(data)
    flipped[len(data) // 2] ^= 1
    description, tensors = storage.decode(data)
    del tensors["description"]
    cases = {
        b"": "cut short",
        data[:-9]: "cut short",
        bytes(flipped): "checksum",
        storage.encode(description | {"version": 99}, tensors): "newer counterplay",
        storage.encode(description, tensors | {"bank": np.array([np.nan])}): "not finite",
        storage.encode(description, tensors | {"earnings_variance": -np.ones(2)}): "negative variance",
        storage.encode(description, tensors | {"strategy": np.ones(3)}): "sum to 1",
        storage.encode(description, tensors | {"my_history.marks": np.ones(3)}): "reshape",
        UniformRandom(3).to_bytes(): "counterplay.bandits.load",
    }
    for content, cause in cases.items():
        path.write_bytes(content)
        with pytest.raises(InputError, match=cause):
            load(path)


def test_threads_lose_and_repeat_nothing():
    player = Outguesser(RPS, seed=0)
    with ThreadPoolExecutor(4) as pool:
        decisions = list(pool.map(lambda _: player.choose(), range(1000)))
        twice = [decision for decision in decisions for _ in range(2)]
        counted = list(pool.map(lambda decision: player.observe(decision, 0), twice))
    assert len({decision.number for decision in decisions}) == sum(counted) == player.observed == 1000
    assert player.probabilities() == {0: 0, 1: 1, 2: 0}


def test_seeds_repeat_and_nothing_else_does():
    def moves(payoff, seed):
        player = Outguesser(payoff, seed)
        return [player.choose().arm for _ in range(40)]

    hammer = np.eye(9)
    assert moves(hammer, 0) == moves(hammer, 0) != moves(hammer, 1)
    assert moves(hammer, None) != moves(hammer, None)
    assert moves(hammer, 0) != moves(-hammer, 0)


def test_moves_are_drawn_with_the_stated_probabilities():
    player = Outguesser([[3, -1], [-9, -9], [-2, 1]], seed=0)
    shares = np.bincount([player.choose().arm for _ in range(10_000)]) / 10_000
    assert shares[1] == 0
    assert shares == pytest.approx([3 / 7, 0, 4 / 7], abs=0.02)


@given(arrays(float, array_shapes(min_dims=2, max_dims=2, max_side=5), elements=st.floats(-1e308, 1e308)))
def test_any_game_gives_probabilities_that_sum_to_one(payoff):
    player = Outguesser(payoff, seed=0)
    for their_move in NOISE[:30]:
        chances, decision = player.probabilities(), player.choose()
        assert sum(chances.values()) == pytest.approx(1)
        assert min(chances.values()) >= 0
        assert decision.probability == chances[decision.arm] > 0
        player.observe(decision, their_move % payoff.shape[1])
