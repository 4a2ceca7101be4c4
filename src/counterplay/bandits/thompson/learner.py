"""Thompson sampling with Beta posteriors, and the probability with which it picks each arm."""

from counterplay.bandits.base import Bandit
from counterplay.bandits.memory import Layout
from counterplay.bandits.scratch import chances_of
from counterplay.bandits.state import Rules, State
from counterplay.bandits.thompson import integral
from counterplay.bandits.thompson.drawing import draw_best_group
from counterplay.bandits.thompson.groups import PLAYS, REWARDS, SCRATCH_ROWS, find_member, group_arms
from counterplay.core.compiling import kernel
from counterplay.core.streams import random_below


@kernel
def weigh(state: State) -> None:
    groups, chances = group_arms(state), chances_of(state)
    scale = integral.share_cells(state.work, groups, len(chances))
    group_chances = groups.sizes  # Which are no longer needed.
    for group in range(len(group_chances)):
        group_chances[group] = integral.chance_of(state.work, groups, group, scale)
    for place in range(len(chances)):
        chances[place] = group_chances[groups.of_arm[place]]


@kernel
def draw(state: State) -> None:
    head, groups = state.head, group_arms(state)
    best = draw_best_group(head, groups)
    head.slot = state.awake[find_member(groups, best, random_below(head, int(groups.sizes[best])))]
    if not head.skips_probability:
        scale = integral.share_cells(state.work, groups, len(state.awake))
        head.probability = integral.chance_of(state.work, groups, best, scale)


@kernel
def learn(state: State, plays: float, reward: float) -> None:
    state.table[state.head.slot, PLAYS] += plays
    state.table[state.head.slot, REWARDS] += reward


class Thompson(Bandit):
    """Plays the arm with the highest draw from Beta(1 + rewards, 1 + plays - rewards).

    Its probabilities come from numerical integration, and are right to about 0.01.

    >>> bandit = Thompson(["a", "b"], seed=0)
    >>> for _ in range(50):
    ...     decision = bandit.choose()
    ...     counted = bandit.update(decision, reward=decision.arm == "b")
    >>> bandit.probabilities()["b"] > 0.8
    True
    """

    _rules = Rules(weigh, draw, learn)
    _divides_by_probability = False
    _layout = Layout(
        width=2,
        loss_columns=0,
        work_size=integral.WORK_SIZE,
        scratch_size=integral.WORK_SIZE,
        scratch_rows=SCRATCH_ROWS,
    )
