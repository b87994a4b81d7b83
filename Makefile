PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALLED := $(VENV)/.installed
READY := $(VENV)/.ready
INSTALL = $(PYTHON) -m venv $(VENV) && $(BIN)/pip install --quiet --constraint constraints.txt --editable

# Tests and benchmarks start many processes, which would each parse the source again.
unexport PYTHONDONTWRITEBYTECODE

EXPERIMENTS := $(wildcard experiments/*.toml)
SOURCES := $(shell find pacsim -name '*.py')
MADE_TABLES := experiments/data/digits.csv experiments/data/.made

.PHONY: demo test lint bench reproduce
.DELETE_ON_ERROR:

demo: $(INSTALLED)
	$(BIN)/pacsim run intervals --eps 0.05 -o results/demo.csv
	$(BIN)/pacsim plot results/demo.csv -o results/demo.pdf
	$(BIN)/pacsim plot results/demo.csv -o results/demo.png

test: $(READY)
	$(BIN)/pytest -q -n 2 --dist worksteal

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports --no-cache --no-logo
	$(BIN)/mypy

bench: $(READY) $(MADE_TABLES)
	$(BIN)/python -m benchmarks $(ONLY)

# `make -B reproduce` forces everything.
reproduce: $(EXPERIMENTS:experiments/%.toml=results/.%.done)

# An experiment is also out of date when a file of its own in results/ has gone.
outputs = $(wildcard results/$(1).csv results/$(1).pdf results/$(1).png)
.SECONDEXPANSION:
results/.%.done: experiments/%.toml $(SOURCES) $(MADE_TABLES) $(READY) $$(if $$(word 3,$$(call outputs,$$*)),,FORCE)
	$(BIN)/pacsim experiment $< --quiet
	@touch $@
FORCE:

experiments/data/digits.csv: experiments/train_digits.py $(READY)
	$(BIN)/python $< $@

experiments/data/.made: experiments/make_tables.py $(READY)
	$(BIN)/python $< $(@D)
	@touch $@

$(INSTALLED): pyproject.toml constraints.txt
	$(INSTALL) .
	touch $@

# With all that tests, benchmarks and experiments need.
$(READY): pyproject.toml constraints.txt
	$(INSTALL) '.[dev]'
	touch $@ $(INSTALLED)
