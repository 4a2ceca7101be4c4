"""Keeping a pilot's picture of the field up to date from its tank's events."""

from counterplay.core.compiling import inlined, keep_out_of_line, kernel
from counterplay.tanks.brain.pilot import memory
from counterplay.tanks.brain.pilot.state import NEVER, WAVES, Contact, Pilot
from counterplay.tanks.brain.pilot.waves import start_wave
from counterplay.tanks.engine import state
from counterplay.tanks.engine.geometry import relative_angle
from counterplay.tanks.engine.rules import BODY_RATE, MAX_POWER, MIN_POWER, bullet_speed, clamp
from counterplay.tanks.engine.state import NOBODY, Event, Tank

# Across a longer gap between sightings, changes say little about turning or firing.
_LONGEST_USEFUL_GAP = 12


@kernel
def start_pilot(pilot: Pilot, tank: Tank) -> None:
    """Call at time 0 of every round. The first round of a battle also clears the memory."""
    pilot.enemies = (1 << tank.tank_count) - 1 - tank.teammates - (1 << tank.number)
    pilot.next_decision = pilot.incoming_count = pilot.outgoing_count = pilot.outgoing_resolved = 0
    pilot.hit_time = pilot.aimed_time = NEVER
    pilot.target, pilot.power, pilot.radar_spin = NOBODY, 0.0, 1.0
    for index in range(tank.tank_count):
        contact = pilot.contacts[index]
        contact.seen = contact.energy_time = contact.shot_time = NEVER
        contact.travel, contact.shots = 1.0, 0
        if tank.round_number == 0:
            memory.forget(pilot.profiles[index])
    for place in range(WAVES):
        pilot.incoming[place].time = NEVER
    tank.gun_free_of_body = tank.radar_free_of_gun = tank.radar_free_of_body = True


@inlined
def perceive(pilot: Pilot, tank: Tank) -> None:
    """Call after every turn. Takes the events in the order they happened: hits, scans, then deaths."""
    for place in range(tank.event_count):
        event = tank.events[place]
        if (event.kind == state.SCAN) | (event.kind == state.REPORT):
            contact, time = pilot.contacts[event.other & 15], tank.time - (event.kind == state.REPORT)
            if time > contact.seen:
                _sight(pilot, tank, contact, event, time)
        else:
            _feel(pilot, tank, event)
    if pilot.remembers:
        memory.judge_aims(pilot, tank.time)


@inlined
def _sight(pilot: Pilot, tank: Tank, contact: Contact, event: Event, time: int) -> None:
    recent = time - contact.seen <= _LONGEST_USEFUL_GAP
    per_turn = 1.0 / (time - contact.seen) if recent else 0.0
    if time >= contact.energy_time:
        drop = contact.energy - event.energy
        # A drop that no hit explains is a shot. The inactivity penalty of 0.1 is not taken for one.
        if MIN_POWER + 0.01 < drop < MAX_POWER + 0.01 and recent and pilot.enemies >> event.other & 1:
            _suspect_shot(pilot, tank, event.other, drop, (contact.seen + time - 1) // 2)
        contact.energy, contact.energy_time = event.energy, time
    turned = relative_angle(event.heading - contact.heading)
    contact.turn_rate = clamp(turned * per_turn, -BODY_RATE, BODY_RATE)
    contact.acceleration = clamp((abs(event.velocity) - abs(contact.velocity)) * per_turn, -2.0, 2.0)
    contact.seen, contact.x, contact.y = time, event.x, event.y
    contact.heading, contact.velocity = event.heading, event.velocity
    contact.travel = 1.0 if event.velocity > 0 else -1.0 if event.velocity < 0 else contact.travel
    if pilot.remembers and pilot.enemies >> event.other & 1:
        memory.note_motion(pilot.profiles[event.other], contact)


@kernel
def _suspect_shot(pilot: Pilot, tank: Tank, shooter: int, power: float, time: int) -> None:
    keep_out_of_line()
    contact, wave = pilot.contacts[shooter], pilot.incoming[pilot.incoming_count % WAVES]
    pilot.incoming_count += 1
    contact.shots += 1
    contact.shot_time = wave.time = time
    wave.other = shooter
    start_wave(wave, contact.x, contact.y, bullet_speed(power), tank, 1.0 if tank.velocity >= 0 else -1.0)
    if pilot.remembers:
        memory.note_shot(pilot.profiles[shooter], power)


@kernel
def _feel(pilot: Pilot, tank: Tank, event: Event) -> None:
    keep_out_of_line()
    if event.kind == state.ROBOT_DEATH:
        pilot.contacts[event.other].seen = NEVER
        pilot.enemies &= ~(1 << event.other)
    elif event.kind == state.BULLET_HIT or event.kind == state.HIT_ROBOT:
        contact = pilot.contacts[event.other]
        contact.energy, contact.energy_time = event.energy, tank.time
    elif event.kind == state.HIT_BY_BULLET:
        pilot.hit_time = tank.time
        contact = pilot.contacts[event.other]
        contact.energy, contact.energy_time = contact.energy + 3.0 * event.power, tank.time
        if pilot.remembers:
            memory.note_hit(pilot, tank, event)
