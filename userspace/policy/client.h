/* What `paddock run` and the policy must agree on, for Claude Code and for package caches. */
#pragma once

#include "policy/policy.h"

#define CLIENT_PROFILE "claude-code"
#define HANDED_SETTINGS "/paddock-settings.json" /* in the private TMPDIR */
#define API_VARIABLE "ANTHROPIC_BASE_URL"

/* Where a project's sandboxes keep package caches. Nothing outside them uses it. */
NEVER_NULL char *cache_folder(const char *home, const char *cwd);
