# Benchmarks: every executable file in tests/bench, one after another so that none disturbs the
# next. Each prints its figures, and fails if it misses its goal. OPTIONS='...' goes to the scripts.

BENCH ?= $(sort $(shell find tests/bench -maxdepth 1 -type f -perm -u+x))

.PHONY: bench bench-programs

bench: testbeds
	@scripts/packages install bench
	@scripts/set-up-testbeds peers
	@scripts/for-caller $(MAKE) $(IN_PARALLEL) bench-programs
	@status=0; for script in $(BENCH); do \
		echo "== $$script"; \
		PATH=$(VENV):$$PATH PYTHONPATH=tests PYTHONDONTWRITEBYTECODE=1 $$script $(OPTIONS) || status=1; \
	done; exit $$status

bench-programs: build/brood build/bench/floor build/bench/replay
	@:

build/bench/floor: build/obj/tests/bench/programs/floor.o
	@mkdir -p $(@D)
	$(call step,LINK) $(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ -lbpf

build/bench/replay: $(addprefix build/obj/,tests/bench/programs/replay.o $(OBJECTS))
	@mkdir -p $(@D)
	$(call step,LINK) $(CC) $(CFLAGS) $(LDFLAGS) -Wl,--wrap=sampler_drain -o $@ $^ $(LIBRARIES)
