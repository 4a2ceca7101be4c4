"""`counterplay moles`."""

import json as json_module
import sys
from contextlib import redirect_stdout
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING

from counterplay.core.intervals import Estimate

if TYPE_CHECKING:
    from counterplay.moles import Result

_HEADINGS = ["player", "hit %", "regret", "regret/√T", "policy regret", "switching regret", "bound"]


def main(
    player: str | None = None,
    adversary: str | None = None,
    holes: int | None = None,
    rounds: int | None = None,
    repeats: int = 20,
    segments: int = 5,
    slots: int | None = None,
    delay: int = 1,
    seed: int = 0,
    threads: int | None = None,
    plot: Path | None = None,
    json: bool = False,
) -> None:
    """Compare bandit learners at whack-a-mole. With no player or adversary, print the whole table.

    Args:
        player: Names joined by commas, such as exp3, ucb1, thompson, history or random.
        adversary: Names joined by commas: uniform, anti-frequency, worst-case, mind-reader, switching,
            stochastic or space-time. Or your own: a .csv table of losses, or a .py file that defines
            hide(strikes, holes, random).
        holes: 9, or a table's columns, unless given.
        rounds: Rounds in each game: 20,000, or a table's rows, unless given.
        repeats: Games of each pairing.
        segments: Stretches of the switching adversary, and of the plan behind switching regret.
        slots: Moments at which a strike may start, in the space-time game: 6 unless given.
        delay: How many slots later a strike lands, in the space-time game.
        seed: The same seed gives the same results, on any number of threads.
        threads: Every core, unless given.
        plot: Also draw regret against its bound, to this .png, .svg or .pdf file.
        json: Print one JSON object.
    """
    from counterplay.moles import simulate

    if plot:
        from counterplay.reports import regret_plot

        regret_plot.check_plot_path(plot)
    with redirect_stdout(sys.stderr):  # A user's adversary may print.
        results = simulate(
            _split(player),
            _split(adversary),
            repeats=repeats,
            seed=seed,
            threads=threads,
            curves=plot is not None,
            progress=_show_progress if sys.stderr.isatty() else None,
            holes=holes,
            rounds=rounds,
            segments=segments,
            slots=slots,
            delay=delay,
        )
    if sys.stderr.isatty():
        print("\r\033[K", end="", file=sys.stderr, flush=True)
    if json:
        print(
            json_module.dumps({"repeats": repeats, "seed": seed, "results": [r.as_json() for r in results]})
        )
    else:
        _print_tables(results, repeats)
    if plot:
        regret_plot.plot_regret([regret_plot.Curve(r.player, r.adversary, r.curve) for r in results], plot)
        print(f"Wrote {plot}", file=sys.stderr)


def _split(names: str | None) -> list[str] | None:
    if names is None:
        return None
    return [names] if "." in names and Path(names).is_file() else names.split(",")


def _show_progress(done: int, total: int) -> None:
    print(f"\rPlaying pairing {done + 1} of {total}", end="", file=sys.stderr, flush=True)


def _print_tables(results: "list[Result]", repeats: int) -> None:
    print(f"Means of {repeats:,} games, with 95% intervals." if repeats > 1 else "One game of each pairing.")
    print("Most bounds are on pseudo-regret, so regret may pass them against an adversary that adapts.")
    for (adversary, setup), group in groupby(results, lambda result: (result.adversary, result.setup)):
        timing = f", {setup.slots} slots, delay {setup.delay}" if setup.slots > 1 else ""
        print(f"\nAgainst {adversary}: {setup.holes:,} holes{timing}, {setup.rounds:,} rounds")
        rows = [_HEADINGS, *map(_cells, group)]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        for name, *figures in rows:
            print(name.ljust(widths[0]), *map(str.rjust, figures, widths[1:]), sep="  ")


def _cells(result: "Result") -> list[str]:
    return [
        result.player,
        _format(result.hit_rate, 2, scale=100),
        _format(result.regret, 0),
        _format(result.regret_per_root_round, 2),
        _format(result.policy_regret, 0),
        _format(result.switching_regret, 0),
        "-" if result.bound is None else f"{result.bound:,.0f}",
    ]


def _format(estimate: Estimate, places: int, scale: float = 1) -> str:
    margin = "" if estimate.high is None else f" ± {(estimate.high - estimate.mean) * scale:,.{places}f}"
    return f"{estimate.mean * scale:z,.{places}f}{margin}"
