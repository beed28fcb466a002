PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin
export PATH := $(CURDIR)/$(BIN):$(PATH):/usr/games:/usr/sbin:$(CURDIR)/.tools/bin
# Container images often set this. As uv installs no bytecode, each process would compile TensorFlow's source.
unexport PYTHONDONTWRITEBYTECODE

# Some of the pinned versions have no builds for later Pythons or for Intel Macs.
PINS := $(shell $(PYTHON) -c 'import platform, sys; \
	print("-c constraints.txt" * (sys.version_info < (3, 15) and platform.mac_ver()[2] != "x86_64"))')
PIP := $(BIN)/python -m pip install --quiet $(PINS)
# uv is over a minute faster. It does not read pip's settings, such as a mirror, so pip is the second try.
install = { $(PIP) uv && $(BIN)/python -m uv pip install --quiet $(PINS) $(1); } || $(PIP) $(1)

.PHONY: demo test quick lint tools compiled

demo: $(VENV)/installed
	$(BIN)/annchess demo

tools:
	.ci/install-tools "$(CURDIR)/.tools"

# Fills the cache of compiled code, which the tests' processes would otherwise each do at the same time.
compiled: $(VENV)/installed-dev
	ANNCHESS_HOME=build/home $(BIN)/annchess doctor

# Tests often wait for a server or a browser, so it takes three processes to keep two cores busy.
test: $(VENV)/installed-dev tools
	$(BIN)/pytest --numprocesses 3 --dist loadfile --no-loadscope-reorder --durations 10

quick: $(VENV)/installed-dev tools
	$(BIN)/pytest --numprocesses 2 --dist loadfile --quiet -m 'not slow'

# mypy cannot follow the mapping of `pipeline` to `annchess.pipeline`, so it reads a copy laid out as installed.
lint: $(VENV)/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	rm -rf build/typed && mkdir -p build/typed
	cp -R annchess tools pyproject.toml build/typed && cp -R pipeline cluster interface build/typed/annchess
	cd build/typed && ../../$(BIN)/mypy --cache-dir ../../.mypy_cache annchess tools

$(VENV)/installed: pyproject.toml constraints.txt
	test -x $(BIN)/python || $(PYTHON) -m venv $(VENV)
	$(call install,-e .)
	touch $@

# sunfish, a peer in the benchmarks, pins an old python-chess that its engine does not use.
$(VENV)/installed-dev: pyproject.toml constraints.txt
	test -x $(BIN)/python || $(PYTHON) -m venv $(VENV)
	$(call install,-e '.[dev]')
	$(PIP) --no-deps sunfish
	touch $@
