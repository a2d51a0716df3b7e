# Every target does its own set-up, given Python 3.11 or later and Rust.
PYTHON ?= python3
BIN := .venv/bin
CORE := python/rankseq/_core.abi3.so
DEVELOP := VIRTUAL_ENV="$(abspath .venv)" $(BIN)/maturin develop --quiet --release --locked
RUST := Cargo.toml Cargo.lock $(shell find rust -name '*.rs' -o -name Cargo.toml)

.PHONY: demo test lint bench build

demo: build
	$(BIN)/rankseq demo -o rankseq-demo

test: build
	cargo test --locked --quiet -p rankseq-core
	$(BIN)/pytest -q

lint: build
	cargo fmt --all --check
	PYO3_PYTHON=$(abspath $(BIN)/python) cargo clippy --locked --quiet --workspace --all-targets -- -D warnings
	$(BIN)/ruff format --check .
	$(BIN)/ruff check .
	$(BIN)/mypy

bench: build
	$(BIN)/pip install --quiet --disable-pip-version-check scikit-bio mappy
	$(BIN)/python -m benchmarks $(ONLY)

build: $(CORE)

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --disable-pip-version-check 'maturin>=1.9,<2'
	PIP_QUIET=1 $(DEVELOP) --extras dev
	touch $@

$(CORE): .venv/installed $(RUST)
	$(DEVELOP) --skip-install
	touch $@
