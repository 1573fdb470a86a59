# The portable program, which needs only glibc 2.31, and its wheel.

SYSROOT := build/portable/sysroot
PORTABLE_SOURCES := $(filter-out src/daemon/push/libcurl.c,$(SOURCES)) $(SCHEMAS) \
	$(wildcard packaging/dist/*.c)
PORTABLE_OBJECTS := $(patsubst %.c,build/portable/%.o,$(PORTABLE_SOURCES))
PORTABLE_OPTIONS := --sysroot=$(SYSROOT) -isystem packaging/dist/include -include newer_glibc.h \
	-DZYDIS_STATIC_BUILD -DZYCORE_STATIC_BUILD
STATIC_LIBRARIES := $(filter-out -pthread -lm -lsystemd,$(LIBRARIES)) \
	-lbz2 -lcurl -lssl -lcrypto

.PHONY: dist

dist:
	@scripts/packages check build dist
	@$(MAKE) $(IN_PARALLEL) build/dist/brood build/dist/NOTICES
	@rm -f build/dist/*.whl
	$(call stage,WHEEL,build/dist/) BROOD_WHEEL=portable \
		pip3 wheel --quiet --disable-pip-version-check --wheel-dir build/dist .

$(SYSROOT)/NOTICES: packaging/dist/sysroot packaging/dist/NOTICES.in
	@mkdir -p build/portable
	$(call step,SETUP) $< $(SYSROOT) >$(SYSROOT).log 2>&1 || { tail -n 30 $(SYSROOT).log; false; }

build/portable/%.o: %.c $(SYSROOT)/NOTICES | $(GENERATED)
	@mkdir -p $(@D)
	$(call stage,CC,build/portable/) $(CC) $(PORTABLE_OPTIONS) $(C_OPTIONS) $(CFLAGS) \
		-MD -MP -c -o $@ $<

# With -B, the start-up files too are the old C library's.
build/dist/brood: $(PORTABLE_OBJECTS)
	@mkdir -p $(@D)
	$(call step,LINK) $(CC) --sysroot=$(SYSROOT) -B$(SYSROOT)/usr/lib/$(ARCH)-linux-gnu \
		-L$(SYSROOT)/usr/lib/$(ARCH)-linux-gnu $(LDFLAGS) -o $@ $^ \
		-Wl,--strip-debug,--gc-sections,-Map=build/portable/brood.map \
		-Wl,-Bstatic,--start-group $(STATIC_LIBRARIES) -Wl,--end-group,-Bdynamic -pthread -ldl -lm

build/dist/NOTICES: $(SYSROOT)/NOTICES
	@install -D -m 644 $< $@
