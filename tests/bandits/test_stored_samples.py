"""A file of each learner, saved by the first release with arms changed and decisions pending, opens whole."""

import gzip
import json
from pathlib import Path

import pytest

from counterplay import bandits

SAMPLES = Path(__file__).parent / "samples" / "version-1"
EXPECTED = json.loads((SAMPLES / "expected.json").read_text())


@pytest.mark.parametrize("name", EXPECTED)
def test_it_has_the_same_probabilities_and_takes_each_pending_answer_once(name):
    expected = EXPECTED[name]
    bandit = bandits.from_bytes(gzip.decompress((SAMPLES / f"{name}.bandit.gz").read_bytes()))

    def chances():
        return list(bandit.probabilities(**expected["asking"]).values())

    assert json.loads(json.dumps(bandit.arms)) == expected["arms"]
    assert chances() == pytest.approx(expected["before"], rel=1e-8)
    assert not bandit.update(expected["answered"], 1.5)
    assert [bandit.update(decision, 1.5) for decision in expected["pending"] * 2] == [
        True,
        True,
        False,
        False,
    ]
    assert chances() == pytest.approx(expected["after"], rel=1e-8)
