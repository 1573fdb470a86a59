# Benchmarks: every executable file in tests/bench, one after another so that none disturbs the
# next. Each prints its figures, and fails if it misses its goal.

BENCH ?= $(sort $(shell find tests/bench -maxdepth 1 -type f -perm -u+x))

.PHONY: bench

bench: testbeds
	@scripts/for-caller $(MAKE) $(IN_PARALLEL) build/brood
	@status=0; for script in $(BENCH); do \
		echo "== $$script"; \
		PATH=$(VENV):$$PATH PYTHONPATH=tests PYTHONDONTWRITEBYTECODE=1 $$script || status=1; \
	done; exit $$status
