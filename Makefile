PYTHON ?= python3
BIN := .venv/bin
NODE_PACKAGES := pg@8 aws-cdk-lib@2 constructs@10 @pulumi/pulumi@3 @pulumi/aws@7

.PHONY: demo test lint bench

# The example is over budget on purpose, so the scan's exit code 1 is this target's success.
demo: .venv/.installed
	@cd examples/shop && ../../$(BIN)/connguard scan infra; test $$? -eq 1

test: .venv/.installed-dev .venv/node_modules/aws-cdk-lib
	$(BIN)/pytest -q -n auto

lint: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --strict src
	$(BIN)/lint-imports

# TREE=path also times a tree of your own.
bench: .venv/.installed
	@$(BIN)/python -m benchmarks $(if $(TREE),"$(TREE)")

# Some tests run the real node-postgres, CDK and Pulumi. They are skipped on a machine without npm.
.venv/node_modules/aws-cdk-lib: | $(BIN)/python
	if command -v npm >/dev/null; then npm install --silent --no-save --no-package-lock --prefix .venv $(NODE_PACKAGES); fi

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	@touch $@

.venv/.installed-dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[dev]'
	@touch $@
