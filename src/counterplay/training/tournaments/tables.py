"""A tournament's figures as tables, for the terminal and for its page."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from counterplay.core.intervals import Estimate
from counterplay.training.short_names import short_names
from counterplay.training.tournaments.standings import Interval, Showing, Standing, TournamentResult

Table = tuple[list[str], list[list[str]]]  # headings, and rows
Cell = Callable[[Estimate], str]  # writes a percentage with its interval

_UNBROKEN = "\N{NO-BREAK SPACE}:\N{NO-BREAK SPACE}"


def standings_table(result: TournamentResult, cell: Cell) -> Table:
    figures = _figures(result)
    rows = [
        [
            f"{place}. {standing.name}",
            cell(_estimate(standing.aps, standing.interval, 1)),
            *(figure(standing, standing.rounds) for figure in figures.values()),
        ]
        for place, standing in enumerate(result.standings, 1)
    ]
    return ["Side", "APS", *figures], rows


def pairings_table(result: TournamentResult, standing: Standing, cell: Cell, joint: str = " : ") -> Table:
    """After the score share, each cell holds the side's figure and then its opponent's."""
    figures = _figures(result)
    rows = [
        [
            pairing.opponent,
            cell(_estimate(pairing.score_share, pairing.interval, 100)),
            *(
                figure(pairing, pairing.rounds) + joint + figure(pairing.opposing, pairing.rounds)
                for figure in figures.values()
            ),
        ]
        for pairing in sorted(standing.pairings, key=lambda pairing: pairing.score_share)
    ]
    return ["Opponent", "Score share %", *figures], rows


def write_tournament_page(path: Path, result: TournamentResult) -> None:
    from counterplay.reports import page  # Most tournaments need no page.

    short = short_names(
        name for one in result.standings for name in (one.name, *(met.opponent for met in one.pairings))
    )
    result = replace(result, standings=[_renamed(standing, short) for standing in result.standings])
    paths = sorted([name, given] for given, name in short.items() if name != given)
    pairings = [
        page.details(
            standing.name, page.table(*pairings_table(result, standing, page.with_interval, _UNBROKEN))
        )
        for standing in result.standings
    ]
    page.write_page(
        path,
        "Tournament",
        *map(page.paragraph, result.remarks),
        page.section(
            "Standings",
            page.table(*standings_table(result, page.with_interval)),
            page.note(
                "APS is the mean score share over opponents, in percent. Small print gives 95% intervals."
            ),
        ),
        page.section(
            "Pairings",
            page.note("Hardest opponent first. Of two figures, the side's comes before its opponent's."),
            *pairings,
        ),
        page.details("Full names", page.table(["Side", "Entered as"], paths, labels=2)) if paths else "",
        subtitle=result.summary,
    )


def _renamed(standing: Standing, names: dict[str, str]) -> Standing:
    pairings = [replace(pairing, opponent=names[pairing.opponent]) for pairing in standing.pairings]
    return replace(standing, name=names[standing.name], pairings=pairings)


def _figures(result: TournamentResult) -> dict[str, Callable[[Showing, int], str]]:
    figures: dict[str, Callable[[Showing, int], str]] = {
        "Rounds won %": lambda showing, rounds: _percent(showing.rounds_won / rounds),
        "Hit rate %": lambda showing, _: _percent(showing.hit_rate),
    }
    if result.terms.timed:
        figures["Skipped turns"] = lambda showing, _: f"{showing.skipped_turns:,}"
        figures["Time used %"] = lambda showing, _: _percent(showing.thinking_share)
    elif result.terms.engine == "robocode":
        figures["ms a turn"] = lambda showing, _: f"{showing.thinking_ms or 0:.3f}"
    return figures


def _percent(share: float | None) -> str:
    return "–" if share is None else f"{100 * share:.1f}"


def _estimate(mean: float, interval: Interval, scale: float) -> Estimate:
    if interval is None:
        return Estimate(scale * mean, None, None)
    return Estimate(scale * mean, scale * interval[0], scale * interval[1])
