# The portable program, which needs only glibc 2.31, and its wheel.

OLD_ROOT := $(BUILD)/portable/sysroot
PORTABLE_SOURCES := $(filter-out src/daemon/push/libcurl.c,$(SOURCES)) $(SCHEMAS) \
	$(wildcard packaging/dist/*.c)
PORTABLE_OBJECTS := $(patsubst %.c,$(BUILD)/portable/%.o,$(PORTABLE_SOURCES))
PORTABLE_OPTIONS := -isystem packaging/dist/include $(call in_sysroot,$(OLD_ROOT)) \
	-include newer_glibc.h -DZYDIS_STATIC_BUILD -DZYCORE_STATIC_BUILD
STATIC_LIBRARIES := $(filter-out -pthread -lm -lsystemd,$(LIBRARIES)) \
	-lbz2 -lcurl -lssl -lcrypto

.PHONY: dist

dist:
	@scripts/packages check build dist
	@$(MAKE) $(IN_PARALLEL) $(BUILD)/dist/NOTICES
	@$(MAKE) $(IN_PARALLEL) $(if $(IS_CROSS),SYSROOT=$(OLD_ROOT)) $(BUILD)/dist/brood
	@rm -f $(BUILD)/dist/*.whl
	$(call stage,WHEEL,$(BUILD)/dist/) BROOD_DIST=$(BUILD)/dist BROOD_ARCH=$(ARCH) \
		pip3 wheel --quiet --disable-pip-version-check --wheel-dir $(BUILD)/dist .

$(OLD_ROOT)/NOTICES: packaging/dist/sysroot packaging/dist/NOTICES.in
	@mkdir -p $(BUILD)/portable
	$(call step,SETUP) $< $(OLD_ROOT) $(ARCH) >$(OLD_ROOT).log 2>&1 || { tail -n 30 $(OLD_ROOT).log; false; }

$(BUILD)/portable/%.o: %.c $(OLD_ROOT)/NOTICES | $(GENERATED)
	@mkdir -p $(@D)
	$(call stage,CC,$(BUILD)/portable/) $(CC) $(PORTABLE_OPTIONS) $(C_OPTIONS) $(CFLAGS) \
		-MD -MP -c -o $@ $<

$(BUILD)/dist/brood: $(PORTABLE_OBJECTS)
	@mkdir -p $(@D)
	$(call step,LINK) $(CC) $(call in_sysroot,$(OLD_ROOT)) $(LDFLAGS) -o $@ $^ \
		-Wl,--strip-debug,--gc-sections,-Map=$(BUILD)/portable/brood.map \
		-Wl,-Bstatic,--start-group $(STATIC_LIBRARIES) -Wl,--end-group,-Bdynamic -pthread -ldl -lm

$(BUILD)/dist/NOTICES: $(OLD_ROOT)/NOTICES
	@install -D -m 644 $< $@
