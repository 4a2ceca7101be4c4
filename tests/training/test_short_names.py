from dataclasses import replace

import pytest

from counterplay import in_turns, tournament
from counterplay.training.short_names import short_names

FAR = "downloads/a-folder-of-robots/"


@pytest.mark.parametrize(
    "expected",
    [
        {"runs/a": "runs/a", "runs/b": "runs/b"},
        {f"{FAR}a/best": "a/best", f"{FAR}b/best": "b/best", f"{FAR}mine.py": "mine.py"},
        {f"{FAR}Walls": "a-folder-of-robots/Walls", "Walls": "Walls"},
        {f"{FAR}a.py,{FAR}b.py then Fire": "a.py,b.py then Fire"},
        {f"{FAR}me.mega.Ant_1.2b.jar": "Ant", f"{FAR}many.jar:me.Bee": "many.jar:me.Bee"},
        {f"{FAR}me.Ant_1.jar": "me.Ant 1", f"{FAR}me.Ant_2.jar": "Ant 2", f"{FAR}you.Ant_1.jar": "you.Ant 1"},
        {f"{FAR}me.Walls_1.jar": "Walls 1", "Walls": "Walls"},
        {f"{FAR}me.ant_v6.jar": "ant", f"{FAR}me.my_bots.Bee_1.jar": "me.my_bots.Bee_1.jar"},
        {f"{FAR}a/me.Ant_1.jar": "a/me.Ant_1.jar", f"{FAR}b/me.Ant_1.jar": "b/me.Ant_1.jar"},
        {f"{FAR}a": f"{FAR}a", f"./{FAR}a": f"./{FAR}a"},
    ],
)
def test_names_are_as_short_as_tells_them_apart(expected):
    assert short_names(expected) == expected


def test_a_tournaments_page_has_short_names_and_a_key_to_them(open_page, check_legible, tmp_path):
    names = [f"{FAR}me.Ant_1.0.jar", f"{FAR}me.Bee_2.1.jar"]
    ant, bee = (replace(in_turns("Walls"), name=name) for name in names)
    result = tournament(ant, against=[bee], battles=1, battle_rounds=1, threads=1, out=tmp_path)
    assert result.standings[0].name == names[0]
    page = open_page(tmp_path / "report.html")
    check_legible(page)
    assert page.locator("tbody th").all_inner_texts() == ["1. Ant", "Bee", "Ant", names[0], "Bee", names[1]]
