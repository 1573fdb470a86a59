# The long runs, which `make test` leaves out.

FUZZ_SECONDS ?= 600

WITH_HARNESS := PYTHONPATH=tests:tests/containers:tests/service $(VENV)/python -B

.PHONY: fuzz fuzzers

fuzz:
	@scripts/packages install build test
	@scripts/set-up-testbeds venv
	@scripts/for-caller $(MAKE) $(IN_PARALLEL) fuzzers
	@scripts/for-caller env $(WITH_HARNESS) tests/fuzz/campaign.py $(FUZZ_SECONDS) $(FUZZ)

fuzzers: $(FUZZERS)
	@:
