PYTHON ?= python3
BIN := .venv/bin
RUNNABLE := .venv/.runnable
INSTALLED := .venv/.installed
PYTEST := $(BIN)/pytest -n auto --maxprocesses 4 --dist loadfile
PIP := $(BIN)/python -m pip install --disable-pip-version-check

.PHONY: run install test quick lint release-check shipped-run bench bench-scale screenshots

run: $(RUNNABLE) .venv/.fetch-tried  ## Open the dashboard; ARGS="--port 9000" passes options
	$(BIN)/l1lens dashboard $(ARGS)

install: $(INSTALLED)  ## Everything, with the tools for tests and checks

test: $(INSTALLED)
	$(PYTEST) -m "not release" $(ARGS)

quick: $(INSTALLED)  ## The tests that neither train, draw pages nor need a corpus
	$(PYTEST) -m "not (slow or browser or corpus or release)" $(ARGS)

release-check: $(INSTALLED)  ## The trainings on real corpora, which L1LENS_CORPORA must hold
	L1LENS_NO_SKIPS=1 $(BIN)/pytest -m release $(ARGS)

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports --no-cache --no-logo
	$(BIN)/mypy

shipped-run: $(RUNNABLE)  ## Rebuild artifacts/kupa-keys
	$(BIN)/l1lens fetch kupa-keys
	$(BIN)/l1lens train kupa-keys --out artifacts/kupa-keys --min-essays 30 --no-text --force
	$(BIN)/l1lens study artifacts/kupa-keys --corpus kupa-keys

bench: $(INSTALLED)
	$(BIN)/python -m benchmarks.engine $(ARGS)

bench-scale: $(INSTALLED)
	$(BIN)/python -m benchmarks.training $(ARGS)

screenshots: $(INSTALLED)
	$(BIN)/python -m docs.screenshots

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; (3, 11) <= sys.version_info < (3, 15) or sys.exit("L1 Lens needs Python 3.11 to 3.14. Name one: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv

$(RUNNABLE): pyproject.toml requirements.txt | $(BIN)/pip
	@echo "Installing what L1 Lens needs into .venv. This takes a few minutes, once."
	$(PIP) -r requirements.txt -e .
	@touch $@

$(INSTALLED): pyproject.toml requirements.txt requirements-dev.txt | $(BIN)/pip
	$(PIP) -r requirements-dev.txt -e .
	@touch $(RUNNABLE) $@

# The essays are optional, so they get one short try.
.venv/.fetch-tried: | $(RUNNABLE)
	@echo "Fetching the essays of the shipped run, KUPA-KEYS."
	@$(BIN)/l1lens fetch kupa-keys --timeout 5 >/dev/null 2>&1 || \
		echo "They could not be downloaded. The dashboard opens without them, and can add them later."
	@touch $@
