PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

ifneq ($(shell command -v uv),)
CREATE := uv venv --quiet --python '>=3.11' $(VENV)
INSTALL := uv pip install --quiet --compile-bytecode --python $(BIN)/python
else
CREATE := $(PYTHON) -m venv $(VENV)
INSTALL := $(BIN)/python -m ensurepip >/dev/null && $(BIN)/python -m pip install --quiet
endif

.PHONY: run test lint live soak agreement bench classifiers examples screenshots

run: $(VENV)/.has-app  ## Open the app. Pass options as ARGS="--arch handoffs".
	@$(BIN)/kestrel $(ARGS)

test: $(VENV)/.has-dev  ## Run the tests; they need no network and no key.
	$(BIN)/pytest --numprocesses=4 --dist=worksteal $(ARGS)

lint: $(VENV)/.has-dev  ## Check style, types and the direction of imports.
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

live: $(VENV)/.has-dev $(VENV)/.has-live  ## Test on real llama.cpp and real installs; downloads a small model.
	$(BIN)/pytest --every-arch tests/live/test_*.py $(ARGS)

soak: $(VENV)/.has-dev  ## Kill chats, tools, imports, readings and benchmarks, and check the database; then the random tests, at length.
	cd tests && "$(abspath $(BIN))/python" -m soak
	EXAMPLES=60 $(BIN)/pytest --numprocesses=auto --every-arch tests/agents/engine/test_anything.py tests/tui/test_mashing*.py \
		tests/tui/screens/test_own_store.py::test_no_key_or_edit_at_any_moment_crashes_the_app

agreement: $(VENV)/.has-app  ## Measure verdicts against labelled replies. ARGS="--reader local" adds a reader.
	$(BIN)/python tests/agreement.py $(ARGS)

bench:  ## Measure speed, as ratios from one run, in environments of its own. ARGS may name measures.
	@$(MAKE) --no-print-directory VENV=.venv-speed .venv-speed/.has-serve
	@$(MAKE) --no-print-directory VENV=.venv-peers .venv-peers/.has-peers
	@$(MAKE) --no-print-directory --silent .venv-peers/node_modules/.bin/promptfoo
	.venv-speed/bin/python tests/speed .venv-peers/bin/python $(ARGS)

classifiers: $(VENV)/.has-learn  ## Learn the rule-based classifiers' weights from their example phrasings.
	$(BIN)/python tests/learn.py

examples: $(VENV)/.has-app  ## Remake the example transcripts and the transcript schema.
	$(BIN)/python docs/examples.py

screenshots: $(VENV)/.has-app  ## Redraw the README's pictures from the real app.
	$(BIN)/python docs/screenshots.py

$(BIN)/python:
	$(CREATE)

$(VENV)/.has-peers: tests/speed/peers.txt | $(BIN)/python
	$(INSTALL) -r $<
	@touch $@

# Without npm, or if it fails, the `runners` measure says that promptfoo is left out.
.venv-peers/node_modules/.bin/promptfoo:
	-if command -v npm >/dev/null; then \
		npm install --prefix .venv-peers --ignore-scripts --no-audit --no-fund --loglevel=error promptfoo@0.121.20; fi

$(VENV)/.has-app: pyproject.toml | $(BIN)/python
	@echo "Installing Kestrel into $(VENV) ..."
	@$(INSTALL) --only-binary xllamacpp --editable '.[local]' 2>/dev/null || $(INSTALL) --editable .
	@touch $@

$(VENV)/.has-%: pyproject.toml | $(BIN)/python
	@echo "Installing Kestrel and its $* tools into $(VENV) ..."
	@$(INSTALL) --editable '.[$*]'
	@touch $@
