# Compiling: the program, its BPF objects, and the sanitized copies that the tests run.

CLANG ?= clang
BPFTOOL ?= $(firstword $(shell command -v bpftool) /usr/sbin/bpftool)
CFLAGS ?= -O2 -g -D_FORTIFY_SOURCE=2 -fstack-protector-strong
LDFLAGS ?= -Wl,-z,relro,-z,now -Wl,--as-needed

# With ARCH, a build for another architecture goes into a folder of its own. SYSROOT then has that
# one's headers and libraries.
ARCH := $(shell uname -m)
IS_CROSS := $(filter-out $(shell uname -m),$(ARCH))
BUILD := build$(if $(IS_CROSS),/$(ARCH))
ifneq ($(IS_CROSS),)
CC := $(ARCH)-linux-gnu-gcc
endif

# With -B, the start-up files too are that C library's.
in_sysroot = --sysroot=$(1) $(foreach each,usr/include usr/include/$(ARCH)-linux-gnu,-isystem $(1)/$(each)) \
	-B$(1)/usr/lib/$(ARCH)-linux-gnu -L$(1)/usr/lib/$(ARCH)-linux-gnu
TARGET_OPTIONS := $(if $(SYSROOT),$(call in_sysroot,$(SYSROOT)))

# A file with an architecture's name in its path is built only for that one.
LIBBPF_ARCH_aarch64 := arm64
LIBBPF_ARCH_x86_64 := x86
LIBRARIES_x86_64 := -lZydis
LEFT_OUT_aarch64 := $(filter-out %/aarch64.c,$(wildcard src/runtime/pypy/*.c bpf/runtimes/pypy/*.c))
ARCHITECTURES := $(notdir $(patsubst %/abi.h,%,$(wildcard include/*/abi.h)))
$(if $(filter $(ARCH),$(ARCHITECTURES)),,$(error brood runs on $(ARCHITECTURES), not on $(ARCH)))
OTHER_ARCHITECTURES := $(patsubst %,! -path '*%*',$(filter-out $(ARCH),$(ARCHITECTURES)))
sources = $(filter-out $(LEFT_OUT_$(ARCH)), \
	$(sort $(shell find $(1) -name '$(2)' $(OTHER_ARCHITECTURES))))

SHARED_INCLUDES := -Ibpf -Iinclude -Iinclude/$(ARCH)

# Only in CI, so that a newer compiler's warning fails no user's build.
WERROR := $(if $(filter true,$(CI)),-Werror)
WARNINGS := -Wall -Wextra $(WERROR) -Wshadow -Wformat=2 -Wmissing-prototypes -Wvla
C_OPTIONS := -std=gnu11 -fsigned-char -pthread -D_GNU_SOURCE -DBROOD_VERSION='"$(VERSION)"' \
	-Isrc -Isrc/arch/$(ARCH) $(SHARED_INCLUDES) -isystem $(BUILD)/gen $(WARNINGS)
BPF_OPTIONS := -target bpf -mcpu=v3 -D__TARGET_ARCH_$(LIBBPF_ARCH_$(ARCH)) -O2 -g -std=gnu11 \
	$(SHARED_INCLUDES) -idirafter $(SYSROOT)/usr/include/$(ARCH)-linux-gnu \
	-Wall -Wextra $(WERROR) -Wno-unused-parameter
SANITIZE := -O1 -g -fno-omit-frame-pointer -fno-sanitize-recover=all \
	-fsanitize=address,undefined,fuzzer-no-link
SANITIZE_THREADS := -O1 -gline-tables-only -fsanitize=thread
LIBRARIES := -pthread -lbpf -ldw -lelf -lz -ldeflate -llzma -liberty -lprotobuf-c -lxxhash
LIBRARIES += -ljansson -lm -lsystemd -lncursesw -ltinfo $(LIBRARIES_$(ARCH))

# The daemon decodes objects and reads labels with the walkers' code. Tests and fuzzers run all that
# needs no kernel.
SOURCES := $(call sources,src,*.c) $(call sources,bpf/runtimes,decode.c) \
	$(call sources,bpf/runtimes/*/labels,*.c)
KERNEL_FREE := $(call sources,bpf/runtimes/*/,*.c) bpf/core/tick.c
PROTOS := $(call sources,src,*.proto)
SCHEMAS := $(patsubst %.proto,$(BUILD)/gen/%.pb-c.c,$(notdir $(PROTOS)))
BPF_OBJECTS := $(patsubst %.c,$(BUILD)/%.o,$(call sources,bpf,*.bpf.c))
BPF_LIBRARY := $(patsubst %.c,$(BUILD)/%.bc,$(filter-out %.bpf.c,$(call sources,bpf,*.c)))
GENERATED := $(SCHEMAS) $(BUILD)/gen/brood.skel.h
OBJECTS := $(patsubst %.c,%.o,$(SOURCES) $(SCHEMAS))

UNIT_TESTS := $(patsubst tests/%.c,build/%,$(call sources,tests/unit,test_*.c))
TEST_TOOLS := build/output/make_profile build/native/symbols/check_index
FUZZERS := $(patsubst tests/%.c,build/%,$(wildcard tests/fuzz/fuzz_*.c))

# Unless V=1, a step shows as one short line, and so do all the commands of a stage together.
ifneq ($(V),1)
step = @printf '  %-6s %s\n' $(1) $@;
stage = @$(if $(begun-$(2)),,$(eval begun-$(2) := yes)printf '  %-6s %s\n' $(1) $(2);)
endif

.SECONDARY:

# Before anything is compiled, say what is missing in words rather than in compiler errors.
build/packages-present: scripts/packages.txt
	@scripts/packages check build
	@mkdir -p $(@D) && touch $@

$(BUILD)/brood: $(addprefix $(BUILD)/obj/,$(OBJECTS))
	$(call step,LINK) $(CC) $(TARGET_OPTIONS) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LIBRARIES)

# -MD rather than -MMD, since the generated headers count as the system's.
$(BUILD)/obj/%.o: %.c | build/packages-present $(GENERATED)
	@mkdir -p $(@D)
	$(call stage,CC,$(BUILD)/obj/) $(CC) $(TARGET_OPTIONS) $(C_OPTIONS) $(CPPFLAGS) $(CFLAGS) -MD -MP -c -o $@ $<

# The assembler embeds the page and the rules, so the compiler's lists of dependencies lack them.
$(patsubst %,$(BUILD)/%/src/output/formats/html/html.o,obj san tsan portable): \
	$(wildcard src/output/formats/html/page/*)
$(patsubst %,$(BUILD)/%/src/runtime/labels/rules.o,obj san tsan portable): src/runtime/labels/builtin.rules

# Each *.bpf.c becomes an object for bpftool to link. It takes what it calls from a library of the
# other files' bitcode; bpf/lib/bounded.h says why. Each way to read a target has its own library.
BITCODE := -emit-llvm -Xclang -disable-llvm-passes
INLINE_ALL := -mllvm -inline-threshold=1000000 -mllvm -inline-cold-callsite-threshold=1000000

# ccache does not know that the bitcode and the rules are inputs.
$(BUILD)/bpf/% %/labels/rules.o: export CCACHE_DISABLE := 1

$(BUILD)/bpf/%.bc: bpf/%.c | build/packages-present
	@mkdir -p $(@D)
	$(call stage,BPF,$(BUILD)/bpf/) $(CLANG) $(BPF_OPTIONS) $(BITCODE) -MMD -MP -c -o $@ $<

$(BUILD)/bpf/current.a.bc: $(filter-out $(BUILD)/bpf/core/wall/%,$(BPF_LIBRARY))
$(BUILD)/bpf/wall.a.bc: $(filter-out $(BUILD)/bpf/core/current.bc,$(BPF_LIBRARY))
$(BUILD)/bpf/%.a.bc:
	$(call stage,BPF,$(BUILD)/bpf/) $(CLANG) $(BPF_OPTIONS) $(BITCODE) -c -o $@ -x c /dev/null \
		$(patsubst %,-Xclang -mlink-bitcode-file -Xclang %,$^)

READER = current
$(BUILD)/bpf/triggers/wall.bpf.o: READER = wall
$(BUILD)/bpf/%.bpf.o: bpf/%.bpf.c $(BUILD)/bpf/current.a.bc $(BUILD)/bpf/wall.a.bc
	@mkdir -p $(@D)
	$(call stage,BPF,$(BUILD)/bpf/) $(CLANG) $(BPF_OPTIONS) $(INLINE_ALL) -MMD -MP -c -o $@ $< \
		-Xclang -mlink-builtin-bitcode -Xclang $(BUILD)/bpf/$(READER).a.bc

$(BUILD)/bpf/brood.o: $(BPF_OBJECTS)
	$(call stage,BPF,$(BUILD)/bpf/) $(BPFTOOL) gen object $@ $^

$(BUILD)/gen/brood.skel.h: $(BUILD)/bpf/brood.o
	@mkdir -p $(@D)
	$(call stage,GEN,$(BUILD)/gen/) $(BPFTOOL) gen skeleton $< name brood_bpf > $@

vpath %.proto $(dir $(PROTOS))
$(BUILD)/gen/%.pb-c.c: %.proto | build/packages-present
	@mkdir -p $(@D)
	$(call stage,GEN,$(BUILD)/gen/) protoc --proto_path=$(<D) --c_out=$(@D) $<

build/san/%.o: %.c | build/packages-present $(GENERATED)
	@mkdir -p $(@D)
	$(call stage,CC,build/san/) $(CLANG) $(C_OPTIONS) $(SANITIZE) -MD -MP -c -o $@ $<

build/san/tests/%.o: C_OPTIONS += -Itests
build/san/bpf/%.o: C_OPTIONS += -Wno-unused-parameter

# The walkers read a made-up process there, rather than through the daemon's functions.
build/unit/%_walker build/fuzz/%_walker: LIBRARIES += -Wl,--wrap=read_memory,--wrap=out_of_budget

build/san/libbrood.a: $(addprefix build/san/,$(filter-out src/cli/main.o,$(OBJECTS)) $(KERNEL_FREE:.c=.o))
	$(call step,AR) rm -f $@ && $(AR) rcs $@ $^

build/san/brood: build/san/src/cli/main.o build/san/libbrood.a
	$(call step,LINK) $(CLANG) $(SANITIZE) -o $@ $^ $(LIBRARIES)

build/tsan/%.o: %.c | build/packages-present $(GENERATED)
	@mkdir -p $(@D)
	$(call stage,CC,build/tsan/) $(CLANG) $(C_OPTIONS) $(SANITIZE_THREADS) -MD -MP -c -o $@ $<

build/tsan/brood: $(addprefix build/tsan/,$(OBJECTS))
	$(call step,LINK) $(CLANG) $(SANITIZE_THREADS) -o $@ $^ $(LIBRARIES)

build/unit/%: build/san/tests/unit/%.o build/san/libbrood.a
	@mkdir -p $(@D)
	$(call stage,LINK,build/unit/) $(CLANG) $(SANITIZE) -o $@ $^ $(LIBRARIES) -lcmocka

$(TEST_TOOLS): build/%: build/san/tests/%.o build/san/libbrood.a
	@mkdir -p $(@D)
	$(call step,LINK) $(CLANG) $(SANITIZE) -o $@ $^ $(LIBRARIES)

build/fuzz/%: build/san/tests/fuzz/%.o build/san/libbrood.a
	@mkdir -p $(@D)
	$(call stage,LINK,build/fuzz/) $(CLANG) $(SANITIZE) -fsanitize=fuzzer -o $@ $^ $(LIBRARIES)

-include $(shell find $(BUILD) -type f -name '*.d' 2>/dev/null)
