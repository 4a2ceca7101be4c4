"""Keeping a pilot's picture of the field, its waves and its memory up to date."""

from counterplay.core.compiling import inlined, keep_out_of_line, kernel, shared
from counterplay.tanks.brain import ledger
from counterplay.tanks.brain.pilot import memory
from counterplay.tanks.brain.pilot.state import WAVES, Pilot
from counterplay.tanks.brain.tracking import NEVER, latest
from counterplay.tanks.brain.waves import start_wave
from counterplay.tanks.engine import state
from counterplay.tanks.engine.state import NOBODY, Tank
from counterplay.tanks.engine.tank_sets import take_first


@shared
def start_pilot(pilot: Pilot, tank: Tank) -> None:
    """Call at time 0 of every round. The first round of a battle also clears the memory."""
    pilot.enemies = ledger.enemies_of(tank)
    pilot.next_decision = pilot.incoming_count = pilot.outgoing_count = pilot.outgoing_resolved = 0
    pilot.target, pilot.watched, pilot.power, pilot.aimed_time = NOBODY, NOBODY, 0.0, NEVER
    for index in range(tank.tank_count):
        pilot.profiles[index].seen = NEVER
        if tank.round_number == 0:
            memory.forget(pilot.profiles[index])
    for place in range(WAVES):
        pilot.incoming[place].time = NEVER
    tank.gun_free_of_body = tank.radar_free_of_gun = tank.radar_free_of_body = True
    ledger.observe(pilot.picture, tank)


@inlined
def perceive(pilot: Pilot, tank: Tank) -> None:
    """Call after every turn."""
    ledger.observe(pilot.picture, tank)
    if pilot.picture.shooters & pilot.enemies:
        _start_incoming_waves(pilot, tank)
    pilot.enemies &= pilot.picture.living
    if pilot.remembers:
        if pilot.picture.tracks[tank.number].hit_at == tank.time:
            for place in range(tank.event_count):
                if tank.events[place].kind == state.HIT_BY_BULLET:
                    memory.note_hit(pilot, tank, tank.events[place])
        memory.note_motion(pilot)
        memory.judge_aims(pilot, tank.time)


@kernel
def _start_incoming_waves(pilot: Pilot, tank: Tank) -> None:
    keep_out_of_line()
    shooters = pilot.picture.shooters & pilot.enemies
    while shooters:
        shooter, shooters = take_first(shooters)
        track, wave = pilot.picture.tracks[shooter], pilot.incoming[pilot.incoming_count % WAVES]
        pilot.incoming_count += 1
        own = latest(pilot.picture.tracks[tank.number])
        start_wave(wave, track.fired - 1, track.fired_x, track.fired_y, track.power, own)
        wave.shooter = shooter
        if pilot.remembers:
            memory.note_shot(pilot.profiles[shooter], track.power)
