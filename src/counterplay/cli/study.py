"""`counterplay study`"""

import sys
from pathlib import Path
from typing import Any

from counterplay.cli.display import percent, points, print_json, print_table, progress_bar
from counterplay.core.intervals import Estimate


def main(
    study: str,
    /,
    out: Path,
    rounds: int | None = None,
    seeds: int | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    tensorboard: bool = False,
    json: bool = False,
) -> int:
    """Compare training methods over many seeds, and write report.html and results.csv.

    Exits 1 if a job failed; the others are kept and reported.

    Args:
        study: `paper`, `paper-raw`, `adaptation`, or a TOML file.
        out: The study's folder. The same command again resumes it, or adds seeds and entries.
        rounds: Training rounds in each job, in place of the study's own.
        seeds: How many seeds, in place of the study's own.
        workers: Jobs to run at once on this machine. By default, one for each core.
        scheduler: Run the jobs on the Dask scheduler at this address, such as tcp://HOST:8786.
        tensorboard: Write TensorBoard curves under the folder's runs/.
        json: Print one JSON object, the same as summary.json.
    """
    from counterplay.study.definition import load_study
    from counterplay.study.running import StudyProgress, run_study

    loaded = load_study(study, rounds, seeds)
    with progress_bar("Jobs", sum(len(entry.seeds) for entry in loaded.entries)) as bar:

        def show(now: StudyProgress) -> None:
            bar.update(completed=now.done)
            if now.failure:
                print("counterplay: {} failed on seed {}: {}".format(*now.failure), file=sys.stderr)

        outcome = run_study(
            loaded, out, workers=workers, scheduler=scheduler, tensorboard=tensorboard, progress=show
        )
    if json:
        print_json(outcome.summary)
    else:
        _print_summary(outcome.summary)
        print(f"The report is {out / 'report.html'}.")
    if outcome.failures:
        total = outcome.summary["jobs"]["total"]
        print(
            f"counterplay: {len(outcome.failures)} of {total} jobs failed. Run it again to retry them.",
            file=sys.stderr,
        )
    return 1 if outcome.failures else 0


def _print_summary(summary: dict[str, Any]) -> None:
    scores = ("score", "adapted_score", "unadapted_score", "worst_opponent_score", "unseen_score")
    rows = [
        [
            entry["name"],
            str(len(entry["seeds"])),
            *(points(Estimate(**entry[name]), digits=1) if entry[name] else "" for name in scores),
            percent(Estimate(**entry["score_share"])) if entry["score_share"] else "",
        ]
        for entry in summary["entries"]
    ]
    headings = ["Entry", "Seeds", "Score", "Adapted", "Unadapted", "Worst", "Unseen", "Share %"]
    if summary["tasks"]:
        title = f"The mean return after {summary['rounds']:,} episodes"
        print_table(title, headings[:-2], [row[:-2] for row in rows])
    else:
        print_table(f"The paper's score after {summary['rounds']:,} rounds", headings, rows)
    print(f"\n{summary['tests']['statement']}")
    if summary["few_rounds"]:
        _print_gaps(summary["few_rounds"])


def _print_gaps(gaps: dict[str, Any]) -> None:
    rows = {
        "Specialists' share": gaps["specialists"]["share"],
        "Best generalist's share": gaps["generalist"]["share"],
        **{f"Gap closed by {entry['name']}": entry["closed"] for entry in gaps["entries"]},
    }
    print()
    print_table(
        "Against unseen opponents, in %",
        ["Rounds of adapting", *map(str, gaps["after"])],
        [[name, *(percent(Estimate(**one)) if one else "" for one in row)] for name, row in rows.items()],
    )
