"""Turning a battle's log into tasks to learn from, by showing one tank's view of it to Riposte's own scout.

A task holds only what that tank could have known, and as its label the true heading of every enemy bullet.
"""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from counterplay.core.compiling import entry, kernel
from counterplay.core.records import Floats32, Ints, Record
from counterplay.tanks.brain.riposte.bins import BINS, covered_bins
from counterplay.tanks.brain.riposte.network import ALL_VISITS, BULLETS, REAL_VISITS, SOURCES
from counterplay.tanks.brain.riposte.predictor import bullet_bin
from counterplay.tanks.brain.riposte.salvo import FEATURES, SHOTS, WAVES, Salvo, Sample
from counterplay.tanks.brain.riposte.scouting import Scout, note_hiding_places, scout_turn
from counterplay.tanks.brain.riposte.weights import PREDICTORS
from counterplay.tanks.brain.tracking import NEVER
from counterplay.tanks.engine import state
from counterplay.tanks.engine.radar import describe
from counterplay.tanks.engine.rules import bullet_speed
from counterplay.tanks.engine.state import Tank, add_event
from counterplay.tanks.play.battle_log import BattleLog, Shot


class Entry(Record):
    """What a head of attention stores of a wave."""

    features: Annotated[Floats32, FEATURES]
    first: int
    end: int
    struck: bool


class Query(Record):
    """A real wave, which is also the entry with its number among the real visits."""

    known: Annotated[Ints, SOURCES]  # the entries of each source when it was foretold
    bullet: int  # the bin that its bullet was in, or -1
    seen: bool  # whether the tank learned that
    hidden: Annotated[Floats32, BINS]  # the chance that a bullet in each bin would have gone unseen


class Tally(Record):
    entries: Annotated[Ints, SOURCES]
    known: Annotated[Ints, SHOTS, SOURCES]  # by slot


@dataclass(frozen=True, eq=False)
class Task:
    """One battle's waves between one tank and its enemies, for one predictor."""

    entries: tuple[np.ndarray, ...]  # of Entry, for each source
    queries: np.ndarray


def tasks_of(log: BattleLog, tank: int) -> dict[str, Task]:
    """By predictor, from the point of view of the tank with this number."""
    tanks, enemies = np.zeros(1, Tank.dtype), [side != log.sides[tank] for side in log.sides]
    tanks["number"], tanks["tank_count"] = tank, len(log.sides)
    tanks["teammates"] = sum(1 << other for other, enemy in enumerate(enemies) if not enemy and other != tank)
    tanks["field_width"], tanks["field_height"] = log.width, log.height
    shots, frames = log.shots, len(log.states)
    headings = np.full(log.states.shape, np.nan)
    headings[log.round_starts[shots["round"]] + shots["fired"] - 1, shots["owner"]] = shots["heading"]
    ending = np.flatnonzero(np.isin(shots["fate"], (state.ENDED_AT_TANK, state.ENDED_AT_BULLET)))
    ending = ending[np.lexsort((shots["ended"][ending], shots["round"][ending]))]
    room = frames * len(log.sides)  # for a wave from each tank on every turn; little of it is touched
    entries, queries = np.zeros((2, SOURCES, room), Entry.dtype), np.zeros((2, room), Query.dtype)
    tallies, scouts = np.zeros(2, Tally.dtype), np.zeros(1, Scout.dtype)
    _replay(scouts, tanks, log.states, log.round_starts, shots, ending, headings, tallies, entries, queries)
    return {
        name: Task(
            tuple(rows[:count].copy() for rows, count in zip(entries[way], counts, strict=True)),
            queries[way, : counts[REAL_VISITS]].copy(),
        )
        for way, (name, counts) in enumerate(zip(PREDICTORS, tallies["entries"], strict=True))
    }


@entry
def _replay(
    scouts: np.ndarray,
    tanks: np.ndarray,
    states: np.ndarray,
    round_starts: np.ndarray,
    shots: np.ndarray,
    ending: np.ndarray,
    headings: np.ndarray,
    tallies: np.ndarray,
    entries: np.ndarray,
    queries: np.ndarray,
) -> None:
    scout, tank, ended = scouts[0], tanks[0], 0
    for number in range(len(round_starts) - 1):
        start = round_starts[number]
        for time in range(round_starts[number + 1] - start):
            tank.round_number, tank.time, tank.event_count = number, time, 0
            while ended < len(ending) and (shots[ending[ended]].round, shots[ending[ended]].ended) <= (
                number,
                time,
            ):
                _report_ending(tank, shots[ending[ended]], shots, states[start:])
                ended += 1
            if states[start + time, tank.number].alive == 0:
                continue
            _report_tanks(tank, states[start:])
            scout_turn(scout, tank)
            for way in range(2):
                salvo = scout.outgoing if way == 0 else scout.incoming
                _collect(scout, salvo, tank, headings[start:], tallies[way], entries[way], queries[way])


@kernel
def _report_tanks(tank: Tank, states: np.ndarray) -> None:
    own, tank.others = states[tank.time, tank.number], 0
    tank.x, tank.y, tank.heading, tank.gun_heading = own.x, own.y, own.heading, own.gun_heading
    tank.velocity, tank.energy, tank.heat = own.velocity, own.energy, own.heat
    for other in range(tank.tank_count):
        if other != tank.number and states[tank.time, other].alive == 1:
            tank.others += 1
            if tank.time > 0:
                describe(add_event(tank, state.SCAN, other), states[tank.time, other])
        elif other != tank.number and tank.time > 0 and states[tank.time - 1, other].alive == 1:
            add_event(tank, state.ROBOT_DEATH, other)


@kernel
def _report_ending(tank: Tank, shot: Shot, shots: np.ndarray, states: np.ndarray) -> None:
    if shot.fate == state.ENDED_AT_TANK and shot.owner == tank.number:
        add_event(tank, state.BULLET_HIT, shot.victim).power = shot.power
    elif shot.fate == state.ENDED_AT_TANK and shot.victim == tank.number:
        event = add_event(tank, state.HIT_BY_BULLET, shot.owner)
        event.power, event.heading = shot.power, shot.heading
    elif shot.fate == state.ENDED_AT_BULLET and shots[shot.victim].owner == tank.number:
        event, origin = (
            add_event(tank, state.BULLET_HIT_BULLET, shot.owner),
            states[shot.fired - 1, shot.owner],
        )
        flown = (tank.time - shot.fired) * bullet_speed(shot.power)
        event.x, event.y = origin.x + flown * np.sin(shot.heading), origin.y + flown * np.cos(shot.heading)
        event.power, event.heading = shots[shot.victim].power, shot.heading


@kernel
def _collect(
    scout: Scout,
    salvo: Salvo,
    tank: Tank,
    headings: np.ndarray,
    tally: Tally,
    entries: np.ndarray,
    queries: np.ndarray,
) -> None:
    """In the order in which `think` remembers and foretells."""
    for slot in range(WAVES):
        wave = salvo.waves[slot]
        if wave.seen_at == tank.time and bullet_bin(wave) >= 0:
            _enter(tally, entries, BULLETS, wave, bullet_bin(wave), bullet_bin(wave) + 1)
        if wave.passed_at != tank.time:
            continue
        first, end = covered_bins(wave)
        _enter(tally, entries, ALL_VISITS, wave, first, end)
        if slot < SHOTS:
            query = queries[tally.entries[REAL_VISITS]]
            _enter(tally, entries, REAL_VISITS, wave, first, end)
            wave.heading = headings[wave.time, wave.shooter]
            query.bullet = -1 if np.isnan(wave.heading) else bullet_bin(wave)
            query.seen = wave.seen_at != NEVER and query.bullet >= 0
            if wave.target == tank.number:
                note_hiding_places(scout, slot, query.hidden)
            for source in range(SOURCES):
                query.known[source] = tally.known[slot, source]
    for slot in range(SHOTS):
        if salvo.waves[slot].launched_at == tank.time:
            for source in range(SOURCES):
                tally.known[slot, source] = tally.entries[source]


@kernel
def _enter(tally: Tally, entries: np.ndarray, source: int, wave: Sample, first: int, end: int) -> None:
    row = entries[source, tally.entries[source]]
    tally.entries[source] += 1
    row.first, row.end, row.struck = first, end, wave.struck
    for feature in range(FEATURES):
        row.features[feature] = wave.features[feature]
