"""The methods on trial. In each fold they are trained, tuned and tested, each on robots of its own."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from counterplay.riposte.model import Arrays
from few_shot_trial import forecasts
from few_shot_trial.episodes import Duel, Episode, Split, episode_of
from few_shot_trial.forecasts import Grid, Score
from few_shot_trial.training import Plan, fit_as_riposte, train, untrained

Setting = tuple[str, float, float]  # a model's name, and a point of the grid


class Method(NamedTuple):
    models: tuple[str, ...]
    tries: Callable[[Arrays, Episode, Grid], Iterator[Score]]
    grid: Grid

    @property
    def settings(self) -> list[Setting]:
        return list(itertools.product(self.models, *self.grid))


class Outcome(NamedTuple):
    chosen: Setting
    scores: np.ndarray  # [test duels, Score]


# Every method that adapts has 12 settings. The last tries its own on top of the one chosen before it.
_STEPS, _GAINS = ((1 / 3, 1), (1, 2, 5, 15, 40, 100)), (0.3, 0.6, 1)
_RIPOSTE = "Attention and Riposte's step"
METHODS = {
    "No adapting": Method(("pretrained", "pretrained further"), forecasts.try_unadapted, ((1,), (1,))),
    "Fine-tuning": Method(("pretrained further",), forecasts.try_steps, _STEPS),
    "MAML": Method(("maml",), forecasts.try_steps, _STEPS),
    "MWL-MAML": Method(("mwl-maml",), forecasts.try_steps, _STEPS),
    "Attention": Method(("fitted", "attention"), forecasts.try_attention, (_GAINS, (1, 1.4))),
    _RIPOSTE: Method(("fitted", "riposte"), forecasts.try_riposte, (_GAINS, (0.5, 1))),
    "Those and fine-tuning": Method(("tuned riposte",), forecasts.try_riposte_and_steps, _STEPS),
}


def train_models(duels: Sequence[Duel], plan: Plan) -> dict[str, Arrays]:
    """Two first models, with and without attention, each trained further on the methods' own objectives."""
    start, no_support = untrained(plan.seed), plan._replace(shots=(0,))
    first_seed, later = [plan.seed, 0], (plan.later_updates, [plan.seed, 1])
    pretrained = train(start, forecasts.unadapted, duels, no_support, plan.first_updates, first_seed)
    fitted = fit_as_riposte(start, duels, plan, first_seed)
    return {
        "pretrained": pretrained,
        "pretrained further": train(pretrained, forecasts.unadapted, duels, no_support, *later),
        "maml": train(pretrained, forecasts.after_steps, duels, plan, *later),
        "mwl-maml": train(pretrained, forecasts.after_steps, duels, plan, *later, weighs_robots=True),
        "fitted": fitted,
        "attention": train(fitted, forecasts.attending, duels, plan, *later),
        "riposte": train(fitted, forecasts.attending_and_stepping_briefly, duels, plan, *later),
    }


def examine_all(models: dict[str, Arrays], split: Split, shots: int, queries: int) -> dict[str, Outcome]:
    outcomes = {}
    for name, method in METHODS.items():
        outcomes[name] = examine(method, models, split, shots, queries)
        if name == _RIPOSTE:
            model, gain, size = outcomes[name].chosen
            models = models | {"tuned riposte": forecasts.scaled(models[model], gain, adapting=size)}
    return outcomes


def examine(method: Method, models: dict[str, Arrays], split: Split, shots: int, queries: int) -> Outcome:
    """Tests the setting with the least log-loss on the validation duels."""

    def scores(names: Sequence[str], grid: Grid, duel: Duel) -> list[Score]:
        episode = episode_of(duel, shots, queries)
        return [score for name in names for score in method.tries(models[name], episode, grid)]

    tried = np.array([scores(method.models, method.grid, duel) for duel in split.validation])
    losses = tried[:, :, 0].mean(axis=0)  # NaN where a setting diverged
    name, first, second = method.settings[np.nanargmin(losses)]
    tested = [scores([name], ((first,), (second,)), duel)[0] for duel in split.test]
    return Outcome((name, first, second), np.array(tested))
