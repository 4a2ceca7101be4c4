import os
import sys
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest

from counterplay.robocode.cores import on_one_core


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux pins")
def test_games_that_know_nothing_of_each_other_share_the_cores_evenly(monkeypatch, tmp_path):
    monkeypatch.setenv("COUNTERPLAY_CACHE", str(tmp_path))
    cores = os.sched_getaffinity(0)
    everyone = Barrier(2 * len(cores))

    def game(_):
        with on_one_core():
            everyone.wait(30)
            [core] = os.sched_getaffinity(0)
        assert os.sched_getaffinity(0) == cores
        return core

    with ThreadPoolExecutor(everyone.parties) as pool:
        for _ in range(5):
            assert sorted(pool.map(game, range(everyone.parties))) == sorted([*cores] * 2)
