import copy
import json
import pickle
import subprocess
import sys
from pathlib import Path

import pytest

from counterplay.bandits import Exp3, from_bytes, load, storage
from counterplay.core.errors import InputError

SAMPLES = Path(__file__).parent / "samples"


def test_a_reloaded_learner_continues_identically(make, play, tmp_path):
    bandit = make(5, reward_range=(0, 2))
    play(bandit, [0.1, 0.5, 0.3, 0.2, 0.4], 300)
    bandit.save(tmp_path / "bandit")
    twins = [load(str(tmp_path / "bandit")), copy.copy(bandit), pickle.loads(pickle.dumps(bandit))]
    shares = play(bandit, [0.1, 0.5, 0.3, 0.2, 0.4], 300)
    for twin in twins:
        assert type(twin) is type(bandit)
        assert play(twin, [0.1, 0.5, 0.3, 0.2, 0.4], 300) == shares
        assert twin.to_bytes() == bandit.to_bytes()


def test_the_stored_sample_still_opens_and_takes_its_late_reward():
    bandit, expected = load(SAMPLES / "exp3-v1.bandit"), json.loads((SAMPLES / "exp3-v1.json").read_text())
    assert bandit.update(expected["unanswered"], 5.0)
    assert bandit.probabilities() == pytest.approx(expected["probabilities"])
    assert [bandit.choose().arm for _ in expected["next"]] == expected["next"]


def test_a_future_version_is_refused_by_name(tmp_path, monkeypatch):
    with monkeypatch.context() as future:
        future.setattr(storage, "VERSION", 3)
        Exp3(3).save(tmp_path / "next")
    with pytest.raises(InputError, match=r"next.*version 3.*newer counterplay"):
        load(tmp_path / "next")


@pytest.mark.parametrize(
    "change",
    [
        lambda description, tensors: description.update(learner="Bandit"),
        lambda description, tensors: description.update(arms=["a"]),
        lambda description, tensors: description.update(settings={"colour": 1}),
        lambda description, tensors: tensors.pop("tree"),
        lambda description, tensors: tensors["table"].fill(float("nan")),
        lambda description, tensors: tensors["head.rounds"].fill(-5),
        lambda description, tensors: tensors["unanswered"].fill(0),
    ],
)
def test_a_well_formed_file_that_contradicts_itself_is_refused(change):
    description, tensors = storage.decode(Exp3(3).to_bytes())
    tensors = {name: tensor.copy() for name, tensor in tensors.items()}
    change(description, tensors)
    with pytest.raises(InputError, match="cannot be read"):
        from_bytes(storage.encode(description, tensors))


def test_a_failed_save_leaves_the_old_file(tmp_path, monkeypatch):
    bandit = Exp3(3, seed=0)
    bandit.save(tmp_path / "bandit")
    bandit.choose()

    def full_disk(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("os.fsync", full_disk)
    with pytest.raises(OSError, match="No space"):
        bandit.save(tmp_path / "bandit")
    assert load(tmp_path / "bandit").rounds == 0
    assert [path.name for path in tmp_path.iterdir()] == ["bandit"]


def test_saving_loads_neither_jax_nor_matplotlib(tmp_path):
    script = (
        "import sys; from counterplay.bandits import Exp3; Exp3(3).save('bandit');"
        "print({'jax', 'matplotlib'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path).strip() == b"set()"
