PYTHON ?= python3
BIN := .venv/bin
DATA ?= $(ASPECTA_TEST_DATA)
OUT ?= reproduction

.PHONY: demo reproduce test lint

demo: .venv/base.installed
	$(BIN)/aspecta demo --out demo

# `python -m reproduce --help` lists what ARGS may hold.
reproduce: .venv/reproduce.installed
	$(BIN)/python -m reproduce $(if $(DATA),--data "$(DATA)") --out "$(OUT)" $(ARGS)

# Each worker gets one thread: the tests are many and small.
test: .venv/dev.installed
	OMP_NUM_THREADS=1 $(BIN)/pytest -q -n auto --maxprocesses 4 --dist worksteal

lint: .venv/dev.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/base.installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/reproduce.installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[train]"
	scripts/install_gensim.sh $(BIN)/python
	touch $@

.venv/dev.installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[dev]"
	scripts/install_gensim.sh $(BIN)/python
	touch $@
