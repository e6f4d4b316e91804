# paddock-hub, which `make` leaves out, so that a host needs none of its libraries. See docs/hub.md.

CHART_JS ?= /usr/share/javascript/chart.js/chart.min.js
CHART_JS_TERMS ?= /usr/share/doc/libjs-chart.js/copyright
HUB_SOURCES := $(filter-out %/main.c,$(wildcard userspace/hub/*.c))
HUB_LIBRARIES := libmicrohttpd sqlite3 libpq libcjson libsodium zlib
HUB_LDLIBS = -pthread $(shell pkg-config --libs $(HUB_LIBRARIES))
HUB_CFLAGS = $(shell pkg-config --cflags libpq) -DCHART_JS='"$(CHART_JS)"'
HUB_CHECKS := $(filter $(BUILD)/tests/unit/hub_% $(BUILD)/tests/fuzz/hub_%,$(UNIT_TESTS) $(FUZZERS))
HUB_ASSETS := $(wildcard userspace/hub/web/*)
FLEET := $(BUILD)/tests/hub/fleet

$(foreach tree,$(BUILD) $(CHECKED) $(LINTED),$(tree)/userspace/hub/%): INCLUDES += $(HUB_CFLAGS)
$(BUILD)/userspace/hub/assets.o $(CHECKED)/userspace/hub/assets.o: $(HUB_ASSETS) $(wildcard $(CHART_JS))

$(BUILD)/libhub.a: $(HUB_SOURCES:%.c=$(BUILD)/%.o)
$(CHECKED)/libhub.a: $(HUB_SOURCES:%.c=$(CHECKED)/%.o)

$(BUILD)/paddock-hub: $(BUILD)/userspace/hub/main.o $(BUILD)/libhub.a $(ARCHIVE)
	$(CC) $(LDFLAGS) -o $@ $^ $(HUB_LDLIBS)

$(FLEET): $(FLEET).o $(BUILD)/tests/hub/simulated.o $(BUILD)/libhub.a $(ARCHIVE)
	$(CC) $(LDFLAGS) -o $@ $^ $(HUB_LDLIBS) -lcurl

$(HUB_CHECKS): $(CHECKED)/libhub.a
$(HUB_CHECKS): LDLIBS += $(CHECKED)/libhub.a $(CHECKED)/libpaddock.a $(HUB_LDLIBS)

# The linters and the browser driver. Node.js from elsewhere conflicts with Debian's.
NODE_TOOLS := tests/hub/node_modules/.package-lock.json
$(NODE_TOOLS): tests/hub/package-lock.json
	@command -v npm >/dev/null || make/install-packages node
	cd tests/hub && npm ci --silent --ignore-scripts --no-audit --no-fund

JS_FILES := $(wildcard userspace/hub/web/*.js tests/hub/*.js tests/hub/*.ts)
PRETTIER := tests/hub/node_modules/.bin/prettier --print-width 120 --log-level warn

format: format-web
format-web: $(NODE_TOOLS)
	$(PRETTIER) --write $(JS_FILES)

$(LINTED)/web: $(NODE_TOOLS) $(JS_FILES) tests/hub/tsconfig.json
	@mkdir -p $(@D)
	$(PRETTIER) --check $(JS_FILES)
	tests/hub/node_modules/.bin/eslint --config tests/hub/eslint.config.js userspace/hub tests/hub
	tests/hub/node_modules/.bin/tsc --project tests/hub
	@touch $@

lint-checks: $(LINTED)/web
native-programs: $(BUILD)/paddock-hub $(FLEET) $(NODE_TOOLS)

hub:
	$(call prepare,hub,$(BUILD)/paddock-hub)

install-hub: $(BUILD)/paddock-hub
	install -D -t '$(DEST)/bin' $<
	$(call install_filled,644,packaging/hub/paddock-hub.service,$(DESTDIR)$(UNITDIR))
	install -D -m 644 packaging/hub/sysusers.conf '$(DEST)/lib/sysusers.d/paddock-hub.conf'
	install -D -m 644 -t '$(DEST)/share/doc/paddock-hub' docs/hub.md docs/dashboard.png
	umask 022 && packaging/write-manuals '$(DEST)/share/man/man1' $<

deb-hub:
	$(call prepare,hub deb,$(BUILD)/paddock-hub.deb)

HUB_PACKED := $(BUILD)/hub-deb/debian/paddock-hub
$(BUILD)/paddock-hub.deb: $(BUILD)/paddock-hub make/hub.mk docs/hub.md $(shell find packaging -type f)
	rm -rf $(BUILD)/hub-deb
	+$(MAKE) --silent install-hub DESTDIR=$(HUB_PACKED) PREFIX=/usr UNITDIR=/lib/systemd/system
	install -D -m 644 packaging/hub/default $(HUB_PACKED)/etc/default/paddock-hub
	install -m 644 $(CHART_JS_TERMS) $(HUB_PACKED)/usr/share/doc/paddock-hub/copyright.chart.js
	packaging/debian/pack $(BUILD)/hub-deb $(VERSION) '$(MAINTAINER)' $@ packaging/hub

fleet-programs: $(BUILD)/paddock-hub.deb

# The published schema is in no package, so OCSF names a checkout of it.
test-ocsf:
	$(call prepare,hub workload test,all $(BUILD)/paddock-hub $(BUILD)/tests/tools/sample-log)
	@BUILD='$(abspath $(BUILD))' tests/ocsf/check '$(OCSF)'

demo-hub:
	$(call prepare,hub guest workload,all $(BUILD)/paddock-hub)
	@BUILD='$(abspath $(BUILD))' tests/hub/demo

bench-hub:
	$(call prepare,hub workload test,$(BUILD)/paddock-hub $(FLEET))
	@BUILD='$(abspath $(BUILD))' tests/hub/bench

.PHONY: format-web hub install-hub deb-hub test-ocsf demo-hub bench-hub
