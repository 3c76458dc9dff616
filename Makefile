PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt
# The compile-only checks use NVRTC and hipRTC, whose wheels are for Linux.
COMPILERS := $(shell [ "$$(uname -sm)" = "Linux x86_64" ] && echo ,cuda,hip)
# Checking CUDA source needs nvcc, ptxas and nvdisasm, whose wheels are for Linux on x86 and Arm.
NVCC := $(shell [ "$$(uname -s)" = Linux ] && uname -m | grep -qE 'x86_64|aarch64' && echo '[cuda]')

# A process for each core. A file's tests stay in one process, since they share its servers and fixtures.
# Many tests start a Python, which would compile the source anew without its cache of bytecode.
PYTEST := OPENBLAS_NUM_THREADS=1 PYTHONDONTWRITEBYTECODE= $(BIN)/pytest --numprocesses auto --maxprocesses 8 --dist loadfile

.PHONY: run quick test lint benchmarks

run: .venv/.run
	$(BIN)/tilescope serve $(ARGS)

quick: .venv/.dev
	$(PYTEST) -m 'not (browser or compiler or gpu)' $(ARGS)

test: .venv/.dev
	sh .ci/chromium $(BIN)/python
	$(PYTEST) $(ARGS)

lint: .venv/.dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

benchmarks: .venv/.dev
	sh .ci/chromium $(BIN)/python
	$(BIN)/python benchmarks/all.py $(ARGS)

$(BIN)/python:
	$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "tilescope needs Python 3.11 or later: make PYTHON=...")'
	$(PYTHON) -m venv .venv || { rm -rf .venv; exit 1; }

.venv/.run: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --editable '.$(NVCC)'
	touch $@

.venv/.dev: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --editable '.[dev$(COMPILERS)]'
	touch $@ .venv/.run
