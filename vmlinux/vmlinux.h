/*
 * The kernel types that the programs read, with only the fields that they use. libbpf finds each
 * field's real offset at load time (CO-RE), so order and omissions do not matter.
 */
#pragma once

#include <linux/bpf.h>
#include <linux/errno.h>
#include <linux/types.h>

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>
#include <bpf/bpf_tracing.h>

#define RELOCATED __attribute__((preserve_access_index))

#include "kernel_files.h"
#include "kernel_sockets.h"
#include "kernel_tasks.h"
#include "wire.h"
