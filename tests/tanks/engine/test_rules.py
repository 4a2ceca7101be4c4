import math

import numpy as np
import pytest

from counterplay.tanks.engine import geometry, rules


@pytest.mark.parametrize(
    ("velocity", "distance", "expected"),
    [
        (0, 100, 1),
        (8, 100, 8),
        (8, 0, 6),
        (-1, 100, 0.5),
        (-2, 100, 0),
        (8, 15, 6.75),
        (3, -math.inf, 1),
        (0.5, 0.2, 0.2),
    ],
)
def test_next_velocity(velocity, distance, expected):
    assert rules.next_velocity(velocity, distance, 8.0) == pytest.approx(expected)


def test_bullet_formulas():
    assert [rules.bullet_damage(power) for power in (0.5, 1, 3)] == [2, 4, 16]
    assert [rules.bullet_speed(power) for power in (0.05, 1, 3)] == [19.7, 17, 11]


def test_the_fast_trigonometry_agrees_with_the_c_library():
    random = np.random.default_rng(0)
    for heading in [0.0, math.pi / 2, math.pi, math.tau, *random.uniform(0, math.tau, 500)]:
        assert geometry.unit_vector(heading) == pytest.approx(
            (math.sin(heading), math.cos(heading)), rel=0, abs=2e-16
        )
    for x, y in [(0.0, 0.0), (1.0, 0.0), (0.0, -1.0), (-2.0, 2.0), *random.normal(size=(500, 2))]:
        for direction in (geometry.direction_of, geometry.game_direction_of):
            assert direction(x, y) == pytest.approx(math.atan2(x, y), rel=0, abs=1e-15)


@pytest.mark.parametrize("angle", [-20.0, -7.0, -math.pi, -1e-3, 0.0, math.pi, 6.3, 9.5, 1e6])
def test_angles_wrap_into_their_ranges(angle):
    absolute, relative = geometry.absolute_angle(angle), geometry.relative_angle(angle)
    assert 0 <= absolute < math.tau
    assert -math.pi <= relative < math.pi
    for wrapped in (absolute, relative):
        assert math.remainder(wrapped - angle, math.tau) == pytest.approx(0, abs=1e-9)
