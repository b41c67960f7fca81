PYTHON ?= python3
GAME ?= inspection
BIN = .venv/bin

.PHONY: check test lint docs

check: .venv/installed
	$(BIN)/certeq check $(GAME)

test: .venv/installed-dev
	$(BIN)/pytest -q -n auto

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# From scratch, since Sphinx does not notice every change to a docstring. Any warning is an error.
docs: .venv/installed-dev
	rm -rf build/manual
	$(BIN)/sphinx-build -q -W -c docs . build/manual

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install -q -e .
	touch $@

.venv/installed-dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install -q -e ".[dev]"
	touch $@ .venv/installed
