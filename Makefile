PYTHON ?= python3
BIN := .venv/bin

.PHONY: install run test quick test-programs lint docs tutorials lock schema

install: .venv/.runtime

.venv/.runtime: requirements.txt pyproject.toml
	$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "gpu-portal needs Python 3.11 or later: make PYTHON=python3.11")'
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --disable-pip-version-check -r requirements.txt -e .
	touch $@

.venv/.dev: requirements-dev.txt .venv/.runtime
	$(BIN)/pip install --quiet --disable-pip-version-check --no-compile -r requirements-dev.txt
	touch $@

# python-ldap is compiled against OpenLDAP's headers. If it cannot be, the LDAP tests skip and say what to install.
.venv/.ldap: requirements-ldap.txt .venv/.dev
	-test ! -e /usr/include/ldap.h || { $(BIN)/pip install --quiet --disable-pip-version-check -r $< && touch $@; }

run: .venv/.runtime
	@$(BIN)/gpu-portal serve --demo-if-no-slurm $(ARGS)

test: .venv/.dev .venv/.ldap
	$(BIN)/pytest -n auto --maxprocesses 4 --dist loadfile $(ARGS)

quick: .venv/.dev
	GPU_PORTAL_TEST_EXAMPLES=15 $(BIN)/pytest -n auto --maxprocesses 4 --dist worksteal -m "not programs" \
		--ignore tests/portal/access/test_every_route.py --ignore tests/portal/test_schemathesis.py $(ARGS)

# These programs take gigabytes, so they stay out of .venv and of the other test targets.
PROGRAMS := $(CURDIR)/.programs
CREATE := micromamba create --quiet --yes --channel conda-forge

.programs/.from-pip: tests/programs/requirements.txt
	$(PYTHON) -m venv .programs/venv
	.programs/venv/bin/pip install --quiet --disable-pip-version-check -r $<
	touch $@

# Ollama has a prefix to itself, because it crashes if it finds llama.cpp's libraries beside it.
.programs/.from-conda-forge:
	$(CREATE) --prefix "$(PROGRAMS)/conda" 'llama.cpp=*=cpu*' conda ffmpeg
	$(CREATE) --prefix "$(PROGRAMS)/ollama" 'ollama=*=cpu*'
	touch $@

test-programs: .venv/.dev .programs/.from-pip .programs/.from-conda-forge
	PATH="$(PROGRAMS)/venv/bin:$(PROGRAMS)/conda/bin:$(PROGRAMS)/ollama/bin:$$PATH" \
		GPU_PORTAL_TEST_REQUIRE_PROGRAMS=1 $(BIN)/pytest tests/programs $(ARGS)

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: .venv/.dev
	$(BIN)/mkdocs build

tutorials: .venv/.dev
	GPU_PORTAL_TEST_RETAKE=1 GPU_PORTAL_TEST_REQUIRE_PROGRAMS=1 $(BIN)/pytest tests/browser/test_tutorials.py

COMPILE := $(BIN)/uv pip compile --quiet --universal --python-version 3.11 --no-annotate --custom-compile-command 'make lock'

lock:
	$(COMPILE) pyproject.toml --extra postgres --extra oidc -o requirements.txt
	$(COMPILE) pyproject.toml --extra postgres --extra oidc --extra dev -c requirements.txt -o requirements-dev.txt
	echo django-auth-ldap | $(COMPILE) - -c requirements.txt -o requirements-ldap.txt

schema: .venv/.dev
	$(BIN)/django-admin spectacular --settings tests.settings --pythonpath . --file docs/openapi.yaml
