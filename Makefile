# Each target makes its own environment in .venv, and needs only Python 3.11 or later.
PYTHON ?= python3
BIN := .venv/bin
DEMO := build/demo

.PHONY: demo test lint benchmark

demo: .venv/with-base
	rm -rf $(DEMO)
	$(BIN)/gainratio examples $(DEMO)
	$(BIN)/gainratio train $(DEMO)/tennis.csv -o $(DEMO)/tennis.json
	$(BIN)/gainratio predict $(DEMO)/tennis.json $(DEMO)/tennis.csv

test: .venv/with-test
	$(BIN)/pytest -n auto --maxprocesses 4 --dist loadfile

lint: .venv/with-test .venv/with-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

benchmark: .venv/with-benchmark
	$(BIN)/python -m benchmarks $(SUITES)

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/with-base: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/with-%: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable '.[$*]'
	touch $@
