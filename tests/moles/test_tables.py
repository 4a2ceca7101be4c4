import threading
from concurrent.futures import CancelledError

import pytest

from counterplay.core.errors import InputError
from counterplay.core.threads import stoppable_pool
from counterplay.moles import Game
from counterplay.moles.tables import read_losses

LOSSES = [[0.9, 0.0], [0.5, 1.0], [1.0, 0.25]]


def read(tmp_path, text):
    (tmp_path / "losses.csv").write_text(text)
    return read_losses(tmp_path / "losses.csv")


@pytest.mark.parametrize(
    "text",
    [
        "0,1\n0.9,0.0\n0.5,1.0\n1.0,0.25",
        "1,2\n0.9,0\n0.5,1\n1,0.25",
        ",0,1\n0,0.9,0.0\n1,0.5,1.0\n2,1.0,0.25",
        '"","V1","V2"\n"1",0.9,0\n"2",0.5,1\n"3",1,0.25',
        "round,0,1\n10,0.9,0\n20,0.5,1\n30,1,0.25",
        "turn,0,1\n0,0.9,0\n1,0.5,1\n2,1,0.25",
        "0,0.9,0\n1,0.5,1\n2,1,0.25",
        "day,a,b\nMon,0.9,0\nTue,0.5,1\nWed,1,0.25",
        "0.9;0\n0.5;1\n1;0.25",
        "left;right\n0,9;0\n0,5;1\n1;0,25",
        "\t0\t1\n0\t0.9\t0\n1\t0.5\t1\n2\t1\t0.25\n",
        "Losses, by hole, for 2024\n\nleft,right\n0.9,0\n0.5,1\n1,0.25",
        "Losses,\n0,1\n0.9,0.0,\n0.5,1.0,\n1.0,0.25,",
    ],
)
def test_a_table_reads_as_the_clean_one_does(tmp_path, text):
    assert read(tmp_path, text) == LOSSES


def test_a_first_round_that_could_be_a_header_needs_one_above_it(tmp_path):
    with pytest.raises(InputError, match="line 1: 0,1 may be a header"):
        read(tmp_path, "0,1\n1,0\n")
    assert read(tmp_path, "a,b\n0,1\n1,0\n") == read(tmp_path, "0.0,1.0\n1,0\n") == [[0, 1], [1, 0]]


def test_a_game_in_a_pool_ends_when_the_pool_is_told_to_stop():
    game, stop = Game("exp3", "uniform", rounds=10**11), threading.Event()
    with stoppable_pool(1, stop) as pool:
        playing = pool.submit(game.play)
        while not game.rounds:
            stop.wait(0.001)
        stop.set()
        with pytest.raises(CancelledError):
            playing.result()
