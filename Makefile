# make            build build/brood
# make run        install what is missing, build, and profile this host beside an example
# make test       set up the test beds and run every test; TESTS='...' goes to pytest
# make test-vm    only the tests that boot Debian's kernels
# make test-arm64 the long form of the tests on emulated arm64
# make test-firefox
#                 all tests of the flame graph page in Firefox
# make test-frameworks
#                 labels on older frameworks and other interpreters; FRAMEWORKS='...' names some
# make test-pypy  PyPy's tests on every build that is to be had; PYPYS='...' names some
# make test-gate  how often --fail-if-grew is wrong, in GATE_PAIRS (100) pairs of runs
# make test-packages
#                 the portable file, pip, the image and the DaemonSet
# make bench      run the benchmarks; BENCH=tests/bench/NAME runs one
# make soak       look for leaks and kernel faults, in a guest for each of SOAK_KERNELS (6.1 6.12)
# make fuzz       fuzz each parser for FUZZ_SECONDS (600); FUZZ='...' names some
# make lint       run the formatters, linters and type checkers
# make format     rewrite the sources as the formatters want them
# make install    install under PREFIX, staged in DESTDIR; `make uninstall` undoes it
# make deb        build a Debian package in build/
# make dist       build one portable file, and its wheel, in build/dist/; with ARCH=aarch64,
#                 in build/aarch64/dist/

VERSION := 0.1.0
PREFIX ?= /usr/local

# Interpreters, kernels and tools that the tests and linters need; shared between clones.
export BROOD_TESTBEDS ?= /var/cache/brood-tests
VENV := $(BROOD_TESTBEDS)/venv/bin

# Options for a nested make that uses every core, and keeps each job's output together.
IN_PARALLEL := --no-print-directory --output-sync=target -j$(shell nproc)

.DELETE_ON_ERROR:
.PHONY: all run clean

all:

include mk/build.mk mk/test.mk mk/bench.mk mk/soak.mk mk/lint.mk mk/install.mk mk/dist.mk

all: $(BUILD)/brood

run:
	@scripts/packages install build run
	@scripts/for-caller $(MAKE) $(IN_PARALLEL) build/brood
	@scripts/for-caller scripts/profile-example

clean:
	rm -rf build
