# The long runs, which `make test` leaves out.

SOAK_KERNELS ?= 6.1 6.12
SOAK_SCALE ?= 1
FUZZ_SECONDS ?= 600

WITH_HARNESS := PYTHONPATH=tests:tests/process $(VENV)/python -B

# Only for a machine that may be lost.
ifeq ($(SOAK_RISK_THIS_MACHINE),yes)
SOAK_PLACE := --risk-this-machine
else
SOAK_PLACE := --kernels $(SOAK_KERNELS)
endif

.PHONY: soak fuzz fuzzers

soak:
	@scripts/packages install build test
	@MORE_KERNELS='$(SOAK_KERNELS)' scripts/set-up-testbeds venv conda engines kernels
	@scripts/for-caller $(MAKE) $(IN_PARALLEL) build/brood build/san/brood
	@scripts/for-caller env $(WITH_HARNESS) tests/soak/soak.py $(SOAK_PLACE) \
		--scale $(SOAK_SCALE) $(if $(SOAK_PHASES),--phases $(SOAK_PHASES))

fuzz:
	@scripts/packages install build test
	@scripts/set-up-testbeds venv
	@scripts/for-caller $(MAKE) $(IN_PARALLEL) fuzzers
	@scripts/for-caller env $(WITH_HARNESS) tests/fuzz/campaign.py $(FUZZ_SECONDS) $(FUZZ)

fuzzers: $(FUZZERS)
	@:
