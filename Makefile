PYTHON ?= python3
BIN := .venv/$(if $(filter Windows_NT,$(OS)),Scripts,bin)
INSTALL := $(BIN)/uv pip install --quiet --python $(BIN)/python --constraint constraints.txt
# More than there are cores, since many tests only wait.
WORKERS ?= $(shell $(PYTHON) -c "import os; print(os.cpu_count() + 3)")
PYTEST := OPENBLAS_NUM_THREADS=1 $(BIN)/pytest --quiet --numprocesses $(WORKERS) --dist worksteal
# The tests start hundreds of interpreters, which would each compile every library.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo docs test test-long test-browsers test-peers test-programs warm-up collect lint benchmark

demo: .venv/installed
	$(BIN)/ethobot demo

docs: .venv/installed
	$(INSTALL) --group docs
	$(BIN)/mkdocs build

test: .venv/installed-test
	$(MAKE) --jobs lint test-programs warm-up collect
	$(PYTEST) -m "not long"

test-long: test-programs warm-up
	$(PYTEST) -m long

test-programs: .venv/installed-test
	$(BIN)/python tools/install_test_programs.py
	$(BIN)/python tools/install_chromium.py

warm-up: .venv/installed-test
	$(BIN)/python -m tests.warm_up

# Caches the bytecode that every worker would else compile at once.
collect: .venv/installed-test
	$(BIN)/pytest --collect-only -qqq

test-browsers: .venv/installed-test
	$(BIN)/python tools/install_chromium.py
	$(BIN)/python tools/install_debian_packages.py firefox-esr poppler-utils
	OPENBLAS_NUM_THREADS=1 $(BIN)/pytest --quiet tests/browsers

# The peers listen and announce themselves on every address, so they get a network of their own.
test-peers: .venv/installed-test
	$(BIN)/python tools/install_debian_packages.py iproute2 aseba
	$(BIN)/python tools/install_ros2.py
	OPENBLAS_NUM_THREADS=1 tools/loopback_only.sh $(BIN)/pytest --quiet tests/peers

lint: .venv/installed-test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/python tools/check_board_types.py

benchmark: .venv/installed
	$(INSTALL) --group benchmark
	$(BIN)/python tools/benchmark.py

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint constraints.txt uv
	$(INSTALL) --editable .
	touch $@

.venv/installed-test: .venv/installed
	$(INSTALL) --editable ".[board,cluster,gym,physics,qd,ros,video]" --group test
	touch $@
