import copy
import json
import pickle
import random
import signal
import subprocess
import sys
import time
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


def test_any_damage_gets_a_clear_error():
    saved, chance = Exp3(["a", "b", "c"], seed=0).to_bytes(), random.Random(0)
    damaged = [saved[:length] for length in range(0, len(saved), 37)] + [saved + b"\0", b"{}", b"\xff" * 99]
    for place in range(0, len(saved), 3):
        damaged.append(saved[:place] + bytes([saved[place] ^ 1 << chance.randrange(8)]) + saved[place + 1 :])
    for data in damaged:
        with pytest.raises(InputError, match="cannot be read as a saved bandit"):
            from_bytes(data)


def test_a_future_version_is_refused_by_name(tmp_path, monkeypatch):
    with monkeypatch.context() as future:
        future.setattr(storage, "VERSION", 2)
        Exp3(3).save(tmp_path / "next")
    with pytest.raises(InputError, match=r"next.*version 2.*newer counterplay"):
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


@pytest.mark.skipif(not hasattr(signal, "SIGSTOP"), reason="needs to freeze a process")
def test_the_file_is_whole_at_whatever_moment_saving_stops(tmp_path):
    script = (
        "import sys; from counterplay.bandits import Exp3\n"
        "bandit = Exp3(3000, seed=0); bandit.save('bandit')\n"
        "print({'jax', 'matplotlib'} & set(sys.modules), flush=True)\n"
        "while True: bandit.choose(); bandit.save('bandit')"
    )
    chance, rounds = random.Random(0), []
    with subprocess.Popen([sys.executable, "-c", script], cwd=tmp_path, stdout=subprocess.PIPE) as saver:
        try:
            assert saver.stdout.readline().strip() == b"set()"
            while len(set(rounds)) < 30 and saver.poll() is None:
                time.sleep(chance.random() / 100)
                saver.send_signal(signal.SIGSTOP)  # The disk now holds what a kill would leave.
                rounds.append(load(tmp_path / "bandit").rounds)
                saver.send_signal(signal.SIGCONT)
        finally:
            saver.kill()
    assert rounds == sorted(rounds) and load(tmp_path / "bandit").rounds >= rounds[-1] >= 29
