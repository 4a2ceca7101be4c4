import re
import signal
import subprocess
import sys
from urllib.request import ProxyHandler, build_opener

import pytest


@pytest.fixture(scope="session")
def url():
    """The address of a real `counterplay play`, which must stop cleanly at Ctrl-C."""
    command = [sys.executable, "-m", "counterplay", "play", "--port", "0"]
    # A test run started in the background would otherwise hand down its deafness to Ctrl-C.
    options = {"preexec_fn": lambda: signal.signal(signal.SIGINT, signal.default_int_handler), "text": True}
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, **options) as process:
        try:
            address = re.search(r"http://\S+", process.stdout.readline()).group()
            build_opener(ProxyHandler({})).open(address).close()  # Waits until it is serving.
            yield address
        finally:
            process.send_signal(signal.SIGINT)
            _, complaints = process.communicate(timeout=60)
    assert (process.returncode, complaints) == (0, "")
