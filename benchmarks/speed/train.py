"""`counterplay train` at full length, from start to exit, with its evaluation and report."""

import json
from collections.abc import Iterator

from counterplay.learn import METHODS
from counterplay.training.settings import RiposteSettings, TrainSettings
from speed.real_game import real_rounds
from speed.runs import fresh_path
from speed.timing import Row, run_command

ROUNDS = 50_000


def row(rounds: int, *options: object) -> Row:
    seconds, megabytes, output = run_command("train", *options, "--out", fresh_path(), "--json")
    opponents = json.loads(output)["opponents"]
    worst = min(one["trained"]["score_share"]["mean"] for one in opponents if one["seen"])
    case = " ".join(map(str, options)) or "no options"
    note = f"{megabytes:,.0f} MB; worst share {worst:.1%}"
    for one in opponents:
        note += f"; {one['trained']['score_share']['mean']:.1%} from {one['name']}" * one["strong"]
    return Row("counterplay train", case, seconds, "run", real_rounds(rounds, lead=25), note)


def rows() -> Iterator[Row]:
    for method in ("riposte", "ppo"):
        run_command("train", "--method", method, "--rounds", 10, "--out", fresh_path())  # Compiles.
    yield row(RiposteSettings().episodes)
    yield row(TrainSettings().episodes, "--method", "ppo")
    for method in METHODS:
        yield row(ROUNDS, "--method", method, "--rounds", ROUNDS)
