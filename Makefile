PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint bench

demo: .venv/has-qroute
	rm -rf build/demo
	$(BIN)/qroute compare geant-fibre-cut --routers q-multipath,q-routing --out build/demo

test: .venv/has-test
	$(BIN)/pytest -q --numprocesses auto --maxprocesses 4 -m 'not real_time'
	$(BIN)/pytest -q -m real_time

bench: .venv/has-bench
	$(BIN)/python tools/bench.py
	$(BIN)/python tools/scaling.py

lint: .venv/has-lint node_modules/.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	npm run --silent lint

node_modules/.installed: package.json
	npm install --silent --no-package-lock
	touch $@

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/has-qroute: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check --editable .
	touch $@

.venv/has-%: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check --editable '.[$*]'
	touch $@ .venv/has-qroute
