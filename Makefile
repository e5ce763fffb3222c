VERSION := $(shell sed -n 's/^version: //p' galaxy.yml)
TARGET := $(or $(CARGO_TARGET_DIR),target)
# With OPTIMIZED=linux-x86_64, `make release` optimizes only that platform. The result is for tests, and stays out of dist/.
RELEASE := $(if $(OPTIMIZED),$(TARGET)/trial,dist)
TARBALL := $(RELEASE)/bide-awx-$(VERSION).tar.gz
MODULES := $(basename $(notdir $(wildcard modules/src/bin/*.rs)))
DEV := .venv/dev/bin
PACKAGE := .venv/demo/bin/python scripts/package.py $(if $(REPOSITORY),--repository $(REPOSITORY))
WHEELS := $(subst package.py,wheels.py,$(PACKAGE))

# There are no examples. Asking for them gives the dependencies the features that they have in `cargo test`, so
# that they are built once.
BUILD := cargo build --locked --workspace --examples
# cargo fmt does not follow the macro that lists the modules.
RUSTFMT_MODULES := rustfmt --edition 2024 modules/src/*.rs
PLATFORMS ?= linux-x86_64 linux-aarch64 darwin-aarch64 musl-x86_64
CORES ?= 2.14 2.16 2.19 2.22
OTHER_CORES = $(filter-out $(TESTED_CORE),$(CORES))
FUZZ_SECONDS ?= 180
MERMAID := 11.17.2
# The playbook tests mostly wait, so there are more workers than cores.
WORKERS ?= 4
PYTEST := $(DEV)/pytest -n $(WORKERS) $(PYTEST_ARGS)

define from-conda-forge
@command -v micromamba >/dev/null || { echo "$(1) is installed with micromamba, which is not on PATH." >&2; exit 1; }
micromamba create -qy -p "$(CURDIR)/.cache/$(1)" -c conda-forge $(1)$(if $(2),=$(2)) $(3)
endef

.PHONY: help demo quick test test-rust campaign campaign-sockets test-playbooks test-cores test-gitea test-ci test-hosts test-release test-live bench fuzz lint lint-rust lint-python lint-generated lint-scripts tools format generate picture wheel dist release clean

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "%-18s%s\n", $$1, $$2 }' $(MAKEFILE_LIST)

demo: env-demo ## Run the approval gate against the simulator
	$(BUILD) --bin bide --bin bide-sim
	scripts/demo.sh "$$($(WHEELS) --quick --output $(TARGET)/demo $(TARGET)/debug)"

quick: ## The quick loop: run the Rust tests whose names contain ONLY, such as ONLY=cancels
	cargo test --locked --workspace --lib --tests $(ONLY)

test: test-rust campaign test-playbooks ## Run all tests that need only Rust, a C compiler and Python

test-rust: ## Run the Rust tests
	cargo test --locked --workspace

campaign: ## Play 10,000 fault schedules on a simulated clock
	$(BUILD) --bin campaign
	$(TARGET)/debug/campaign simulated 10000

campaign-sockets: ## Play 300 fault schedules over real sockets
	$(BUILD) --bin campaign
	$(TARGET)/debug/campaign sockets 300

test-playbooks: env-dev env-awx ## Run the playbook tests; PYTEST_ARGS="-k NAME" picks some
	$(PYTEST)

test-cores: env-dev env-awx $(OTHER_CORES:%=env-core-%) ## Test the plugin on each ansible-core in CORES
	$(PYTEST) -m 'cores and not hosts' $(OTHER_CORES:%=--core %)

test-gitea: env-dev .cache/gitea/bin/gitea ## Test commit statuses on a real Gitea; needs micromamba
	$(DEV)/pytest -m gitea tests/forges $(PYTEST_ARGS)

.cache/gitea/bin/gitea:
	$(call from-conda-forge,gitea,1.25.5)

test-ci: env-dev env-readers .cache/act/bin/act .cache/mermaid/mermaid.min.js ## Test the action under act, and the report files; needs root, micromamba, npm and Chromium
	$(BUILD) --bins
	scripts/isolate.sh $(PYTEST) -m ci tests/ci

.cache/act/bin/act:
	$(call from-conda-forge,act,0.2.87)

.cache/mermaid/mermaid.min.js:
	mkdir -p $(@D)
	cd $(@D) && npm pack --loglevel=error mermaid@$(MERMAID)
	tar -xzf $(@D)/mermaid-$(MERMAID).tgz -C $(@D) --strip-components=2 package/dist/mermaid.min.js

test-hosts: env-dev $(CORES:%=env-core-%) ## Test become and SSH; needs root, sudo and sshd
	$(PYTEST) -m hosts $(CORES:%=--core %)

test-release: release env-dev env-galaxy env-core-2.14 env-core-2.16 ## Test the release and installs from git; needs qemu-user
	BIDE_TARBALL=$(TARBALL) $(PYTEST) -m release

test-live: env-dev ## Run the playbook suites on the controller in CONTROLLER_HOST
	$(PYTEST) --live -rsfE tests/playbooks

bench: PLATFORMS = linux-$(shell uname -m)
bench: release env-dev env-awx ## Measure bide.awx beside awx.awx, with LIVE=1 on CONTROLLER_HOST; needs Linux
	$(BUILD) --bin pacing
	BIDE_TARBALL=$(TARBALL) PYTHONPATH=tests $(DEV)/python -m benchmarks $(if $(LIVE),--live) $(MEASURES)

fuzz: ## Fuzz each parser for FUZZ_SECONDS; needs a C++ compiler
	scripts/fuzz.sh $(FUZZ_SECONDS) $(FUZZ_TARGETS)

lint: lint-rust lint-python lint-generated ## Check format, lints, types and generated files

# Nothing is linked, so the variable spares the build of libFuzzer.
lint-rust: export CUSTOM_LIBFUZZER_PATH = /dev/null
lint-rust:
	cargo fmt --all --check
	$(RUSTFMT_MODULES) --check
	cargo clippy --locked --workspace --all-targets --all-features -- -D warnings

lint-python: env-dev
	$(DEV)/ruff format --check
	$(DEV)/ruff check
	$(DEV)/mypy
	scripts/lint_ansible.sh

lint-generated:
	$(BUILD) --bin bide-docgen
	$(TARGET)/debug/bide-docgen --check

lint-scripts: .cache/actionlint/bin/actionlint ## Check the workflows and the shell scripts; needs micromamba
	PATH="$(CURDIR)/.cache/actionlint/bin:$$PATH" actionlint
	.cache/actionlint/bin/shellcheck .ci/run scripts/*.sh

.cache/actionlint/bin/actionlint:
	$(call from-conda-forge,actionlint,,shellcheck)

tools: env-dev env-awx env-demo env-readers env-galaxy env-cross $(CORES:%=env-core-%) ## Fetch all that the checks use
tools: .cache/actionlint/bin/actionlint .cache/gitea/bin/gitea .cache/act/bin/act .cache/mermaid/mermaid.min.js

format: env-dev ## Format Rust and Python
	cargo fmt --all
	$(RUSTFMT_MODULES)
	$(DEV)/ruff format

generate: ## Write the stubs, routing and module reference from the option tables
	$(BUILD) --bin bide-docgen
	$(TARGET)/debug/bide-docgen

picture: env-dev ## Draw the pictures in docs/ from what `bide` shows on the simulator
	$(BUILD) --bin bide --bin bide-sim
	$(DEV)/python scripts/picture.py $(TARGET)/debug docs

wheel: env-demo ## Build the wheel for this machine
	cargo build --locked --release -p bide -p bide-sim
	$(WHEELS) $(TARGET)/release

dist: env-demo ## Build the tarball and the bare modules for this machine
	cargo build --locked --release -p bide -p bide-sim -p bide-modules --bins
	$(PACKAGE) $(TARGET)/release
	rm -rf dist/modules && mkdir dist/modules
	cp $(MODULES:%=$(TARGET)/release/%) dist/modules/

release: env-demo ## Build the tarball and the wheels, with portable binaries for PLATFORMS
	binaries=$$(scripts/build_portable.sh $(PLATFORMS)) && $(PACKAGE) --output $(RELEASE) $$binaries && \
		$(WHEELS) $(if $(OPTIMIZED),--quick) --output $(RELEASE) $$binaries

clean: ## Remove all that was built or installed
	cargo clean
	rm -rf dist .venv .cache

env-%:
	@scripts/setup_env.py $*
