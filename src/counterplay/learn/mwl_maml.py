"""MWL-MAML (Xu and Wang): MAML's plain average becomes p = softmax(w), with w learned on held-out episodes.

This is a reconstruction from the paper's prose, which allows two readings. In both, some point moves by
Σ p_i g_i, and w climbs the held-out return there: ∂J/∂w_i ∝ p_i ⟨∇J, g_i - Σ p_j g_j⟩.
"""

from collections.abc import Sequence

import numpy as np

from counterplay.learn.adaptation import Adaptation, alignments, take_step
from counterplay.learn.maml import MAML, Memory, Plan, Trial
from counterplay.learn.objective import Coefficients
from counterplay.learn.settings import LearnSettings
from counterplay.learn.tasks import Batch, Tasks
from counterplay.learn.update import Update

LASTING_STEP_SIZE = 0.03
WITHIN_BATCH_STEP_SIZE = 0.3


class MWLMAML(MAML):
    """MAML with meta weight learning (MWL): learned weights take the place of its plain average.

    >>> from counterplay.learn import LearnSettings, Navigation
    >>> learner = MWLMAML(Navigation(), LearnSettings(weighting="task"))
    >>> state, metrics = learner.step(learner.start())
    >>> sorted(metrics["phases"])
    ['after', 'before', 'held_out_after', 'held_out_before']
    """

    def __init__(self, tasks: Tasks, settings: LearnSettings) -> None:
        super().__init__(tasks, settings)
        self.by_task = settings.weighting == "task"
        self.lasting = self.by_task and bool(tasks.names)
        usual = LASTING_STEP_SIZE if self.lasting else WITHIN_BATCH_STEP_SIZE
        self.step_size = usual if settings.weight_step_size is None else settings.weight_step_size
        # A held-out meta-gradient needs an episode before adapting and one after. Frozen weights need none.
        self.fewest_held_out = 0 if not self.step_size else 2 if self.by_task else 1
        self.fewest_episodes = MAML.fewest_episodes + self.fewest_held_out
        self.return_only: Coefficients = self.coefficients._replace(entropy_weight=0.0, value_weight=0.0)

    def initial_memory(self) -> Memory:
        return {"log_weights": np.zeros(len(self.tasks.names) if self.lasting else 0)}

    def plan(self, task: int, episodes: int) -> Plan:
        held_out = 0
        if self.step_size and episodes >= self.fewest_episodes:
            wanted = round(episodes * self.settings.held_out_share)
            held_out = min(max(self.fewest_held_out, wanted), episodes - MAML.fewest_episodes)
        return super().plan(task, episodes - held_out)._replace(held_out=held_out)

    def revise_trials(
        self, update: Update, vector: np.ndarray, trials: list[Trial], memory: Memory
    ) -> tuple[list[Trial], Memory]:
        """The `task` reading: g_i is task i's meta-gradient, and the point is θ after the next update."""
        if not self.by_task:
            return trials, memory
        log_weights = memory["log_weights"].copy() if self.lasting else np.zeros(len(trials))
        slots = [trial.plan.task for trial in trials] if self.lasting else list(range(len(trials)))
        if trials[0].plan.held_out:
            gradient = self.task_weight_gradient(update, vector, trials, softmax(log_weights[slots]))
            log_weights[slots] += self._step_along(gradient)
        weights = _relative(log_weights[slots])
        if self.lasting:
            memory = {"log_weights": log_weights}
            update.metrics["task_weights"] = dict(
                zip(self.tasks.names, softmax(log_weights).tolist(), strict=True)
            )
        return [trial._replace(weight=float(weights[at])) for at, trial in enumerate(trials)], memory

    def task_weight_gradient(
        self, update: Update, vector: np.ndarray, trials: Sequence[Trial], weights: np.ndarray
    ) -> np.ndarray:
        """∂/∂w of the mean held-out objective, after adapting, at θ + β Σ p_i G_i."""
        step_size = self.settings.look_ahead_step_size
        gradients = self._gradients(vector, trials, self.coefficients)
        ahead = (vector + step_size * np.einsum("i,in->n", weights, gradients)).astype(np.float32)
        plans = [MAML.plan(self, trial.plan.task, trial.plan.held_out) for trial in trials]
        _, adaptations = self.play_and_adapt(update, "held_out_before", ahead, plans)
        held_out = self.try_out(update, "held_out_after", plans, adaptations)
        slope = self._gradients(ahead, held_out, self.return_only).mean(axis=0)
        return step_size * through_softmax(weights, np.einsum("in,n->i", gradients, slope, dtype=float))

    def revise_adaptations(
        self,
        update: Update,
        vector: np.ndarray,
        plans: Sequence[Plan],
        batches: Sequence[Batch],
        adaptations: list[Adaptation],
    ) -> list[Adaptation]:
        """The `trajectory` reading: g_i is trajectory i's gradient, and the point is φ."""
        if self.by_task or not plans[0].held_out:
            return adaptations
        held_out_plans = [plan._replace(after=plan.held_out) for plan in plans]
        held_out = self.try_out(update, "held_out_after", held_out_plans, adaptations)
        revised = []
        for batch, trial in zip(batches, held_out, strict=True):
            log_weights = self._step_along(self.trajectory_weight_gradient(vector, batch.lengths, trial))
            rows = trial.adaptation.rows
            rows = rows._replace(weights=rows.weights * np.repeat(_relative(log_weights), batch.lengths))
            revised.append(take_step(self.network, vector, rows, self.settings))
        return revised

    def trajectory_weight_gradient(
        self, vector: np.ndarray, lengths: np.ndarray, held_out: Trial
    ) -> np.ndarray:
        """∂/∂w, at w = 0, of the held-out objective at φ = θ + α Σ K p_k g_k, for K trajectories."""
        adaptation, count = held_out.adaptation, len(lengths)
        slope, _ = self.outer_gradient(adaptation.vector, held_out, self.return_only)
        of_samples = alignments(self.network, vector, adaptation, slope)
        of_trajectories = np.bincount(np.repeat(np.arange(count), lengths), of_samples, minlength=count)
        return adaptation.step_size * count * through_softmax(np.full(count, 1 / count), of_trajectories)

    def _gradients(
        self, vector: np.ndarray, trials: Sequence[Trial], coefficients: Coefficients
    ) -> np.ndarray:
        return np.array([self.meta_gradient(vector, trial, coefficients, moved=False)[0] for trial in trials])

    def _step_along(self, gradient: np.ndarray) -> np.ndarray:
        """The gradient's size is arbitrary, so the step has a set root mean square."""
        size = np.sqrt(np.square(gradient).mean())
        return self.step_size * gradient / size if size else gradient


def softmax(log_weights: np.ndarray) -> np.ndarray:
    return _relative(log_weights) / len(log_weights)


def through_softmax(weights: np.ndarray, slopes: np.ndarray) -> np.ndarray:
    """∂J/∂w from `slopes` = ∂J/∂p, where `weights` = p = softmax(w)."""
    return weights * (slopes - (weights * slopes).sum())


def _relative(log_weights: np.ndarray) -> np.ndarray:
    """Weights with a mean of 1; exactly 1 when they are equal."""
    unnormalised = np.exp(log_weights - log_weights.max())
    return unnormalised / unnormalised.mean()
