PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test

run: .venv/requirements.txt
	$(BIN)/python -m ctxcore.cli open $(ARGS)

test: .venv/requirements-dev.txt
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/pyright
	$(BIN)/lint-imports --no-logo
	$(BIN)/pytest

# The copy marks what is installed, so an edited list installs again.
.venv/%.txt: %.txt requirements.txt
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --disable-pip-version-check -r $<
	cp $< $@
