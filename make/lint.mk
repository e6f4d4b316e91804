# A stamp under $(LINTED) records each check that passed, so a rerun looks only at what changed.

LINTED := $(BUILD)/lint
CODE_FOLDERS := $(wildcard .ci bpf loader make packaging tests userspace vmlinux)
FIND_CODE := find $(CODE_FOLDERS) ! -path '*/node_modules/*'
C_FILES := $(shell $(FIND_CODE) -name '*.[ch]')
SCRIPTS := $(sort $(shell $(FIND_CODE) \( -name '*.bash' -o -name '*.bats' \); \
	grep -rlIE '^.!/.*\b(ba)?sh$$' $(CODE_FOLDERS) --exclude='*.*' --exclude-dir=node_modules))
TIDY_FLAGS = $(BASE_CFLAGS) -Itests

lint:
	$(call prepare,hub lint,--keep-going lint-checks)

lint-checks: $(C_FILES:%=$(LINTED)/%.format) $(SCRIPTS:%=$(LINTED)/%.shellcheck) \
	$(patsubst %,$(LINTED)/%.tidy,$(filter %.c,$(C_FILES)))

format:
	clang-format -i $(C_FILES)

$(LINTED)/%.format: % .clang-format
	@mkdir -p $(@D)
	clang-format --dry-run --Werror $<
	@touch $@

$(LINTED)/bpf/%.tidy: TIDY_FLAGS = $(BPF_CFLAGS)
$(LINTED)/%.tidy: % $(wildcard .clang-tidy */.clang-tidy) | $(SKELETONS)
	@mkdir -p $(@D)
	clang-tidy --quiet $< -- $(TIDY_FLAGS) -fno-caret-diagnostics
	@$(CLANG) $(TIDY_FLAGS) -MM -MP -MT $@ -MF $@.d $<
	@touch $@

$(LINTED)/%.shellcheck: % $(filter %.bash,$(SCRIPTS))
	@mkdir -p $(@D)
	shellcheck --external-sources --source-path=SCRIPTDIR $<
	@touch $@

.PHONY: lint lint-checks format
