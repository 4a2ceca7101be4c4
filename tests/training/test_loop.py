import json
import shutil
import signal
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from counterplay.core.errors import InputError
from counterplay.learn import DivergedError, LearnSettings, initial_parameters
from counterplay.learn.navigation import Navigation
from counterplay.training import folder as folder_module
from counterplay.training.folder import RunFolder
from counterplay.training.loop import train_tasks

SAMPLE = Path(__file__).parent / "data" / "run-format-1"


class TwoGoals(Navigation):
    names = ("near", "far")


def train(out, tasks=None, method="ppo", seed=0, episodes=45, overlap=False, **options):
    settings = LearnSettings(
        method=method, seed=seed, episodes=episodes, episodes_per_update=8, hidden_sizes=(4,), overlap=overlap
    )
    return train_tasks(tasks or TwoGoals(), settings, out, **({"keep_policies": 3} | options))


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and path.name != ".lock")
    return {str(path.relative_to(folder)): path.read_bytes() for path in files}


def stop_at(episodes):
    def progress(report):
        if report.episodes >= episodes:
            raise KeyboardInterrupt

    return progress


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    return train(tmp_path_factory.mktemp("unbroken")).path


@pytest.fixture
def finished(unbroken, tmp_path):
    return RunFolder(shutil.copytree(unbroken, tmp_path / "run"))


def test_a_run_holds_its_settings_metrics_and_kept_policies(finished):
    assert finished.settings().episodes == 45 and finished.spec() == Navigation.spec
    assert [metrics["episodes"] for metrics in finished.metrics()] == [8, 16, 24, 32, 40, 45]
    assert finished.kept_policies() == [0, 16, 32, 45]
    np.testing.assert_equal(finished.parameters(0), initial_parameters(Navigation.spec, (4,)))
    np.testing.assert_equal(finished.parameters(45), finished.parameters())
    assert "jax" in json.loads((finished.path / "versions.json").read_text())[0]["versions"]
    with pytest.raises(InputError, match=r"\[0, 16, 32, 45\]"):
        finished.parameters(15)


@pytest.mark.parametrize("method", ["ppo", "maml", "e-maml", "mwl-maml", "adaptive"])
def test_ctrl_c_loses_no_update_and_changes_no_byte(tmp_path, method):
    chosen = {"method": method, "overlap": method == "adaptive"}
    for episodes in (0, 16, 40):
        with pytest.raises(KeyboardInterrupt):
            train(tmp_path / "broken", **chosen, progress=stop_at(episodes))
    reports = []
    train(tmp_path / "broken", **chosen, progress=reports.append)
    assert [report.episodes for report in reports] == [40, 45]
    assert contents(tmp_path / "broken") == contents(train(tmp_path / "whole", **chosen).path)


@pytest.mark.parametrize("checkpoint_seconds", [0, 1000])
def test_a_kill_inside_any_write_changes_no_byte(unbroken, tmp_path, monkeypatch, checkpoint_seconds):
    """Copies the folder as a kill would leave it, with each write in turn half done, and resumes each."""
    live, wrecks = tmp_path / "live", []
    write, append = folder_module.write_atomically, RunFolder.append_metrics

    def wreck(path, half_written):
        wrecks.append(shutil.copytree(live, tmp_path / str(len(wrecks))))
        with (wrecks[-1] / path.relative_to(live)).open("ab") as file:
            file.write(half_written)

    def wrecking_write(path, content):
        wreck(path.with_name(f".{path.name}.0123abcd.tmp"), b"half")
        write(path, content)

    def wrecking_append(folder, metrics):
        wreck(folder.metrics_path, b'{"updates": ')
        return append(folder, metrics)

    with monkeypatch.context() as patch:
        patch.setattr(folder_module, "write_atomically", wrecking_write)
        patch.setattr(RunFolder, "append_metrics", wrecking_append)
        train(live, checkpoint_seconds=checkpoint_seconds)
    assert len(wrecks) >= 14
    for folder in wrecks:
        assert contents(train(folder).path) == contents(unbroken)


def test_a_larger_budget_trains_on_and_resumes_exactly(finished, unbroken, tmp_path):
    whole = train(shutil.copytree(unbroken, tmp_path / "whole"), episodes=70)
    assert [metrics["episodes"] for metrics in whole.metrics()] == [8, 16, 24, 32, 40, 45, 53, 61, 69, 70]
    assert whole.settings().episodes == 70 and whole.kept_policies() == [0, 16, 32, 45, 53, 70]
    for episodes in (45, 61):
        with pytest.raises(KeyboardInterrupt):
            train(finished.path, episodes=70, progress=stop_at(episodes))
    assert contents(train(finished.path, episodes=70).path) == contents(whole.path)


def test_a_run_may_start_from_anothers_policy(finished, tmp_path):
    run = train(tmp_path / "next", method="maml", start_from=finished.parameters())
    np.testing.assert_equal(run.parameters(0), finished.parameters())
    with pytest.raises(InputError, match="hidden_sizes"):
        train(tmp_path / "wider", start_from=initial_parameters(Navigation.spec, (5,)))


KILLED = """
import os, runpy, signal, sys
def progress(report):
    if report.episodes == 24:
        os.kill(os.getpid(), signal.SIGKILL)
runpy.run_path(sys.argv[1])["train"](sys.argv[2], progress=progress, checkpoint_seconds=0)
"""


@pytest.mark.skipif(sys.platform == "win32", reason="Needs SIGKILL.")
def test_a_really_killed_process_frees_the_folder_and_another_finishes_it(unbroken, tmp_path):
    assert subprocess.run([sys.executable, "-c", KILLED, __file__, tmp_path]).returncode == -signal.SIGKILL
    assert RunFolder(tmp_path).checkpoint().state.episodes == 24
    assert contents(train(tmp_path).path) == contents(unbroken)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"seed": 1, "method": "maml"}, 'method is "ppo" there and "maml" here; seed is 0 there and 1 here'),
        ({"task_settings": {"field": (800, 600)}}, r"field is null there and \[800, 600\] here"),
        ({"tasks": Navigation()}, "task_names"),
        ({"episodes": 44}, "episodes is 45 there and 44 here"),
        ({"episodes": 90, "seed": 1}, "other settings: seed is 0 there and 1 here\\."),
        ({"keep_policies": 5}, "keep_policies is 3 there"),
    ],
)
def test_other_settings_are_named_and_refused(finished, unbroken, changes, message):
    with pytest.raises(InputError, match=message):
        train(finished.path, **changes)
    assert contents(finished.path) == contents(unbroken)


@pytest.mark.parametrize("name", ["notes.txt", "settings.json", ".notes.tmp"])
def test_a_foreign_folder_or_a_file_is_refused_and_left_alone(tmp_path, name):
    (tmp_path / name).write_text("{}")
    for out, message in [(tmp_path, "not a run"), (tmp_path / name, "is a file")]:
        with pytest.raises(InputError, match=message):
            train(out)
    assert [path.name for path in tmp_path.iterdir()] == [name]


def test_a_second_command_on_the_folder_is_refused(unbroken, tmp_path):
    def intrude(report):
        with pytest.raises(InputError, match="Another command"):
            train(tmp_path)

    assert contents(train(tmp_path, progress=intrude).path) == contents(unbroken)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize(("reward", "message"), [(np.nan, "infinite rewards"), (1e37, "infinite weights")])
def test_a_nan_stops_the_run_and_keeps_the_last_good_checkpoint(unbroken, tmp_path, reward, message):
    class Spoilt(TwoGoals):
        updates = 0

        def collect(self, requests):
            self.updates += 1
            batches = super().collect(requests)
            spoilt = [replace(batch, rewards=np.full_like(batch.rewards, reward)) for batch in batches]
            return spoilt if self.updates == 3 else batches

    with pytest.raises(DivergedError, match=f"{message}.*after 16 episodes"):
        train(tmp_path, Spoilt())
    np.testing.assert_equal(RunFolder(tmp_path).parameters(), RunFolder(unbroken).parameters(16))
    assert contents(train(tmp_path).path) == contents(unbroken)


@pytest.mark.parametrize(
    ("name", "damage", "message"),
    [
        ("checkpoint.safetensors", lambda data: b"", "damaged"),
        ("checkpoint.safetensors", lambda data: data[:-9], "damaged"),
        ("checkpoint.safetensors", lambda data: data[:-9] + bytes([data[-9] ^ 1]) + data[-8:], "checksum"),
        (
            "checkpoint.safetensors",
            lambda data: data.replace(b'episodes\\": 45', b'episodes\\": 44'),
            "checksum",
        ),
        ("checkpoint.safetensors", lambda data: data.replace(b'format\\": 2', b'format\\": 3'), "Upgrade"),
        ("settings.json", lambda data: data[:50], "damaged"),
        ("settings.json", lambda data: data.replace(b'"format": 2', b'"format": 3'), "Upgrade"),
    ],
)
def test_damaged_and_future_files_are_refused_and_left_alone(finished, name, damage, message):
    (finished.path / name).write_bytes(damage((finished.path / name).read_bytes()))
    before = contents(finished.path)
    with pytest.raises(InputError, match=message):
        train(finished.path)
    assert contents(finished.path) == before


def test_another_methods_checkpoint_is_not_resumed(tmp_path):
    for method in ("ppo", "mwl-maml"):
        with pytest.raises(KeyboardInterrupt):
            train(tmp_path / method, method=method, progress=stop_at(16))
    shutil.copy(tmp_path / "ppo/checkpoint.safetensors", tmp_path / "mwl-maml")
    with pytest.raises(InputError, match="was not trained as"):
        train(tmp_path / "mwl-maml", method="mwl-maml")


def test_a_lost_checkpoint_does_not_restart_the_run_over_its_metrics(finished):
    finished.checkpoint_path.unlink()
    before = contents(finished.path)
    with pytest.raises(InputError, match="no checkpoint"):
        train(finished.path)
    assert contents(finished.path) == before


def test_settings_saved_by_a_windows_editor_still_match(finished):
    finished.settings_path.write_text(finished.settings_path.read_text(), "utf-8-sig", newline="\r\n")
    assert train(finished.path).settings().episodes == 45


def test_the_stored_sample_opens_without_jax():
    script = (
        "import sys, counterplay.training.loop as loop; run = loop.RunFolder(sys.argv[1]);"
        "print(run.settings().method, run.parameters()['w0'].shape, len(run.metrics()), 'jax' in sys.modules)"
    )
    assert (
        subprocess.check_output([sys.executable, "-c", script, SAMPLE], text=True)
        == "mwl-maml (2, 4) 2 False\n"
    )


def test_the_stored_sample_resumes(tmp_path):
    run = train(shutil.copytree(SAMPLE, tmp_path / "run"), method="mwl-maml", keep_policies=0)
    assert run.metrics()[:2] == RunFolder(SAMPLE).metrics() and run.metrics()[-1]["episodes"] == 45


FORKED = """
import os, signal, sys
import jax
jax.numpy.ones(2).sum().block_until_ready()
from counterplay.learn import LearnSettings, navigation
from counterplay.training.loop import train_tasks
for started_by in ("the caller", "counterplay"):
    if not os.fork():
        signal.alarm(60)
        try:
            train_tasks(navigation.Navigation(), LearnSettings(episodes=4), sys.argv[1])
        except ValueError as error:
            print(error, flush=True)
        os._exit(0)
    os.wait()
    import counterplay.learn.device
counterplay.learn.device.refuse_after_fork()
"""


@pytest.mark.skipif(sys.platform == "win32", reason="Needs fork.")
def test_training_in_a_child_forked_from_jax_raises_at_once(tmp_path):
    said = subprocess.check_output([sys.executable, "-W", "ignore", "-c", FORKED, tmp_path], text=True)
    assert said.count("before this process was forked") == 2


def test_tensorboard_gets_each_update_once_however_the_run_was_stopped(unbroken, tmp_path):
    events = pytest.importorskip("tensorboardX.proto.event_pb2")
    with pytest.raises(KeyboardInterrupt):
        train(tmp_path, progress=stop_at(24), tensorboard=True)
    run = train(tmp_path, tensorboard=True)
    (file,) = tmp_path.glob("tensorboard/*")
    content, points = file.read_bytes(), []
    while content:  # Each record is its length, a checksum, an event and another checksum.
        length = int.from_bytes(content[:8], "little")
        event, content = events.Event.FromString(content[12 : 12 + length]), content[16 + length :]
        points += [(event.step, one.simple_value) for one in event.summary.value if one.tag == "mean/return"]
    assert points == [(one["episodes"], pytest.approx(one["mean"]["return"])) for one in run.metrics()]
    assert run.checkpoint_path.read_bytes() == RunFolder(unbroken).checkpoint_path.read_bytes()
