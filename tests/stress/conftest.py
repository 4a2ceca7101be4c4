"""These tests take a few seconds each. `make stress` sets STRESS, and they take minutes."""

import os
import random
from pathlib import Path

import pytest

from counterplay import run_study


@pytest.fixture(scope="session")
def thorough():
    """The processor seconds for each fuzzer; 0 for the short version of every test."""
    return float(os.environ.get("STRESS") or 0)


@pytest.fixture(scope="session")
def first_seed():
    """STRESS_SEED tries other cases, or starts at one that failed."""
    return int(os.environ.get("STRESS_SEED", 0))


@pytest.fixture
def chance(first_seed):
    return random.Random(first_seed)


@pytest.fixture(scope="session")
def study(tmp_path_factory):
    """A finished study: its file, beside which is its folder, `out`."""
    file = tmp_path_factory.mktemp("study") / "study.toml"
    file.write_bytes(Path(__file__).with_name("study.toml").read_bytes())
    assert not run_study(file, file.with_name("out"), workers=1).failures
    return file
