"""Surfer's driving: it tries out a few dozen destinations, and goes to the one whose route costs least.

Costs are in points of expected damage.
"""

import math
from typing import Annotated

import numpy as np

from counterplay.core.records import Floats, Record
from counterplay.tanks.bots.programs.surfer_danger import ENEMY_WAVES, WaveReader
from counterplay.tanks.brain.tracking import expected_at, is_known, latest
from counterplay.tanks.brain.waves import (
    gap_to,
    guess_factor,
    length,
)
from counterplay.tanks.engine import orders
from counterplay.tanks.engine.geometry import (
    FULL_TURN,
    QUARTER_TURN,
    absolute_angle,
    direction_of,
    unit_vector,
)
from counterplay.tanks.engine.rules import HALF_BOX, RADAR_RANGE, TOP_SPEED, body_turn_limit, clamp
from counterplay.tanks.engine.state import NOBODY

ROUTES, HORIZON = 24, 32


class Plans(Record):
    """One array a quantity, so that all routes advance together in vector instructions."""

    goal_x: Annotated[Floats, ROUTES]
    goal_y: Annotated[Floats, ROUTES]
    ahead_x: Annotated[Floats, ROUTES]
    ahead_y: Annotated[Floats, ROUTES]
    velocity: Annotated[Floats, ROUTES]
    cost: Annotated[Floats, ROUTES]
    x: Annotated[Floats, HORIZON, ROUTES]
    y: Annotated[Floats, HORIZON, ROUTES]


WAVES_SURFED = 3
WALL_MARGIN = 28.0
LONGEST_ROUTE = 330.0
ANGLE_JITTER = 0.58
RETREAT_BIAS = 0.086
LATER_WAVE_TURNS = 9.7
CRASH_COST = 0.18
NEAR_COST = 0.4
NEAR_SCALE = 200.0
ANTICIPATION = 0.51
BEST_DISTANCE = 560.0
FAR_COST = 1.4
TEAMMATE_COST = 1.2
EDGE_COST = 0.28
EDGE_SCALE = 110.0
NOSE_ON_COST = 0.18
CLOSE_RANGE = 250.0


def steering(
    gap_x: float, gap_y: float, ahead_x: float, ahead_y: float, velocity: float
) -> tuple[float, float]:
    """This turn's turn and wanted velocity, for reaching a point with whichever end of the tank is nearer."""
    along, across = gap_x * ahead_x + gap_y * ahead_y, gap_x * ahead_y - gap_y * ahead_x
    limit = body_turn_limit(velocity)
    turn = clamp(across / (along + math.copysign(8.0, along)), -limit, limit)
    return turn, clamp(0.4 * along, -TOP_SPEED, TOP_SPEED)


class Dodger(WaveReader):
    plans = np.zeros(1, Plans.dtype)
    goal_x = 0.0
    goal_y = 0.0
    next_plan: int = 0

    def work_tracks(self) -> None:
        tank = self.tank
        if self.target == NOBODY:
            self.roam()
        else:
            self.expect_shot()
            if self.must_plan or self.time >= self.next_plan:
                self.plan()
        gap_x, gap_y = self.goal_x - tank.x, self.goal_y - tank.y
        turn, velocity = steering(gap_x, gap_y, tank.ahead_x, tank.ahead_y, tank.velocity)
        orders.order_turn(tank, turn)
        self.set_speed_cap(velocity)
        self.set_drive(math.copysign(1000.0, velocity))

    def roam(self) -> None:
        """Circles the middle of the field, just near enough to the walls for the radar to reach them."""
        width, height = self.field_width, self.field_height
        around = direction_of(self.x / width - 0.5, self.y / height - 0.5)
        along_x, along_y = unit_vector(absolute_angle(around + (0.5 if self.tank.side % 2 else -0.5)))
        self.goal_x = width / 2 + along_x * max(width / 2 - RADAR_RANGE / 2, width / 4)
        self.goal_y = height / 2 + along_y * max(height / 2 - RADAR_RANGE / 2, height / 4)
        self.must_plan = True

    def plan(self) -> None:
        plans = self.plans[0]
        self.must_plan = False
        self.next_plan = self.time + (5 if self.distance_to(self.target) < CLOSE_RANGE else 14)
        self.draw_goals()
        self.drive_routes()
        self.cost_waves()
        self.cost_places(HORIZON // 4)
        self.cost_places(HORIZON * 5 // 8)
        best = 0
        for route in range(ROUTES):
            if plans.cost[route] < plans.cost[best]:
                best = route
        self.goal_x, self.goal_y = plans.goal_x[best], plans.goal_y[best]

    def draw_goals(self) -> None:
        """The present goal, some across the target's line of fire, and some in any direction."""
        plans, enemy = self.plans[0], latest(self.track(self.target))
        away = direction_of(self.x - enemy.x, self.y - enemy.y)
        plans.goal_x[0], plans.goal_y[0] = self.goal_x, self.goal_y
        for route in range(1, ROUTES):
            if route < ROUTES * 2 // 3:
                angle = QUARTER_TURN - RETREAT_BIAS + ANGLE_JITTER * (2 * self.random() - 1)
                way = LONGEST_ROUTE * (route - self.random()) / (ROUTES * 2 // 3)
            else:
                angle, way = FULL_TURN / 2 * self.random(), LONGEST_ROUTE * 0.8
            along_x, along_y = unit_vector(absolute_angle(away + (angle if route % 2 else -angle)))
            plans.goal_x[route] = clamp(self.x + way * along_x, WALL_MARGIN, self.field_width - WALL_MARGIN)
            plans.goal_y[route] = clamp(self.y + way * along_y, WALL_MARGIN, self.field_height - WALL_MARGIN)

    def drive_routes(self) -> None:
        plans, tank = self.plans[0], self.tank
        right, top = tank.field_width - HALF_BOX, tank.field_height - HALF_BOX
        for route in range(ROUTES):
            plans.x[0, route], plans.y[0, route], plans.cost[route] = tank.x, tank.y, 0.0
            plans.ahead_x[route], plans.ahead_y[route] = tank.ahead_x, tank.ahead_y
            plans.velocity[route] = tank.velocity
        for step in range(HORIZON - 1):
            for route in range(ROUTES):
                x, y, velocity = plans.x[step, route], plans.y[step, route], plans.velocity[route]
                ahead_x, ahead_y = plans.ahead_x[route], plans.ahead_y[route]
                gap_x, gap_y = plans.goal_x[route] - x, plans.goal_y[route] - y
                turn, wanted = steering(gap_x, gap_y, ahead_x, ahead_y, velocity)
                sine, cosine = turn - turn * turn * turn * (1 / 6), 1 - turn * turn * 0.5
                ahead_x, ahead_y = ahead_x * cosine + ahead_y * sine, ahead_y * cosine - ahead_x * sine
                # The game's rule for braking through 0, without its branches.
                slowest = velocity - 1 - clamp(velocity * 0.5, 0.0, 1.0)
                velocity = clamp(wanted, slowest, velocity + 1 + clamp(velocity * -0.5, 0.0, 1.0))
                x, y = x + velocity * ahead_x, y + velocity * ahead_y
                inside_x, inside_y = clamp(x, HALF_BOX, right), clamp(y, HALF_BOX, top)
                crash = abs(velocity) if (inside_x != x) | (inside_y != y) else 0.0
                plans.cost[route] += CRASH_COST * crash
                plans.x[step + 1, route], plans.y[step + 1, route] = inside_x, inside_y
                plans.ahead_x[route], plans.ahead_y[route] = ahead_x, ahead_y
                plans.velocity[route] = 0.0 if crash > 0 else velocity

    def cost_waves(self) -> None:
        first, last = math.nan, -math.inf
        for surfed in range(WAVES_SURFED):
            soonest, turns = NOBODY, math.inf
            for index in range(ENEMY_WAVES):
                wave = self.enemy_waves[index]
                if wave.flying:
                    left = gap_to(wave, self.time + 1, self.x, self.y) / wave.speed
                    if left <= 0:
                        self.let_pass(index)
                    elif last < left < turns:
                        soonest, turns = index, left
            if soonest == NOBODY:
                return
            if surfed == 0:
                first = turns
                self.next_plan = min(self.next_plan, self.time + max(int(turns) + 1, 3))
            last = turns
            self.cost_wave(soonest, 1 / (1 + (turns - first) / LATER_WAVE_TURNS))

    def cost_wave(self, index: int, weight: float) -> None:
        plans, wave = self.plans[0], self.enemy_waves[index]
        self.weigh(index)
        radius = (self.time + 1 - wave.time) * wave.speed
        for route in range(ROUTES):
            # A wave outruns a tank, so the last step still outside it can be found by halving.
            step, stride = 0, HORIZON // 2
            while stride > 0:
                gap_x, gap_y = plans.x[step + stride, route] - wave.x, plans.y[step + stride, route] - wave.y
                reached = radius + (step + stride) * wave.speed
                step += stride * (gap_x * gap_x + gap_y * gap_y > reached * reached)
                stride //= 2
            after = min(step + 1, HORIZON - 1)
            x, y = plans.x[after, route], plans.y[after, route]
            gap_x, gap_y = x - wave.x, y - wave.y
            slide = abs((x - plans.x[step, route]) * gap_y - (y - plans.y[step, route]) * gap_x)
            angle = (HALF_BOX * (abs(gap_x) + abs(gap_y)) + slide) / (gap_x * gap_x + gap_y * gap_y + 1.0)
            factor, half_width = guess_factor(wave, x, y), angle / wave.escape_angle
            chance = self.danger_between(index, factor - half_width, factor + half_width)
            plans.cost[route] += weight * wave.damage * chance

    def cost_places(self, step: int) -> None:
        plans, width, height = self.plans[0], self.field_width, self.field_height
        for other in range(self.tank.tank_count):
            if other == self.tank.number or not is_known(self.track(other), self.time):
                continue
            other_x, other_y = expected_at(self.track(other), self.time + int(ANTICIPATION * step), self.tank)
            near_cost = TEAMMATE_COST if self.is_teammate(other) else NEAR_COST
            far_cost = FAR_COST if other == self.target else 0.0
            nose_on_cost = NOSE_ON_COST if other == self.target else 0.0
            for route in range(ROUTES):
                gap_x, gap_y = plans.x[step, route] - other_x, plans.y[step, route] - other_y
                distance = length(gap_x, gap_y)
                nearness = 1 / (distance + 2 * HALF_BOX)
                nose_on = (gap_x * plans.ahead_x[route] + gap_y * plans.ahead_y[route]) * nearness
                plans.cost[route] += (
                    near_cost * (NEAR_SCALE * nearness) ** 2
                    + far_cost * clamp(distance * (1 / BEST_DISTANCE) - 1, 0.0, math.inf)
                    + nose_on_cost * nose_on * nose_on
                )
        for route in range(ROUTES):
            x, y = plans.x[step, route], plans.y[step, route]
            edge_x = EDGE_SCALE / (EDGE_SCALE + width / 2 - abs(x - width / 2))
            edge_y = EDGE_SCALE / (EDGE_SCALE + height / 2 - abs(y - height / 2))
            plans.cost[route] += EDGE_COST * (edge_x + edge_y) ** 2
