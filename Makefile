# Needs only Python, pip and make. uv, kept in .tools, finds or fetches the Python in
# .python-version and installs wheels alone, so nothing is compiled.
PYTHON ?= python3
UV := .tools/bin/uv
BIN := .venv/bin
# NLTK refuses hard-linked files, which are uv's default.
INSTALL := $(UV) pip install --quiet --python .venv --link-mode copy --compile-bytecode \
	--only-binary :all: --no-binary samejudge --constraints constraints.txt

.PHONY: demo test test-extras lint wheel constraints

demo: .venv/installed
	$(BIN)/samejudge demo $(ARGS)

test: .venv/installed-dev
	$(BIN)/pytest --numprocesses 2 --dist loadfile $(ARGS)

# Azure's evaluator needs pandas 2, so it gets an environment of its own. EXTRAS=azure,nli adds torch.
EXTRAS ?= azure
test-extras: $(UV)
	$(UV) venv --quiet --allow-existing --python $$(cat .python-version) .venv-extras
	$(UV) pip install --quiet --python .venv-extras \
		--only-binary :all: --no-binary samejudge --editable '.[$(EXTRAS)]' hypothesis
	.venv-extras/bin/pytest tests/tools tests/data tests/test_compare.py \
		-k 'azure or nli or data or compare'

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# As a user would install it: outside the checkout, with the README's line and no constraints.
wheel: $(UV)
	$(UV) build --quiet --wheel --python $$(cat .python-version)
	place=$$(mktemp -d) && trap 'rm -rf $$place' EXIT && \
	$(UV) venv --quiet --python $$(cat .python-version) $$place/env && \
	$(UV) pip install --quiet --python $$place/env --only-binary scikit-network dist/*.whl && \
	cd $$place && env/bin/samejudge demo --recorded | tail -n 1 && \
	test -s runs/demo-recorded/report.html

constraints: $(UV)
	$(UV) pip compile --quiet pyproject.toml --group dev --upgrade --only-binary :all: \
		--python-version $$(cat .python-version) --no-header --no-annotate -o constraints.txt

$(UV):
	@$(PYTHON) -m pip install --quiet --disable-pip-version-check --root-user-action ignore \
		--only-binary :all: --target .tools uv

.venv/pyvenv.cfg: | $(UV)
	@$(UV) venv --quiet --python $$(cat .python-version) .venv

.venv/installed: pyproject.toml constraints.txt | .venv/pyvenv.cfg $(UV)
	@echo "Installing samejudge and the three tools into .venv. This takes a minute or two."
	@$(INSTALL) --editable .
	@touch $@

.venv/installed-dev: .venv/installed
	@$(INSTALL) --group dev
	@touch $@
