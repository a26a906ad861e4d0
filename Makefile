PYTHON ?= python3
VENV := .venv
export VIRTUAL_ENV := $(CURDIR)/$(VENV)
export PATH := $(VIRTUAL_ENV)/bin:$(PATH)
CARGO_TEST := cargo test --workspace --exclude motifier-bindings
ARM := aarch64-unknown-linux-gnu

.PHONY: demo test test-neon test-lowest lint dist install

demo: install  ## Train on generated families, classify, and explain one call.
	$(VENV)/bin/motifier demo

test: install  ## Run the Rust tests, with this processor's vectors and without, and the Python tests.
	$(CARGO_TEST)
	MOTIFIER_PORTABLE=1 $(CARGO_TEST) --lib
	$(VENV)/bin/pytest --numprocesses auto --dist loadfile

# On Debian this needs the packages qemu-user and gcc-aarch64-linux-gnu.
test-neon: export CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER := aarch64-linux-gnu-gcc
test-neon: export CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_RUNNER := qemu-aarch64 -L /usr/aarch64-linux-gnu
test-neon:  ## Run the Rust tests with Arm's vectors, under emulation.
	test -d "$$(rustc --print target-libdir --target $(ARM))" || rustup target add $(ARM)
	$(CARGO_TEST) --lib --release --target $(ARM)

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
