# Needs only Python, pip and make. uv, kept in .tools, finds or fetches the Python in
# .python-version and installs wheels alone, so nothing is compiled.
PYTHON ?= python3
UV := .tools/bin/uv
BIN := .venv/bin
# NLTK refuses hard-linked files, which are uv's default.
INSTALL := $(UV) pip install --quiet --python .venv --link-mode copy --compile-bytecode \
	--only-binary :all: --no-binary samejudge --constraints constraints.txt

.PHONY: demo test lint constraints

demo: .venv/installed
	$(BIN)/samejudge demo $(ARGS)

test: .venv/installed-dev
	$(BIN)/pytest --numprocesses 2 --dist loadfile $(ARGS)

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

constraints: $(UV)
	$(UV) pip compile --quiet pyproject.toml --group dev --upgrade --only-binary :all: \
		--python-version $$(cat .python-version) --no-header --no-annotate -o constraints.txt

$(UV):
	$(PYTHON) -m pip install --quiet --disable-pip-version-check --root-user-action ignore \
		--only-binary :all: --target .tools uv

.venv/pyvenv.cfg: | $(UV)
	$(UV) venv --quiet --python $$(cat .python-version) .venv

.venv/installed: pyproject.toml constraints.txt | .venv/pyvenv.cfg $(UV)
	@echo "Installing samejudge and the three tools into .venv. This takes a minute or two."
	$(INSTALL) --editable .
	@touch $@

.venv/installed-dev: .venv/installed
	$(INSTALL) --group dev
	@touch $@
