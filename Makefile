PYTHON ?= python$(shell cat .python-version)
# OpenSim and bvhio's PyGLM have builds only up to Python 3.13, so these readers get an environment of their own.
READERS_PYTHON ?= python3.13
BIN := .venv/bin
INSTALLED := .venv/installed
FRESH_CACHE := .venv/fresh-cache
# Kernels, and the tables that they compile in.
KERNELS := $(shell grep -rlE --include='*.py' '@(inner_)?kernel' tracking) $(addprefix tracking/posefold/,arrays.py body/skeleton.py body/proportions.py body/segments.py body/markers.py)
BUNDLE := platform/posefold_web/static/posefold/review.js
export PATH := $(CURDIR)/$(BIN):$(PATH)

.PHONY: setup run readers test lint

setup: $(BUNDLE) $(FRESH_CACHE)
	$(BIN)/python -m compileall -q tracking platform

$(INSTALLED): .python-version pyproject.toml frontend/package-lock.json
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@

$(BUNDLE): $(INSTALLED) frontend/build.js $(shell find frontend/src -type f)
	cd frontend && node build.js

# numba's cache misses a change to a kernel that another file's kernel calls.
$(FRESH_CACHE): $(KERNELS) | $(INSTALLED)
	find tracking -name '*.nb[ic]' -delete
	touch $@

# Options go in ARGS, as in: make run ARGS="--port 9000"
run: setup
	exec $(BIN)/posefold serve --demo $(ARGS)

readers: $(INSTALLED)
	$(READERS_PYTHON) -m venv .venv/readers
	.venv/readers/bin/pip install --quiet 'bvhio>=1.5.4' 'opensim>=4.6; platform_machine != "aarch64"'

test: setup
	OPENBLAS_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist loadfile $(ARGS)

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	POSEFOLD_DATA=.mypy_cache/data $(BIN)/mypy
	$(BIN)/lint-imports
	cd frontend && npm run check
