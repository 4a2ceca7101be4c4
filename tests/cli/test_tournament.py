import json

import numpy as np
import pytest

import counterplay
from counterplay.tanks.play.battle_log import BattleLog
from counterplay.training.tournaments import playing
from counterplay.training.tournaments.standings import aps_interval

BOTS = ("SittingDuck", "Walls", "Fire")
SHORT = {"battles": 2, "battle_rounds": 2, "threads": 1}


@pytest.fixture
def played(monkeypatch):
    """The pairs of names that have met. After `played.limit` battles, the user presses Ctrl-C."""

    class Played(list):
        limit = None

    pairs, play_logged = Played(), playing.play_logged

    def noting(sides, *terms):
        if len(pairs) == pairs.limit:
            raise KeyboardInterrupt
        pairs.append({side.name for side in sides})
        return play_logged(sides, *terms)

    monkeypatch.setattr(playing, "play_logged", noting)
    return pairs


def test_standings_are_means_of_the_battles_that_battle_plays(cli, tmp_path):
    outcome = cli("tournament", *BOTS, "--battles", 3, "--battle-rounds", 4, "--out", tmp_path, "--json")
    standings = json.loads(outcome.out)["standings"]
    assert [side["name"] for side in standings] == ["Walls", "Fire", "SittingDuck"]
    assert sum(side["aps"] for side in standings) == pytest.approx(150)
    assert json.loads((tmp_path / "standings.json").read_text())["standings"] == standings

    lines = [json.loads(line) for line in (tmp_path / "battles.jsonl").read_text().splitlines()]
    again = [
        counterplay.battle(*line["names"], rounds=4, seed=line["seed"]).sides[1]
        for line in lines
        if line["names"] == ["Fire", "Walls"]
    ]
    walls = standings[0]
    [fire] = [pairing for pairing in walls["pairings"] if pairing["opponent"] == "Fire"]
    assert fire["score_share"] == pytest.approx(np.mean([side.score_share for side in again]))
    assert fire["rounds_won"] == sum(4 * side.win_rate for side in again)
    assert walls["aps"] == pytest.approx(100 * np.mean([one["score_share"] for one in walls["pairings"]]))
    assert walls["interval"][0] < walls["aps"] < walls["interval"][1]
    assert (walls["skipped_turns"], standings[2]["hit_rate"]) == (0, None)


def test_neither_threads_nor_the_order_of_entry_change_a_result():
    one = counterplay.tournament(*BOTS, **SHORT)
    assert counterplay.tournament(*BOTS[::-1], **SHORT | {"threads": 3}) == one
    assert counterplay.tournament(*BOTS, **SHORT, seed=1) != one


def test_against_ranks_only_the_sides_and_keeps_their_logs(tmp_path):
    result = counterplay.tournament("Walls", "Crazy", against=["Fire", "Walls"], keep=tmp_path, **SHORT)
    met = {side.name: [pairing.opponent for pairing in side.pairings] for side in result.standings}
    assert met == {"Walls": ["Fire"], "Crazy": ["Fire", "Walls"]}
    logs = {name: [*map(BattleLog.load, tmp_path.glob(f"{name}__Fire__*.battle"))] for name in met}
    walls, crazy = (sorted(log.states[0]["x"].tolist() for log in logs[name]) for name in ("Walls", "Crazy"))
    assert walls == crazy
    shots, hits = sum(log.shots_and_hits() for log in logs["Walls"]).T
    [pairing] = result.standings[0].pairings
    assert [pairing.hit_rate, pairing.opposing.hit_rate] == (hits / shots).tolist()


@pytest.mark.parametrize("named", [False, True])
def test_an_interrupted_tournament_resumes(played, tmp_path, named):
    options = SHORT | {"out": tmp_path if named else None, "seed": 77}
    whole = counterplay.tournament(*BOTS, **options | {"out": None})
    played.clear()
    played.limit = 4
    with pytest.raises(KeyboardInterrupt):
        counterplay.tournament(*BOTS, **options)
    played.limit = None
    assert (counterplay.tournament(*BOTS, **options), len(played)) == (whole, 6)
    assert (counterplay.tournament(*BOTS, **options), len(played)) == (whole, 6 if named else 12)


def test_only_what_is_new_changed_or_lost_is_played_again(played, tmp_path):
    def replayed(*sides, **options):
        played.clear()
        counterplay.tournament(*sides, out=tmp_path / "out", **SHORT | {"battles": 1} | options)
        return list(played)

    assert len(replayed(*BOTS[:2])) == 1
    assert replayed(*BOTS) == [{"Fire", "SittingDuck"}, {"Fire", "Walls"}]
    journal = tmp_path / "out" / "battles.jsonl"
    journal.write_bytes(journal.read_bytes()[:-20])
    assert replayed(*BOTS) == [{"Fire", "Walls"}]
    assert replayed(*BOTS) == []
    assert len(replayed(*BOTS, field="900x600")) == len(replayed(*BOTS, keep=tmp_path / "logs")) == 3
    [walls, crazy] = counterplay.in_turns("Walls", "Crazy").teams
    side = type(counterplay.in_turns("Walls"))
    assert [len(replayed(side("mine", [team]), "Fire")) for team in (walls, walls, crazy)] == [1, 0, 1]
    journal.write_text('{"format": 2}\n')
    with pytest.raises(counterplay.InputError, match="Upgrade counterplay"):
        replayed(*BOTS)


def test_the_interval_of_an_aps_covers_the_truth_19_times_in_20():
    means, spreads = np.array([[0.3], [0.5], [0.7], [0.5]]), np.array([[0.01], [0.05], [0.03], [0.02]])
    draws = np.random.default_rng(0).normal(means, spreads, (2000, 4, 4))
    assert np.mean([low < 50 < high for low, high in map(aps_interval, draws)]) == pytest.approx(
        0.95, abs=0.015
    )


def test_a_namesake_is_not_taken_for_the_side_itself():
    fire = counterplay.in_turns("Fire")
    with pytest.raises(counterplay.InputError, match="Two different sides are called Walls"):
        counterplay.tournament("Walls", against=[type(fire)("Walls", fire.teams), "Crazy"])


def test_names_stay_text_on_the_page(tmp_path):
    side = counterplay.in_turns("Walls")
    counterplay.tournament(
        type(side)("<b>/x", side.teams), "Fire", out=tmp_path, keep=tmp_path / "logs", **SHORT
    )
    page = (tmp_path / "report.html").read_text()
    assert "1. &lt;b&gt;/x" in page
    assert "<b>" not in page


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["Walls"], "needs an opponent"),
        (["Walls", "--against", "walls"], "needs an opponent"),
        (["Walls", "Fire", " walls"], "Walls is entered 2 times"),
        (["Walls:6", "Fire:5"], "at most 10 tanks"),
        (["Walls", "a.jar"], "Add --engine robocode"),
        ([*BOTS, "--battles", 0], "number of battles"),
        ([*BOTS, "--battles", 100_000], "at most 200,000 battles"),
        ([*BOTS, "--battle-rounds", 1001], "from 1 to 1,000"),
        ([*BOTS, "--rumble", "--engine", "native"], "--rumble is the real game"),
        ([*BOTS, "--rumble", "--field", "900x900"], "--rumble is the real game"),
        ([*BOTS, "--thinking-ms", 2], "Only the real game limits"),
        ([*BOTS, "--out", __file__], "is a file"),
    ],
)
def test_bad_input_exits_2_with_the_cause(cli, arguments, message):
    outcome = cli("tournament", *arguments)
    assert outcome.code == 2
    assert message in outcome.err
