"""PPO's samples a second, environment included: `counterplay.train` beside Stable-Baselines3.

pip install torch==2.13.0 && pip install stable-baselines3
python benchmarks/ppo.py

Both play duels, in which one battle gives one stream of samples, against the same bots. They have the same
network (shared by policy and critic), samples an update, minibatch and epochs. Stable-Baselines3 gets the
native vector environment, and the best of several numbers of battles and threads. First updates, which
compile or warm up, are left out.
"""

import itertools
import runpy
import statistics
import tempfile
import time
from pathlib import Path

import torch
from stable_baselines3 import PPO
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor, create_mlp

import counterplay
from counterplay.core.threads import thread_count
from counterplay.training.settings import TrainSettings

TanksVecEnv = runpy.run_path(str(Path(__file__).parents[1] / "examples/stable_baselines.py"))["TanksVecEnv"]
SETTINGS = TrainSettings(method="ppo", team_size=1)
UPDATES, WARM_UP = 16, 2
TRIAL_UPDATES = 3
BATTLES = (128, 512, 2048)


class SharedLayers(BaseFeaturesExtractor):
    def __init__(self, space) -> None:
        super().__init__(space, SETTINGS.hidden_sizes[-1])
        self.layers = torch.nn.Sequential(*create_mlp(space.shape[0], 0, list(SETTINGS.hidden_sizes)))

    def forward(self, observations: torch.Tensor) -> torch.Tensor:
        return self.layers(observations)


def ours() -> tuple[float, float]:
    """Samples a second, and samples an update."""
    marks = []

    def mark(progress) -> None:
        if progress.metrics:
            marks.append((time.perf_counter(), progress.metrics["samples"]))

    with tempfile.TemporaryDirectory() as folder:
        rounds = (WARM_UP + UPDATES) * SETTINGS.episodes_per_update
        counterplay.train(SETTINGS, folder, rounds=rounds, progress=mark)
    (started, before), (ended, after) = marks[WARM_UP - 1], marks[-1]
    return (after - before) / (ended - started), (after - before) / UPDATES


def theirs(batch: float, battles: int, threads: int, updates: int) -> float:
    torch.set_num_threads(threads)
    game = SETTINGS.model_dump(include={"opponents", "team_size", "rules", "field", "period", "turn_limit"})
    envs = TanksVecEnv(battles, memory=SETTINGS.pilot.remembers, **game)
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
    model.learn(each)
    started = time.perf_counter()
    model.learn(updates * each, reset_num_timesteps=False)
    seconds = time.perf_counter() - started
    envs.close()
    return updates * each / seconds


def main() -> None:
    torch.distributions.Distribution.set_default_validate_args(False)
    _, batch = ours()
    print(
        f"{batch:,.0f} samples an update, minibatches of {SETTINGS.minibatch_size}, {SETTINGS.epochs} epochs"
    )
    trials = {}
    for battles, threads in itertools.product(BATTLES, sorted({1, thread_count(None)})):
        trials[battles, threads] = theirs(batch, battles, threads, TRIAL_UPDATES)
        print(f"Trial of SB3, {battles} battles, {threads} Torch threads: {trials[battles, threads]:,.0f}")
    best = max(trials, key=trials.__getitem__)
    pairs = [(ours()[0], theirs(batch, *best, UPDATES)) for _ in range(3)]
    own, peer = (statistics.median(rates) for rates in zip(*pairs, strict=True))
    print(f"counterplay.train   {own:9,.0f} samples/s")
    print(f"Stable-Baselines3   {peer:9,.0f} samples/s ({best[0]} battles, {best[1]} Torch threads)")
    print(f"Ratio {own / peer:.2f} (target 2)")


if __name__ == "__main__":
    main()
