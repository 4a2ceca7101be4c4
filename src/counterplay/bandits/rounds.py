"""The course of a round, the same for every learner: decide, charge, credit, and retune by epochs."""

import functools
from typing import Any

import numpy as np

from counterplay.bandits.addresses import compile_routine
from counterplay.bandits.state import (
    ANSWERED,
    EARNED,
    EARNED_SQUARES,
    PLAYED,
    TALLY_SIZE,
    Head,
    Rules,
    State,
    arrays_of,
    head_at,
    keep_tuning,
    note_nothing,
)
from counterplay.bandits.weights import WEIGH_THEN_DRAW
from counterplay.core.compiling import entry, inlined, kernel
from counterplay.core.jit.memory import array_at, run_at

CHOOSE, FOLLOW, CREDIT, WEIGH, REFRESH = range(5)
# An epoch lasts this fraction of the rounds so far, so O(K) retuning costs O(K log T) in all.
EPOCH_DIVISOR = 8


@functools.cache
def compile_rules(rules: Rules) -> Any:
    weigh_arms, draw, learn, refresh, follow = rules
    weighs_first = draw is WEIGH_THEN_DRAW

    def routine(address: int, operation: int) -> None:
        head = head_at(address)
        state = State(head, *arrays_of(head))
        if operation == WEIGH or (weighs_first and operation == CHOOSE):
            weigh_arms(state)
        if operation == WEIGH:
            return
        if operation <= FOLLOW:
            head.number = head.rounds
            head.layer_gap = 0.0
            if operation == CHOOSE:
                draw(state)
            else:
                follow(state)
            _count_round(state)
            if head.charges_early:
                learn(state, 1.0, 0.0)
        elif operation == CREDIT:
            _count_answer(head)
            if head.reward or head.layer_gap or not head.charges_early:
                learn(state, 1.0 - head.charges_early, head.reward)
        if operation == REFRESH or head.rounds >= head.plan:
            _level_losses(state)
            refresh(state)
            _welcome_arms(state)

    common = WEIGH_THEN_DRAW, keep_tuning, note_nothing
    return compile_routine(routine, *(rule for rule in rules if rule not in common))


@inlined
def perform(address: int, operation: int) -> None:
    run_at(head_at(address).routine, address, operation)


@entry
def run(address: int, operation: int) -> None:
    perform(address, operation)


@entry
def weigh(address: int, awake_count: int) -> None:
    head_at(address).awake_count = awake_count
    perform(address, WEIGH)


@inlined
def _count_answer(head: Head) -> None:
    tallies, slot = array_at(head.tallies_at, (head.count, TALLY_SIZE), np.float64), np.uint64(head.slot)
    tallies[slot, ANSWERED] += 1.0
    tallies[slot, EARNED] += head.reward
    tallies[slot, EARNED_SQUARES] += head.reward * head.reward


@inlined
def _count_round(state: State) -> None:
    tallies = array_at(state.head.tallies_at, (state.head.count, TALLY_SIZE), np.float64)
    tallies[np.uint64(state.head.slot), PLAYED] += 1.0
    state.head.rounds += 1
    if state.head.awake_count:
        state.head.partial_rounds += 1
        for slot in state.awake:
            state.arms[slot].woken += 1


@kernel
def _level_losses(state: State) -> None:
    """Starts new arms level with the leader, and begins the next epoch if one is due.

    A falling rate forgives old losses. That would lift an arm for sleeping, so its deficit is
    stretched to match, in proportion to how much of the epoch it slept.
    """
    head, arms, table = state.head, state.arms, state.table
    epoch_ends = head.rounds >= head.plan
    next_plan = head.rounds + max(1, head.rounds // EPOCH_DIVISOR)
    stretches = epoch_ends and head.partial_rounds > 0 and not head.rate_is_fixed
    stretch = 0.5 * np.log(next_plan / head.plan) / max(1, head.rounds - head.epoch_start)
    for column in range(head.loss_columns):
        least = np.inf
        for slot in range(head.count):
            if not arms[slot].is_new:
                least = min(least, table[slot, column])
        least = least if least < np.inf else 0.0
        for slot in range(head.count):
            if arms[slot].is_new:
                table[slot, column] = least
            elif stretches:
                slept = head.partial_rounds - arms[slot].woken
                table[slot, column] += (table[slot, column] - least) * np.expm1(stretch * slept)
    if epoch_ends:
        head.plan, head.epoch_start, head.partial_rounds = next_plan, head.rounds, 0
        for slot in range(head.count):
            arms[slot].woken = 0


@kernel
def _welcome_arms(state: State) -> None:
    for slot in range(state.head.count):
        if state.arms[slot].is_new:
            state.arms[slot].is_new = 0
            state.arms[slot].woken = state.head.partial_rounds
