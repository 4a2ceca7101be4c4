PYTHON ?= python3
BIN := .venv/bin
# The tests that push compiled code hardest with odd input.
KERNEL_TESTS := tests/tanks/engine tests/tanks/test_verify.py tests/training/test_tank_tasks.py \
	tests/bandits/test_call_sequences.py tests/bandits/test_arms.py tests/moles/test_game.py

.PHONY: run test test-bounds lint

run: .venv/.installed
	$(BIN)/counterplay train

test: .venv/.installed-dev
	$(BIN)/pytest -n 2 --dist loadfile

test-bounds: .venv/.installed-dev
	NUMBA_BOUNDSCHECK=1 $(BIN)/pytest -n 2 --dist loadfile $(KERNEL_TESTS)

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
