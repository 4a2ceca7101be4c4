import json

import pytest
from PIL import Image

QUICK = ("--rounds", 200, "--repeats", 2, "--threads", 1)


def results(cli, *arguments):
    outcome = cli("moles", "--json", *arguments)
    assert outcome.code == 0, outcome.err
    return json.loads(outcome.out, parse_constant=pytest.fail)["results"]


def test_no_names_give_the_whole_table(cli):
    rows = results(cli, *QUICK)
    pairs = {(row["player"], row["adversary"]) for row in rows}
    assert pairs >= {("exp3", "uniform"), ("history", "anti-frequency"), ("random", "worst-case")}
    assert len(pairs) == len(rows) == 72
    for row in rows:
        assert 0 <= row["hit_rate"] <= 1
        assert (
            row["intervals"]["policy_regret"][0]
            <= row["policy_regret"]
            <= row["intervals"]["policy_regret"][1]
        )
        assert row["regret_per_root_round"] == pytest.approx(row["regret"] / 200**0.5)


def test_the_table_shows_each_measure(cli):
    outcome = cli("moles", "--player", "Round Robin", "--adversary", " Anti_Frequency", "--repeats", 2)
    assert "regret/√T  policy regret  switching regret" in outcome.out
    assert outcome.out.splitlines()[-1].split()[:7] == [
        "round-robin",
        "44.52",
        "±",
        "0.00",
        "4,413",
        "±",
        "0",
    ]


def test_one_game_has_no_interval(cli):
    (row,) = results(cli, "--player", "exp3", "--adversary", "uniform", "--repeats", 1, "--rounds", 1)
    assert row["intervals"]["regret"] == [None, None]


def test_the_space_time_game_compares_the_structured_players(cli):
    rows = results(cli, "--adversary", "space-time", "--slots", 4, *QUICK)
    assert {row["player"] for row in rows} >= {"exp3", "hierarchical", "contextual", "shared"}
    assert {row["slots"] for row in rows} == {4}


@pytest.mark.parametrize("repeats", [1, 2])
def test_a_plot_is_written(cli, tmp_path, repeats):
    path = tmp_path / "regret.PNG"
    results(cli, "--player", "exp3,ucb1", "--adversary", "uniform", "--repeats", repeats, "--plot", path)
    assert len(Image.open(path).getcolors(10**6)) > 50


@pytest.mark.parametrize(
    "content",
    [
        b"1,0\n0.5,1\n1,0.25",
        b"\xef\xbb\xbf1,0\r\n\r\n.5, 1\r\n1,2.5E-1\r\n,\r\n",
        b'left,right\n"1",0\n0.5,1\n1,0.25\n',
        b"0,1\n1.0,0.0\n0.5,1.0\n1.0,0.25\n",
    ],
)
def test_a_table_of_losses_sets_the_size_of_the_game(cli, tmp_path, content):
    (tmp_path / "my, losses.csv").write_bytes(content)
    (row,) = results(cli, "--player", "round-robin", "--adversary", tmp_path / "my, losses.csv")
    assert (row["holes"], row["rounds"], row["hit_rate"], row["regret"]) == (2, 3, 0, 1.75)


def test_a_python_file_can_be_the_mole_and_what_it_prints_stays_out_of_the_json(cli, tmp_path):
    (tmp_path / "mole.py").write_text(
        "print('hi')\ndef hide(strikes, holes, random): return len(strikes) % holes"
    )
    (row,) = results(cli, "--player", "round-robin", "--adversary", tmp_path / "mole.py", *QUICK)
    assert (row["adversary"], row["hit_rate"]) == ("mole.py", 1)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.csv", b"", "no losses"),
        ("a.csv", b"1|0\n0|1", "commas"),
        ("a.csv", b"1,0\n1,nan", "line 2"),
        ("a.csv", b"1,0\n1,0,1", "line 2 has 3"),
        ("a.csv", b"0,1\n0,1".decode().encode("utf-16"), "UTF-8"),
        ("a.py", b"def hide(:", "SyntaxError"),
        ("a.py", b"", "hide(strikes, holes, random)"),
        ("a.py", b"def hide(strikes, holes, random): return strikes[-1]", "round 1: IndexError"),
        ("a.py", b"def hide(strikes, holes, random): return holes", "0 to 8"),
    ],
)
def test_a_bad_file_exits_2_with_its_cause(cli, tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    outcome = cli("moles", "--player", "exp3", "--adversary", tmp_path / name)
    assert (outcome.code, outcome.out) == (2, "") and cause in outcome.err


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--player exp33", "Did you mean exp3"),
        ("--adversary sneaky", "anti-frequency"),
        ("--adversary missing.csv", "no file missing.csv"),
        ("--holes 0", "holes"),
        ("--holes 1000000000", "100,000"),
        ("--rounds 0", "rounds"),
        ("--repeats 0", "repeats"),
        ("--seed -1", "seed"),
        ("--threads 0", "threads"),
        ("--adversary uniform --slots 3", "space-time"),
        ("--plot regret.txt", ".png"),
        ("--plot nowhere/regret.png", "folder"),
    ],
)
def test_a_bad_option_exits_2_with_its_cause(cli, arguments, cause):
    outcome = cli("moles", *arguments.split())
    assert (outcome.code, outcome.out) == (2, "") and cause in outcome.err
