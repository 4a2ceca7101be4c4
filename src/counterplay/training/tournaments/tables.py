"""A tournament's figures as tables, for the terminal and for its page."""

from collections.abc import Callable
from pathlib import Path

from counterplay.core.intervals import Estimate
from counterplay.training.tournaments.standings import Interval, Showing, Standing, TournamentResult

Table = tuple[list[str], list[list[str]]]  # headings, and rows
Cell = Callable[[Estimate], str]  # writes a percentage with its interval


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


def pairings_table(result: TournamentResult, standing: Standing, cell: Cell) -> Table:
    """After the score share, each cell holds the side's figure and then its opponent's."""
    figures = _figures(result)
    rows = [
        [
            pairing.opponent,
            cell(_estimate(pairing.score_share, pairing.interval, 100)),
            *(
                f"{figure(pairing, pairing.rounds)} : {figure(pairing.opposing, pairing.rounds)}"
                for figure in figures.values()
            ),
        ]
        for pairing in sorted(standing.pairings, key=lambda pairing: pairing.score_share)
    ]
    return ["Opponent", "Score share %", *figures], rows


def write_tournament_page(path: Path, result: TournamentResult) -> None:
    from counterplay.reports import page  # Most tournaments need no page.

    pairings = [
        page.details(standing.name, page.table(*pairings_table(result, standing, page.with_interval)))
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
        subtitle=result.summary,
    )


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
