"""Battles whose learners are driven from Python: the state behind every environment."""

import copy
import functools
import itertools
import math
import mmap
import os
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.error import ResetNeeded
from numpy.typing import ArrayLike, DTypeLike

from counterplay.core.errors import InputError
from counterplay.core.streams import stream_seeds
from counterplay.core.threads import stoppable_pool, thread_count
from counterplay.core.whole_numbers import as_whole
from counterplay.tanks.bots.plain import Host
from counterplay.tanks.brain.pilot.policy import Controls
from counterplay.tanks.brain.pilot.state import FEATURE_LIMIT
from counterplay.tanks.environments import kernels, origins
from counterplay.tanks.environments.options import LEARNER, RENDER_MODES, Options
from counterplay.tanks.play.arena import Arena, Arenas
from counterplay.tanks.play.rounds import NO_LIMIT

METADATA = {"render_modes": RENDER_MODES, "render_fps": 30}
MAX_BATTLES = 32_768
RESULTS = ("won", "score", "opponent_score")
# With less to do in a step, waking a thread takes longer than it saves.
_TURNS_PER_THREAD = 500
_TURNS_PER_OBSERVATION = 3


class Battles:
    """`count` battles, each with its own random stream. Arrays are [battles, learners, ...], reused."""

    def __init__(self, options: Options, usual_teammate: str, count: int = 1) -> None:
        count = as_whole("num_envs", count, 1, MAX_BATTLES)
        self._recipe, self.options, self.controls = (options, usual_teammate, count), options, options.pilot
        names, line_ups = zip(*options.line_ups(usual_teammate), strict=True)
        self.opponents = np.array(names, object)
        self._templates = [Arenas(sides, options.conditions) for sides in line_ups]
        self.learners, self.tank_count = _learners_of(self._templates), len(self._templates[0].sides)

        plans = np.zeros(1, kernels.Plan.dtype)
        plans[0].battle_rounds, plans[0].turn_limit = options.battle_rounds, options.turn_limit or NO_LIMIT
        plans[0].learners[: len(self.learners)] = self.learners
        self._words = _untouched_zeros((count, Arena.dtype.itemsize // 8), np.int64)
        self.arenas = self._words.view(Arena.dtype)[:, 0]
        memory_bytes = max(one.memory.size for one in self._templates)
        self._memories = _untouched_zeros((count, memory_bytes // 8), np.int64)
        self.slots = np.zeros(count, kernels.Slot.dtype)
        self.outcomes = np.zeros((count, len(self.learners)), kernels.Outcome.dtype)
        self.actions = np.zeros((*self.outcomes.shape, self.controls.action_size))
        self.observations = np.zeros((*self.outcomes.shape, self.controls.observation_size), np.float32)
        weights = _share_weights(self._templates)
        templates = np.zeros((len(self._templates), Arena.dtype.itemsize + memory_bytes), np.uint8)
        for row, template in zip(templates, self._templates, strict=True):
            fresh = np.append(template.records.view(np.uint8), template.memory)
            row[: len(fresh)] = fresh
        self._arrays = (
            plans, self.arenas, self._words, templates.view(np.int64), self._memories, weights,
            self.slots, self.actions, self.observations, self.outcomes,
        )  # fmt: skip

        work = count * (self.controls.period + _TURNS_PER_OBSERVATION)
        threads = min(thread_count(options.threads), work // _TURNS_PER_THREAD, count)
        self._run: Callable[..., int] = kernels.run_battles
        if any(template.has_plain_bots for template in self._templates):
            self._run, threads = functools.partial(Host(self.arenas).run, kernels.run_battles), 1
        self._stop = threading.Event()
        self._shares = list(
            itertools.pairwise(np.linspace(0, count, max(1, threads) + 1, dtype=int).tolist())
        )
        self._pools: dict[int, ThreadPoolExecutor] = {}  # By process, as a fork leaves the threads behind.
        self.conditions, self.ready = options.conditions, False
        origins.register(self)

    def __reduce__(self) -> tuple[Any, ...]:
        """A pickle holds only the options, because an arena holds addresses in this process."""
        return Battles, self._recipe

    def __deepcopy__(self, memo: dict[int, Any]) -> "Battles":
        twin = Battles(*self._recipe)
        np.copyto(twin._words, self._words, where=self._words != 0)
        for name in ("_memories", "slots", "outcomes", "observations"):
            getattr(twin, name)[:] = getattr(self, name)
        twin.ready = self.ready
        return twin

    def observation_space(self) -> spaces.Box:
        return spaces.Box(-FEATURE_LIMIT, FEATURE_LIMIT, (self.controls.observation_size,), np.float32)

    def action_space(self) -> spaces.Space:
        if self.controls.choices:
            return spaces.MultiDiscrete(list(self.controls.choices))
        return spaces.Box(-1.0, 1.0, (self.controls.action_size,), np.float32)

    def check_one_learner(self) -> None:
        if len(self.learners) != 1:
            raise InputError(
                f"A Gymnasium environment has one learner, not {len(self.learners)}. "
                "For more, use counterplay.tanks.parallel_env()."
            )

    def reset(
        self, seeds: Sequence[int | None], random: np.random.Generator, chosen: np.ndarray | None = None
    ) -> None:
        """Begins the next round of each `chosen` battle or, where there is a seed, a new battle."""
        if not self.ready:
            if chosen is not None and not chosen.all():
                raise ResetNeeded("Reset every battle before resetting only some.")
            seeds = [int(random.integers(2**63)) if seed is None else seed for seed in seeds]
        seeded = [(index, as_seed(seed)) for index, seed in enumerate(seeds) if seed is not None]
        for index, seed in seeded:
            if chosen is None or chosen[index]:
                slot = self.slots[index]
                (slot.battle_seed, slot.stream), slot.wants_battle = stream_seeds(seed, 2), True
        self.begin_rounds(True if chosen is None else chosen)
        self.ready = True

    def begin_rounds(self, chosen: np.ndarray | bool) -> None:
        self.slots["wants_round"] = chosen
        if self._run(0, len(self.slots), False, *self._arrays) < 0:
            self._raise_for_bot()

    def put(self, actions: ArrayLike, room: np.ndarray) -> None:
        """Copies `actions` into `room`, a part of `self.actions`. `step` checks their values."""
        try:
            given = np.asarray(actions)
        except ValueError:
            raise InputError(f"Actions must have shape {room.shape}, but their rows are uneven.") from None
        if given.shape != room.shape or given.dtype.kind not in "iuf":
            raise InputError(
                f"Actions must be numbers of shape {room.shape}, not {given.dtype} of shape {given.shape}."
            )
        room[...] = given

    def step(self) -> int:
        """Carries out `self.actions`, and returns how many rounds began or ended."""
        if not self.ready:
            raise ResetNeeded("Call reset() before step().")
        if len(self._shares) == 1:
            changes = self._run(0, len(self.slots), True, *self._arrays)
        else:
            changes = self._step_in_threads()
        if changes == kernels.BAD_ACTION:
            self._raise_for_action()
        if changes == kernels.BOT_FAILED:
            self._raise_for_bot()
        return changes

    def start_info(self, index: int) -> dict[str, Any]:
        slot = self.slots[index]
        return {"opponent": self.opponents[slot["opponent"]], "round": int(slot["round"])}

    def end_info(self, index: int, learner: int) -> dict[str, Any]:
        result = {name: self.outcomes[index, learner][name].item() for name in RESULTS}
        return self.start_info(index) | {"turns": int(self.slots[index]["turns"])} | result

    def render(self, index: int) -> np.ndarray:
        from counterplay.tanks.environments.drawing import draw  # Only rendering needs Pillow.

        if not self.ready:
            raise ResetNeeded("Call reset() before render().")
        return draw(self.arenas[index].battle, self.learners)

    def close(self) -> None:
        if pool := self._pools.pop(os.getpid(), None):
            pool.shutdown()

    def _step_in_threads(self) -> int:
        own, *others = self._shares
        if not (pool := self._pools.get(os.getpid())):
            pool = stoppable_pool(len(others), self._stop)
            self._pools = {os.getpid(): pool}
        self._stop.clear()
        jobs = [pool.submit(kernels.run_battles, *share, True, *self._arrays) for share in others]
        try:
            changes = [kernels.run_battles(*own, True, *self._arrays)]
            if changes != [kernels.BOT_FAILED]:
                changes += [job.result() for job in jobs]
        finally:
            if not all(
                job.done() for job in jobs
            ):  # No thread may still be playing when the next call comes.
                self._stop.set()
                wait(jobs)
        return min(changes) if min(changes) < 0 else sum(changes)

    def _raise_for_action(self) -> None:
        actions, choices = self.actions, self.controls.choices
        valid = (
            (actions >= 0) & (actions < choices) & (actions == actions.round())
            if choices
            else abs(actions) <= 1
        )
        valid[self.slots["wants_round"]] = True
        index, learner, place = np.argwhere(~valid)[0]
        wanted = f"a whole number from 0 to {choices[place] - 1}" if choices else "from -1 to 1"
        whose = f" for battle {index}" if len(actions) > 1 else ""
        whose += f" for tank_{self.learners[learner]}" if len(self.learners) > 1 else ""
        raise InputError(
            f"Entry {place} of the action{whose} must be {wanted}, not {actions[index, learner, place]:.9g}. "
            "No turn was played."
        )

    def _raise_for_bot(self) -> None:
        self.ready = False
        index = self.arenas["failed"].argmax()
        failed = copy.copy(self._templates[self.slots[index].opponent])
        failed.records = self.arenas[index : index + 1]
        failed.raise_if_failed()


def as_seed(seed: Any) -> int:
    return as_whole("A seed", seed, 0, 2**128)


def _learners_of(templates: Sequence[Arenas]) -> list[int]:
    first, *others = (
        [number for number, driver in enumerate(template.drivers) if isinstance(driver, Controls)]
        for template in templates
    )
    if not first:
        raise InputError(f"No tank is a learner. Write {LEARNER!r} in place of at least one bot.")
    if any(learners != first for learners in others):
        raise InputError(
            "Every opponent must have its learners in the same places, since agents cannot change."
        )
    return first


def _share_weights(templates: Sequence[Arenas]) -> np.ndarray:
    """Lays the templates' weights end to end, and points their networks at the new places."""
    weights, start = _untouched_zeros((sum(len(one.weights) for one in templates),), np.float32), 0
    for template in templates:
        weights[start : start + len(template.weights)] = template.weights
        template.records["networks"]["offset"] += start
        start += len(template.weights)
    return weights


def _untouched_zeros(shape: tuple[int, ...], dtype: DTypeLike) -> np.ndarray:
    """Zeros that start on a page, and take memory only where written. NumPy's come in pages of 2 MB."""
    count = math.prod(shape)
    room = mmap.mmap(-1, max(1, count * np.dtype(dtype).itemsize), access=mmap.ACCESS_COPY)
    return np.frombuffer(room, dtype, count).reshape(shape)
