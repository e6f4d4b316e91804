# The test programs, and the targets that run them. See docs/testing.md.

KERNELS ?= 6.1 6.12
RUN_TESTS = BUILD='$(abspath $(BUILD))' KERNELS='$(KERNELS)' ONLY='$(ONLY)' FILTER='$(FILTER)' \
	tests/runner/run

programs = $(patsubst %.c,$(BUILD)/%,$(wildcard $(1)))
objects = $(patsubst %.c,$(1)/%.o,$(wildcard $(2)))

# Unit tests and fuzz targets share one instrumented build.
CHECKED := $(BUILD)/sanitized
SANITIZE := -O1 -g -fno-omit-frame-pointer -fsanitize=address,undefined -fno-sanitize-recover=all
UNIT_TESTS := $(call programs,tests/unit/*_test.c)
UNIT_SUPPORT := $(filter-out %_test.o,$(call objects,$(CHECKED),tests/unit/*.c))
FUZZERS := $(call programs,tests/fuzz/*_fuzz.c)

$(CHECKED)/%.o: %.c | $(SKELETONS)
	@mkdir -p $(@D)
	$(CLANG) $(BASE_CFLAGS) $(SANITIZE) -fsanitize=fuzzer-no-link -MMD -MP -c -o $@ $<

$(CHECKED)/libpaddock.a: $(SOURCES:%.c=$(CHECKED)/%.o)

$(UNIT_TESTS): $(BUILD)/%: $(CHECKED)/%.o $(UNIT_SUPPORT) $(CHECKED)/libpaddock.a
	@mkdir -p $(@D)
	$(CLANG) $(SANITIZE) -o $@ $^ $(LDLIBS) -lcmocka

$(BUILD)/tests/unit/trail_pulse_test: LDLIBS += \
	-Wl,--wrap=clock_milliseconds,--wrap=settings_refresh,--wrap=live_follow_settings

$(FUZZERS): $(BUILD)/%: $(CHECKED)/%.o $(CHECKED)/libpaddock.a
	@mkdir -p $(@D)
	$(CLANG) $(SANITIZE) -fsanitize=fuzzer -o $@ $^ $(LDLIBS)

# Programs for the guest are built like the product, since emulation makes sanitizers crawl.
TOOLS := $(call programs,tests/tools/*.c)
BENCHMARKS := $(call programs,tests/bench/*.c)
KERNEL_TESTS := $(call programs,tests/kernel/*_test.c)
KERNEL_SUITES := $(patsubst %/run,$(BUILD)/%/suite,$(wildcard tests/kernel/*/run))
GUEST_SUPPORT := $(BUILD)/tests/libsupport.a $(ARCHIVE)

$(BUILD)/tests/%.o $(CHECKED)/tests/%.o: INCLUDES += -Itests
$(BUILD)/tests/libsupport.a: $(call objects,$(BUILD),tests/support/*.c)

$(TOOLS) $(BENCHMARKS) $(KERNEL_TESTS): %: %.o $(GUEST_SUPPORT)
	$(CC) $(LDFLAGS) -pthread -o $@ $^ $(LDLIBS)

$(KERNEL_SUITES): LDLIBS += -luring

.SECONDEXPANSION:
$(KERNEL_SUITES): $(BUILD)/%/suite: $$(call objects,$(BUILD),$$*/*.c) $(GUEST_SUPPORT)
	$(CC) $(LDFLAGS) -pthread -o $@ $^ $(LDLIBS)

# Another build, for upgrading to and for comparing with: its programs have no folder cache.
UNCACHED := $(BUILD)/uncached
UNCACHED_PADDOCK := $(BUILD)/tests/tools/paddock-uncached
$(UNCACHED_PADDOCK): $(BUILD)/userspace/cli/host/main.o $(ARCHIVE)
	+@$(MAKE) --silent BUILD=$(UNCACHED) BPF_OPTIONS=-DFOLDER_CACHE=0 $(UNCACHED)/loader/objects.o
	@mkdir -p $(@D)
	$(CC) $(LDFLAGS) -o $@ $(UNCACHED)/loader/objects.o $^ $(LDLIBS)

native-programs: all $(TOOLS) $(UNIT_TESTS) $(FUZZERS)
guest-programs: all $(UNCACHED_PADDOCK) $(TOOLS) $(KERNEL_TESTS) $(KERNEL_SUITES)

# To stay under 20 minutes, `make test` gives these suites one kernel. `make test-rest` has the other.
ONE_KERNEL_SUITES := cache daemon doctor learn-report policy terminal trail why

test:
	$(call prepare,hub guest workload test,native-programs guest-programs)
	@LAST_KERNEL_ONLY='$(ONE_KERNEL_SUITES:%=e2e/%.bats)' $(RUN_TESTS) native guest

test-rest:
	+@$(MAKE) --silent KERNELS=$(firstword $(KERNELS)) ONLY='$(ONE_KERNEL_SUITES:%=e2e/%.bats)' test-guest

test-native:
	$(call prepare,hub workload test,native-programs)
	@$(RUN_TESTS) native

test-guest:
	$(call prepare,guest workload test,guest-programs)
	@$(RUN_TESTS) guest

# The real Claude Code and real toolchains, on one kernel. NodeSource's nodejs brings its own npm.
test-agents:
	$(call prepare,guest workload test agents $(if $(shell command -v npm),,npm),all $(TOOLS))
	@$(RUN_TESTS) agents

# 1,000 sandboxes at once, and 10,000 in turn. Too slow for every run under emulation.
test-soak:
	$(call prepare,guest workload test,guest-programs)
	@tests/vm/guest -t 3600 'BUILD=$(abspath $(BUILD)) CROWD_SIZE=1000 CROWD_ROUNDS=200 \
		bats --timing --filter "^many sandboxes" tests/e2e/daemon.bats'

test-races:
	+@$(MAKE) --silent BUILD=$(BUILD)/lingering BPF_OPTIONS=-DLINGER KERNELS=$(lastword $(KERNELS)) \
		ONLY=boundary FILTER=^races test-guest

# What the verifier accepts depends on the compiler, and newer systems build with a newer one.
NEWER_CLANG = $(lastword $(sort $(wildcard /usr/bin/clang-[1-9][0-9])))
test-newer-clang:
	@make/install-packages newer-clang
	+@$(MAKE) --silent BUILD=$(BUILD)/newer-clang CLANG='$$(NEWER_CLANG)' test-loading

test-loading:
	$(call prepare,guest workload test,all)
	@for series in $(KERNELS); do \
		tests/vm/guest -k $$series -t 300 \
			'BUILD=$(abspath $(BUILD)) bats tests/e2e/loading' || exit; \
	done

demo:
	$(call prepare,guest workload,all $(TOOLS))
	@BUILD='$(abspath $(BUILD))' tests/demo/run

bench:
	$(call prepare,guest workload bench,all $(UNCACHED_PADDOCK) $(TOOLS) $(BENCHMARKS))
	@BUILD='$(abspath $(BUILD))' KERNELS='$(KERNELS)' ONLY='$(ONLY)' SETTINGS='$(SETTINGS)' \
		tests/bench/run

.PHONY: native-programs guest-programs test test-native test-guest test-agents test-soak \
	test-rest test-races test-newer-clang test-loading demo bench
