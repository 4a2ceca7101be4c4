PYTHON ?= python3
BIN := .venv/bin
# The tests that reach compiled code by a way of their own.
KERNEL_TESTS := tests/bandits tests/outguess tests/moles tests/tanks tests/cli/test_battle.py \
	tests/cli/test_moles.py tests/training/test_tank_tasks.py tests/training/test_replays.py \
	tests/stress/test_arguments.py tests/stress/test_invariants.py tests/stress/test_readers.py
# Code that is called by its address can only print an index error, and pytest would only warn of that.
CHECKED_PYTEST := NUMBA_BOUNDSCHECK=1 $(BIN)/pytest -W error::pytest.PytestUnraisableExceptionWarning
# Each fuzzer's seconds.
STRESS ?= 180

.PHONY: run test test-bounds stress lint

run: .venv/.installed
	$(BIN)/counterplay train

test: .venv/.installed-dev
	$(BIN)/pytest -n 2 --dist loadfile

test-bounds: .venv/.installed-dev
	$(CHECKED_PYTEST) -n 2 --dist loadfile $(KERNEL_TESTS)

stress: .venv/.installed-dev
	STRESS=$(STRESS) $(CHECKED_PYTEST) -n 2 -rP tests/stress

lint: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet -e .
	touch $@

.venv/.installed-dev: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet -e ".[dev]"
	touch $@ .venv/.installed
