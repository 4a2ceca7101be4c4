import json
import os
import signal
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest

from counterplay import run_study
from counterplay.study import workers
from counterplay.study.workers import LocalWorkers

LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


def wait_for(condition, seconds=300):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return found


def test_workers_are_reused_single_threaded_and_replaced_when_they_die(tmp_path):
    die_once = (
        f"import os\nif not os.listdir({str(tmp_path)!r}): os.mkdir({str(tmp_path / 'died')!r}); os._exit(1)"
    )
    with LocalWorkers(1) as pool:
        first = pool.submit(os.getpid).result()
        assert pool.submit(os.getpid).result() == first != os.getpid()
        assert pool.submit(os.getenv, "OPENBLAS_NUM_THREADS").result() == "1"
        assert pool.submit(os.getenv, "JAX_PLATFORMS").result() == "cpu"
        futures = [
            pool.submit(exec, die_once, {}),
            pool.submit(os._exit, 1),
            pool.submit(int, "x"),
            pool.submit(abs, -3),
        ]
        assert futures[0].result() is None and (tmp_path / "died").exists()
        assert "died 3 times" in str(futures[1].exception())
        assert isinstance(futures[2].exception(), ValueError) and futures[3].result() == 3


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_no_worker_outlives_its_command(ending):
    psutil = pytest.importorskip("psutil")
    program = (
        "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        "from counterplay.study.workers import LocalWorkers\n"
        "with LocalWorkers(1) as pool:\n"
        "    pool.submit(exec, 'import os, time; print(os.getpid(), flush=True); time.sleep(600)').result()"
    )
    with subprocess.Popen(
        [sys.executable, "-c", program], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
    ) as command:
        worker = psutil.Process(int(command.stdout.readline()))
        command.send_signal(ending)
        command.wait(60)

    def has_ended():
        try:
            return worker.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    wait_for(has_ended, 60)


def test_dask_gives_the_local_numbers_though_a_worker_is_killed_mid_job(tiny_file, finished, tmp_path):
    pytest.importorskip("distributed")
    import psutil

    with ExitStack() as stack:

        def start(name, *arguments):
            """Each process has a folder of its own, in which the study's bot file is not to be found."""
            (own := tmp_path / name).mkdir()
            command = [sys.executable, "-m", "dask", *arguments, *LOOPBACK]
            process = subprocess.Popen(command, cwd=own, env=os.environ | {"TMPDIR": str(own)})
            stack.callback(process.wait)
            stack.callback(process.kill)
            return process

        contact = tmp_path / "scheduler.json"
        scheduler = start("scheduler", "scheduler", "--port", "0", "--scheduler-file", contact)
        wait_for(lambda: contact.exists() and contact.read_text().rstrip().endswith("}"))
        address = json.loads(contact.read_text())["address"]
        worker = ["worker", address, "--nthreads", "1", "--no-nanny"]
        doomed = start("doomed", *worker)
        client = ThreadPoolExecutor(1)
        stack.callback(client.shutdown, wait=False)
        study = client.submit(run_study, tiny_file, tmp_path / "out", scheduler=address)
        (begun,) = wait_for(lambda: list(tmp_path.glob("doomed/counterplay-*/run/checkpoint.safetensors")))
        doomed.send_signal(signal.SIGSTOP)  # Holds it mid-job until the other worker is at work too.
        survivor = start("survivor", *worker)
        wait_for(lambda: list(tmp_path.glob("survivor/counterplay-*")))
        for process in (scheduler, doomed, survivor):
            assert {one.laddr.ip for one in psutil.Process(process.pid).net_connections()} == {"127.0.0.1"}
        doomed.kill()
        outcome = study.result(600)

    assert begun.exists()  # A job that had ended would have deleted it.
    assert not outcome.failures and not (outcome.folder / "runs").exists()
    for name in ("results.csv", "checkpoints.csv"):
        assert (outcome.folder / name).read_text() == (finished.folder / name).read_text()


def test_a_scheduler_that_does_not_answer_is_named(cli, tiny_file, tmp_path, monkeypatch):
    pytest.importorskip("distributed")
    monkeypatch.setattr(workers, "_CONNECT_SECONDS", 0.2)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{deaf.getsockname()[1]}"
        outcome = cli("study", tiny_file, "--scheduler", address, "--out", tmp_path)
        assert outcome.code == 2 and f"Cannot reach a Dask scheduler at '{address}'" in outcome.err
        monkeypatch.setitem(sys.modules, "distributed", None)
        assert "counterplay[dask]" in cli("study", tiny_file, "--scheduler", address, "--out", tmp_path).err
