"""The method `riposte`: play battles in a league, and fit both predictors to their logs.

An update fits to the battles of earlier ones while it plays its own, all as jobs that share the cores.
"""

import functools
import math
import re
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import jax
import numpy as np

from counterplay.core.errors import InputError
from counterplay.core.threads import map_in_threads, stop_signal
from counterplay.learn.device import Lane, refuse_after_fork
from counterplay.learn.state import State
from counterplay.learn.tasks import DivergedError, Parameters
from counterplay.learn.update import Played, mean_statistics, random_for
from counterplay.riposte.examples import Task, tasks_of
from counterplay.riposte.fitting import Fit, Size, fit_step
from counterplay.tanks.bots.programs.riposte import riposte_with
from counterplay.tanks.brain.riposte.weights import PREDICTORS, flatten, unflatten
from counterplay.tanks.play.battle_log import SUFFIX, BattleLog
from counterplay.tanks.play.sides import Side
from counterplay.training.league import League
from counterplay.training.opponents import Opponent
from counterplay.training.settings import SELF, RiposteSettings
from counterplay.training.sparring import BATTLES_PER_DUMMIES, DUMMIES, random_style
from counterplay.training.tank_tasks import round_statistics

MOST_STEPS_PER_UPDATE = 1500
UPDATES_PER_SNAPSHOT = 2
_WARM_UP_STEPS = 50
_LAST_RATE_SHARE = 0.02
_REAL = f"-real{SUFFIX}"

Examples = list[dict[str, Task]]  # For each tank whose view is learned from, by predictor.


class _Battle(NamedTuple):
    file: str
    examples: Examples
    played: Played


class RiposteTrainer:
    """`State.samples` counts gradient steps, and `State.files` are the logs in `folder` to learn from."""

    def __init__(
        self,
        settings: RiposteSettings,
        opponents: Mapping[str, Opponent | None],
        initial: Parameters,
        logs: Sequence[Path],
        folder: Path,
        threads: int | None,
    ) -> None:
        refuse_after_fork()
        self._settings, self._opponents, self._initial = settings, opponents, initial
        self._folder, self._threads = folder, threads
        self._kept = [view for views in map_in_threads(_every_view, logs, threads) for view in views]
        self._lanes = {name: Lane(number) for number, name in enumerate(PREDICTORS)}
        self._own: dict[str, Examples] = {}
        self._shapes = {name: Fit.of(network) for name, network in unflatten(initial).items()}
        if not settings.episodes and not any(
            len(task.queries) for view in self._kept for task in view.values()
        ):
            raise InputError("Nobody fires in these logs, so there is nothing to learn from.")

    def start(self) -> State:
        league = League.of(
            [name for name in self._opponents if name != DUMMIES], self._initial, self._settings.seed
        )
        return State(self._initial, _as_arrays(self._shapes), {}, league=league.arrays())

    def step(self, state: State) -> tuple[State, dict[str, Any]]:
        settings, league = self._settings, League.from_arrays(state.league)
        steps, lengths = self._plan(state)
        chances, picks = (
            league.chances(),
            [None if self._is_drill(state, at) else league.pick() for at in range(len(lengths))],
        )
        fits, examples = self._fits(state), self._examples(state)
        # The long jobs first, so that the short ones fill the gaps at the end.
        jobs: list[Callable[[], Any]] = [
            functools.partial(self._fit, state, name, fits[name], examples, steps) for name in PREDICTORS
        ]
        picks.sort(key=lambda pick: pick is None or self._opponents.get(str(pick.arm)) is not None)
        names = [DUMMIES if pick is None else str(pick.arm) for pick in picks]
        jobs += [
            functools.partial(self._play, state, league, number, name, rounds)
            for number, (name, rounds) in enumerate(zip(names, lengths, strict=True))
        ]
        outcomes = map_in_threads(lambda job: job(), jobs, self._threads)
        fitted = dict(zip(PREDICTORS, outcomes, strict=False))
        battles: list[_Battle] = outcomes[len(PREDICTORS) :]
        for pick, battle in zip(picks, battles, strict=True):
            statistics = battle.played.statistics
            if pick is not None:
                league.report(pick, statistics["score"].sum(), statistics["opponent_score"].sum())
            self._own[battle.file] = battle.examples
        counters: dict[str, Any] = {
            "updates": state.updates + 1,
            "episodes": state.episodes + sum(lengths),
            "samples": state.samples + steps,
        }
        improved = replace(state, **counters)
        if steps:
            improved = _with_fits(improved, {name: fit for name, (fit, _) in fitted.items()})
        if battles and improved.updates % UPDATES_PER_SNAPSHOT == 0:
            league.add_snapshot(improved.episodes, improved.parameters)
        # A battle in the real game is dear, so it is never dropped.
        files = [*state.files, *(battle.file for battle in battles)]
        latest = [] if settings.is_spent(improved) else files[-settings.replay_battles :]
        kept = tuple(file for file in files if file in latest or file.endswith(_REAL))
        gains = {f"{name}_gain": gain for name, (_, gain) in fitted.items() if gain is not None}
        metrics = counters | self._summary(chances, names, battles) | {"learning": gains}
        return replace(improved, league=league.arrays(), files=kept), metrics

    def _plan(self, state: State) -> tuple[int, list[int]]:
        """Steps to fit, and the rounds of each battle to play. Play waits while fitting is behind."""
        settings, left = self._settings, self._settings.episodes - state.episodes
        earned = settings.steps * state.episodes // settings.episodes if left else settings.steps
        due = max(earned - state.samples, 0)
        if not (state.files or self._kept) and left:  # As when a finished run goes on.
            due = 0
        length = settings.battle_rounds
        rounds = 0 if due > MOST_STEPS_PER_UPDATE else min(left, settings.battles_per_update * length)
        return min(due, MOST_STEPS_PER_UPDATE), [min(length, rounds - at) for at in range(0, rounds, length)]

    def _is_drill(self, state: State, number: int) -> bool:
        battle = state.episodes // self._settings.battle_rounds + number
        return DUMMIES in self._opponents and battle % BATTLES_PER_DUMMIES == 1

    def _fits(self, state: State) -> dict[str, Fit]:
        return jax.tree.map_with_path(lambda path, _: state.optimiser[_key(path)], self._shapes)

    def _examples(self, state: State) -> Examples:
        def read(file: str) -> Examples:
            return self._own.get(file) or self._own_views(BattleLog.load(self._folder / file))

        self._own = dict(zip(state.files, map_in_threads(read, state.files, self._threads), strict=True))
        return self._kept + [view for views in self._own.values() for view in views]

    def _own_views(self, log: BattleLog) -> Examples:
        return [tasks_of(log, tank) for tank, side in enumerate(log.sides) if side == 0]

    def _fit(
        self, state: State, predictor: str, fit: Fit, examples: Examples, steps: int
    ) -> tuple[Fit, float | None]:
        settings, gains = self._settings, []
        tasks = [view[predictor] for view in examples if len(view[predictor].queries)]
        random = random_for(settings.seed, state.updates, predictor)
        size = Size(settings.fit_waves, settings.fit_entries)
        for step in range(state.samples, state.samples + steps * bool(tasks)):
            if stop_signal().is_set():
                break
            decay = max((1 + math.cos(math.pi * step / settings.steps)) / 2, _LAST_RATE_SHARE)
            rate = settings.learning_rate * min((step + 1) / _WARM_UP_STEPS, decay)
            with self._lanes[predictor].entered():
                fit, gain = fit_step(fit, predictor, tasks, random, rate, size)
            gains.append(gain)
        return jax.device_get(fit), float(np.mean(gains)) if gains else None

    def _play(self, state: State, league: League, number: int, name: str, rounds: int) -> _Battle:
        settings = self._settings
        random = random_for(settings.seed, state.updates, f"battle {number}")

        def team(parameters: Parameters, **style: Any) -> list[Any]:
            # A shield sits still and stops every bullet, which leaves both sides nothing to learn.
            style = {"effort": settings.effort, "shields": False} | style
            return [riposte_with(unflatten(parameters), **style)] * settings.team_size

        if name in league.snapshots:
            opponent = Opponent(name, team(league.snapshots[name]))
        else:
            opponent = self._opponents[name] or Opponent(
                name, team(state.parameters, **random_style(name, settings.effort, random))
            )
        own, seed = Side("Riposte", [team(state.parameters)]), int(random.integers(2**63))
        log, tally = opponent.play_logged(own, settings.conditions, rounds, seed)
        file = f"{state.updates:06}-{number:03}{_REAL if opponent.is_java else SUFFIX}"
        self._folder.mkdir(exist_ok=True)
        log.save(self._folder / file)
        task = list(self._opponents).index(league.task_of(name))
        return _Battle(file, self._own_views(log), Played("train", task, rounds, 0, round_statistics(tally)))

    def _summary(
        self, chances: dict[str, float], met: Sequence[str], battles: Sequence[_Battle]
    ) -> dict[str, Any]:
        if not battles:
            return {"mean": {}, "tasks": {}}
        names, played = list(self._opponents), defaultdict(list)
        for battle in battles:
            played[battle.played.task].append(battle.played)
        weights = dict.fromkeys(names, 0.0)
        for arm, chance in chances.items():
            weights[arm if arm in weights else SELF] += chance
        if DUMMIES in weights:
            weights = {name: weight * (1 - 1 / BATTLES_PER_DUMMIES) for name, weight in weights.items()}
            weights[DUMMIES] = 1 / BATTLES_PER_DUMMIES
        return {
            "mean": mean_statistics([battle.played for battle in battles]),
            "tasks": {names[task]: mean_statistics(played[task]) for task in sorted(played)},
            "task_weights": weights,
            "league": {"played": met, "chances": chances},
        }


def _every_view(path: Path) -> Examples:
    log = BattleLog.load(path)
    return [tasks_of(log, tank) for tank in range(len(log.sides))]


def _key(path: Any) -> str:
    return "/".join(re.findall(r"\w+", jax.tree_util.keystr(path)))


def _as_arrays(fits: Mapping[str, Fit]) -> dict[str, np.ndarray]:
    return {_key(path): np.asarray(leaf) for path, leaf in jax.tree.leaves_with_path(fits)}


def _with_fits(state: State, fits: dict[str, Fit]) -> State:
    parameters, optimiser = flatten({name: fit.network() for name, fit in fits.items()}), _as_arrays(fits)
    if not all(np.isfinite(array).all() for array in optimiser.values()):
        raise DivergedError("Fitting gave NaN or infinite weights. Use a smaller learning rate.")
    return replace(state, parameters=parameters, optimiser=optimiser)
