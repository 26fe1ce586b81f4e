PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin
INSTALLED := $(VENV)/installed
WEB_TOOLS := web_demo/node_modules/.package-lock.json
PINNED_INSTALL := $(BIN)/uv pip install --quiet --python $(BIN)/python --constraints constraints.txt
# A process for each core, since tiny networks gain nothing from threads. A file's tests share its fixtures.
PYTEST := OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses logical --maxprocesses 4 --dist loadfile

export ORT_DISABLE_TELEMETRY := 1

.PHONY: demo test test-slow test-all test-gpu test-install test-tools android lint release vendors constraints

demo: $(INSTALLED)
	$(BIN)/leafmobile demo

test: $(INSTALLED)
	$(PYTEST) -m "not slow and not exhaustive"

test-slow: $(INSTALLED)
	$(PYTEST) -m "slow and not exhaustive"

# Both, and the tests marked exhaustive.
test-all: $(INSTALLED)
	UV_CONSTRAINT=$(CURDIR)/constraints.txt $(PYTEST) -m ""

# On an NVIDIA GPU: train, resume, benchmark and export, then our training speed beside a plain timm loop's.
test-gpu: $(INSTALLED)
	$(BIN)/python -c 'import sys, torch; sys.exit(None if torch.cuda.is_available() else "PyTorch finds no NVIDIA GPU.")'
	$(BIN)/pytest -m "" --durations=5 tests/test_gpu.py tests/bench/test_cuda.py -k "gpu"
	$(BIN)/python -m benchmarks gpu_training

# A wheel and git, installed as a user would today: with the newest libraries, and not the pinned ones.
test-install: $(INSTALLED)
	$(BIN)/pytest -m "" tests/test_installing.py

# What some tests need besides: the emulated phones, the last tflite-runtime, which wants Python 3.11,
# Robolectric and axe.
test-tools: $(INSTALLED) $(WEB_TOOLS)
	$(BIN)/leafmobile phone setup
	$(BIN)/uv venv --quiet --allow-existing --python 3.11 .venv-tflite-2.14
	$(BIN)/uv pip install --quiet --python .venv-tflite-2.14/bin/python tflite-runtime==2.14.0 "numpy<2"
	mvn --batch-mode --quiet --strict-checksums --file tests/android/pom.xml

lint: $(INSTALLED) $(WEB_TOOLS)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	npm --prefix web_demo run --silent lint
	$(BIN)/lint-imports

# The bundled model in every format, in exports/.
release: $(INSTALLED)
	$(BIN)/python export/release.py

# The demo app with the bundled model, in exports/.
android: $(INSTALLED)
	$(BIN)/leafmobile android

# The converters that benchmarks/ compares us with.
vendors: $(INSTALLED)
	$(PINNED_INSTALL) --group vendors

# Pin what pyproject.toml has gained; existing pins stay.
constraints: $(BIN)/uv
	$(BIN)/uv pip compile pyproject.toml --quiet --all-extras --group dev --group vendors --universal \
		--python-version 3.11 --no-header --no-annotate --output-file constraints.txt

$(INSTALLED): pyproject.toml constraints.txt | $(BIN)/uv
	$(PINNED_INSTALL) --editable ".[all]" --group dev
	touch $@

$(WEB_TOOLS): web_demo/package-lock.json
	npm --prefix web_demo ci --ignore-scripts --loglevel=error

$(BIN)/uv:
	@$(PYTHON) -c 'import sys; sys.exit(not (3, 11) <= sys.version_info[:2] <= (3, 13))' \
		|| { echo "leafmobile needs Python 3.11 to 3.13. Name one: make PYTHON=python3.12"; exit 2; }
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --constraint constraints.txt uv
