"""Recording what a pilot or a Riposte believed on each turn. A belief has its `tank`, and:

contacts: `tank`, and the series `x`, `y`, `heading`, `energy` and `age` (-1 if unknown).
waves: `shooter`, `x`, `y`, `heading`, `spread`, the first and last values of `turns` and `radius`, and
    `dangers`: from each one's `turn` on, its `levels` are digits from 0 to 9, clockwise along the arc.
routes: the first and last `turns` on which each held, and its `x` and `y` every `step` turns from the first.
"""

from typing import Any

import numpy as np

from counterplay.tanks.bots.programs.riposte import Riposte
from counterplay.tanks.brain.riposte.bins import BINS, WIDEST_FACTOR
from counterplay.tanks.brain.riposte.salvo import SHOTS
from counterplay.tanks.brain.tracking import NEVER, Pose
from counterplay.tanks.brain.waves import STILL_FLYING
from counterplay.tanks.play.arena import Arenas

# A route changes a little on most turns. To keep pages small it is thinned, and kept until it is this wrong.
ROUTE_STEP, ROUTE_TOLERANCE = 4, 10.0
_LEAST_ROUTE_SHOWN = 0.75  # of the one that is planned


def believers_in(arenas: Arenas) -> list["Believer"]:
    believers, count = [], len(arenas.drivers)
    for number, driver in enumerate(arenas.drivers):
        if not isinstance(driver, type):
            pilot = arenas.records[0].pilots[number]
            believers.append(Believer(number, pilot.picture.tracks[:count], pilot.incoming))
        elif issubclass(driver, Riposte) and not driver.plain_python:
            believers.append(_Planner(number, arenas.variables_of(number)[0].brain[0], count))
    return believers


class Believer:
    """Follows one tank's live `tracks` and incoming `waves` through a round. Call `take` from turn 0."""

    _widest_factor = 1.0

    def __init__(self, number: int, tracks: np.ndarray, waves: np.ndarray) -> None:
        self._number, self._turn, self._waves = number, -1, waves
        self._seen, self._alive, self._times = tracks["seen"], tracks["alive"], waves["time"]
        # Copying bytes is many times faster than copying records.
        self._poses, self._rows = tracks["poses"].view(f"V{Pose.dtype.itemsize}"), np.arange(len(tracks))
        self._seen_by_turn, self._poses_by_turn = bytearray(), bytearray()
        self._last_times = b""
        self._flying: dict[tuple[int, int], dict[str, Any]] = {}  # by place and time
        self._all_waves: list[dict[str, Any]] = []

    def take(self) -> None:
        self._turn += 1
        self._seen_by_turn += np.where(self._alive, self._seen, NEVER).tobytes()
        self._poses_by_turn += self._poses[self._rows, self._seen % self._poses.shape[1]].tobytes()
        times = self._wave_times()
        if times.tobytes() != self._last_times:
            self._last_times = times.tobytes()
            keys = [key for key in enumerate(times.tolist()) if key[1] != NEVER]
            self._flying = {key: self._flying.get(key) or self._start_wave(key[0]) for key in keys}
        for wave in self._flying.values():
            wave["turns"][1] = self._turn

    def belief(self) -> dict[str, Any]:
        for wave in self._all_waves:
            time, speed = wave.pop("time"), wave.pop("speed")
            wave["radius"] = [(turn - time) * speed for turn in wave["turns"]]
        return {"tank": self._number, "contacts": self._contacts(), "waves": self._all_waves, "routes": []}

    def _wave_times(self) -> np.ndarray:
        """NEVER for each place that holds no wave."""
        return self._times

    def _start_wave(self, place: int) -> dict[str, Any]:
        wave = self._waves[place]
        self._all_waves.append(
            {
                **{field: wave[field].item() for field in ("shooter", "x", "y", "time", "speed")},
                "turns": [self._turn, self._turn],
                "heading": float(np.degrees(wave["direct"])),
                "spread": float(np.degrees(self._widest_factor * wave["escape_angle"])),
                "dangers": [],
            }
        )
        return self._all_waves[-1]

    def _contacts(self) -> list[dict[str, Any]]:
        seen = np.frombuffer(self._seen_by_turn, np.int64).reshape(-1, len(self._rows))
        poses = np.frombuffer(self._poses_by_turn, Pose.dtype).reshape(seen.shape)
        return [
            {
                "tank": other,
                "age": np.where(known, np.arange(len(seen)) - seen[:, other], -1),
                "heading": np.degrees(poses["heading"][:, other]) * known,
                **{field: poses[field][:, other] * known for field in ("x", "y", "energy")},
            }
            for other, known in enumerate((seen != NEVER).T)
            if other != self._number
        ]


class _Planner(Believer):
    """A Riposte, which also weighs the danger along each wave and chooses a route."""

    _widest_factor = WIDEST_FACTOR

    def __init__(self, number: int, brain: Any, count: int) -> None:
        super().__init__(number, brain.scout.picture.tracks[:count], brain.scout.incoming.waves[:SHOTS])
        self._densities, self._light = brain.danger.forecasts["density"], brain.scout.light
        self._planner, self._lengths = brain.planner, brain.planner.routes["length"]
        self._xs, self._ys = (brain.planner.routes["steps"][axis] for axis in "xy")
        self._own = brain.scout.picture.tracks[number].poses[["x", "y"]]
        self._routes: list[dict[str, Any]] = []
        self._shown = np.zeros(0, complex)  # where the last route recorded puts it, turn by turn

    def take(self) -> None:
        super().take()
        if self._seen[self._number] == self._turn:
            self._take_dangers()
            self._take_route()

    def belief(self) -> dict[str, Any]:
        return super().belief() | {"routes": self._routes}

    def _wave_times(self) -> np.ndarray:
        return np.where(self._waves["flying"] & (self._waves["ended"] == STILL_FLYING), self._times, NEVER)

    def _take_dangers(self) -> None:
        for (place, _), wave in self._flying.items():
            density, light = self._densities[place], self._light[place].reshape(BINS, -1).mean(axis=1)
            levels = np.rint(9 * light * density / max(density.max(), 1e-30)).astype(np.uint8)
            digits = (levels + ord("0"))[:: int(self._waves["side"][place])].tobytes().decode()
            if not wave["dangers"] or wave["dangers"][-1]["levels"] != digits:
                wave["dangers"].append({"turn": self._turn, "levels": digits})

    def _take_route(self) -> None:
        best, turn = self._planner.best, self._turn
        route = (self._xs[best] + 1j * self._ys[best])[: self._lengths[best] + 1]
        if route[0] != complex(*self._own[turn % len(self._own)]):  # It is shielding, and has no plan.
            return
        shown, self._shown = self._shown[1 : len(route) + 1], self._shown[1:]
        goes_on = self._routes and self._routes[-1]["turns"][1] == turn - 1
        is_long = len(shown) >= _LEAST_ROUTE_SHOWN * len(route)
        if goes_on and is_long and np.abs(shown - route[: len(shown)]).max() < ROUTE_TOLERANCE:
            self._routes[-1]["turns"][1] = turn
            return
        points, self._shown = route[::ROUTE_STEP], route
        self._routes.append({"turns": [turn, turn], "step": ROUTE_STEP, "x": points.real, "y": points.imag})
