# Testing: one pytest run drives the unit tests, the fuzzers, the page and the real program.

# Tests wait for a third of their time, so three fill two cores.
TESTS ?= --numprocesses=3

ARM64_ROOT := $(BROOD_TESTBEDS)/arm64/root

.PHONY: arm64-program test test-pythons test-arm64 test-vm test-packages test-pypy test-gate test-firefox test-frameworks test-greenlets test-memory testbeds test-programs

test: testbeds
	@scripts/for-caller $(MAKE) $(IN_PARALLEL) test-programs arm64-program
	@scripts/for-caller scripts/run-tests $(TESTS)

test-pythons: export ALL_PYTHONS := yes
test-pythons: test

test-vm: export VM_LONG := yes
test-vm:
	@scripts/packages install build test
	@scripts/set-up-testbeds venv kernels debian
	@scripts/for-caller $(MAKE) $(IN_PARALLEL) installable
	@scripts/for-caller scripts/run-tests --numprocesses=2 tests/vm

# The profiles are the portable program's there.
test-arm64: export MORE_ARM64_KERNELS ?= 6.1
test-arm64: export MORE_ARM64_PYTHONS ?= 3.9 3.14t
test-arm64: export ARM64_LONG := yes
test-arm64:
	@scripts/packages install build test dist
	@scripts/set-up-testbeds venv arm64
	@scripts/for-caller $(MAKE) $(IN_PARALLEL) arm64-program
	@scripts/for-caller $(MAKE) --no-print-directory ARCH=aarch64 dist
	@ARM64_BROOD=build/aarch64/dist/brood scripts/for-caller scripts/run-tests \
		tests/arm64/test_profiles.py tests/arm64/long_stepping.py

test-pypy: export PYPYS ?= 2.7 3.6 3.7 3.8 debian conda 3.11 testing
test-pypy: testbeds
	@scripts/for-caller $(MAKE) $(IN_PARALLEL) build/brood
	@scripts/for-caller scripts/run-tests --numprocesses=2 tests/runtime/pypy

test-gate: export GATE_PAIRS ?= 100
test-gate:
	@scripts/packages install build test
	@scripts/set-up-testbeds venv
	@scripts/for-caller $(MAKE) $(IN_PARALLEL) build/brood
	@scripts/for-caller scripts/run-tests --capture=no --timeout=0 tests/report/test_gate.py -k rates

test-firefox: export PAGE_BROWSER = firefox
test-firefox:
	@scripts/packages install build test
	@scripts/set-up-testbeds venv axe
	@scripts/for-caller $(MAKE) $(IN_PARALLEL) build/brood build/output/make_profile
	@scripts/for-caller scripts/run-tests tests/output --ignore=tests/output/test_page_in_firefox.py

test-frameworks: export FRAMEWORKS ?= newest older 3.9 3.10 3.12 3.13 3.14 3.15 3.14t
test-frameworks: testbeds
	@scripts/for-caller $(MAKE) $(IN_PARALLEL) build/brood
	@scripts/for-caller scripts/run-tests --numprocesses=2 tests/labels

test-greenlets: export GREENLETS ?= all
test-greenlets: testbeds
	@scripts/for-caller $(MAKE) $(IN_PARALLEL) build/brood
	@scripts/for-caller scripts/run-tests --numprocesses=2 tests/runtime/cpython/greenlets/*.py

test-memory: export ALL_PYTHONS := yes
test-memory: export MEMORY_LONG := yes
test-memory: testbeds
	@scripts/for-caller $(MAKE) $(IN_PARALLEL) build/brood
	@scripts/for-caller scripts/run-tests --numprocesses=2 tests/heap tests/capture/test_resident_memory.py \
		tests/daemon/test_memory_over_time.py

# With the portable program also the tests of what it links differently: pushing, the terminal, symbols.
test-packages: testbeds
	@scripts/packages install dist
	@scripts/set-up-testbeds roots
	@scripts/for-caller $(MAKE) --no-print-directory dist
	@BROOD=build/dist/brood scripts/for-caller scripts/run-tests tests/packages
	@BROOD=build/dist/brood scripts/for-caller scripts/run-tests --numprocesses=2 \
		tests/daemon/push tests/daemon/test_notify.py tests/top tests/native/unwind \
		--ignore=tests/native/unwind/test_stepping.py -k 'not libcurl_is_loaded'

testbeds:
	@scripts/packages install build test
	@scripts/set-up-testbeds venv conda musl i386 kernels engines pprof debian promtool \
		speedscope perfetto axe pypy arm64 frameworks jupyter greenlets

test-programs: build/brood build/san/brood build/tsan/brood $(TEST_TOOLS) $(UNIT_TESTS) $(FUZZERS)
	@:

arm64-program:
	@[ ! -d $(ARM64_ROOT) ] || $(MAKE) ARCH=aarch64 SYSROOT=$(ARM64_ROOT)
