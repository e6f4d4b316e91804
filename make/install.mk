# Installation, the Debian package, and the tests that need them. See docs/fleet.md.

PREFIX ?= /usr/local
UNITDIR ?= $(PREFIX)/lib/systemd/system
MAINTAINER ?= paddock maintainers <paddock@example.org>
# The hub is installed if `make hub` has built it.
INSTALLED_PROGRAMS ?= $(PROGRAMS) $(wildcard $(BUILD)/paddock-hub)
DEST = $(DESTDIR)$(PREFIX)

# $(call install_filled,MODE,FILE,FOLDER) installs a file that names the prefix.
define install_filled
install -D -m $(1) -t '$(3)' $(2)
sed -i 's|@BINDIR@|$(PREFIX)/bin|g; s|@LIBDIR@|$(PREFIX)/lib/paddock|g' '$(3)/$(notdir $(2))'
endef

install: $(INSTALLED_PROGRAMS)
	install -D -t '$(DEST)/bin' $^
	$(call install_filled,644,packaging/systemd/paddock.service,$(DESTDIR)$(UNITDIR))
	$(call install_filled,755,packaging/containers/runc,$(DEST)/lib/paddock)
	$(call install_filled,644,packaging/containers/paddock.json,$(DEST)/share/paddock/hooks.d)
	$(call install_filled,755,packaging/shim/paddock-shim,$(DEST)/lib/paddock)
	$(call install_filled,644,packaging/shim/shims.sh,$(DEST)/share/paddock)
	install -d '$(DEST)/lib/paddock/shims'
	ln -sfn ../paddock-shim '$(DEST)/lib/paddock/shims/claude'
	install -D -m 644 packaging/completion.bash '$(DEST)/share/bash-completion/completions/paddock'
	install -D -m 644 -t '$(DEST)/share/paddock' policy-schema/*.json packaging/prometheus/*
	install -D -m 644 -t '$(DEST)/share/paddock/examples' policy-schema/examples/*
	install -D -m 644 -t '$(DEST)/share/doc/paddock' $(wildcard README.md docs/*.md)
	umask 022 && packaging/write-manuals '$(DEST)/share/man/man1' $^

deb:
	$(call prepare,deb,$(BUILD)/paddock.deb)

$(BUILD)/paddock.deb: $(PROGRAMS) make/install.mk \
		$(shell find packaging docs policy-schema -type f)
	rm -rf $(BUILD)/deb
	+$(MAKE) --silent install DESTDIR=$(BUILD)/deb/debian/paddock PREFIX=/usr \
		UNITDIR=/lib/systemd/system INSTALLED_PROGRAMS='$(PROGRAMS)'
	packaging/debian/pack $(BUILD)/deb $(VERSION) '$(MAINTAINER)' $@

$(BUILD)/from-clone: $(PROGRAMS) make/install.mk
	tests/fleet/install-from-clone '$(abspath $@)'

fleet-programs: all $(TOOLS) $(BUILD)/paddock.deb $(BUILD)/from-clone

test-fleet:
	$(call prepare,hub deb guest workload test fleet,fleet-programs)
	@$(RUN_TESTS) fleet

$(BUILD)/images/tiny.tar: $(PROGRAMS) make/install.mk tests/cluster/make-images $(shell find packaging -type f)
	rm -rf $(@D)
	+$(MAKE) --silent install DESTDIR=$(@D)/paddock PREFIX=/opt/paddock INSTALLED_PROGRAMS='$(PROGRAMS)'
	tests/cluster/make-images '$(abspath $(@D))'

test-cluster:
	$(call prepare,guest workload test fleet cluster,all $(TOOLS) $(BUILD)/images/tiny.tar)
	@$(RUN_TESTS) cluster

.PHONY: install deb fleet-programs test-fleet test-cluster
