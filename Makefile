BUILD ?= build
CLANG ?= clang
BPFTOOL ?= $(shell PATH="$$PATH:/usr/sbin:/sbin" command -v bpftool)
VERSION := 0.1.0

LIBRARIES := libbpf libelf zlib libcjson libsystemd libsodium libcares ldns
INCLUDES := -Ibpf -Iloader -Iuserspace -I$(BUILD)/generated
WARNINGS := -Wall -Wextra -Werror
CFLAGS ?= -O2 -g -D_FORTIFY_SOURCE=2 -fstack-protector-strong
ALL_CFLAGS = -std=gnu11 -D_GNU_SOURCE -DPADDOCK_VERSION='"$(VERSION)"' $(WARNINGS) $(INCLUDES) $(CFLAGS)
LDLIBS = -Wl,--as-needed $(shell pkg-config --libs $(LIBRARIES))
BPF_CFLAGS = -target bpf -mcpu=v3 -std=gnu11 -O2 -g $(WARNINGS) -Ibpf -Ivmlinux \
	-idirafter /usr/include/$(shell $(CC) -print-multiarch)

SOURCES := $(wildcard loader/*.c userspace/*/*.c)
OBJECTS := $(SOURCES:%.c=$(BUILD)/%.o)
SKELETONS := $(patsubst bpf/%.bpf.c,$(BUILD)/generated/%.skel.h,$(wildcard bpf/*.bpf.c))

all: $(BUILD)/paddock

$(BUILD)/paddock: $(OBJECTS)
	$(CC) $(LDFLAGS) -o $@ $^ $(LDLIBS)

$(BUILD)/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(ALL_CFLAGS) -MMD -MP -c -o $@ $<

$(filter $(BUILD)/loader/%,$(OBJECTS)): | $(SKELETONS)

$(BUILD)/bpf/%.bpf.o: bpf/%.bpf.c
	@mkdir -p $(@D)
	$(CLANG) $(BPF_CFLAGS) -MMD -MP -c -o $@ $<

# Linking drops the DWARF sections and keeps BTF.
$(BUILD)/generated/%.skel.h: $(BUILD)/bpf/%.bpf.o
	@mkdir -p $(@D)
	$(BPFTOOL) gen object $(BUILD)/bpf/$*.linked.o $<
	$(BPFTOOL) gen skeleton $(BUILD)/bpf/$*.linked.o name $*_bpf >$@

clean:
	rm -rf $(BUILD)

.PHONY: all clean
.SECONDARY:
.DELETE_ON_ERROR:
-include $(shell find $(BUILD) -name '*.d' 2>/dev/null)
