PYTHON ?= python3
VENV := .venv
export VIRTUAL_ENV := $(CURDIR)/$(VENV)
export PATH := $(VIRTUAL_ENV)/bin:$(PATH)

.PHONY: demo test test-lowest lint dist install

demo: install  ## Train on generated families, classify, and explain one call.
	$(VENV)/bin/motifier demo

test: install  ## Run the Rust and Python tests.
	cargo test --workspace --exclude motifier-bindings
	$(VENV)/bin/pytest --numprocesses auto --dist loadfile

# The extension is the one that `install` puts in python/. Tests against pgmpy and pyarc are skipped.
test-lowest: LOWEST := $(VENV)/lowest
test-lowest: install  ## Run the Python tests on the lowest declared version of each dependency.
	$(VENV)/bin/pip install --quiet uv
	$(VENV)/bin/uv venv --quiet --clear --python $(VENV)/bin/python $(LOWEST)
	$(VENV)/bin/uv pip install --quiet --python $(LOWEST) --resolution lowest-direct --extra cluster -r pyproject.toml
	$(VENV)/bin/uv pip install --quiet --python $(LOWEST) biopython hypothesis polars pyfim pyhmmer pytest pytest-xdist
	PYTHONPATH=$(CURDIR)/python $(LOWEST)/bin/pytest --numprocesses auto --dist loadfile

lint: install  ## Check formatting, lints, layers and types.
	cargo fmt --check
	cargo clippy --workspace --all-targets -- -D warnings
	$(VENV)/bin/ruff format --check
	$(VENV)/bin/ruff check
	$(VENV)/bin/lint-imports --no-cache
	$(VENV)/bin/mypy
	$(VENV)/bin/stubtest motifier._core

dist: $(VENV)/.tools  ## Build the wheel and the source distribution into dist/.
	$(VENV)/bin/maturin sdist --out dist
	$(VENV)/bin/maturin build --release --out dist

install: $(VENV)/.tools  ## Build the extension, and install the checkout into .venv.
	$(VENV)/bin/maturin develop --release

$(VENV)/.tools: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(VENV)/bin/pip install --quiet "pip>=25.1"
	$(VENV)/bin/pip install --quiet --group dev
	$(VENV)/bin/pip install --quiet --no-deps pyarc  # It asks for the retired name sklearn.
	touch $@
