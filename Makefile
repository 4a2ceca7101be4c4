PYTHON ?= python3
BIN := .venv/bin
# The tests that reach compiled code by a way of their own.
# They are in two halves that share few kernels, so that neither core compiles what the other does.
BANDIT_KERNEL_TESTS := tests/bandits tests/outguess tests/moles tests/cli/test_moles.py
TANK_KERNEL_TESTS := tests/tanks tests/cli/test_battle.py tests/training/test_tank_tasks.py tests/training/test_replays.py
MIXED_KERNEL_TESTS := tests/stress/test_arguments.py tests/stress/test_invariants.py tests/stress/test_readers.py
# Code that is called by its address can only print an index error, and pytest would only warn of that.
CHECKED_PYTEST := NUMBA_BOUNDSCHECK=1 $(BIN)/pytest -W error::pytest.PytestUnraisableExceptionWarning
# Each fuzzer's seconds.
STRESS ?= 180

.PHONY: run test test-bounds test-wheel stress lint

run: .venv/.installed
	$(BIN)/counterplay train

test: .venv/.installed-dev
	$(BIN)/pytest -n 2 --dist loadfile

test-bounds: .venv/.installed-dev
	$(CHECKED_PYTEST) $(BANDIT_KERNEL_TESTS) $(MIXED_KERNEL_TESTS) & bandits=$$!; \
	$(CHECKED_PYTEST) $(TANK_KERNEL_TESTS); tanks=$$?; \
	wait $$bandits && exit $$tanks

# As a user has it: from the wheel, without the dev extra, and with no other program on the PATH.
test-wheel: | $(BIN)/pip
	set -e; plain=$$(mktemp -d); trap 'rm -rf $$plain' EXIT; \
	$(PYTHON) -m venv --without-pip $$plain; \
	$(BIN)/pip --python $$plain/bin/python install --quiet --no-compile .; \
	cp tests/stress/study.toml $$plain; cd $$plain; \
	timeout 300 env PATH= bin/counterplay train --method ppo --rounds 100 --out run; \
	timeout 300 env PATH= bin/counterplay study study.toml --seeds 1 --out study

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
