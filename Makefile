PYTHON ?= python3
STUDY ?= quick
VENV ?= .venv
BIN := $(VENV)/bin
# Most modules are never imported, and compiling them all takes long. Python compiles the rest, if it may.
INSTALL := $(BIN)/pip install --quiet $(if $(PYTHONDONTWRITEBYTECODE),,--no-compile)
PORT_REQUIREMENTS := containers/base/python/requirements.txt containers/base/ports/requirements.txt
# Many tests wait on one container or one build. A file's tests share fixtures, and so stay with one worker.
PYTEST := OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist loadfile --no-loadscope-reorder

.PHONY: install install-dev benchmark lint test-quick test test-full

install: $(VENV)/installed

install-dev: $(VENV)/installed-dev

benchmark: install
	$(BIN)/cellarena run $(STUDY)

lint: install-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy harness containers benchmarks --exclude 'containers/[^/]*/main\.py'
	@# Modules of one name cannot be checked together.
	for script in containers/*/main.py; do $(BIN)/mypy $$script containers/base/*/lib/*.py || exit; done

test-quick: install-dev
	$(PYTEST) --quick

test: lint
	$(PYTEST)

test-full: test
	$(PYTEST) -m full

$(VENV)/installed: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(INSTALL) --editable .
	touch $@

# The tests import the ports' stages, so they need the ports' packages.
$(VENV)/installed-dev: $(VENV)/installed $(PORT_REQUIREMENTS)
	$(INSTALL) --editable '.[dev]' $(addprefix --requirement ,$(PORT_REQUIREMENTS))
	touch $@
