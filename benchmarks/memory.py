"""Which memory of the opponent serves a policy best: none, running statistics, or a GRU's state.

One PPO loop trains each, in duels against the paper's five and Surfer. The learning settings are the
defaults, except for a higher rate, which suits runs this short.

OMP_NUM_THREADS=1 python benchmarks/memory.py [--rounds 25000] [--seeds 3]
"""

import time
from collections import defaultdict

import gymnasium
import jax
import jax.numpy as jnp
import numpy as np
import tyro
from jax.flatten_util import ravel_pytree

from counterplay.core.intervals import mean_interval
from counterplay.learn import Batch, LearnSettings, Spec, act
from counterplay.learn.advantages import score_with_critic, with_moments_of
from counterplay.learn.device import compiled
from counterplay.learn.network import Network, initial_parameters
from counterplay.learn.objective import Coefficients, ascend, clipped, new_optimiser
from counterplay.learn.policy import assess
from counterplay.tanks.bots.programs import PAPER_BOTS, UNSEEN_BOTS
from counterplay.tanks.brain.pilot.state import SIZE_WITH_MEMORY, SIZE_WITHOUT_MEMORY
from counterplay.tanks.brain.pilot.state import TACTICAL_CHOICES as CHOICES
from counterplay.tanks.play.match import BATTLE_ROUNDS

BATTLES, STEPS = 128, 64  # In one update. Gradients flow back through all its steps.
STATE_SIZE, LONGEST_MEMORY = 32, 1000
# Each policy's inputs, and the width that gives it about as many weights as the others.
POLICIES = {
    "none": (SIZE_WITHOUT_MEMORY, 96),
    "statistics": (SIZE_WITH_MEMORY, 88),
    "gru": (SIZE_WITHOUT_MEMORY + sum(CHOICES) + 2, 48),
}
GROUPS = {"five": [*PAPER_BOTS], "unseen": [*UNSEEN_BOTS], "Surfer": ["Surfer"]}
FRESH_SEEDS = 10**9
SETTINGS = LearnSettings()
COEFFICIENTS = Coefficients.of(SETTINGS)


class Model:
    """A ReLU layer, perhaps a GRU on it, and then `head`: a ReLU layer that reads both, and the outputs."""

    def __init__(self, kind):
        self.kind, self.recurrent, (self.inputs, self.width) = kind, kind == "gru", POLICIES[kind]
        self.head = Network(Spec(self.width + self.recurrent * STATE_SIZE, CHOICES), (self.width,))

    def initial(self, seed):
        random, head = np.random.default_rng([seed, 0]), self.head
        weights = {
            "w": random.normal(0, np.sqrt(2 / max(self.inputs, self.width)), (self.inputs, self.width)),
            "b": np.zeros(self.width),
            "head": head.flatten(initial_parameters(head.spec, head.hidden_sizes, seed)),
        }
        if self.recurrent:
            weights["gate_w"] = random.normal(0, self.width**-0.5, (self.width, 3 * STATE_SIZE))
            weights["state_w"] = np.linalg.qr(random.normal(size=(3 * STATE_SIZE, STATE_SIZE)))[0].T
            # Its units start by remembering for anything from two steps to about a battle.
            keep = np.linspace(0, np.log(LONGEST_MEMORY), STATE_SIZE)
            weights["gate_b"] = np.concatenate([keep, np.zeros(2 * STATE_SIZE)])
        return {name: jnp.asarray(array, np.float32) for name, array in weights.items()}


def unroll(model, weights, state, inputs, new_battle):
    """The last state and the head's inputs, from arrays of [steps, battles, ...]."""
    hidden = jax.nn.relu(inputs @ weights["w"] + weights["b"])
    if not model.recurrent:
        return state, hidden

    def step(state, given):
        gates, forget = given
        state = jnp.where(forget[:, None], 0, state)
        seen, recalled = jnp.split(gates, 3, axis=1), jnp.split(state @ weights["state_w"], 3, axis=1)
        keep, reset = jax.nn.sigmoid(seen[0] + recalled[0]), jax.nn.sigmoid(seen[1] + recalled[1])
        state = keep * state + (1 - keep) * jnp.tanh(seen[2] + reset * recalled[2])
        return state, state

    state, states = jax.lax.scan(step, state, (hidden @ weights["gate_w"] + weights["gate_b"], new_battle))
    return state, jnp.concatenate([hidden, states], axis=2)


compiled_unroll = compiled(unroll)


@compiled
def improve(model, weights, optimiser, state, inputs, new_battle, rows, rate):
    """One step of Adam on whole sequences, each from the state in which it was played."""

    def objective(weights):
        features = unroll(model, weights, state, inputs, new_battle)[1].reshape(len(rows.weights), -1)
        log_probabilities, entropies, values = assess(model.head, weights["head"], features, rows.actions)
        mean, variance = jax.lax.stop_gradient(model.head.unflatten(weights["head"])["value_moments"])
        errors = values - (rows.returns - mean) * jax.lax.rsqrt(variance)
        gains = clipped(log_probabilities - rows.log_probabilities, rows.advantages, SETTINGS.clip)
        gains += SETTINGS.entropy_weight * entropies - SETTINGS.value_weight * 0.5 * jnp.square(errors)
        return (gains * rows.weights).mean()

    (vector, unravel), gradient = ravel_pytree(weights), ravel_pytree(jax.grad(objective)(weights))[0]
    vector, optimiser = ascend(vector, optimiser, gradient, rate, COEFFICIENTS)
    return unravel(vector), optimiser


class Player:
    """Plays many battles. The step after a round's end only begins the next, and is not `live`."""

    def __init__(self, model, opponents, seed):
        options = {"opponents": opponents, "team_size": 1, "memory": model.kind == "statistics", "threads": 1}
        self.model, self.envs = model, gymnasium.make_vec("counterplay/Tanks-v0", BATTLES, **options)
        self.random = np.random.default_rng([seed, 1])
        self.state = np.zeros((BATTLES, STATE_SIZE), np.float32)
        self.new_battle, self.ended = np.ones(BATTLES, bool), np.zeros(BATTLES, bool)
        self.inputs = np.zeros((BATTLES, model.inputs), np.float32)
        observations, self.info = self.envs.reset(seed=seed * BATTLES)
        self.inputs[:, : observations.shape[1]] = observations

    def look(self, weights):
        sequences = self.state, self.inputs[None], self.new_battle[None]
        state, features = compiled_unroll(self.model, weights, *sequences)
        return state, np.asarray(features)[0]

    def step(self, weights, head):
        inputs, new_battle, live = self.inputs, self.new_battle, ~self.ended
        self.state, features = self.look(weights)
        actions, log_probabilities = act(head, self.model.head.spec, features, self.random)
        self.inputs, rewards, terminated, truncated, self.info = self.envs.step(actions)
        self.ended, self.new_battle = terminated | truncated, ~live & (self.info.get("round") == 0)
        if self.model.recurrent:
            chosen = np.repeat(actions, CHOICES, axis=1) == np.concatenate([*map(np.arange, CHOICES)])
            told = [self.inputs, chosen & live[:, None], 5 * rewards[:, None], self.ended[:, None]]
            self.inputs = np.hstack(told, dtype=np.float32)
        return inputs, new_battle, live, features, actions, log_probabilities, rewards, terminated, self.ended


def train(model, rounds, seed, learning_rate):
    player, weights = Player(model, GROUPS["five"] + GROUPS["Surfer"], seed), model.initial(seed)
    optimiser, played, updates = new_optimiser(ravel_pytree(weights)[0]), 0, 0
    while played < rounds:
        state, vector = np.asarray(player.state), np.asarray(weights["head"])
        head = model.head.unflatten(vector)
        steps = map(np.array, zip(*(player.step(weights, head) for _ in range(STEPS)), strict=True))
        inputs, new_battle, live, features, actions, log_probabilities, rewards, terminated, ended = steps
        following = np.concatenate([features[1:], player.look(weights)[1][None]])
        cuts = ended | (np.arange(STEPS) == STEPS - 1)[:, None]
        battle, step = np.nonzero(cuts.T)
        columns = (features, actions, log_probabilities, rewards)
        by_battle = (column.swapaxes(0, 1).reshape(-1, *column.shape[2:]) for column in columns)
        lengths = np.diff(battle * STEPS + step, prepend=-1)
        batch = Batch(*by_battle, lengths, ~terminated[step, battle], following[step, battle], battle)
        rows = score_with_critic(model.head, vector, batch, SETTINGS).rows
        rows = rows._replace(observations=None, weights=live.T.ravel())
        weights["head"] = with_moments_of(rows.returns, model.head, vector, updates)
        rate = learning_rate * (1 - (1 - SETTINGS.final_rate_share) * played / rounds)
        order = np.concatenate([player.random.permutation(BATTLES) for _ in range(SETTINGS.epochs)])
        for some in order.reshape(-1, SETTINGS.minibatch_size // STEPS):
            places = (some * STEPS + np.arange(STEPS)[:, None]).ravel()
            part = jax.tree.map(lambda column, places=places: column[places], rows)
            sequences = state[some], inputs[:, some], new_battle[:, some]
            weights, optimiser = improve(model, weights, optimiser, *sequences, part, rate)
        played, updates = played + int(ended.sum()), updates + 1
    return jax.block_until_ready(weights), updates * BATTLES * STEPS


def score_share(model, weights, opponents, seed):
    """The mean over `opponents` of the percentage of all points, in the first battle of each environment."""
    player = Player(model, opponents, FRESH_SEEDS + seed)
    head = model.head.unflatten(np.asarray(weights["head"]))
    names, rounds, points = player.info["opponent"], np.zeros(BATTLES, int), np.zeros((2, BATTLES))
    while rounds.min() < BATTLE_ROUNDS:
        player.step(weights, head)
        if (counted := player.ended & (rounds < BATTLE_ROUNDS)).any():
            points += counted * np.array([player.info["score"], player.info["opponent_score"]])
            rounds += counted
    return 100 * np.mean(
        [points[0, names == name].sum() / points[:, names == name].sum() for name in opponents]
    )


def main(rounds: int = 25_000, seeds: int = 3, learning_rate: float = 4e-3) -> None:
    """Prints each run, and then means with 95% intervals over the seeds."""
    models, results = [Model(kind) for kind in POLICIES], defaultdict(list)
    for model in models:
        train(model, 1, 0, learning_rate)  # Compiles.
    for seed in range(seeds):
        for model in models:
            started = time.process_time()
            weights, samples = train(model, rounds, seed, learning_rate)
            costs = {"CPU seconds": time.process_time() - started, "million steps": samples / 1e6}
            run = {name: score_share(model, weights, group, seed) for name, group in GROUPS.items()} | costs
            results[model].append([*run.values()])
            print(f"{model.kind}, seed {seed}:", *(f"{name} {run[name]:.2f};" for name in run), flush=True)
    print("\n| Memory | Weights |", " | ".join(run), "|\n|---|" + "--:|" * (len(run) + 1))
    for model, runs in results.items():
        estimates = map(mean_interval, np.transpose(runs))
        cells = (
            f"{mean:.1f}" + ("" if high is None else f" ± {high - mean:.1f}") for mean, _, high in estimates
        )
        print(f"| {model.kind} | {ravel_pytree(model.initial(0))[0].size:,} |", " | ".join(cells), "|")


if __name__ == "__main__":
    tyro.cli(main)
