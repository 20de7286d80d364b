PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint

demo: .venv/has-qroute
	$(BIN)/qroute compare geant-fibre-cut --routers q-multipath,q-routing

test: .venv/has-test
	$(BIN)/pytest -q

lint: .venv/has-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/has-qroute: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check --editable .
	touch $@

.venv/has-%: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check --editable '.[$*]'
	touch $@ .venv/has-qroute
