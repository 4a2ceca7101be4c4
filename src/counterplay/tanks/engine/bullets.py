"""Firing, and the flight of bullets.

On most turns a bullet can meet nothing, and then its place in the random order cannot matter.
Each bullet knows the first turn on which that may change; only then is it ranked and tested.
"""

import math

import numpy as np

from counterplay.core.compiling import inlined, keep_out_of_line, kernel
from counterplay.tanks.engine import rules, state
from counterplay.tanks.engine.chance import draw_rank, join_queue, scripted_place
from counterplay.tanks.engine.energy import change_energy, charge, kill, team_tally
from counterplay.tanks.engine.geometry import (
    PI,
    box_centre,
    crossing_terms,
    relative_angle,
    segment_meets_box,
)
from counterplay.tanks.engine.rules import BULLET_RADIUS, HALF_BOX, TOP_SPEED, larger, smaller
from counterplay.tanks.engine.state import FLYING, NOBODY, Battle, Bullet, Tank, add_event
from counterplay.tanks.engine.tank_sets import take_first, without

_NEVER = 2**31 - 1
_LONGEST_FLIGHT = 700.0


@kernel
def fire(battle: Battle, tank: Tank) -> None:
    keep_out_of_line()
    power = tank.shot_power
    tank.shot_power = 0.0
    charge(battle, tank, power)
    tank.heat += 1.0 + power / 5.0
    tank.shells -= 1
    bullet = battle.bullets[battle.bullet_count]
    bullet.x = bullet.last_x = tank.x
    bullet.y = bullet.last_y = tank.y
    bullet.heading, bullet.power, bullet.speed = tank.shot_heading, power, rules.bullet_speed(power)
    bullet.step_x = bullet.speed * math.sin(bullet.heading)
    bullet.step_y = bullet.speed * math.cos(bullet.heading)
    bullet.wall_time = battle.time + int(_steps_to_wall(battle, bullet))
    bullet.serial, bullet.owner = battle.bullets_fired, tank.number
    bullet.victim, bullet.fate = NOBODY, FLYING
    bullet.check_time, bullet.crossing_from, bullet.crossing_until = battle.time, _NEVER, 0
    for index in range(battle.bullet_count):
        if battle.bullets[index].owner != bullet.owner:
            _foresee_crossing(battle.time, bullet, battle.bullets[index])
    battle.bullet_count += 1
    battle.bullets_fired += 1


@inlined
def _foresee_crossing(now: int, new: Bullet, old: Bullet) -> None:
    new_term, old_term, divisor = crossing_terms(
        new.x - old.x, new.y - old.y, new.step_x, new.step_y, old.step_x, old.step_y
    )
    if abs(divisor) < 1e-6:
        if abs(new_term) > 1e-3:
            return
        # On one line, as when two still tanks aim at each other, rounding decides on every turn.
        first, last = now, _NEVER
    else:
        steps = new_term / divisor
        if (abs(steps - old_term / divisor) > 2.1) | (steps < -0.1) | (steps > _LONGEST_FLIGHT):
            return
        first, last = now + int(steps) - 2, now + int(steps) + 3
    for bullet in (new, old):
        bullet.crossing_from = min(bullet.crossing_from, first)
        bullet.crossing_until = max(bullet.crossing_until, last)
        bullet.check_time = min(bullet.check_time, first)


@inlined
def _advance(bullet: Bullet) -> None:
    bullet.last_x, bullet.last_y = bullet.x, bullet.y
    bullet.x += bullet.step_x
    bullet.y += bullet.step_y


@inlined
def move_bullets(battle: Battle) -> None:
    due, time = 0, battle.time
    for index in range(battle.bullet_count):
        bullet = battle.bullets[index]
        if bullet.check_time > time:
            _advance(bullet)
        else:
            battle.queue[np.uint32(due)].index = index  # type: ignore[call-overload]
            due += 1
    if due:
        _move_due_bullets(battle, due)


@kernel
def _move_due_bullets(battle: Battle, due: int) -> None:
    keep_out_of_line()
    if due > 1:
        for place in range(due):
            index = battle.queue[place].index
            join_queue(battle, place, index, draw_rank(battle, scripted_place(battle, battle.bullets[index])))
    any_ended = False
    for place in range(due):
        bullet = battle.bullets[battle.queue[place].index]
        if bullet.fate == FLYING:
            _step(battle, bullet)
            any_ended |= bullet.fate != FLYING
    if any_ended:
        _set_ended_aside(battle)


@inlined
def _step(battle: Battle, bullet: Bullet) -> None:
    _advance(bullet)
    if battle.time >= bullet.wall_time and (
        (bullet.x - BULLET_RADIUS <= 0)
        | (bullet.y - BULLET_RADIUS <= 0)
        | (bullet.x + BULLET_RADIUS >= battle.width)
        | (bullet.y + BULLET_RADIUS >= battle.height)
    ):
        bullet.fate = state.ENDED_AT_WALL
        add_event(battle.tanks[bullet.owner], state.BULLET_MISSED, NOBODY).power = bullet.power
        return
    free_turns = _turns_clear_of_tanks(battle, bullet)
    if free_turns <= 0 and _meet_tanks(battle, bullet):
        return
    bullet.check_time = min(battle.time + int(free_turns) + 1, bullet.wall_time)
    if battle.time <= bullet.crossing_until:
        bullet.check_time = min(bullet.check_time, bullet.crossing_from)
        if battle.time >= bullet.crossing_from:
            _meet_bullets(battle, bullet)


@inlined
def _steps_to_wall(battle: Battle, bullet: Bullet) -> float:
    """A little under the true number, to allow for rounding."""
    room_x = (battle.width - bullet.x if bullet.step_x > 0 else bullet.x) - BULLET_RADIUS - 1e-6
    room_y = (battle.height - bullet.y if bullet.step_y > 0 else bullet.y) - BULLET_RADIUS - 1e-6
    return smaller(room_x / (abs(bullet.step_x) + 1e-9), room_y / (abs(bullet.step_y) + 1e-9))


@inlined
def _turns_clear_of_tanks(battle: Battle, bullet: Bullet) -> float:
    """No tank, however it drives, can be hit in this many more turns; 0 if one may be hit in this one.

    Lengths are measured along and across the bullet's path, and multiplied by its speed. A box moves
    by at most TOP_SPEED a turn, or by 1 more as it catches up after a ram.
    """
    speed, step_x, step_y = bullet.speed, bullet.step_x, bullet.step_y
    reach = HALF_BOX * (abs(step_x) + abs(step_y)) + 1.01 * speed
    per_turn = 1 / (speed * (speed + TOP_SPEED) * TOP_SPEED)
    head_on, sideways, outrun = (
        per_turn * TOP_SPEED,
        per_turn * (speed + TOP_SPEED),
        speed * (speed - TOP_SPEED),
    )
    soonest, waiting = _LONGEST_FLIGHT, without(battle.living, bullet.owner)
    while waiting:
        index, waiting = take_first(waiting)
        x, y = battle.tanks[index].box_x - bullet.x, battle.tanks[index].box_y - bullet.y
        along, across = x * step_x + y * step_y, abs(x * step_y - y * step_x)
        turns = larger(larger((along - reach) * head_on, (across - reach) * sideways), 0.0)
        has_passed_by_then = turns * outrun > along + reach + speed * speed
        soonest = smaller(soonest, _LONGEST_FLIGHT if has_passed_by_then else turns)
    return soonest


@kernel
def _meet_tanks(battle: Battle, bullet: Bullet) -> bool:
    keep_out_of_line()
    victim, best_rank, waiting = NOBODY, math.inf, without(battle.living, bullet.owner)
    while waiting:
        index, waiting = take_first(waiting)
        box_x, box_y = box_centre(battle.tanks[index])
        if segment_meets_box(bullet.step_x, bullet.step_y, box_x - bullet.last_x, box_y - bullet.last_y):
            rank = draw_rank(battle, battle.script.target_ranks[scripted_place(battle, bullet), index])
            if rank < best_rank:
                victim, best_rank = index, rank
    if victim != NOBODY:
        _strike(battle, bullet, battle.tanks[victim])
    return victim != NOBODY


@kernel
def _strike(battle: Battle, bullet: Bullet, victim: Tank) -> None:
    keep_out_of_line()
    owner = battle.tanks[bullet.owner]
    bullet.fate, bullet.victim = state.ENDED_AT_TANK, victim.number
    damage = rules.bullet_damage(bullet.power)
    credit = min(damage, victim.energy)
    charge(battle, victim, damage)
    if owner.side != victim.side:
        score = battle.scores[owner.number]
        score.bullet_damage += credit
        battle.tallies[owner.number, victim.number] += credit
        if victim.energy == 0:
            score.bullet_kill += rules.BULLET_KILL_SHARE * team_tally(battle, owner, victim)
    if victim.energy == 0:
        kill(battle, victim)
    change_energy(owner, rules.hit_refund(bullet.power))
    felt = add_event(victim, state.HIT_BY_BULLET, owner.number)
    felt.bearing = relative_angle(bullet.heading + PI - victim.heading)
    felt.heading, felt.power = bullet.heading, bullet.power
    dealt = add_event(owner, state.BULLET_HIT, victim.number)
    dealt.energy, dealt.power = victim.energy, bullet.power


@kernel
def _meet_bullets(battle: Battle, bullet: Bullet) -> None:
    keep_out_of_line()
    met, best_rank = NOBODY, math.inf
    for index in range(battle.bullet_count):
        other = battle.bullets[index]
        if other.fate != FLYING or other.owner == bullet.owner:
            continue
        own_term, other_term, divisor = crossing_terms(
            bullet.last_x - other.last_x,
            bullet.last_y - other.last_y,
            bullet.x - bullet.last_x,
            bullet.y - bullet.last_y,
            other.x - other.last_x,
            other.y - other.last_y,
        )
        if divisor != 0 and 0 <= own_term / divisor <= 1 and 0 <= other_term / divisor <= 1:
            rank = draw_rank(battle, other.serial)
            if rank < best_rank:
                met, best_rank = index, rank
    if met != NOBODY:
        other = battle.bullets[met]
        bullet.fate = other.fate = state.ENDED_AT_BULLET
        _report_meeting(battle, bullet, other)
        _report_meeting(battle, other, bullet)


@inlined
def _report_meeting(battle: Battle, own: Bullet, other: Bullet) -> None:
    event = add_event(battle.tanks[own.owner], state.BULLET_HIT_BULLET, other.owner)
    event.power, event.heading, event.velocity = own.power, other.heading, other.speed
    # The game puts each bullet back at the start of its latest step, which may be last turn's.
    event.x, event.y = other.last_x, other.last_y


@kernel
def _set_ended_aside(battle: Battle) -> None:
    keep_out_of_line()
    bullets = battle.bullets
    for index in range(battle.bullet_count - 1, -1, -1):
        if bullets[index].fate != FLYING:
            battle.bullet_count -= 1
            battle.ended_count += 1
            battle.spare_bullet[0] = bullets[index]
            bullets[index] = bullets[battle.bullet_count]
            bullets[battle.bullet_count] = battle.spare_bullet[0]
