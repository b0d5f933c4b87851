VENV ?= .venv
ifeq ($(OS),Windows_NT)
PYTHON ?= python
BIN := $(VENV)/Scripts
else
PYTHON ?= python3
BIN := $(VENV)/bin
endif
QUICK_TESTS := tests/retrieve tests/answer tests/graph tests/test_settings.py

.PHONY: run test test-quick lint lock benchmark

run: $(VENV)/.run
	$(BIN)/streamlit run app.py

test: $(VENV)/.dev
	$(BIN)/pytest

test-quick: $(VENV)/.dev
	$(BIN)/pytest $(QUICK_TESTS)

# Versions that are locked already stay. CUDA packages are left out: each build of torch pins its own.
lock:
	cp requirements.txt .lock
	uv pip compile pyproject.toml --universal --python-version 3.11 --no-header --no-annotate -q -o .lock
	{ head -2 requirements.txt; grep -Ev '^(cuda|nvidia|triton)' .lock; } >.lock.new
	mv .lock.new requirements.txt && rm .lock

benchmark: $(VENV)/.dev
	$(BIN)/python -m benchmarks.retrieval $(ARGS)

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(VENV)/pyvenv.cfg:
	@$(PYTHON) -c 'import sys; sys.exit(None if (3, 11) <= sys.version_info < (3, 15) else "Throughline needs Python 3.11 to 3.14. Name one: make PYTHON=python3.12")'
	$(PYTHON) -m venv $(VENV)

$(VENV)/.run: pyproject.toml requirements.txt | $(VENV)/pyvenv.cfg
	$(BIN)/python -m pip install -r requirements.txt
	touch $@

$(VENV)/.dev: pyproject.toml requirements.txt | $(VENV)/pyvenv.cfg
	$(BIN)/python -m pip install -r requirements.txt -e '.[dev]'
	touch $@ $(VENV)/.run
