BIN := .venv/bin
INSTALL := deploy/pip-install.sh
REQUIREMENTS := pyproject.toml deploy/constraints.txt

.PHONY: setup demo test lint bench

setup: .venv/.installed

demo: setup
	$(BIN)/ozoneops demo

test: .venv/.installed-test
	$(BIN)/pytest -n auto --dist loadfile

lint: .venv/.installed-test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Choose parts with, say, `make bench PARTS="skill speed"`.
bench: setup
	$(BIN)/python -m tests.benchmarks $(PARTS)

.venv/.installed: $(REQUIREMENTS)
	$(INSTALL) .venv --editable .
	@touch $@

.venv/.installed-test: .venv/.installed
	$(INSTALL) .venv --editable '.[test]'
	@touch $@
