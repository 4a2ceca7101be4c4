import json
from dataclasses import replace

import pytest
from PIL import Image

from counterplay import InputError, battle, in_turns


def test_the_page_replays_the_round_that_the_command_scored(cli, open_page, tmp_path):
    path = tmp_path / "battle.html"
    options = "--rounds", 1, "--seed", 3, "--rules", "paper", "--json"
    outcome = cli("battle", "Walls,Walls", "SpinBot,Crazy", *options, "--replay", path)
    scored = json.loads(outcome.out)
    assert path.stat().st_size < 1_000_000
    page = open_page(path)
    page.wait_for_selector(".viewer:not([aria-busy])")
    page.keyboard.press("End")
    assert page.locator(".clock").inner_text() == f"Turn {scored['turns']:,} of {scored['turns']:,}"
    points = [float(text.split()[0]) for text in page.locator(".points").all_inner_texts()]
    assert points == pytest.approx([side["score"] for side in scored["sides"]], abs=0.5)
    winner = next(side["name"] for side in scored["sides"] if side["win_rate"])
    assert page.get_by_role("status").inner_text() == f"{winner} wins"


def test_sides_with_long_paths_are_told_apart(open_page, tmp_path):
    paths = [f"experiments/a-sweep-of-the-learning-rate/{rate}/seed-1" for rate in ("high", "low")]
    battle(*(replace(in_turns("Walls"), name=path) for path in paths), rounds=1, replay=tmp_path / "a.html")
    page = open_page(tmp_path / "a.html")
    page.wait_for_selector(".viewer:not([aria-busy])")
    assert page.locator(".side h4 .name").all_inner_texts() == ["high/seed-1", "low/seed-1"]
    assert page.title().startswith("high/seed-1 vs low/seed-1")


def test_a_long_match_says_how_much_of_it_is_shown(cli, tmp_path):
    outcome = cli("battle", "Tracker", "SittingDuck", "--rounds", 25, "--replay", tmp_path / "a.HTML")
    assert str(tmp_path / "a.HTML") in outcome.out
    assert "Scored rounds shown: 10 of 25." in (tmp_path / "a.HTML").read_text(encoding="utf-8")


def test_a_gif_is_an_animation(tmp_path):
    battle("Tracker", "SittingDuck", rounds=1, replay=tmp_path / "a.gif")
    with Image.open(tmp_path / "a.gif") as animation:
        assert animation.is_animated


@pytest.mark.parametrize(
    "name, engine, cause",
    [
        ("a.mp4", "native", "must end in .html or .gif"),
        ("missing/a.html", "native", "does not exist"),
        ("folder.html", "native", "is a folder"),
        ("a.txt", "robocode", "must end in"),
    ],
)
def test_a_bad_replay_is_refused_before_any_round(tmp_path, name, engine, cause):
    (tmp_path / "folder.html").mkdir()
    played = []
    with pytest.raises(InputError, match=cause):
        battle("Walls", "Fire", engine=engine, replay=tmp_path / name, progress=played.append)
    assert not played
