"""One turn of Riposte: status and events in, orders out."""

from counterplay.core.compiling import kernel
from counterplay.core.records import Record
from counterplay.core.streams import random_uniform
from counterplay.tanks.brain.riposte import style as styles
from counterplay.tanks.brain.riposte.bins import BINS, covered_bins, factor_at
from counterplay.tanks.brain.riposte.gun import choose_with_shadow, likeliest_bin
from counterplay.tanks.brain.riposte.network import HEADS, Network
from counterplay.tanks.brain.riposte.planner import POOL, Planner, plan, search
from counterplay.tanks.brain.riposte.power import (
    Attrition,
    choose_power,
    is_attrition,
    reckon,
    worth_of_defence,
)
from counterplay.tanks.brain.riposte.predictor import Predictor, bullet_bin, foretell, remember, weigh_outcome
from counterplay.tanks.brain.riposte.salvo import (
    CIRCULAR_AIM,
    ESCAPE_AHEAD,
    ESCAPE_BACK,
    LINEAR_AIM,
    NEXT_SHOT,
    SHOTS,
    WAVES,
    Salvo,
    launch,
)
from counterplay.tanks.brain.riposte.scouting import Scout, cast_shadows, note_hiding_places, scout_turn
from counterplay.tanks.brain.riposte.shield import Shield, hold_shield
from counterplay.tanks.brain.riposte.style import Style
from counterplay.tanks.brain.riposte.threats import sum_danger
from counterplay.tanks.brain.riposte.tuning import tune
from counterplay.tanks.brain.targets import endangers_teammate, turn_radar
from counterplay.tanks.brain.tracking import NEVER, expected_at, latest
from counterplay.tanks.brain.waves import heading_of_factor
from counterplay.tanks.engine import orders
from counterplay.tanks.engine.geometry import direction_of, relative_angle
from counterplay.tanks.engine.rules import PAPER_SHELLS
from counterplay.tanks.engine.state import NOBODY, Tank

_FRESH_SCAN = 4  # turns
_LINE_OF_FIRE = 900.0  # Most shots miss, and fly on toward a teammate behind the target.
_PATIENCE = 6  # turns for which a loaded gun is expected to fire
_FEW_BULLETS = 24  # While it has seen no more, each changes its mind about the waves in flight.


class Mind(Record):
    """All that stays the same through a battle."""

    style: Style
    gun: Network
    danger: Network


class Brain(Record):
    watched: int
    attrition: Attrition
    shield: Shield
    scout: Scout
    planner: Planner
    gun: Predictor
    danger: Predictor


@kernel
def think(brain: Brain, mind: Mind, tank: Tank) -> None:
    """Call on every turn, from time 0. A battle starts with a brain of zeros, but for `planner.stream`."""
    scout = brain.scout
    if tank.time == 0:
        brain.watched, brain.danger.of_aim = NOBODY, True
        tank.gun_free_of_body = True
        orders.free_radar_of_gun(tank, True)
    scout_turn(scout, tank)
    if mind.style.adapts:
        _learn_movement(brain, mind, tank)
        _learn_aim(brain, mind, tank)
    _foretell_danger(brain, mind, tank)
    if is_attrition(tank) and mind.style.power == 0 and scout.target != NOBODY:
        reckon(brain.attrition, scout, tank)
    may_shield = mind.style.shields and tank.tank_count == 2 and tank.shells > PAPER_SHELLS
    if not may_shield or brain.shield.given_up or not hold_shield(brain.shield, scout, tank):
        _fight(brain, mind, tank)
    brain.watched = turn_radar(scout.picture, tank, scout.target, brain.watched)


@kernel
def _fight(brain: Brain, mind: Mind, tank: Tank) -> None:
    plan(brain.planner, brain.scout, tank, mind.style)
    if brain.scout.target != NOBODY:
        _work_gun(brain, mind, tank)
    step = brain.planner.routes[brain.planner.best].steps[0]
    orders.order_turn(tank, step.turn)
    orders.order_drive(tank, step.drive)


@kernel
def _remember_all(predictor: Predictor, network: Network, salvo: Salvo, time: int) -> None:
    for slot in range(WAVES):
        wave = salvo.waves[slot]
        if wave.passed_at == time or wave.seen_at == time:
            remember(predictor, network, wave, slot < SHOTS, time)


@kernel
def _learn_movement(brain: Brain, mind: Mind, tank: Tank) -> None:
    salvo = brain.scout.outgoing
    _remember_all(brain.gun, mind.gun, salvo, tank.time)
    for slot in range(SHOTS):
        if salvo.waves[slot].passed_at == tank.time:
            first, end = covered_bins(salvo.waves[slot])
            for place in range(BINS):
                brain.gun.outcome[place] = 1.0 if first <= place < end else 0.0
            weigh_outcome(brain.gun, slot, False)
            past = brain.gun.forecasts[slot]
            tune(brain.gun.tuning, past.deeper, past.tuned, brain.gun.outcome, mind.style.tuning_rate)
    for slot in range(SHOTS):
        if salvo.waves[slot].launched_at == tank.time:
            foretell(brain.gun, mind.gun, salvo.waves[slot], slot)


@kernel
def _learn_aim(brain: Brain, mind: Mind, tank: Tank) -> None:
    """A miss is evidence too: that bullet was not where our hull or our bullets went."""
    salvo, outcome = brain.scout.incoming, brain.danger.outcome
    _remember_all(brain.danger, mind.danger, salvo, tank.time)
    for slot in range(SHOTS):
        wave = salvo.waves[slot]
        if wave.passed_at == tank.time:
            bullet = bullet_bin(wave) if wave.seen_at != NEVER else -1
            note_hiding_places(brain.scout, slot, outcome)
            for place in range(BINS if bullet >= 0 else 0):
                outcome[place] = 1.0 if place == bullet else 0.0
            weigh_outcome(brain.danger, slot, bullet < 0)


@kernel
def _foretell_danger(brain: Brain, mind: Mind, tank: Tank) -> None:
    scout = brain.scout
    if _expect_shot(scout, tank):
        cast_shadows(scout)
        scout.news = True
    if not scout.news:
        return
    surprised = False
    for slot in range(SHOTS):
        surprised |= scout.incoming.waves[slot].seen_at == tank.time
    surprised &= brain.danger.memories[HEADS - 1].count < _FEW_BULLETS
    for slot in range(SHOTS + 1):
        wave, density = scout.incoming.waves[slot], brain.danger.forecasts[slot].density
        if wave.flying and (wave.launched_at == tank.time or (surprised and wave.seen_at == NEVER)):
            foretell(brain.danger, mind.danger, wave, slot)
            if mind.style.dodge == styles.AT_RANDOM:
                safe = BINS * random_uniform(brain.planner)
                for place in range(BINS):
                    density[place] = abs(place - safe) * (3.0 / (BINS * BINS))
    _sum_dangers(brain, mind)


@kernel
def _sum_dangers(brain: Brain, mind: Mind) -> None:
    for slot in range(SHOTS + 1):
        if brain.scout.incoming.waves[slot].flying:
            density = brain.danger.forecasts[slot].density
            sum_danger(
                brain.planner.threats.below[slot], density, brain.scout.light[slot], mind.style.caution
            )


@kernel
def _expect_shot(scout: Scout, tank: Tank) -> bool:
    """A gun is aimed two turns before its shot shows, so dodging can start then. True if a wave is new."""
    wave = scout.incoming.waves[NEXT_SHOT]
    if scout.target == NOBODY:
        wave.flying = False
        return False
    track = scout.picture.tracks[scout.target]
    time = max(track.reloaded - 1, tank.time)
    if not -2 <= tank.time - track.reloaded < _PATIENCE or latest(track).energy == 0:
        wave.flying = False
    elif not wave.flying or wave.time != time:
        wave.shooter, wave.target = scout.target, tank.number
        x, y = expected_at(track, time, tank)
        launch(scout.incoming, NEXT_SHOT, scout.picture, tank, time, x, y, track.power)
        return True
    return False


@kernel
def _work_gun(brain: Brain, mind: Mind, tank: Tank) -> None:
    scout = brain.scout
    wave, track = scout.outgoing.waves[NEXT_SHOT], scout.picture.tracks[scout.target]
    if wave.flying and wave.time == tank.time and wave.target == scout.target and abs(tank.gun_left) < 1e-3:
        clear = not endangers_teammate(scout.picture, tank, wave.speed, _LINE_OF_FIRE)
        if clear and wave.power < tank.energy and orders.order_shot(tank, wave.power):
            return
    wave.flying = False
    pose = latest(track)
    heading = direction_of(pose.x - tank.x, pose.y - tank.y)
    # Two turns are enough to swing the gun out to any angle that could hit.
    turns_to_cool = tank.heat / scout.picture.cooling_rate
    if turns_to_cool < 2.001 and tank.time - track.seen <= _FRESH_SCAN:
        power = choose_power(brain.attrition, scout, tank, mind.style.power)
        if power > 0:
            heading = _aim(brain, mind, tank, power, turns_to_cool < 1.001)
    orders.order_gun(tank, relative_angle(heading - tank.gun_heading))


@kernel
def _aim(brain: Brain, mind: Mind, tank: Tank, power: float, fires_next_turn: bool) -> float:
    scout, planner, style = brain.scout, brain.planner, mind.style
    wave, origin = scout.outgoing.waves[NEXT_SHOT], planner.routes[planner.best].steps[1]
    wave.shooter, wave.target = tank.number, scout.target
    launch(scout.outgoing, NEXT_SHOT, scout.picture, tank, tank.time + 1, origin.x, origin.y, power)
    wave.flying = fires_next_turn
    # Aim that is a little off the middle of its bin cannot be foretold well enough to be shot down.
    jitter = 0.1 + 0.8 * random_uniform(planner)
    if latest(scout.picture.tracks[scout.target]).energy == 0 or style.aim == styles.HEAD_ON:
        factor = 0.0
    elif style.aim == styles.LINEAR or style.aim == styles.CIRCULAR:
        factor = float(wave.features[LINEAR_AIM if style.aim == styles.LINEAR else CIRCULAR_AIM])
    elif style.aim == styles.AT_RANDOM:
        draw = random_uniform(planner)
        factor = draw * wave.features[ESCAPE_AHEAD] + (1.0 - draw) * wave.features[ESCAPE_BACK]
    else:
        foretell(brain.gun, mind.gun, wave, NEXT_SHOT)
        density = brain.gun.forecasts[NEXT_SHOT].density
        if style.shadow_worth > 0 and planner.threats.count > 0:
            search(planner, scout, tank, style, 1, min(style.effort, POOL - 8))
            worth = style.shadow_worth * worth_of_defence(brain.attrition, scout, tank, power)
            factor = choose_with_shadow(planner, scout, density, worth, jitter)
        else:
            factor = factor_at(likeliest_bin(density) + jitter)
    wave.heading = heading_of_factor(wave, factor)
    if fires_next_turn:
        cast_shadows(scout)
        _sum_dangers(brain, mind)
    return wave.heading
