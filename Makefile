BIN := .venv/bin
PYTHON ?= python3
EXTRAS := alfworld,dev,openai

.PHONY: setup demo lab test lint export

setup: .venv/installed
	@$(BIN)/python tools/ensure_browser.py

.venv/installed: pyproject.toml constraints.txt
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable ".[$(EXTRAS)]"
	touch $@

demo: setup
	$(BIN)/jamel demo

lab: setup
	$(BIN)/pip install --quiet --constraint constraints.txt --editable ".[lab]"
	$(BIN)/jupyter lab nbs

test: setup
	$(BIN)/nbdev_test
	$(BIN)/pytest

lint: setup
	$(BIN)/python tools/check_export.py
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

export: setup
	$(BIN)/ruff format nbs
	$(BIN)/nbdev-clean
	$(BIN)/nbdev_export
