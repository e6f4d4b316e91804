# paddock-export is a program of its own because these libraries are slow to load.

EXPORT_LDLIBS = $(shell pkg-config --libs libcurl libmicrohttpd)

all: $(BUILD)/paddock-export

$(BUILD)/paddock-export: $(BUILD)/userspace/export/main.o $(ARCHIVE)
	$(CC) $(LDFLAGS) -o $@ $^ $(LDLIBS) $(EXPORT_LDLIBS)

$(BUILD)/tests/unit/export_test: LDLIBS += $(EXPORT_LDLIBS)
$(BUILD)/tests/unit/trail_pulse_test: LDLIBS += \
	-Wl,--wrap=clock_milliseconds,--wrap=settings_refresh,--wrap=live_follow_settings
