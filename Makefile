BUILD ?= build
CLANG ?= clang
# Ubuntu's /usr/sbin/bpftool is a wrapper that only works with the running kernel's tools.
BPFTOOL ?= $(firstword $(wildcard /usr/lib/linux-tools/*/bpftool /usr/sbin/bpftool) bpftool)
VERSION := 0.2.0

LIBRARIES := libbpf libelf zlib libcjson libsystemd libsodium libcares ldns libcurl libmicrohttpd
INCLUDES := -Ibpf -Iloader -Iuserspace -I$(BUILD)/generated
WARNINGS := -Wall -Wextra -Werror
CFLAGS ?= -O2 -g -U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=2 -fstack-protector-strong
BASE_CFLAGS = -std=gnu11 -D_GNU_SOURCE -DPADDOCK_VERSION='"$(VERSION)"' $(WARNINGS) $(INCLUDES)
LDLIBS = -Wl,--as-needed $(shell pkg-config --libs $(LIBRARIES))
# The kernel fixes the arguments of hooks and loop bodies, used or not.
BPF_CFLAGS = -target bpf -mcpu=v3 -std=gnu11 -O2 -g $(WARNINGS) -Wno-unused-parameter $(BPF_OPTIONS) -Ibpf -Ivmlinux \
	-idirafter /usr/include/$(shell $(CC) -print-multiarch)

# Everything but a program's main.c goes into one archive, from which each takes what it needs.
SOURCES := $(filter-out %/main.c userspace/hub/%,$(wildcard loader/*.c userspace/*/*.c userspace/*/*/*.c))
ARCHIVE := $(BUILD)/libpaddock.a
SKELETONS := $(patsubst bpf/%.bpf.c,$(BUILD)/generated/%.skel.h,$(wildcard bpf/*.bpf.c))
SKELETONS += $(patsubst %.skel.h,%_bound.skel.h,$(filter-out %/bindings.skel.h,$(SKELETONS)))

# Each of these links only the libraries that it needs, since loading them is much of a start.
PROGRAMS := $(addprefix $(BUILD)/,paddock paddock-host paddock-dns paddock-export)

all: $(PROGRAMS)

$(BUILD)/paddock: $(BUILD)/userspace/cli/main.o
$(BUILD)/paddock-host: $(BUILD)/userspace/cli/host/main.o
$(BUILD)/paddock-dns: $(BUILD)/userspace/resolver/main.o
$(BUILD)/paddock-export: $(BUILD)/userspace/export/main.o

$(PROGRAMS): $(ARCHIVE)
	$(CC) $(LDFLAGS) -o $@ $(filter %.o,$^) $(ARCHIVE) $(LDLIBS)

$(ARCHIVE): $(SOURCES:%.c=$(BUILD)/%.o)

%.a:
	@rm -f $@
	@$(AR) qcs $@ $^

$(BUILD)/%.o: %.c Makefile | $(SKELETONS)
	@mkdir -p $(@D)
	$(CC) $(BASE_CFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

# The profiles are embedded with .incbin, which the compiler does not report as a dependency.
$(BUILD)/userspace/policy/profile.o $(BUILD)/sanitized/userspace/policy/profile.o: \
	$(wildcard policy-schema/profiles/*.json)

$(BUILD)/bpf/%.bpf.o: bpf/%.bpf.c
	@mkdir -p $(@D)
	$(CLANG) $(BPF_CFLAGS) -MMD -MP -c -o $@ $<

$(BUILD)/bpf/%_bound.bpf.o: bpf/%.bpf.c
	@mkdir -p $(@D)
	$(CLANG) $(BPF_CFLAGS) -DFOLLOWS_BINDINGS=1 -MMD -MP -c -o $@ $<

# Linking drops the DWARF sections and keeps BTF.
$(BUILD)/generated/%.skel.h: $(BUILD)/bpf/%.bpf.o
	@mkdir -p $(@D)
	$(BPFTOOL) gen object $(BUILD)/bpf/$*.linked.o $<
	$(BPFTOOL) gen skeleton $(BUILD)/bpf/$*.linked.o name $*_bpf >$@

# Installs those sections of packages.txt, then makes the targets on every core.
define prepare
@make/install-packages build $(1)
+@$(MAKE) --silent $(if $(filter -j%,$(MAKEFLAGS)),,-j$(shell nproc)) --output-sync $(2)
endef

include make/tests.mk make/lint.mk make/hub.mk make/install.mk

clean:
	rm -rf $(BUILD)

.PHONY: all clean
.SECONDARY:
.DELETE_ON_ERROR:
-include $(shell find $(BUILD) -type f -name '*.d' 2>/dev/null)
