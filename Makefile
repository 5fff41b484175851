PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALL := $(BIN)/pip install --quiet --disable-pip-version-check

# A user gets a copy, which claims only the name autotune, and `make run` keeps it up to date.
# From the first `make lint` on, the environment is a developer's, and runs the source itself.
ifeq (,$(filter lint,$(MAKECMDGOALS))$(wildcard $(VENV)/installed-dev))
COPIED := $(shell find autotune cost_models runners search_spaces studies -type f ! -name '*.pyc')
else
INSTALL += --editable
endif

.PHONY: run test lint

run: $(VENV)/installed
	$(BIN)/autotune run studies/transformers.toml

test: $(VENV)/installed-test
	OMP_NUM_THREADS=1 $(BIN)/pytest -n auto --dist worksteal

lint: $(VENV)/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(BIN)/pip:
	$(PYTHON) -c 'import sys; sys.exit("Python 3.11 or newer is needed: make PYTHON=python3.11" if sys.version_info < (3, 11) else 0)'
	$(PYTHON) -m venv $(VENV)

$(VENV)/installed: pyproject.toml hatch_build.py $(COPIED) | $(BIN)/pip
	$(INSTALL) .
	touch $@

$(VENV)/installed-%: pyproject.toml | $(BIN)/pip
	$(INSTALL) '.[$*]'
	touch $@
