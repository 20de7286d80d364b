PYTHON ?= python3
BIN := .venv/bin
OLDEST := build/python-3.11/bin
NEWEST := build/python-3.15/bin
INSTALL := $(BIN)/pip install --quiet --disable-pip-version-check
# Little of the libraries is ever imported, so their bytecode is written on first use, and must be kept.
export PIP_COMPILE := 0
unexport PYTHONDONTWRITEBYTECODE

# Tests in real time mostly wait, so they run beside the rest, which give way to them.
# Naming their files saves loading all the others.
define run-tests
$(BIN)/pytest -q -m '$(1) real_time' $$(grep -rl --include='test_*.py' mark.real_time tests) >build/$@.log 2>&1 & \
nice $(BIN)/pytest -q -m '$(1) not real_time' --numprocesses $(2) --maxprocesses 4 --dist worksteal; \
status=$$?; wait $$! || status=$$?; cat build/$@.log; exit $$status
endef

.PHONY: compiled demo test end-to-end-test all-tests lint wheel-test kernel-test bench

demo: compiled
	rm -rf build/demo
	$(BIN)/qroute compare busy-cut --routers q-multipath,tuned-link-state --out build/demo

test: .venv/has-pyntm compiled | build
	$(call run-tests,not end_to_end and,auto)

end-to-end-test: .venv/has-pyntm compiled | build
	$(call run-tests,end_to_end and,auto)

# Both at once. With a worker more than there are cores, one can wait for a browser while the others work.
all-tests: .venv/has-pyntm compiled | build
	$(call run-tests,,$$(($$(nproc) + 1)))

build:
	mkdir -p $@

# With no C compiler this fails, and all else runs as plain Python.
compiled: .venv/has-compile
	-$(BIN)/python tools/compiling.py .

# `compiled` takes over this build's modules, unless its Cython was installed after they were made.
wheel-test: $(OLDEST)/pytest .venv/has-compile
	$(OLDEST)/python tools/check_wheel.py --lowest

# On the oldest and the newest Python that qroute supports, as the kernel relies on how CPython runs a task.
kernel-test: $(OLDEST)/pytest $(NEWEST)/pytest
	for pytest in $^; do $$pytest -q -c /dev/null --rootdir . --noconftest -o pythonpath=$(CURDIR) -p no:cacheprovider tests/engine/kernel || exit 1; done

build/python-%/bin/pytest:
	micromamba create --yes --quiet --prefix $(CURDIR)/build/python-$* --channel conda-forge python=$* pip
	build/python-$*/bin/python -m pip install --quiet --disable-pip-version-check pytest

# In an environment of its own, with qroute installed as a user would have it.
bench:
	$(PYTHON) -m venv build/bench
	build/bench/bin/pip install --quiet --disable-pip-version-check '.[bench]'
	build/bench/bin/python tools/bench.py
	build/bench/bin/python tools/scaling.py
	build/bench/bin/python tools/planning_figures.py
	build/bench/bin/pip install --quiet --disable-pip-version-check --no-deps ns3==3.44.post0
	build/bench/bin/python tools/tcp_figures.py
	build/bench/bin/python tools/queue_figures.py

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

# pyNTM pins a networkx that is too old for qroute, but works with a new one.
.venv/has-pyntm: .venv/has-test
	$(INSTALL) --no-deps pyNTM==5.0.0
	touch $@

# The extra `test` includes `compile`.
.venv/has-%: pyproject.toml | $(BIN)/pip
	$(INSTALL) --editable '.[$*]'
	touch $@ $(if $(filter test,$*),.venv/has-compile)
