"""The tank game as a family of tasks: each opposing team is one."""

import dataclasses
import itertools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from counterplay.core.errors import InputError, check_range
from counterplay.core.streams import stream_seeds
from counterplay.core.threads import map_in_threads, thread_count
from counterplay.core.user_files import names_a_file
from counterplay.core.whole_numbers import require_whole_or_none
from counterplay.learn.tasks import Batch, Parameters, Request
from counterplay.tanks.brain.pilot.policy import Policy
from counterplay.tanks.play import rounds, scoring
from counterplay.tanks.play.arena import Arenas
from counterplay.tanks.play.rewards import caution_for
from counterplay.training.acting import spec_of
from counterplay.training.opponents import expand_opponents, opposing_team
from counterplay.training.own_reward import OwnReward, Steps
from counterplay.training.settings import SELF, TrainSettings

MAX_LOG_BYTES = 16 * 2**30
MAX_WEIGHTS = 5_000_000


class _Battle(NamedTuple):
    request: int
    arenas: Arenas
    seed: np.ndarray
    rounds: int


class TankTasks:
    def __init__(
        self, settings: TrainSettings, opponents: Sequence[str] | None = None, threads: int | None = None
    ) -> None:
        require_whole_or_none(threads=threads)
        self.settings, self.threads, self.controls = settings, thread_count(threads), settings.pilot
        self.spec = spec_of(self.controls)
        widths = (self.spec.observation_size, *settings.hidden_sizes, self.spec.output_size)
        weights = sum(inputs * outputs for inputs, outputs in itertools.pairwise(widths))
        check_range("The number of weights that hidden_sizes gives", weights, 1, MAX_WEIGHTS)
        self._check_room(min(settings.episodes_per_update, settings.episodes))
        self.own_reward = OwnReward(settings.reward) if names_a_file(settings.reward) else None
        self.names = expand_opponents(opponents or settings.opponents, settings.team_size)
        learners = [self.controls] * settings.team_size
        self.teams = {name: opposing_team(name, settings.team_size) for name in self.names if name != SELF}
        self.templates = [
            Arenas([learners, self.teams.get(name, learners)], settings.conditions) for name in self.names
        ]
        for template in self.templates:
            template.records["team_spirit"] = settings.team_spirit

    def field_snapshot(self, parameters: Parameters) -> None:
        """From now on the task `self` is a team with these weights."""
        team = [Policy(parameters, self.controls)] * self.settings.team_size
        self.templates[self.names.index(SELF)].change_side(1, team)

    def _check_room(self, count: int) -> None:
        decisions = count * self.settings.team_size * (self.settings.turn_limit // self.controls.period + 1)
        size = 4 * decisions * (rounds.FIRST_OBSERVATION + self.spec.observation_size)
        if size > MAX_LOG_BYTES:
            raise InputError(
                f"Learning from {count:,} rounds at once, of up to {self.settings.turn_limit:,} turns each, "
                f"may take {size / 2**30:,.1f} GiB, and the limit is {MAX_LOG_BYTES >> 30}. Lower "
                "episodes_per_update or turn_limit or, to evaluate, the steps, their rounds or the repeats."
            )

    def collect(self, requests: Sequence[Request]) -> list[Batch]:
        self._check_room(sum(request.episodes for request in requests))
        battles, length = [], self.settings.battle_rounds
        policies = {id(request.parameters): Policy(request.parameters, self.controls) for request in requests}
        for number, request in enumerate(requests):
            arenas = self.fielding(self.templates[request.task], policies[id(request.parameters)])
            for place, seed in enumerate(stream_seeds(request.seed, -(-request.episodes // length))[:, None]):
                battles.append(_Battle(number, arenas, seed, min(length, request.episodes - place * length)))
        played = zip(battles, map_in_threads(self._play, battles, self.threads), strict=True)
        by_request = itertools.groupby(played, lambda pair: pair[0].request)
        return [self.batch_of([outcome for _, outcome in pairs]) for _, pairs in by_request]

    def fielding(self, arenas: Arenas, policy: Policy) -> Arenas:
        """A copy of a battle in which our side plays `policy`."""
        twin = arenas.copy()
        twin.change_side(0, [policy] * self.settings.team_size)
        return twin

    def play_logged(
        self, arenas: Arenas, seed: np.ndarray, count: int, battle_rounds: int
    ) -> tuple[np.ndarray, rounds.Log]:
        """Plays `count` rounds under the turn limit, and gives one of the outcomes that `batch_of` takes."""
        self._check_room(count)
        limit, size = self.settings.turn_limit, self.settings.team_size
        log = rounds.Log.with_room(size, count, limit // self.controls.period + 1, self.spec.observation_size)
        return rounds.play_rounds(arenas, seed, count, battle_rounds, limit, log), log

    def _play(self, battle: _Battle) -> tuple[np.ndarray, rounds.Log]:
        return self.play_logged(battle.arenas.copy(), battle.seed, battle.rounds, battle.rounds)

    def batch_of(self, outcomes: Sequence[tuple[np.ndarray, rounds.Log]]) -> Batch:
        size = self.settings.team_size
        starts = np.cumsum([0, *(len(results) for results, _ in outcomes)])
        # Trajectories run battle by battle, then tank by tank, then round by round.
        rows = [
            log.rows[tank, : results["steps"][:, tank].sum()]
            for results, log in outcomes
            for tank in range(size)
        ]

        def column(which: int | slice) -> np.ndarray:
            return np.concatenate([part[:, which] for part in rows])

        def by_trajectory(name: str) -> np.ndarray:
            return np.concatenate([results[name][:, :size].T.ravel() for results, _ in outcomes])

        tally = np.concatenate(
            [scoring.tally_rounds(results, self.templates[0].sides) for results, _ in outcomes]
        )
        own, theirs = tally[:, 0, scoring.POINTS], tally[:, 1, scoring.POINTS]
        by_share = self.settings.reward == "share"
        caution = caution_for(own.sum(), theirs.sum()) if by_share else 0.0
        batch = Batch(
            observations=column(slice(rounds.FIRST_OBSERVATION, None)),
            actions=column(slice(rounds.FIRST_ACTION, rounds.FIRST_ACTION + self.spec.action_size)),
            log_probabilities=column(rounds.LOG_PROBABILITY),
            rewards=(1 - caution) * column(rounds.WON) - caution * column(rounds.GIVEN),
            lengths=by_trajectory("steps"),
            truncated=by_trajectory("truncated").astype(bool),
            final_observations=np.concatenate(
                [part for _, log in outcomes for part in log.final_observations]
            ),
            episode=np.concatenate([np.tile(np.arange(*ends), size) for ends in itertools.pairwise(starts)]),
            statistics={
                "success": (own + 1) / (own + theirs + 2) if by_share else tally[:, 0, scoring.PAPER_POINTS],
                **round_statistics(tally),
            },
        )
        if not self.own_reward:
            return batch
        is_last = np.zeros(len(batch.rewards), bool)
        is_last[batch.lengths.cumsum() - 1] = True
        round_won = np.repeat(batch.statistics["won"][batch.episode] > 0, batch.lengths)
        seen = batch.actions.view(), batch.observations.view()
        steps = Steps(column(rounds.WON), column(rounds.GIVEN), *seen, is_last, round_won)
        return dataclasses.replace(batch, rewards=self.own_reward(steps))


def round_statistics(tally: np.ndarray) -> dict[str, np.ndarray]:
    """Of side 0, from a tally of [rounds, sides, columns]."""
    return {
        "score": tally[:, 0, scoring.POINTS],
        "opponent_score": tally[:, 1, scoring.POINTS],
        "paper_score": tally[:, 0, scoring.PAPER_POINTS],
        "bullet_damage": tally[:, 0, scoring.BULLET_DAMAGE],
        "won": tally[:, 0, scoring.WINS],
        "turns": tally[:, 0, scoring.TURNS],
    }
