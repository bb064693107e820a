PYTHON ?= python3
BIN := .venv/bin

# .venv has a ROS 2 of its own, which must not meet a stock one that the shell has set up.
ifdef ROS_DISTRO
unexport PYTHONPATH LD_LIBRARY_PATH AMENT_PREFIX_PATH CMAKE_PREFIX_PATH RMW_IMPLEMENTATION
endif

# Reinstall when the dependencies or the interfaces change; Python edits need no rebuild.
BUILD := pyproject.toml CMakeLists.txt $(wildcard msg/*.msg msg/*/*.* launch/*.py)

.PHONY: demo test quick lint mutants installs bench docs

demo: .venv/has-test
	$(BIN)/marble-line sim --out out/demo

test: .venv/has-test
	$(BIN)/python -m pytest -n auto --dist worksteal $(PYTEST)

quick: .venv/has-test
	$(BIN)/python -m pytest -n auto --dist worksteal -m "not slow" -q $(PYTEST)

lint: .venv/has-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Plants known faults in a copy of the source, and fails unless the referee catches each.
mutants: .venv/has-test
	$(BIN)/python test/mutants/run.py $(MUTANT)

# Installs the last commit in each way that the README names, and runs every test on Jazzy.
installs: .venv/has-installs
	$(BIN)/python -m pytest test/installs/check_installs.py $(PYTEST)

bench: .venv/has-bench
	$(BIN)/python test/benchmarks/run.py $(BENCH)

# Rewrites the pages that follow from the code.
docs: .venv/has-test
	$(BIN)/python tools/reference.py

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.PRECIOUS: .venv/has-%
.venv/has-%: $(BUILD) | $(BIN)/pip
	@echo "Installing into .venv, which takes a few minutes the first time"
	$(BIN)/pip install --quiet --disable-pip-version-check --editable '.[$*]'
	@touch $@
