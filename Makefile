PYTHON ?= python3
BIN := .venv/bin
OLDEST := .venv/oldest
IN_PARALLEL := -n auto --dist worksteal

# $(call require_python,INTERPRETER,REMEDY). The check itself runs on any version.
require_python = @$(1) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("error: this needs Python 3.11 or later, and $(1) is %d.%d. $(2)" % sys.version_info[:2])'

# There is a test process for each core already, and more threads would only wait for one another.
test test-oldest: export OMP_NUM_THREADS = 1
test test-oldest: export OPENBLAS_NUM_THREADS = 1

.PHONY: run test test-oldest lint bench reference

run: .venv/.has-run
	$(BIN)/python -m pipeline run configs/titanic.yaml

test: .venv/.has-dev
	$(BIN)/python -m pytest $(IN_PARALLEL)

# The quick tests, with every dependency at the lower bound that pyproject.toml declares.
test-oldest: $(OLDEST)/.has-test
	$(OLDEST)/bin/python -m pytest $(IN_PARALLEL) -m "not slow"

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

# A half-made environment loses its interpreter, so that the next try makes it again.
$(BIN)/python:
	$(call require_python,$(PYTHON),Name a newer one: make PYTHON=python3.11)
	$(PYTHON) -m venv .venv || { rm -f $(BIN)/python*; exit 1; }

.venv/.has-%: pyproject.toml | $(BIN)/python
	$(call require_python,$(BIN)/python,Delete .venv and try again.)
	$(BIN)/python -m pip install --quiet --editable '.$(if $(filter run,$*),,[$*])'
	@touch $@

$(OLDEST)/.has-test: .venv/.has-dev
	$(BIN)/uv venv --quiet --clear --seed --python $(BIN)/python $(OLDEST)
	$(BIN)/uv pip install --quiet --compile-bytecode --python $(OLDEST) --resolution lowest-direct --editable '.[test]'
	@touch $@
