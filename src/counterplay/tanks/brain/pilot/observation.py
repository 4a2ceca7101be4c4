"""Turning a pilot's picture of the field into the numbers that a policy reads."""

import math

from counterplay.core.compiling import inlined, keep_out_of_line, kernel, shared
from counterplay.tanks.brain.pilot import memory
from counterplay.tanks.brain.pilot.state import (
    FEATURE_LIMIT,
    SIZE_WITH_MEMORY,
    WAVES,
    EnemyView,
    MateView,
    OwnView,
    Pilot,
    View,
    WaveView,
)
from counterplay.tanks.brain.tracking import NEVER, Pose, Track, latest
from counterplay.tanks.brain.waves import (
    Wave,
    gap_to,
    guess_factor,
    length,
)
from counterplay.tanks.engine.geometry import (
    absolute_angle,
    direction_of,
    unit_vector,
)
from counterplay.tanks.engine.rules import HALF_BOX, PAPER_SHELLS, START_ENERGY, TOP_SPEED, clamp
from counterplay.tanks.engine.state import NOBODY, Tank
from counterplay.tanks.engine.tank_sets import take_first

Vector = tuple[float, float]

_FORGOTTEN_AFTER = 48  # turns without a sighting
_PATROL_MARGIN = 700.0  # from the walls: the radar still reaches the corners


@kernel
def nearest_known(pilot: Pilot, tank: Tank, among: int) -> int:
    """`among` has a bit set for each tank to consider."""
    keep_out_of_line()
    nearest, least = NOBODY, math.inf
    while among:
        index, among = take_first(among)
        track = pilot.picture.tracks[index]
        square = (latest(track).x - tank.x) ** 2 + (latest(track).y - tank.y) ** 2
        if track.alive & (tank.time - track.seen < _FORGOTTEN_AFTER) & (square < least):
            nearest, least = index, square
    return nearest


@inlined
def facing(pilot: Pilot, tank: Tank) -> Vector:
    """The unit vector toward the nearest enemy, or along the patrol while none is known."""
    if pilot.nearest[0] == NOBODY:
        x, y = _patrol_point(tank)
    else:
        enemy = latest(pilot.picture.tracks[pilot.nearest[0]])
        x, y = enemy.x, enemy.y
    x, y = x - tank.x, y - tank.y
    distance = length(x, y)
    return (x / distance, y / distance) if distance > 0 else (0.0, 1.0)


@kernel
def _patrol_point(tank: Tank) -> Vector:
    """A little further round a ring about the centre. On a field that one sweep covers, the centre itself."""
    half_width, half_height = tank.field_width / 2, tank.field_height / 2
    around = direction_of(tank.x / half_width - 1, tank.y / half_height - 1)
    x, y = unit_vector(absolute_angle(around + (0.5 if tank.side % 2 else -0.5)))
    radius_x, radius_y = max(half_width - _PATROL_MARGIN, 0.0), max(half_height - _PATROL_MARGIN, 0.0)
    return half_width + x * radius_x, half_height + y * radius_y


@inlined
def _along(front: Vector, x: float, y: float) -> Vector:
    """A vector's parts toward `front` and to the right of it."""
    return x * front[0] + y * front[1], x * front[1] - y * front[0]


@inlined
def _energy(energy: float) -> float:
    """A leader's extra energy looks like a full tank, so a policy carries over between rule sets."""
    return min(energy / START_ENERGY, 1.0)


@shared
def observe(pilot: Pilot, tank: Tank) -> None:
    """Fills in `pilot.observation`."""
    view, vector = pilot.observation.named, pilot.observation.vector
    for place in range(SIZE_WITH_MEMORY):
        vector[place] = 0.0
    first = pilot.nearest[0] = nearest_known(pilot, tank, pilot.enemies)
    pilot.nearest[1] = NOBODY if first == NOBODY else nearest_known(pilot, tank, pilot.enemies ^ 1 << first)
    front = facing(pilot, tank)
    _view_self(view.own, pilot, tank, front)
    for slot in range(2):
        if pilot.nearest[slot] != NOBODY:
            _view_enemy(view.enemies[slot], pilot.picture.tracks[pilot.nearest[slot]], tank, front)
            view.enemies[slot].is_target = pilot.nearest[slot] == pilot.target
    mate = nearest_known(pilot, tank, tank.teammates)
    if mate != NOBODY:
        _view_mate(view.mate, pilot, latest(pilot.picture.tracks[mate]), tank, front)
    _view_waves(view, pilot, tank)
    if pilot.remembers and first != NOBODY:
        memory.recall(view.memory, pilot.profiles[first])
    for place in range(SIZE_WITH_MEMORY):
        vector[place] = clamp(vector[place], -FEATURE_LIMIT, FEATURE_LIMIT)


@inlined
def _view_self(view: OwnView, pilot: Pilot, tank: Tank, front: Vector) -> None:
    view.energy, view.heat = _energy(tank.energy), tank.heat
    view.shells = min(tank.shells / PAPER_SHELLS, 1.0)
    view.time = min(tank.time / 1000, 1.5)
    for index in range(tank.tank_count):
        view.enemies += 0.5 * (pilot.enemies >> index & 1)
    view.enemies = min(view.enemies, 1.0)
    view.was_hit = max(1.0 - (tank.time - pilot.picture.tracks[tank.number].hit_at) / 32, 0.0)
    view.body_toward, view.body_right = _along(front, *unit_vector(tank.heading))
    view.gun_toward, view.gun_right = _along(front, *unit_vector(tank.gun_heading))
    view.radar_toward, view.radar_right = _along(front, *unit_vector(tank.radar_heading))
    view.speed_toward = view.body_toward * tank.velocity / TOP_SPEED
    view.speed_right = view.body_right * tank.velocity / TOP_SPEED
    x, y = front
    view.room_toward, view.room_back = _room(tank, x, y), _room(tank, -x, -y)
    view.room_right, view.room_left = _room(tank, y, -x), _room(tank, -y, x)
    centre_x, centre_y = 1 - 2 * tank.x / tank.field_width, 1 - 2 * tank.y / tank.field_height
    view.centre_toward, view.centre_right = _along(front, centre_x, centre_y)


@inlined
def _room(tank: Tank, x: float, y: float) -> float:
    room_x = (tank.field_width - tank.x if x > 0 else tank.x) - HALF_BOX
    room_y = (tank.field_height - tank.y if y > 0 else tank.y) - HALF_BOX
    return clamp(min(room_x / (abs(x) + 1e-6), room_y / (abs(y) + 1e-6)) / 300, 0.0, 1.0)


@inlined
def _view_place(view: EnemyView | MateView, pose: Pose, tank: Tank, front: Vector) -> tuple[float, Vector]:
    """Returns its distance and the unit vector toward it."""
    x, y = pose.x - tank.x, pose.y - tank.y
    distance = length(x, y) + 1e-9
    view.known, view.energy, view.distance = 1.0, _energy(pose.energy), min(distance / 500, 3.0)
    view.toward, view.right = _along(front, x / distance, y / distance)
    return distance, (x / distance, y / distance)


@inlined
def _view_enemy(view: EnemyView, track: Track, tank: Tank, front: Vector) -> None:
    pose = latest(track)
    distance, line = _view_place(view, pose, tank, front)
    view.closeness = 200 / (distance + 64)
    view.staleness = min((tank.time - track.seen) / 16, 2.0)
    receding, crossing = _along(line, pose.ahead_x, pose.ahead_y)
    view.receding = receding * pose.velocity / TOP_SPEED
    view.crossing = crossing * pose.velocity / TOP_SPEED
    view.speed, view.turning = abs(pose.velocity) / TOP_SPEED, 10 * abs(pose.turn_rate)
    view.acceleration = clamp(pose.acceleration, -2.0, 2.0)
    view.since_shot = min((tank.time - track.fired + 1) / 32, 1.5)
    view.shots = min(track.shots / PAPER_SHELLS, 1.0)
    to_wall = min(pose.x, pose.y, tank.field_width - pose.x, tank.field_height - pose.y)
    view.room = min(to_wall / 200, 1.0)


@inlined
def _view_mate(view: MateView, pilot: Pilot, mate: Pose, tank: Tank, front: Vector) -> None:
    _view_place(view, mate, tank, front)
    if pilot.nearest[0] != NOBODY:
        enemy = latest(pilot.picture.tracks[pilot.nearest[0]])
        view.enemy_distance = min(length(enemy.x - mate.x, enemy.y - mate.y) / 500, 3.0)


@inlined
def _view_waves(view: View, pilot: Pilot, tank: Tank) -> None:
    first, second, first_turns, second_turns = NOBODY, NOBODY, math.inf, math.inf
    for place in range(WAVES):
        wave = pilot.incoming[place]
        if wave.time == NEVER:
            continue
        turns = gap_to(wave, tank.time, tank.x, tank.y) / wave.speed
        if turns < -8:
            wave.time = NEVER
        elif 0 < turns < first_turns:
            first, second, first_turns, second_turns = place, first, turns, first_turns
        elif 0 < turns < second_turns:
            second, second_turns = place, turns
    if first != NOBODY:
        wave = pilot.incoming[first]
        _view_wave(view.waves[0], wave, tank, first_turns)
        if pilot.remembers:
            memory.recall_danger(view.memory, pilot.profiles[wave.shooter], wave, tank)
    if second != NOBODY:
        _view_wave(view.waves[1], pilot.incoming[second], tank, second_turns)


@inlined
def _view_wave(view: WaveView, wave: Wave, tank: Tank, turns: float) -> None:
    view.urgency = 16 / (turns + 8)
    view.lead_side = -wave.side
    view.offset = clamp(3 * guess_factor(wave, tank.x, tank.y) * view.lead_side, -2.0, 2.0)
    view.power = wave.power / 3
