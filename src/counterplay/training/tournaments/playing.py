"""Playing a tournament's battles side by side, in either engine."""

import functools
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from queue import SimpleQueue

import numpy as np

from counterplay.core.errors import InputError
from counterplay.core.threads import map_in_threads, thread_count
from counterplay.robocode.contest import Contest
from counterplay.robocode.fielding import java_team
from counterplay.robocode.game import measure_thinking_time, start_game
from counterplay.robocode.home import RELAY
from counterplay.robocode.install import Location, find_install
from counterplay.tanks.play.arena import Arenas
from counterplay.tanks.play.battle_log import BattleLog
from counterplay.tanks.play.match import arena_for, battle_seeds, play_logged
from counterplay.tanks.play.scoring import POINTS, WINS
from counterplay.tanks.play.sides import Side, has_plain_bots
from counterplay.training.tournaments.journal import Journal, Outcome, Totals
from counterplay.training.tournaments.schedule import Fixture, Terms

# Gives a battle's log, its tally by round and, for each side, the fields of Totals that need the real game.
Player = Callable[[Fixture], tuple[BattleLog, np.ndarray, Sequence[dict[str, float]]]]


class _Stopped(Exception):
    """Another thread has failed, or the user has pressed Ctrl-C."""


class Playing:
    """`progress` is told of the rounds played. `keep` is the folder for logs."""

    def __init__(
        self, terms: Terms, journal: Journal, keep: Path | None, progress: Callable[[int], object]
    ) -> None:
        self.terms, self.journal, self.keep, self.progress = terms, journal, keep, progress
        self.allowance_ms = terms.thinking_ms
        self._stop = threading.Event()

    def in_our_engine(self, fixtures: Sequence[Fixture], threads: int | None) -> None:
        """Pairing by pairing, since setting an arena up takes as long as a few rounds."""
        terms, entered = self.terms, _sides_by_name(fixtures)
        workers = 1 if has_plain_bots(entered.values()) else thread_count(threads)

        @functools.lru_cache(workers)
        def template(names: tuple[str, str]) -> Arenas:
            return arena_for([entered[name] for name in names], terms.conditions)

        def play(fixture: Fixture) -> tuple[BattleLog, np.ndarray, Sequence[dict[str, float]]]:
            log, tally = play_logged(
                fixture.sides, terms.conditions, terms.battle_rounds, fixture.seed, template(fixture.names)
            )
            self.progress(len(tally))
            return log, tally, ({}, {})

        self._spread(sorted(fixtures, key=lambda fixture: fixture.names), workers, lambda: nullcontext(play))

    def in_the_real_game(self, fixtures: Sequence[Fixture], threads: int | None, location: Location) -> None:
        terms, install, cores = self.terms, find_install(location), thread_count(None)
        entered = _sides_by_name(fixtures)
        teams = [java_team(side, location) for side in entered.values()]
        for name, team in zip(entered, teams, strict=True):
            if terms.timed and RELAY in team:
                raise InputError(
                    f"{name} is a line-up, which waits for Python and cannot keep to a time limit."
                )
        install.classes()
        if terms.timed and self.allowance_ms is None:
            self.allowance_ms = 1000 * measure_thinking_time(install)

        @contextmanager
        def player() -> Iterator[Player]:
            def play(fixture: Fixture) -> tuple[BattleLog, np.ndarray, Sequence[dict[str, float]]]:
                contest, rounds = Contest(fixture.sides, terms.conditions, location), []
                game.erase_robots_data()  # Or a result would depend on the order of play.
                for played in contest.play(game, int(battle_seeds(fixture.seed, 1)[0]), terms.battle_rounds):
                    rounds.append(played)
                    self.progress(1)
                    if self._stop.is_set():
                        raise _Stopped
                conduct = np.array([played.conduct for played in rounds]).T
                return (
                    contest.log_of(rounds),
                    np.array([played.tally for played in rounds]),
                    [*map(_summed, conduct)],
                )

            with start_game(install, teams, self.allowance_ms and self.allowance_ms / 1000) as game:
                yield play

        # Under the limit a game needs a second core for Java's compiler and collector, or robots skip turns.
        games = max(1, cores // 2) if terms.timed and threads is None else min(thread_count(threads), cores)
        self._spread(fixtures, games, player)

    def _spread(
        self, fixtures: Sequence[Fixture], workers: int, player: Callable[[], AbstractContextManager[Player]]
    ) -> None:
        workers = min(workers, len(fixtures))
        waiting: SimpleQueue[Fixture | None] = SimpleQueue()
        for fixture in (*fixtures, *[None] * workers):
            waiting.put(fixture)

        def work(_: int) -> None:
            try:
                with player() as play:
                    while not self._stop.is_set() and (fixture := waiting.get()):
                        self._note(fixture, *play(fixture))
            except _Stopped:
                pass
            except BaseException:
                self._stop.set()  # Now, and not once the workers before this one have emptied the queue.
                raise

        map_in_threads(work, range(workers), workers, self._stop)

    def _note(
        self, fixture: Fixture, log: BattleLog, tally: np.ndarray, conduct: Sequence[dict[str, float]]
    ) -> None:
        if self.keep:
            log.save(fixture.log_path(self.keep))
        totals = [
            {"score": summed[POINTS], "rounds_won": summed[WINS], "shots": shots, "hits": hits} | more
            for summed, (shots, hits), more in zip(
                tally.sum(axis=0).tolist(), log.shots_and_hits().tolist(), conduct, strict=True
            )
        ]
        first, second = map(Totals.model_validate, totals)
        self.journal.add(
            Outcome(
                key=fixture.key,
                names=fixture.names,
                seed=fixture.seed,
                sides=(first, second),
                allowance_ms=self.allowance_ms,
            )
        )


def _sides_by_name(fixtures: Sequence[Fixture]) -> dict[str, Side]:
    return {side.name: side for fixture in fixtures for side in fixture.sides}


def _summed(conduct: np.ndarray) -> dict[str, float]:
    fields = {
        "turns": "turns",
        "skipped_turns": "skipped_turns",
        "thinking_seconds": "thinking_time",
        "disabled_rounds": "disabled",
    }
    return {name: float(conduct[field].sum()) for name, field in fields.items()}
