import gzip
import json
from pathlib import Path

import pytest
from pydantic import ValidationError

from counterplay.tanks.conformance import traces
from counterplay.tanks.conformance.verify import verify

TRACES = sorted((Path(__file__).parent / "data" / "traces").glob("*.json.gz"))
BULLET_DUEL = next(path for path in TRACES if "bullet-duel" in path.name)


def altered(tmp_path, change, original=BULLET_DUEL):
    trace = json.loads(gzip.decompress(original.read_bytes()))
    outcome = change(trace)
    path = tmp_path / "altered.json.gz"
    path.write_bytes(gzip.compress(json.dumps(trace).encode()))
    return path, outcome


@pytest.mark.parametrize("path", TRACES, ids=lambda path: path.name)
def test_the_engine_matches_every_turn(path):
    verdict = verify(path)
    assert verdict.mismatch is None
    assert verdict.turns > 100


@pytest.mark.parametrize(
    ("version", "turn"),
    [("1.9.3.9", 72), ("1.9.4.1", 595), ("1.9.4.3 Beta", None)],
    ids=["old rams", "old corners", "today's"],
)
def test_a_trace_is_replayed_by_the_rules_of_its_version(tmp_path, version, turn):
    recent = next(path for path in TRACES if "1.10.3" in path.name)
    mismatch = verify(altered(tmp_path, lambda trace: trace.update(game_version=version), recent)[0]).mismatch
    assert (mismatch and mismatch.turn) == turn


def test_a_trace_that_names_no_version_is_of_the_old_game(tmp_path):
    rams = next(path for path in TRACES if "ram-duel" in path.name)
    assert verify(altered(tmp_path, lambda trace: trace.pop("game_version"), rams)[0]).mismatch is None
    assert verify(altered(tmp_path, lambda trace: trace.update(game_version="1.10.3"), rams)[0]).mismatch


def nudge(key, *place):
    def change(trace):
        turn = next(turn for turn in trace["turns"][40:] if turn[key] and turn[key][0])
        row = turn[key]
        for index in place[:-1]:
            row = row[index]
        row[place[-1]] += 3e-6
        return turn["t"]

    return change


def nudge_score(trace):
    trace["scores"][1]["bullet_damage"] += 3e-6
    return trace["decided_turn"]


def drop_ended_bullets(trace):
    turn = next(turn for turn in trace["turns"] if turn["ended"])
    turn["ended"] = []
    return turn["t"]


@pytest.mark.parametrize(
    ("change", "quantity"),
    [
        (nudge("state", 0, 6), "robot 0 energy"),
        (nudge("bullets", 0, 2), " y"),
        (nudge("fired", 0, 3), "heading"),
        (nudge("events", 0, 0, 2), "event"),
        (nudge_score, "robot 1 score bullet_damage"),
        (drop_ended_bullets, "ended bullets"),
    ],
)
def test_a_tiny_difference_is_named_with_its_turn(tmp_path, cli, change, quantity):
    path, turn = altered(tmp_path, change)
    outcome = cli("verify", TRACES[0], path)
    assert outcome.code == 1
    assert f"turn {turn}, " in outcome.out
    assert quantity in outcome.out.splitlines()[1]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda trace: trace.update(format=2), "format"),
        (lambda trace: trace.pop("turns"), "turns"),
        (lambda trace: trace["turns"].pop(5), "turn 6 is missing"),
        (lambda trace: trace["turns"][3].update(move_order=[0, 77]), "move_order"),
        (lambda trace: trace["turns"][3]["state"].pop(), "one entry for each robot"),
        (lambda trace: trace["initial"][0].__setitem__(2, 1e9), "heading"),
        (lambda trace: trace.update(width=90_000), "width"),
        (lambda trace: trace.update(game_version="newest"), "game_version"),
    ],
)
def test_a_malformed_trace_exits_2_with_the_cause(tmp_path, cli, change, cause):
    outcome = cli("verify", altered(tmp_path, change)[0])
    assert outcome.code == 2
    assert cause in outcome.err


@pytest.mark.parametrize(
    "content",
    [b"", b"plain text", BULLET_DUEL.read_bytes()[:5000], gzip.compress(b"[1")],
    ids=["empty", "text", "cut short", "broken JSON"],
)
def test_a_damaged_file_exits_2(tmp_path, cli, content):
    (tmp_path / "bad.json.gz").write_bytes(content)
    outcome = cli("verify", tmp_path / "bad.json.gz", TRACES[0])
    assert outcome.code == 2
    assert "bad.json.gz" in outcome.err
    assert "turns match" in outcome.out


def test_an_unpacked_trace_saved_on_windows_is_read(tmp_path):
    text = gzip.decompress(BULLET_DUEL.read_bytes()).decode()
    (tmp_path / "a.JSON").write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"))
    assert verify(tmp_path / "a.JSON").mismatch is None


@pytest.mark.parametrize("key", ["turns", "initial", "robots", "scores", "commands", "events", "bullets"])
def test_a_list_of_faults_is_read_only_as_far_as_the_first(tmp_path, key):
    """Each fault that is noted takes hundreds of times the memory of its text."""
    path, _ = altered(
        tmp_path, lambda trace: (trace if key in trace else trace["turns"][0]).update({key: [0] * 9})
    )
    with pytest.raises(ValidationError) as caught:
        traces.Trace.model_validate_json(gzip.decompress(path.read_bytes()))
    assert caught.value.error_count() == 1


def test_a_trace_past_the_size_limit_is_refused(monkeypatch, cli):
    monkeypatch.setattr(traces, "MAX_UNPACKED_BYTES", 1000)
    outcome = cli("verify", BULLET_DUEL)
    assert outcome.code == 2
    assert "unpacks to more than" in outcome.err
