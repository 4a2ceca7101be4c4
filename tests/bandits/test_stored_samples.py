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


def test_a_shared_file_of_version_1_opens_with_its_log_and_its_pending_decision(tmp_path):
    """Its snapshot is a saved SquareCB of version 2, with joint and lone features."""
    expected = json.loads((SAMPLES.parent / "shared-v1.json").read_text())
    (tmp_path / "shop.db").write_bytes(gzip.decompress((SAMPLES.parent / "shared-v1.db.gz").read_bytes()))
    with bandits.open_shared(tmp_path / "shop.db") as bandit:
        assert bandit.log()["arm"] == expected["logged"]
        assert [bandit.update(expected["pending"], 1) for _ in range(2)] == [True, False]
        assert bandit.probabilities(context=expected["context"]) == pytest.approx(expected["after"], rel=1e-8)
