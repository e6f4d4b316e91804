/* What root keeps inside a sandbox: power over files and its own processes, none over the host. */
#pragma once

#include <linux/capability.h>

#define SANDBOX_CAPABILITIES                                                                       \
	(1ULL << CAP_CHOWN | 1ULL << CAP_DAC_OVERRIDE | 1ULL << CAP_FOWNER | 1ULL << CAP_FSETID |  \
	 1ULL << CAP_KILL | 1ULL << CAP_SETGID | 1ULL << CAP_SETUID | 1ULL << CAP_SETPCAP |        \
	 1ULL << CAP_SETFCAP | 1ULL << CAP_NET_BIND_SERVICE | 1ULL << CAP_SYS_CHROOT |             \
	 1ULL << CAP_AUDIT_WRITE)
