"""MAML (Finn et al. 2017), and the outer loop that its variants share.

Each task is played at θ, adapted to, and played again at φ. Then θ climbs the clipped objective of the
later episodes, through the adaptation: G = (I + αH) ∇J(φ).
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from counterplay.learn.adaptation import Adaptation, inner_gradient, second_order_terms, take_step
from counterplay.learn.advantages import Scored, score_for_task, with_moments_of
from counterplay.learn.chunks import Block, blocks_of
from counterplay.learn.learner import Learner, check_finite
from counterplay.learn.objective import DIAGNOSTICS, Coefficients, ascend_once, summed_gradient
from counterplay.learn.shards import shards_for
from counterplay.learn.state import State
from counterplay.learn.tasks import Batch
from counterplay.learn.update import Update

Memory = dict[str, np.ndarray]


class Plan(NamedTuple):
    """How a task's episodes are spent."""

    task: int
    before: int
    after: int
    held_out: int = 0


class Trial(NamedTuple):
    """One task, adapted to and played again."""

    plan: Plan
    adaptation: Adaptation
    after: Scored
    after_blocks: list[Block]
    mean_return: float  # Of an episode, after adapting.
    credit: float = 0.0  # E-MAML's advantage for every action taken before adapting.
    weight: float = 1.0  # MWL-MAML's weight on the task, with a mean of 1.


class MAML(Learner):
    """Variants override `plan`, `revise_adaptations` and `revise_trials`.

    >>> from counterplay.learn import LearnSettings, Navigation
    >>> learner = MAML(Navigation(), LearnSettings(inner_step_size=0.1))
    >>> state, metrics = learner.step(learner.start())
    >>> list(metrics["phases"])
    ['before', 'after']
    """

    fewest_episodes = 2

    def plan(self, task: int, episodes: int) -> Plan:
        before = min(max(1, round(episodes * self.settings.adapt_share)), episodes - 1)
        return Plan(task, before, episodes - before)

    def revise_adaptations(
        self,
        update: Update,
        vector: np.ndarray,
        plans: Sequence[Plan],
        batches: Sequence[Batch],
        adaptations: list[Adaptation],
    ) -> list[Adaptation]:
        return adaptations

    def revise_trials(
        self, update: Update, vector: np.ndarray, trials: list[Trial], memory: Memory
    ) -> tuple[list[Trial], Memory]:
        return trials, memory

    def improve(self, state: State, update: Update) -> State:
        shares = update.share_out(self.settings.tasks_per_update, self.fewest_episodes)
        if update.episodes == 1:  # The end of the budget: too little to both adapt and try the result.
            update.play("before", [(shares[0][0], state.parameters, 1)])
            return state
        vector = self.network.flatten(state.parameters)
        plans = [self.plan(*share) for share in shares]
        batches, adaptations = self.play_and_adapt(update, "before", vector, plans)
        adaptations = self.revise_adaptations(update, vector, plans, batches, adaptations)
        trials = self.try_out(update, "after", plans, adaptations)
        returns = np.concatenate([trial.after.rows.returns for trial in trials])
        vector = with_moments_of(returns, self.network, vector, state.updates)
        trials, memory = self.revise_trials(update, vector, trials, state.memory)
        return replace(self._climb(state, update, vector, trials), memory=memory)

    def play_and_adapt(
        self, update: Update, phase: str, vector: np.ndarray, plans: Sequence[Plan]
    ) -> tuple[list[Batch], list[Adaptation]]:
        check_finite(vector)
        parameters = self.network.unflatten(vector)
        batches = update.play(phase, [(plan.task, parameters, plan.before) for plan in plans])
        scored = (score_for_task(self.network, vector, batch, self.settings) for batch in batches)
        return batches, [take_step(self.network, vector, one.rows, self.settings) for one in scored]

    def try_out(
        self, update: Update, phase: str, plans: Sequence[Plan], adaptations: Sequence[Adaptation]
    ) -> list[Trial]:
        check_finite(*(adaptation.vector for adaptation in adaptations))
        pairs = list(zip(plans, adaptations, strict=True))
        orders = [(plan.task, self.network.unflatten(adapted.vector), plan.after) for plan, adapted in pairs]
        trials = []
        for (plan, adapted), batch in zip(pairs, update.play(phase, orders), strict=True):
            scored = score_for_task(self.network, adapted.vector, batch, self.settings)
            mean_return = float(batch.rewards.sum(dtype=float)) / plan.after
            trials.append(Trial(plan, adapted, scored, blocks_of(scored.rows), mean_return))
        return trials

    def outer_gradient(
        self, adapted: np.ndarray, trial: Trial, coefficients: Coefficients
    ) -> tuple[np.ndarray, np.ndarray]:
        """∇J(φ) on the episodes played after adapting, and their mean DIAGNOSTICS."""
        return summed_gradient(
            self.network, adapted, shards_for(self.network, trial.after_blocks), coefficients
        )

    def meta_gradient(
        self, vector: np.ndarray, trial: Trial, coefficients: Coefficients, moved: bool = True
    ) -> tuple[np.ndarray, np.ndarray]:
        """G at `vector` and the mean DIAGNOSTICS. Quicker if the policy has not `moved` since it played."""
        blocks, step_size = trial.adaptation.blocks, trial.adaptation.step_size
        inner = inner_gradient(self.network, vector, blocks) if moved else trial.adaptation.gradient
        gradient, diagnostics = self.outer_gradient(vector + step_size * inner, trial, coefficients)
        if self.settings.first_order and not trial.credit:
            return gradient, diagnostics
        direction = gradient * (0 if self.settings.first_order else step_size)
        terms = second_order_terms(self.network, vector, blocks, direction, trial.credit, coefficients.clip)
        return gradient + terms, diagnostics

    def _climb(self, state: State, update: Update, vector: np.ndarray, trials: Sequence[Trial]) -> State:
        rate = self.settings.outer_learning_rate * self.rate_share(state)
        optimiser, random = state.optimiser, update.random("minibatches")
        diagnostics: list[np.ndarray] = []
        steps = min(self.settings.outer_minibatches, len(trials))
        for _ in range(self.settings.outer_epochs):
            for minibatch in np.array_split(random.permutation(len(trials)), steps):
                total, moved = np.zeros_like(vector), bool(diagnostics)
                for trial in (trials[at] for at in minibatch):
                    gradient, measured = self.meta_gradient(vector, trial, self.coefficients, moved)
                    if weight := self.settings.before_weight:
                        shards = shards_for(self.network, trial.adaptation.blocks)
                        unadapted, _ = summed_gradient(self.network, vector, shards, self.coefficients)
                        gradient = gradient + weight * unadapted
                    total += trial.weight * steps / len(trials) * gradient
                    diagnostics.append(measured)
                stepped, optimiser = ascend_once(vector, optimiser, total, rate, self.coefficients)
                vector = np.asarray(stepped)
        update.metrics["learning"] = {
            **dict(zip(DIAGNOSTICS, np.mean(diagnostics, axis=0).tolist(), strict=True)),
            "inner_step_size": float(np.mean([trial.adaptation.step_size for trial in trials])),
            "inner_kl": float(np.mean([trial.adaptation.kl for trial in trials])),
        }
        return self.moved(state, vector, optimiser)
