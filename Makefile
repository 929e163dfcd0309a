PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint schemas reference

demo: .venv/installed
	$(BIN)/firesentry-data demo

test: lint
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist loadfile

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

schemas: .venv/installed
	$(BIN)/python -m firesentry_data.recipes.schemas schemas

reference: .venv/installed
	$(BIN)/python docs/make_reference.py

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable ".[dev]"
	touch $@
