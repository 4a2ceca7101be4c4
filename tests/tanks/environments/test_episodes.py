import copy
import pickle

import gymnasium
import numpy as np
import pytest
from gymnasium.error import ResetNeeded
from gymnasium.utils.env_checker import data_equivalence

from counterplay import InputError
from counterplay.tanks import parallel_env
from counterplay.tanks.bots.programs import BOTS
from counterplay.tanks.brain.pilot.policy import Policy
from counterplay.tanks.brain.pilot.state import AIM, AIMS, FIRST_BAND, SIZE_WITHOUT_MEMORY
from counterplay.tanks.play import rounds, scoring
from counterplay.tanks.play.arena import Arenas
from counterplay.tanks.play.match import battle_seeds


def make(**options):
    return gymnasium.make("counterplay/Tanks-v0", **options).unwrapped


def play_round(env, seed=None):
    """What the reset and every step returned, under random actions."""
    env.action_space.seed(0)
    start, steps = env.reset(seed=seed), []
    while not (steps and any(steps[-1][2:4])):
        steps.append(env.step(env.action_space.sample()))
    return start, steps


def test_replaying_a_training_battle_gives_its_observations_rewards_and_results():
    env = parallel_env(opponents="Surfer,Walls", field="600x600", turn_limit=500)
    options, pilot = env.battles.options, env.battles.controls
    # Random, but for aiming in bands: that draws on the stream which a compiled policy also uses.
    biases = np.zeros(pilot.output_size, np.float32)
    biases[sum(pilot.choices[:AIM]) :][FIRST_BAND:AIMS] = -1e4
    policy = Policy({"w0": np.zeros((pilot.observation_size, len(biases)), np.float32), "b0": biases}, pilot)
    arenas = Arenas([[policy] * 2, [BOTS["Surfer"], BOTS["Walls"]]], options.conditions)
    log = rounds.Log.with_room(2, 10, 501, pilot.observation_size)
    results = rounds.play_rounds(arenas, battle_seeds(7, 1), 10, 10, 500, log)
    assert 0 < results["truncated"].sum() < 20
    assert (results["steps"][:, 0] != results["steps"][:, 1]).any()

    logs = dict(zip(env.possible_agents, map(iter, log.rows), strict=True))
    for number, tally in enumerate(scoring.tally_rounds(results, arenas.sides)):
        observations, _ = env.reset(seed=None if number else 7)
        while env.agents:
            rows = {agent: next(logs[agent]) for agent in env.agents}
            for agent, row in rows.items():
                np.testing.assert_array_equal(observations[agent], row[rounds.FIRST_OBSERVATION :])
            actions = {agent: row[rounds.FIRST_ACTION :][: pilot.action_size] for agent, row in rows.items()}
            observations, rewards, _, truncated, infos = env.step(actions)
            for agent, row in rows.items():
                assert rewards[agent] == pytest.approx(row[rounds.WON] - row[rounds.GIVEN], abs=1e-6)
        for tank, agent in enumerate(env.possible_agents):
            assert truncated.get(agent, False) == results["truncated"][number, tank]
            if truncated.get(agent):
                np.testing.assert_array_equal(observations[agent], log.final_observations[tank, number])
        assert next(iter(infos.values())) == {
            "opponent": "Surfer,Walls",
            "round": number,
            "turns": tally[0, scoring.TURNS],
            "won": tally[0, scoring.WINS],
            "score": pytest.approx(tally[0, scoring.POINTS]),
            "opponent_score": pytest.approx(tally[1, scoring.POINTS]),
        }


def test_memory_lasts_for_a_battle_and_each_battle_draws_an_opponent():
    env = make(battle_rounds=3, turn_limit=400)
    played = [play_round(env, None if number else 0) for number in range(30)]
    infos = [info for (_, info), _ in played]
    assert [info["round"] for info in infos] == [0, 1, 2] * 10
    assert all(
        info["opponent"] == infos[number - number % 3]["opponent"] for number, info in enumerate(infos)
    )
    assert len({info["opponent"] for info in infos}) > 2
    # The memory's first number says how much of the opponent has been seen; take it at first sight.
    seen = [next(filter(None, (step[0][SIZE_WITHOUT_MEMORY] for step in steps))) for _, steps in played]
    assert max(seen[0::3]) < min(seen[1::3] + seen[2::3])


def test_a_seeded_reset_forgets_everything():
    used = make()
    for seed in range(6):
        play_round(used, seed)
    assert data_equivalence(play_round(used, 3), play_round(make(), 3), exact=True)


def test_the_turn_limit_truncates_even_between_decisions():
    env = make(turn_limit=20)
    _, steps = play_round(env, 0)
    assert [step[2:4] for step in steps] == [(False, False), (False, False), (False, True)]
    assert steps[-1][4]["turns"] == 20
    with pytest.raises(ResetNeeded):
        env.step(env.action_space.sample())


def test_after_the_learners_death_its_teammate_finishes_the_round():
    env = make(controls="raw", opponents="SpinBot", field="500x500")
    outlived = []
    for seed in range(6):
        _, steps = play_round(env, seed)
        assert steps[-1][2:4] == (True, False)
        outlived.append(steps[-1][4]["turns"] > len(steps))
    assert any(outlived)


@pytest.mark.parametrize(
    ("controls", "action", "message"),
    [
        ("tactical", [0, 0, np.nan, 0], "Entry 2 .* not nan"),
        ("tactical", [0, 2, 0, 0], "from 0 to 1, not 2"),
        ("tactical", [-1, 0, 0, 0], "not -1"),
        ("tactical", [0.5, 0, 0, 0], "whole number"),
        ("tactical", [0, 0, 0], "shape"),
        ("tactical", 0, "shape"),
        ("tactical", [[0, 0], [0]], "shape"),
        ("tactical", list("0000"), "numbers"),
        ("tactical", None, "numbers"),
        ("raw", [0, 0, 0, 0, np.nan], "not nan"),
        ("raw", [np.inf, 0, 0, 0, 0], "not inf"),
        ("raw", [0, -1.01, 0, 0, 0], "from -1 to 1"),
    ],
)
def test_a_bad_action_changes_nothing(controls, action, message):
    env = make(controls=controls)
    env.reset(seed=0)
    before = env.battles.arenas.tobytes()
    with pytest.raises(InputError, match=message):
        env.step(action)
    assert env.battles.arenas.tobytes() == before
    env.step(env.action_space.sample())
    assert env.battles.arenas.tobytes() != before


def test_a_bad_action_from_one_agent_changes_nothing():
    env, good = parallel_env(), [0, 0, 0, 0]
    with pytest.raises(ResetNeeded):
        env.step({})
    env.reset(seed=0)
    before = env.battles.arenas.tobytes()
    for actions, message in [
        ({"tank_0": good, "tank_1": [0, 0, 0, 99]}, "for tank_1"),
        ({"tank_0": good}, "keys"),
        ({"tank_0": good, "tank_1": good, "tank_2": good}, "keys"),
        ([good, good], "dictionary"),
    ]:
        with pytest.raises(InputError, match=message):
            env.step(actions)
    assert env.battles.arenas.tobytes() == before


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"opponent": "Walls"}, "Did you mean opponents"),
        ({"opponents": "Wals"}, "Did you mean Walls"),
        ({"opponents": "runs/a"}, "load_run"),
        ({"opponents": []}, "number of opponents"),
        ({"opponents": "Walls,Walls,Fire"}, "room for 2"),
        ({"opponents": ["Walls", "learner"]}, "same places"),
        ({"teammates": "learner"}, "parallel_env"),
        ({"teammates": "Walls", "team_size": 1}, "no teammates"),
        ({"sides": ["Walls", "Fire"]}, "No tank is a learner"),
        ({"sides": ["learner"]}, "two sides"),
        ({"sides": ["learner", "Fire"], "team_size": 1}, "leave out"),
        ({"team_size": 6}, "from 1 to 5"),
        ({"period": 2.5}, "whole number"),
        ({"turn_limit": 0}, "turn_limit"),
        ({"memory": "off"}, "True or False"),
        ({"field": "10x10"}, "width"),
        ({"controls": None}, "controls"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(InputError, match=message):
        make(**options)


def test_a_failing_bot_is_named_and_a_reset_recovers(tmp_path):
    (tmp_path / "stuck.py").write_text(
        "from counterplay.tanks.bots import Robot\n"
        "class Stuck(Robot):\n"
        "    async def run(self):\n"
        "        await self.turn(30)\n"
        "        while True:\n"
        "            pass\n"
    )
    env = make(opponents=tmp_path / "stuck.py")
    with pytest.raises(InputError, match="The bot Stuck"):
        play_round(env, 0)
    with pytest.raises(ResetNeeded):
        env.step(env.action_space.sample())
    assert env.reset()[1]["round"] == 0


def test_a_deep_copy_is_a_snapshot_and_a_pickle_is_a_fresh_environment():
    env = make()
    play_round(env, 0)
    twin, unpickled = copy.deepcopy(env), pickle.loads(pickle.dumps(env))
    assert data_equivalence(play_round(twin), play_round(env), exact=True)
    assert data_equivalence(play_round(unpickled, 1), play_round(env, 1), exact=True)


def test_a_frame_shows_each_tank_where_it_is_in_its_sides_colour():
    env = make(render_mode="rgb_array", field="800x600")
    env.reset(seed=0)
    frame = env.render()
    assert (frame.shape, frame.dtype) == ((480, 640, 3), np.uint8)
    colours = []
    for tank in env.battles.arenas[0].battle.tanks[:4]:
        behind = tank.x - 10 * np.sin(tank.heading), tank.y - 10 * np.cos(tank.heading)
        colours.append(tuple(frame[int(480 - 0.8 * behind[1]), int(0.8 * behind[0])]))
    assert colours[0] == colours[1] != colours[2] == colours[3] != tuple(frame[-1, -1])


def test_counts_and_numpy_integers_are_taken_as_in_a_battle():
    env = parallel_env(sides=["learner:2, Walls", "fire:3"], period=np.uint8(200))
    assert env.possible_agents == ["tank_0", "tank_1"]
    assert env.reset(seed=0)[1]["tank_0"]["opponent"] == "learner,learner,Walls v fire,fire,fire"
    assert gymnasium.make_vec("counterplay/Tanks-v0", num_envs=np.uint8(3)).reset(seed=254)[0].shape[0] == 3
