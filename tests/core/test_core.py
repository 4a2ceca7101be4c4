import numpy as np
import pytest
from scipy import stats

from counterplay.core.errors import InputError, check_range, match_name
from counterplay.core.intervals import mean_interval, ratio_interval


def test_a_means_interval_is_students():
    samples = [3.0, 5.0, 4.0, 9.0]
    assert mean_interval(samples)[1:] == pytest.approx(
        tuple(stats.ttest_1samp(samples, 0).confidence_interval())
    )
    assert mean_interval([2.0]) == (2.0, None, None)


def test_a_ratios_interval_covers_the_truth_95_times_in_100():
    random = np.random.default_rng(0)
    own, theirs = random.gamma(9, 3, (1000, 30)), random.gamma(9, 1, (1000, 30))
    intervals = [ratio_interval(top, bottom) for top, bottom in zip(own, own + theirs, strict=True)]
    assert np.mean([low < 0.75 < high for _, low, high in intervals]) == pytest.approx(0.95, abs=0.02)


@pytest.mark.parametrize("wrong", [None, "3", [1], np.ones(2), np.nan, 10**100])
def test_any_wrong_value_is_an_input_error(wrong):
    with pytest.raises(InputError, match="The size must be"):
        check_range("The size", wrong, 1, 5)
    with pytest.raises(InputError, match="Unknown colour"):
        match_name(wrong, ["red"], "colour")
