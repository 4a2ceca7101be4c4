"""Evaluation, replays, reports, `verify` and a study, on one core and with a briefly trained run."""

import gzip
import json
from collections.abc import Iterator

import counterplay
from counterplay.training.report import write_report
from speed.runs import fresh_path, trained
from speed.timing import REPOSITORY, Row, Work, Yardstick, once, run_command, seconds_each

TRACES = REPOSITORY / "tests/tanks/data/traces"
STUDY_ROUNDS = 1000


def slow(work: Work) -> float:
    return seconds_each(work, spells=1)


def evaluations(run: "counterplay.Run") -> Iterator[Row]:
    def evaluate(rounds: int) -> int:
        matchups = counterplay.evaluate(run, rounds=rounds, adapting=None, threads=1).matchups
        return sum(result.turns for matchup in matchups for result in matchup.results.values())

    game = {"field": run.settings.field, "rules": run.settings.rules, "threads": 1}
    playing = Yardstick("battle", slow(lambda: counterplay.battle(run, "Walls,Crazy", **game).turns))
    for rounds in (10, 50):
        cost = slow(lambda rounds=rounds: evaluate(rounds))
        yield Row("evaluate", f"{rounds} rounds an opponent", cost, "turn", playing)
    few = {"opponents": ["Walls", "Crazy"], "threads": 1}
    adapting = slow(once(counterplay.evaluate, run, **few))
    without = Yardstick("without adapting", slow(once(counterplay.evaluate, run, adapting=None, **few)))
    yield Row("evaluate with adaptation", "two opponents", adapting, "call", without)


def replays(run: "counterplay.Run") -> Iterator[Row]:
    for case, suffix, sides, rounds in [
        ("the run against two bots, 1 round", ".html", [run, "Walls,SpinBot"], 1),
        ("the run against two bots, 10 rounds", ".html", [run, "Walls,SpinBot"], 10),
        ("Walls against Crazy, 10 rounds", ".html", ["Walls", "Crazy"], 10),
        ("five learners a side, 10 rounds", ".html", [f"{run.path}:5"] * 2, 10),
        ("the run against two bots", ".gif", [run, "Walls,SpinBot"], 1),
    ]:
        path, game = fresh_path(suffix), {"rules": "paper", "threads": 1}
        cost = slow(once(counterplay.battle, *sides, rounds=rounds, replay=path, **game))
        usual = Yardstick("a battle of 100 rounds", slow(once(counterplay.battle, *sides, **game)))
        yield Row(f"A {suffix} replay", case, cost, "file", usual, f"{path.stat().st_size / 1000:,.0f} kB")


def report(run: "counterplay.Run") -> Row:
    evaluation = counterplay.evaluate(run, rounds=20, adapting=None)
    scoring = slow(once(counterplay.evaluate, run, rounds=20, adapting=None, threads=1))
    cost, size = slow(once(write_report, run, evaluation)), (run.path / "report.html").stat().st_size
    yardstick = Yardstick("its evaluation, at 20 rounds", scoring)
    return Row("A run's report", "24 replayed rounds", cost, "file", yardstick, f"{size / 1000:,.0f} kB")


def verifications() -> Iterator[Row]:
    for path in (TRACES / "03-bullet-duel.json.gz", TRACES / "11-teams.json.gz"):
        parsing = seconds_each(once(lambda path=path: json.loads(gzip.decompress(path.read_bytes()))))
        cost = seconds_each(once(counterplay.verify, path))
        yield Row("verify", path.name, cost, "trace", Yardstick("parsing the file", parsing))


def study() -> Row:
    path = fresh_path(".toml")
    path.write_text(f'rounds = {STUDY_ROUNDS}\nseeds = 2\n[entries.PPO]\n[entries.MAML]\nmethod = "maml"\n')

    def train_alone() -> int:
        for method in ("ppo", "maml"):
            counterplay.train(out=fresh_path(), method=method, rounds=STUDY_ROUNDS, threads=1)
        return 1

    training = 2 * slow(train_alone)
    cost = run_command("study", path, "--out", fresh_path(), "--workers", 1).seconds
    case = f"4 jobs of {STUDY_ROUNDS:,} rounds, with the report"
    return Row("counterplay study", case, cost, "study", Yardstick("their training alone", training))


def rows() -> Iterator[Row]:
    run = trained()
    yield from evaluations(run)
    yield from replays(run)
    yield report(run)
    yield from verifications()
    yield study()
