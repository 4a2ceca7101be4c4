import copy
import multiprocessing

import gymnasium
import numpy as np
import pytest
from gymnasium.error import ResetNeeded
from gymnasium.utils.env_checker import data_equivalence
from gymnasium.vector import AutoresetMode

import counterplay.tanks  # noqa: F401
from counterplay import InputError

ID = "counterplay/Tanks-v0"
pytestmark = pytest.mark.filterwarnings("error")


def play(envs, steps, seed=5):
    """Everything returned. Battle i gets the same actions however many battles there are."""
    space = gymnasium.vector.utils.batch_space(envs.single_action_space, 128)
    space.seed(0)
    actions = [space.sample()[: envs.num_envs] for _ in range(7)]
    returned = [envs.reset(seed=seed)]
    for step in range(steps):
        returned.append(envs.step(actions[step % len(actions)]))
        ended = returned[-1][2] | returned[-1][3]
        if envs.metadata["autoreset_mode"] is AutoresetMode.DISABLED and ended.any():
            returned.append(envs.reset(options={"reset_mask": ended}))
    return returned


@pytest.mark.parametrize("mode", AutoresetMode)
@pytest.mark.parametrize("controls", ["tactical", "raw"])
def test_it_returns_what_gymnasiums_own_vector_of_single_environments_does(mode, controls):
    options = {"controls": controls, "field": "400x400", "turn_limit": 300, "battle_rounds": 2}
    native = gymnasium.make_vec(ID, 4, autoreset_mode=mode, **options)
    reference = gymnasium.make_vec(ID, 4, "sync", {"autoreset_mode": mode}, **options)
    steps = 300 if controls == "tactical" else 1300
    ours, theirs = play(native, steps), play(reference, steps)
    for own, expected in zip(ours, theirs, strict=True):
        assert data_equivalence(own, expected, exact=True), (own[1:], expected[1:])
    for flag in (2, 3):
        assert any(step[flag].any() for step in ours if len(step) == 5)


def test_a_battle_depends_on_neither_the_number_of_battles_nor_of_threads():
    options = {"period": 16, "battle_rounds": 1}
    many, threaded, few = (
        gymnasium.make_vec(ID, count, threads=threads, **options)
        for count, threads in ((100, 1), (100, 3), (2, 1))
    )
    expected = play(many, 120)
    assert data_equivalence(play(threaded, 120), expected, exact=True)
    assert threaded.battles._pools
    threaded.close()
    for small, large in zip(play(few, 120), expected, strict=True):
        assert data_equivalence(small[:-1], tuple(part[:2] for part in large[:-1]), exact=True)


@pytest.mark.parametrize("mode", AutoresetMode)
def test_what_was_handed_out_is_never_overwritten(mode):
    envs = gymnasium.make_vec(ID, 3, autoreset_mode=mode, turn_limit=24)
    kept = play(envs, 10)
    copies = copy.deepcopy(kept)
    play(envs, 10, seed=99)
    assert data_equivalence(kept, copies, exact=True)


def test_one_bad_action_stops_every_battle_in_every_thread():
    envs = gymnasium.make_vec(ID, 100, threads=2)
    with pytest.raises(ResetNeeded):
        envs.step(envs.action_space.sample())
    envs.reset(seed=0)
    before, actions = envs.battles.arenas.tobytes(), np.zeros(envs.action_space.shape)
    actions[99, 1] = np.nan
    with pytest.raises(InputError, match="for battle 99"):
        envs.step(actions)
    with pytest.raises(InputError, match="shape"):
        envs.step(actions[0])
    assert envs.battles.arenas.tobytes() == before
    envs.close()


def test_without_autoreset_a_finished_round_must_be_reset():
    envs = gymnasium.make_vec(ID, 2, autoreset_mode="disabled", max_episode_steps=1)
    envs.reset(seed=[3, 3])
    observations, _, _, truncated, _ = envs.step(np.zeros(envs.action_space.shape))
    assert truncated.all() and (observations[0] == observations[1]).all()
    envs.reset(options={"reset_mask": np.array([True, False])})
    with pytest.raises(ResetNeeded, match="battle 1"):
        envs.step(envs.action_space.sample())


def test_it_renders_a_frame_for_each_battle():
    envs = gymnasium.make_vec(ID, 2, render_mode="rgb_array")
    envs.reset(seed=0)
    single = gymnasium.make(ID, render_mode="rgb_array")
    single.reset(seed=1)
    first, second = envs.render()
    assert (second == single.render()).all() and (first != second).any()


@pytest.mark.parametrize("count", [0, 10**9, 2.5])
def test_an_impossible_number_of_battles_is_refused(count):
    with pytest.raises(InputError, match="num_envs"):
        gymnasium.make_vec(ID, count)


def test_the_action_that_a_reset_ignores_may_be_anything():
    envs = gymnasium.make_vec("counterplay/Tanks-v0", 2, turn_limit=8)
    envs.reset(seed=0)
    assert envs.step(np.zeros((2, 4)))[3].all()
    assert envs.step(np.full((2, 4), np.nan))[4]["round"].tolist() == [1, 1]
    with pytest.raises(ValueError, match="not nan"):
        envs.step(np.full((2, 4), np.nan))


@pytest.mark.filterwarnings("ignore:.*fork")  # Python and JAX warn of any fork among threads.
def test_a_forked_child_steps_on_as_its_parent_does():
    envs = gymnasium.make_vec("counterplay/Tanks-v0", 100, threads=2)
    envs.reset(seed=0)
    envs.step(actions := np.ones((100, 4), int))
    context = multiprocessing.get_context("fork")
    results = context.SimpleQueue()
    child = context.Process(target=lambda: results.put(envs.step(actions)[0].sum()), daemon=True)
    child.start()
    child.join(60)
    assert child.exitcode == 0 and results.get() == envs.step(actions)[0].sum()
