PYTHON ?= python3
BIN := .venv/bin
CONFORMANCE := @modelcontextprotocol/conformance@0.2.0-alpha.12 @modelcontextprotocol/client@2.6.0

.PHONY: run test lint conformance bench stress docs pins

run: .venv/.runtime
	$(BIN)/python -m alianhub serve $(ARGS)

# Each of the four processes imports everything, so bytecode is kept whatever the environment says.
test: .venv/.dev
	PYTHONDONTWRITEBYTECODE= $(BIN)/pytest -n 4 --dist worksteal $(ARGS)

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Needs Node.js 22 or later.
conformance: .venv/.dev
	npm install --silent --prefix build/conformance $(CONFORMANCE)
	$(BIN)/pytest -n auto --maxprocesses 4 tests/conformance
	SCHEMATHESIS_EXAMPLES=50 $(BIN)/pytest tests/api/test_openapi.py

# Needs Linux, two idle cores, PostgreSQL's programs and 25 GB of disk.
bench: .venv/.dev
	$(BIN)/python -m benchmarks.side_by_side
	$(BIN)/python -m benchmarks.sweep
	$(BIN)/python -m benchmarks.rewind
	$(BIN)/python -m benchmarks.commands

# Needs Linux and PostgreSQL's programs, and takes half an hour. STRESS=short takes a minute.
stress: .venv/.dev
	$(BIN)/pytest -s tests/stress $(ARGS)

# After changing a tool or a setting.
docs: .venv/.runtime
	$(BIN)/python -m docs.generate

# After changing the dependencies in pyproject.toml. Needs uv.
pins:
	uv pip compile -q --universal --no-header --no-annotate pyproject.toml -o requirements.txt
	uv pip compile -q --universal --no-header --no-annotate pyproject.toml --extra dev \
		-c requirements.txt -o requirements-dev.txt

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.runtime: requirements.txt | $(BIN)/python
	$(BIN)/python -m pip install -q -r requirements.txt
	touch $@

.venv/.dev: requirements-dev.txt | $(BIN)/python
	$(BIN)/python -m pip install -q -r requirements-dev.txt
	touch $@
