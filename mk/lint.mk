# Linting: formatters and linters on all code, type checkers on the source.

files = $(sort $(shell find $(wildcard $(1)) -type f $(2)))

C_FILES := $(call files,bpf include packaging src tests,-name '*.[ch]')
TYPED_PYTHON := $(call files,examples packaging scripts src,-name '*.py')
JAVASCRIPT := $(call files,src,-name '*.js')
SHELL_SCRIPTS := $(call files,.ci packaging scripts tests,-exec grep -qE '^\#!.*\b(ba)?sh$$' {} \; -print)

PYTHON_HEADERS = $(shell /usr/bin/python3 -c 'import sysconfig; print(sysconfig.get_path("include"))')

CROSS_HEADERS := $(if $(IS_CROSS),-isystem /usr/$(ARCH)-linux-gnu/include)

TIDY := $(addprefix tidy/,$(call sources,bpf packaging src tests,*.c))
ALONE := $(addprefix alone/,$(call sources,bpf include src,*.h))
LINTERS := lint-clang-format lint-ruff lint-mypy lint-shellcheck lint-eslint lint-tsc lint-arm64 \
	$(TIDY) $(ALONE)

.PHONY: lint lint-tools format $(LINTERS)

lint: lint-tools
	@scripts/for-caller $(MAKE) $(IN_PARALLEL) --keep-going $(LINTERS)

lint-tools:
	@scripts/packages install build lint
	@scripts/set-up-testbeds venv

format: lint-tools
	clang-format -i $(C_FILES)
	$(VENV)/ruff format --quiet

lint-clang-format:
	$(call step,LINT) clang-format --dry-run --Werror $(C_FILES)

lint-ruff:
	$(call step,LINT) $(VENV)/ruff check --quiet && $(VENV)/ruff format --quiet --diff

lint-mypy:
	$(call step,LINT) $(VENV)/mypy --no-error-summary $(TYPED_PYTHON)

lint-shellcheck:
	$(call step,LINT) shellcheck --external-sources $(SHELL_SCRIPTS)

lint-eslint: node_modules/.package-lock.json
	$(call step,LINT) node_modules/.bin/eslint --max-warnings 0

lint-tsc: node_modules/.package-lock.json
	$(call step,LINT) $(if $(JAVASCRIPT),node_modules/.bin/tsc)

# The files that only arm64 builds. They need nothing generated.
lint-arm64:
	@$(MAKE) ARCH=aarch64 GENERATED= \
		$(addprefix tidy/,$(call files,bpf src,-path '*aarch64*.c'))

node_modules/.package-lock.json: package-lock.json
	$(call step,NPM) npm ci --silent --ignore-scripts --no-audit --no-fund

# Even with --quiet, clang-tidy counts the warnings that it hid, unless carets are off.
tidy/%: TIDY_OPTIONS = $(C_OPTIONS) $(if $(IS_CROSS),--target=$(ARCH)-linux-gnu $(CROSS_HEADERS))
tidy/tests/%: TIDY_OPTIONS = $(C_OPTIONS) -Itests
tidy/tests/workloads/% tidy/tests/native/unwind/workloads/%: \
	TIDY_OPTIONS = $(C_OPTIONS) -Itests/workloads -isystem $(PYTHON_HEADERS)
tidy/bpf/%: TIDY_OPTIONS = $(BPF_OPTIONS) $(CROSS_HEADERS)

$(TIDY): tidy/%: % | $(GENERATED)
	$(call step,LINT) clang-tidy --quiet $< -- $(TIDY_OPTIONS) -fno-caret-diagnostics

# Each header compiles by itself, whatever was included before it.
alone/%: ALONE_OPTIONS = $(C_OPTIONS)
alone/bpf/% alone/include/%: ALONE_OPTIONS = $(BPF_OPTIONS)

$(ALONE): alone/%: % | $(GENERATED)
	@$(CLANG) $(ALONE_OPTIONS) -Werror -fsyntax-only -include $< -x c /dev/null
