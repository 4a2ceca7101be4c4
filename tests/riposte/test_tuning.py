import numpy as np
import pytest

from counterplay.tanks.brain.riposte.bins import BINS
from counterplay.tanks.brain.riposte.network import WIDTH
from counterplay.tanks.brain.riposte.tuning import Tuning, bend, tune


def test_fine_tuning_learns_where_each_kind_of_wave_ends():
    tuning, kinds = np.zeros(1, Tuning.dtype).view(np.recarray)[0], 3 * np.eye(WIDTH, dtype=np.float32)
    even, bent, ends = np.full(BINS, 1 / BINS, np.float32), np.zeros(BINS, np.float32), (20, 70)
    for wave in range(60):
        bend(tuning, kinds[wave % 2], even, bent)
        assert wave or bent == pytest.approx(even)
        tune(tuning, kinds[wave % 2], bent, 1.0 * (abs(np.arange(BINS) - ends[wave % 2]) < 3), 1.0)
    for kind, end in enumerate(ends):
        bend(tuning, kinds[kind], even, bent)
        assert bent.sum() == pytest.approx(1) and bent[end - 3 : end + 4].sum() > 0.6
