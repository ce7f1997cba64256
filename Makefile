PYTHON ?= python3
BIN := .venv/bin

.PHONY: setup run test test-gpu benchmark lint lock

setup: .venv/installed

# The lock is a constraints file, so pip adds what this platform's torch needs.
# Compiling all of torch ahead would take longer than installing it.
.venv/installed: pyproject.toml requirements.lock
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --no-compile --constraint requirements.lock --editable ".[dev]"
	touch $@

# make run ARGS="model=npy corpus=brent"
run: setup
	$(BIN)/python -m jointseg $(ARGS)

# The tests' tensors are small, so processes use the cores better than threads do.
# Many start a process, which without cached bytecode would compile torch anew.
test: setup
	OMP_NUM_THREADS=1 PYTHONDONTWRITEBYTECODE= $(BIN)/python -m pytest -n auto --maxprocesses 4 --dist worksteal $(ARGS)

# Without a GPU the first line fails, where pytest would skip every test and succeed.
test-gpu: setup
	$(BIN)/python -c "import torch; torch.cuda.init()"
	$(BIN)/python -m pytest -m gpu $(ARGS)

# make benchmark ARGS="--models bigram --sizes 1x"
benchmark: setup
	$(BIN)/python -m benchmarks $(ARGS)

# mypy names a package after its folder, so it sees plugins/ through a link with the installed name.
# Its time is exponential in how deeply NumPy's indexing is nested: --line-checking-stats finds such lines.
lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	mkdir -p build && ln -sfn ../plugins build/jointseg_plugins
	$(BIN)/mypy jointseg build/jointseg_plugins benchmarks $(dir $(wildcard examples/*/jointseg_*/__init__.py))

# Pins the newest releases. CUDA's libraries are left to torch, which pins them for each platform.
lock:
	$(PYTHON) -m venv --clear build/lock
	build/lock/bin/pip install --quiet --editable ".[dev]"
	build/lock/bin/pip freeze --exclude-editable | grep -Ev '^(nvidia|cuda|triton)' > requirements.lock
	rm -r build/lock
