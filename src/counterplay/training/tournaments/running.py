"""`counterplay.tournament`"""

import hashlib
import json
import os
import threading
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from counterplay.core.caching import cache_root
from counterplay.core.errors import InputError, check_range, match_name
from counterplay.core.files import write_atomically
from counterplay.core.paths import user_path
from counterplay.core.threads import thread_count
from counterplay.core.whole_numbers import require_whole, require_whole_or_none
from counterplay.tanks.engine.setup import Conditions, Field
from counterplay.tanks.play.match import BATTLE_ROUNDS
from counterplay.tanks.play.scoring import field_of
from counterplay.training.entrants import ENGINES, parse_conditions, parse_sides, unfamiliar_conditions
from counterplay.training.stored import holding
from counterplay.training.tournaments.journal import Journal, Outcome
from counterplay.training.tournaments.playing import Playing
from counterplay.training.tournaments.schedule import MAX_BATTLES, Fixture, Terms, schedule
from counterplay.training.tournaments.standings import TournamentResult, rank
from counterplay.training.tournaments.tables import write_tournament_page

if TYPE_CHECKING:
    from counterplay.training.entrants import Entrant

RUMBLE_ROUNDS = 35
MAX_BATTLE_ROUNDS = 1000  # A battle's whole log is held in memory.
DEFAULT_BATTLES = {"native": 10, "robocode": 3}
PAGE = "report.html"
# Skipping more of its turns than this is taken to have cost a side points.
_NOTABLE_SKIPPING = 0.001

Folder = str | os.PathLike[str] | None


def tournament(
    *sides: "Entrant",
    against: "Sequence[Entrant] | Entrant" = (),
    battles: int | None = None,
    battle_rounds: int | None = None,
    field: Field = "800x600",
    rules: str = "classic",
    rumble: bool = False,
    thinking_ms: float | None = None,
    engine: str | None = None,
    robocode: Folder = None,
    seed: int = 0,
    threads: int | None = None,
    out: Folder = None,
    keep: Folder = None,
    game_version: str | None = None,
    plain_python: bool = False,
    progress: Callable[[int, int], object] = lambda done, total: None,
) -> TournamentResult:
    """A round robin among `sides`, or each of them against each of `against`. Most options are `battle`'s.

    A pairing plays `battles` (10, or 3 in the real game) of `battle_rounds` (10). `rumble` is the real game
    on 800x600 with 35 rounds, and a limit on thinking time that the game measures unless `thinking_ms` sets
    it. `out` is a folder for the results and their page, and `keep` one for battle logs. The same call
    resumes an interrupted tournament. `progress` is told of the rounds played, and of the total.
    """
    require_whole(seed=seed)
    require_whole_or_none(battles=battles, battle_rounds=battle_rounds, threads=threads)
    thread_count(threads)
    engine = match_name(engine or ("robocode" if rumble else "native"), ENGINES, "engine")
    conditions = parse_conditions(field, rules, game_version, engine, robocode)
    terms = _terms(engine, conditions, battle_rounds, rumble, thinking_ms)
    battles = DEFAULT_BATTLES[terms.engine] if battles is None else int(battles)
    check_range("The number of battles in a pairing", battles, 1, MAX_BATTLES)
    opponents = against if isinstance(against, list | tuple) else [against]
    everyone = parse_sides([*sides, *opponents], engine, robocode, plain_python)
    fixtures = schedule(everyone[: len(sides)], everyone[len(sides) :], battles, int(seed), terms)
    folder, logs = (None if given is None else user_path(given) for given in (out, keep))

    with _journal(folder, fixtures) as journal:
        if logs:
            logs.mkdir(parents=True, exist_ok=True)
        _play_the_rest(fixtures, terms, journal, logs, threads, robocode, progress)
        outcomes = [journal.outcomes[fixture.key] for fixture in fixtures]
        remarks = [
            *_conduct_remarks(outcomes),
            *unfamiliar_conditions(everyone, conditions, None if rumble else terms.engine),
        ]
        standings = rank(outcomes, terms.battle_rounds, both_count=not opponents)
        result = TournamentResult(standings, terms, battles, outcomes[0].allowance_ms, remarks)
        if folder:
            write_atomically(folder / "standings.json", json.dumps(result.to_json(), indent=2))
            write_tournament_page(folder / PAGE, result)
    return result


def _terms(
    engine: str,
    conditions: Conditions,
    battle_rounds: int | None,
    rumble: bool,
    thinking_ms: float | None,
) -> Terms:
    rounds = (RUMBLE_ROUNDS if rumble else BATTLE_ROUNDS) if battle_rounds is None else int(battle_rounds)
    check_range("The number of rounds in a battle", rounds, 1, MAX_BATTLE_ROUNDS)
    if rumble and (engine, field_of(conditions), rounds) != ("robocode", "800x600", RUMBLE_ROUNDS):
        raise InputError(
            f"--rumble is the real game on 800x600, with classic rules and {RUMBLE_ROUNDS} rounds a battle. "
            "Leave out --engine, --field, --rules and --battle-rounds."
        )
    if thinking_ms is not None:
        check_range("The thinking time in ms", thinking_ms, 0.01, 1000)
        if engine == "native":
            raise InputError("Only the real game limits thinking time. Add --engine robocode, or --rumble.")
    return Terms(
        engine, conditions, rounds, rumble or thinking_ms is not None, thinking_ms and float(thinking_ms)
    )


@contextmanager
def _journal(folder: Path | None, fixtures: Sequence[Fixture]) -> Iterator[Journal]:
    """Without a folder, it lies in the cache until the tournament is over."""
    if folder:
        path = folder / "battles.jsonl"
        with holding(folder, "tournament", path, lambda: None):
            yield Journal(path)
    else:
        name = hashlib.sha256("".join(sorted(fixture.key for fixture in fixtures)).encode()).hexdigest()[:24]
        journal = Journal(cache_root() / "tournaments" / f"{name}.jsonl")
        yield journal
        journal.path.unlink(missing_ok=True)


def _play_the_rest(
    fixtures: Sequence[Fixture],
    terms: Terms,
    journal: Journal,
    logs: Path | None,
    threads: int | None,
    robocode: Folder,
    progress: Callable[[int, int], object],
) -> None:
    earlier = [journal.outcomes[fixture.key] for fixture in fixtures if fixture.key in journal.outcomes]
    waiting = [
        fixture
        for fixture in fixtures
        if fixture.key not in journal.outcomes or (logs and not fixture.log_path(logs).exists())
    ]
    done, counting = (len(fixtures) - len(waiting)) * terms.battle_rounds, threading.Lock()

    def advance(rounds: int) -> None:
        nonlocal done
        with counting:
            done += rounds
            progress(done, len(fixtures) * terms.battle_rounds)

    advance(0)
    playing = Playing(terms, journal, logs, advance)
    if earlier:  # One limit holds for the whole tournament.
        playing.allowance_ms = earlier[0].allowance_ms
    if waiting and terms.engine == "native":
        playing.in_our_engine(waiting, threads)
    elif waiting:
        playing.in_the_real_game(waiting, threads, robocode)


def _conduct_remarks(outcomes: Sequence[Outcome]) -> Iterator[str]:
    """Of every side, ranked or not, since an opponent's trouble flatters the others."""
    turns, skipped, disabled = Counter[str](), Counter[str](), Counter[str]()
    for outcome in outcomes:
        for name, totals in zip(outcome.names, outcome.sides, strict=True):
            turns[name] += totals.turns
            skipped[name] += totals.skipped_turns
            disabled[name] += totals.disabled_rounds
    for name in turns:
        if disabled[name]:
            yield f"The game DISABLED {name} in {disabled[name]:,} of its rounds, which flatters the others."
        if skipped[name] > _NOTABLE_SKIPPING * turns[name]:
            yield (
                f"{name} skipped {skipped[name] / turns[name]:.1%} of its turns. "
                "If the machine was busy, that flatters its opponents."
            )
