PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test lint bench reference

run: .venv/.has-run
	$(BIN)/python -m pipeline run configs/titanic.yaml

test: .venv/.has-dev
	$(BIN)/python -m pytest -n auto

lint: .venv/.has-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

bench: .venv/.has-bench
	$(BIN)/python -m benchmarks $(ONLY)

# The schema and the reference page derive from the classes that hold the options.
reference: .venv/.has-run
	$(BIN)/python -m pipeline schema > configs/schema.json
	$(BIN)/python -m pipeline schema --markdown > docs/reference.md

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.has-run: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	@touch $@

.venv/.has-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[$*]'
	@touch $@
