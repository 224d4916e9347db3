# Every target sets up what it needs in a virtual environment; only Python 3.11+ and make are assumed.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/$(if $(filter Windows_NT,$(OS)),Scripts,bin)
INSTALL ?= $(BIN)/python -m pip install --quiet

.PHONY: demo test lint docs validate coverage bench wheel constraints
.PRECIOUS: $(VENV)/with-%

demo: $(VENV)/with-base
	$(BIN)/python examples/demo.py

test: $(VENV)/with-test
	$(BIN)/python -m pytest -n auto --maxprocesses 4 --dist loadscope -q

lint: $(VENV)/with-test $(VENV)/with-spark $(VENV)/with-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: $(VENV)/with-docs
	$(BIN)/mkdocs build --strict --quiet

# Needs R with pROC and jsonlite (Debian: r-cran-proc r-cran-jsonlite).
validate: $(VENV)/with-test
	mkdir -p build
	$(BIN)/python tests/peers/generate.py 360 build/peer-answers.jsonl
	ROCWISE_PEER_ANSWERS=build/peer-answers.jsonl $(BIN)/python -m pytest -q tests/peers

coverage: $(VENV)/with-base
	$(BIN)/python benchmarks/coverage.py

# Needs Chromium and Java 17. Also uses R if present, with pROC, rms, riskRegression and MRMCaov.
# Runs every script, and then fails if any missed a target.
bench: $(VENV)/with-bench
	failed=0; for script in speed commands scale; do \
		$(BIN)/python benchmarks/$$script.py || failed=1; \
	done; exit $$failed

wheel: $(VENV)/with-lint
	$(BIN)/python .ci/check_install.py

constraints: $(VENV)/with-lint
	$(BIN)/uv pip compile pyproject.toml --quiet --upgrade --python-version 3.11 --no-header \
		--no-annotate --extra test --extra spark --extra lint --extra docs -o constraints.txt

$(VENV)/pyvenv.cfg:
	$(PYTHON) -m venv $(VENV)

$(VENV)/with-%: pyproject.toml constraints.txt | $(VENV)/pyvenv.cfg
	$(INSTALL) -c constraints.txt -e ".$(if $(filter base,$*),,[$*])"
	@touch $@
