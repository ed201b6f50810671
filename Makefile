PYTHON ?= python3
BIN := .venv/bin
PYTEST := $(BIN)/pytest --numprocesses 2 --dist worksteal
# Where torch comes from, if not from pip's usual index. PyPI's build for Linux brings CUDA along:
# `make run TORCH_INDEX=https://download.pytorch.org/whl/cpu` takes the CPU build instead.
TORCH_INDEX ?=

# $(call install,FOLDER,EXTRAS,CONSTRAINTS) makes a venv, with the project editable in it.
# torch goes first and alone, because its index may lack the pinned versions of what it needs.
define install
	$(PYTHON) -m venv $(1)
	$(1)/bin/pip install --quiet --constraint $(3) --no-deps $(TORCH_INDEX:%=--index-url %) torch
	$(1)/bin/pip install --quiet --constraint $(3) --editable ".$(2)"
endef

.PHONY: run test end-to-end lint package interop bench mutants

run: .venv/.run  ## Train PPO, and check it against the answer key
	$(BIN)/reddog train

test: .venv/.dev
	$(PYTEST) -m "not end_to_end"

end-to-end: .venv/.dev  ## Browsers, new processes, whole trainings, the docs and the lessons
	$(PYTEST) -m end_to_end
	$(PYTEST) tests/jitted  # Apart, since a process that has run JAX cannot fork safely.

mutants: .venv/.dev  ## The share of planted faults that the tests find; SEED=3 draws others
	$(BIN)/pip install --quiet --constraint constraints.txt --editable ".[mutants]"
	$(BIN)/python tests/mutants.py $(SEED:%=--seed %)

lint: .venv/.dev node_modules/.package-lock.json  ## Python, and the classroom page's sources
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	npm run check

package: .venv/.dev  ## Install the wheel and the git URL into new venvs, and train there
	$(BIN)/pytest tests/packaged

interop: .venv-interop/.ready .venv-text/.ready .venv-oldest/.ready  ## Other libraries, old versions
	.venv-interop/bin/pytest tests/interop --ignore tests/interop/test_text.py
	.venv-text/bin/pytest tests/interop/test_text.py
	.venv-oldest/bin/pytest tests/env/test_conformance.py tests/env/test_vector.py \
		tests/agents/sb3 tests/agents/training tests/test_stored.py

bench: .venv/.run  ## Speed and memory; `make bench PEERS=1` installs the peers first
	$(if $(PEERS),$(BIN)/pip install --quiet --constraint constraints.txt --editable ".[peers]")
	$(BIN)/python experiments/measurements/speed.py
	$(BIN)/python experiments/measurements/footprint.py

.venv/.run: pyproject.toml constraints.txt
	$(call install,.venv,,constraints.txt)
	touch $@

.venv/.dev: pyproject.toml constraints.txt
	$(call install,.venv,[dev],constraints.txt)
	touch $@ .venv/.run

.venv-interop/.ready: pyproject.toml tests/interop/newest.txt
	$(call install,.venv-interop,[interop],tests/interop/newest.txt)
	touch $@

.venv-text/.ready: pyproject.toml tests/interop/text.txt
	$(call install,.venv-text,[interop-text],tests/interop/text.txt)
	touch $@

.venv-oldest/.ready: pyproject.toml tests/interop/oldest.txt
	$(call install,.venv-oldest,[dev],tests/interop/oldest.txt)
	touch $@

node_modules/.package-lock.json: package-lock.json
	npm ci --no-audit --no-fund
