"""PPO's time a sample, game included, beside Stable-Baselines3 on our vector environment.

Both play duels against the same bots, with the same network, samples an update, minibatch and epochs.
"""

import itertools
import runpy
from collections.abc import Iterator
from importlib.util import find_spec

from counterplay.core.threads import thread_count
from counterplay.training.settings import TrainSettings
from speed.timing import PEER_LEAD, REPOSITORY, Row, Yardstick, seconds_each
from speed.training import time_training

CHOICES = {"method": "ppo", "team_size": 1}
SETTINGS = TrainSettings(**CHOICES)
UPDATES, TRIAL_UPDATES = 16, 2
BATTLES = (128, 512, 2048)


def theirs(batch: float, battles: int, threads: int, updates: int) -> float:
    import torch
    from stable_baselines3 import PPO
    from stable_baselines3.common.torch_layers import BaseFeaturesExtractor, create_mlp

    class SharedLayers(BaseFeaturesExtractor):
        def __init__(self, space: object) -> None:
            super().__init__(space, SETTINGS.hidden_sizes[-1])
            self.layers = torch.nn.Sequential(*create_mlp(space.shape[0], 0, list(SETTINGS.hidden_sizes)))

        def forward(self, observations: torch.Tensor) -> torch.Tensor:
            return self.layers(observations)

    torch.distributions.Distribution.set_default_validate_args(False)
    torch.set_num_threads(threads)
    game = SETTINGS.model_dump(include={"opponents", "team_size", "rules", "field", "period", "turn_limit"})
    wrapper = runpy.run_path(str(REPOSITORY / "examples/stable_baselines.py"))["TanksVecEnv"]
    envs = wrapper(battles, memory=SETTINGS.pilot.remembers, **game)
    model = PPO(
        "MlpPolicy",
        envs,
        n_steps=max(1, round(batch / SETTINGS.minibatch_size) * SETTINGS.minibatch_size // battles),
        batch_size=SETTINGS.minibatch_size,
        n_epochs=SETTINGS.epochs,
        learning_rate=SETTINGS.learning_rate,
        ent_coef=SETTINGS.entropy_weight,
        policy_kwargs={
            "features_extractor_class": SharedLayers,
            "net_arch": [],
            "optimizer_kwargs": {"fused": True, "eps": 1e-5},
        },
        seed=0,
        device="cpu",
    )
    each = model.n_steps * battles

    def update() -> int:
        model.learn(each, reset_num_timesteps=False)
        return each

    cost = seconds_each(update, 1e-3, updates)
    envs.close()
    return cost


def fastest_peer(batch: float) -> Yardstick:
    trials = itertools.product(BATTLES, sorted({1, thread_count(None)}))
    battles, threads = min(trials, key=lambda trial: theirs(batch, *trial, TRIAL_UPDATES))
    name = f"SB3 at its best ({battles} battles, {threads} Torch threads)"
    return Yardstick(name, theirs(batch, battles, threads, UPDATES), PEER_LEAD)


def rows() -> Iterator[Row]:
    ours = time_training(UPDATES, **CHOICES)
    peer = fastest_peer(ours.samples / UPDATES) if find_spec("stable_baselines3") else None
    cost = ours.seconds / ours.samples
    yield Row("PPO", "duels", cost, "sample", peer, f"{1 / cost:,.0f} samples a second")
