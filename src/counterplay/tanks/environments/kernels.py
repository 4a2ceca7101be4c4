"""Stepping many battles from one learner's decision to the next, in compiled code."""

from typing import Annotated

import numpy as np

from counterplay.core.compiling import entry, inlined, kernel
from counterplay.core.jit.prefetching import prefetch
from counterplay.core.records import Ints, Record, UInt64
from counterplay.core.streams import random_below, random_bits
from counterplay.tanks.brain.pilot.controls import act
from counterplay.tanks.brain.pilot.observation import observe
from counterplay.tanks.brain.pilot.state import RAW, TACTICAL_CHOICES
from counterplay.tanks.engine.rules import MAX_TANKS
from counterplay.tanks.engine.state import Battle, total_score
from counterplay.tanks.play.arena import Arena, address_of, begin_battle, begin_round, take_reward
from counterplay.tanks.play.rounds import advance

BAD_ACTION, BOT_FAILED = -1, -2
_WORDS_PER_BLOCK = 128


class Slot(Record):
    """What one battle's environment keeps beside its arena."""

    stream: UInt64
    battle_seed: UInt64  # of the next battle
    opponent: int
    round: int
    turns: int  # of the round that ended last
    wants_battle: bool
    wants_round: bool
    over: bool


class Outcome(Record):
    """What the latest step brought one learner. The last three are its side's, set when the round ends."""

    reward: float
    terminated: bool
    truncated: bool
    won: bool
    score: float
    opponent_score: float


class Plan(Record):
    battle_rounds: int
    turn_limit: int
    learners: Annotated[Ints, MAX_TANKS]


@entry
def run_battles(
    first: int,
    end: int,
    stepping: bool,
    plans: np.ndarray,
    arenas: np.ndarray,
    words: np.ndarray,
    templates: np.ndarray,
    memories: np.ndarray,
    weights: np.ndarray,
    slots: np.ndarray,
    actions: np.ndarray,
    observations: np.ndarray,
    outcomes: np.ndarray,
) -> int:
    """Begins a round in those of the battles `first` to `end` that want one, and may step the others.

    Returns how many rounds began or ended, or BAD_ACTION, having changed nothing, or BOT_FAILED.
    `words` is `arenas` as rows of integers. A row of `templates` is one of those, then one of `memories`.
    The last three are [battles, learners, ...].
    """
    plan, changes = plans[0], 0
    if stepping and not _all_valid(actions, slots, arenas[first].pilots[plan.learners[0]].controls == RAW):
        return BAD_ACTION
    for index in range(first, end):
        arena, slot, memory = arenas[index], slots[index], address_of(memories, index)
        if index + 1 < end:
            _prefetch(arenas[index + 1], arena.battle.tank_count, arena.piloted)
        if slot.wants_round:
            if slot.wants_battle or arena.rounds_left == 0 or arena.failed:
                slot.opponent, slot.wants_battle = random_below(slot, len(templates)), False
                _restore(words[index], templates[slot.opponent])
                _restore(memories[index], templates[slot.opponent, words.shape[1] :])
                begin_battle(arena, slot.battle_seed, plan.battle_rounds)
                slot.battle_seed = random_bits(slot)
            _begin(arena, slot, plan, memory, observations[index], outcomes[index])
            changes += 1
        elif stepping:
            _step(arena, slot, plan, memory, weights, index, actions, observations, outcomes)
            changes += slot.over
        if arena.failed:
            return BOT_FAILED
    return changes


@inlined
def _prefetch(arena: Arena, tanks: int, piloted: int) -> None:
    """A step reads from some 15 pages, and with many battles none of them is still in the cache."""
    prefetch(arena)
    prefetch(arena.battle)
    prefetch(arena.battle.scores[0])
    prefetch(arena.battle.bullets[0])
    for number in range(tanks):
        prefetch(arena.battle.tanks[number])
        prefetch(arena.battle.tanks[number].events[0])
        if piloted >> number & 1:
            prefetch(arena.pilots[number])
            prefetch(arena.pilots[number].incoming[0])
            for other in range(tanks):
                prefetch(arena.pilots[number].picture.tracks[other])
        else:
            prefetch(arena.programs[number])


@inlined
def _all_valid(actions: np.ndarray, slots: np.ndarray, raw: bool) -> bool:
    """A battle that is about to be reset ignores its action, so any will do."""
    valid = True
    for place in range(actions.shape[2]):
        for battle in range(actions.shape[0]):
            for learner in range(actions.shape[1]):
                value = actions[battle, learner, place]
                if raw:
                    fits = abs(value) <= 1
                else:
                    fits = (value >= 0) & (value < TACTICAL_CHOICES[place]) & (value == np.floor(value))
                valid &= fits | slots[battle].wants_round
    return valid


@kernel
def _restore(words: np.ndarray, template: np.ndarray) -> None:
    """Most of an arena is spare room. Pages of it that are never written take no memory."""
    for start in range(0, len(words), _WORDS_PER_BLOCK):
        block, fresh = words[start : start + _WORDS_PER_BLOCK], template[start : start + _WORDS_PER_BLOCK]
        # Testing each word would compile to masked stores, which are very slow on unwritten pages.
        difference = 0
        for place in range(len(block)):
            difference |= block[place] ^ fresh[place]
        if difference:
            for place in range(len(block)):
                block[place] = fresh[place]


@kernel
def _begin(
    arena: Arena, slot: Slot, plan: Plan, memory: int, observations: np.ndarray, outcomes: np.ndarray
) -> None:
    begin_round(arena, memory)
    slot.round, slot.wants_round, slot.over = arena.battle.round_number, False, False
    for learner in range(len(outcomes)):
        outcome = outcomes[learner]
        outcome.reward, outcome.terminated, outcome.truncated = 0.0, False, False
        _look(arena, plan.learners[learner], observations[learner])


@kernel
def _step(
    arena: Arena,
    slot: Slot,
    plan: Plan,
    memory: int,
    weights: np.ndarray,
    index: int,
    actions: np.ndarray,
    observations: np.ndarray,
    outcomes: np.ndarray,
) -> None:
    battle, until = arena.battle, plan.turn_limit
    for learner in range(actions.shape[1]):
        pilot, tank = arena.pilots[plan.learners[learner]], battle.tanks[plan.learners[learner]]
        if tank.alive:
            for place in range(actions.shape[2]):
                pilot.action[place] = actions[index, learner, place]
            act(pilot, tank)
            until = min(until, pilot.next_decision)
    advance(arena, memory, weights, until)
    slot.over = True
    for learner in range(actions.shape[1]):
        number, outcome = plan.learners[learner], outcomes[index, learner]
        if not outcome.terminated:
            outcome.reward = take_reward(arena, number)
            outcome.terminated = battle.decided or not battle.tanks[number].alive
            outcome.truncated = battle.time >= plan.turn_limit and not outcome.terminated
            slot.over &= outcome.terminated or outcome.truncated
            _look(arena, number, observations[index, learner])
    if slot.over:
        # With the learners dead the others fight on, so that the round has a winner and bots learn from it.
        advance(arena, memory, weights, plan.turn_limit)
        slot.turns = battle.time
        for learner in range(actions.shape[1]):
            _note_result(battle, battle.tanks[plan.learners[learner]].side, outcomes[index, learner])


@inlined
def _look(arena: Arena, number: int, observation: np.ndarray) -> None:
    pilot = arena.pilots[number]
    observe(pilot, arena.battle.tanks[number])
    for place in range(len(observation)):
        observation[place] = pilot.observation.vector[place]


@inlined
def _note_result(battle: Battle, side: int, outcome: Outcome) -> None:
    outcome.won, outcome.score, outcome.opponent_score = battle.winner == side, 0.0, 0.0
    for number in range(battle.tank_count):
        if battle.tanks[number].side == side:
            outcome.score += total_score(battle.scores[number])
        else:
            outcome.opponent_score += total_score(battle.scores[number])
