# Paths stay relative, so that the repository may lie in a folder with spaces in its name.
PYTHON ?= python3
BIN := .venv/bin
STAMP := .venv/.installed

.PHONY: install demo test test-slow test-cluster test-faults lint bench

install: $(STAMP)

# uv writes no bytecode unless told to, and where Python may not either, each start compiles torch again.
$(STAMP): pyproject.toml constraints.txt
	@missing=0; \
	lacks() { echo "Missing: $$1" >&2; missing=1; }; \
	if ! "$(PYTHON)" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; then \
	    lacks "Python 3.11 or newer. Install it (apt install python3, brew install python@3.12), or name it: make PYTHON=python3.12"; \
	elif ! "$(PYTHON)" -c 'import ensurepip, venv' 2>/dev/null; then \
	    lacks "Python's venv module. Install it: apt install python3-venv"; \
	elif ! "$(PYTHON)" -c 'import os, sys, sysconfig; sys.exit(not os.path.exists(sysconfig.get_path("include") + "/Python.h"))'; then \
	    lacks "Python's C headers. Install them: apt install python3-dev, dnf install python3-devel"; \
	fi; \
	java=$$("$${JAVA_HOME:+$$JAVA_HOME/bin/}java" -version 2>&1 | sed -n 's/.* version "\([0-9]*\).*/\1/p'); \
	[ "$${java:-0}" -ge 17 ] || \
	    lacks "Java 17 or newer$${JAVA_HOME:+ in JAVA_HOME ($$JAVA_HOME)}. Install it: apt install default-jre-headless, brew install openjdk@21"; \
	command -v g++ >/dev/null || \
	    lacks "g++. Install it: apt install g++, dnf install gcc-c++, xcode-select --install"; \
	exit $$missing
	test -x $(BIN)/pip || "$(PYTHON)" -m venv .venv
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt uv
	$(BIN)/uv pip install --python $(BIN)/python --compile-bytecode --constraint constraints.txt --editable '.[all,dev]'
	$(BIN)/storymine doctor --fix
	@touch $@

demo: install
	$(BIN)/storymine run --data sample --config demo --set model=fused

test: install
	$(BIN)/pytest --numprocesses 2 --dist loadgroup --no-loadscope-reorder

test-slow: install
	$(BIN)/pytest --numprocesses 2 --dist loadgroup -m slow

test-cluster: install
	$(BIN)/pytest -m cluster tests/cluster

test-faults: install
	$(BIN)/pytest -m faults tests/faults

# The allocator's settings are those that storymine gives its own jobs. The peers get them too.
bench: export MALLOC_MMAP_MAX_ = 0
bench: export MALLOC_TRIM_THRESHOLD_ = 1073741824
bench: install
	@test -n "$(FLICKR8K)" || { echo "Name the data: make bench FLICKR8K=FOLDER (see docs/results.md)" >&2; exit 2; }
	@$(BIN)/uv pip install --quiet --python $(BIN)/python --constraint constraints.txt --editable '.[bench]'
	@printf '| Stage | Seconds | Against | Seconds | Ratio | Notes |\n| --- | --- | --- | --- | --- | --- |\n'
	@$(BIN)/python benchmarks/mining.py "$(FLICKR8K)/transactions.jsonl"
	@$(BIN)/python benchmarks/rule_kernels.py "$(FLICKR8K)/transactions.jsonl"
	@$(BIN)/python benchmarks/mining_scale.py --photos 1000000 --peer
	@$(BIN)/python benchmarks/commands.py "$(FLICKR8K)"
	@$(BIN)/python benchmarks/features.py "$(FLICKR8K)/photos"
	@$(BIN)/python benchmarks/storyteller.py

# mypy cannot read setuptools' package-dir, so it is shown the folders linked as they are installed.
lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	@rm -rf build/typed && mkdir -p build/typed/storymine
	@cd build/typed/storymine && ln -s ../../../storymine/* $(addprefix ../../../,conf schemas spark_jobs trainer) .
	cd build/typed && ../../$(BIN)/mypy --config-file ../../pyproject.toml --cache-dir ../../.mypy_cache storymine
