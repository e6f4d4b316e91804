/* Part of vmlinux.h. */
#pragma once

#define PTRACE_MODE_NOAUDIT 0x04
#define CAP_OPT_NOAUDIT 0x02
#define PF_DUMPCORE 0x200

enum key_need_perm {
	KEY_NEED_SEARCH = 4,
};

struct kernfs_node {
	__u64 id;
	struct kernfs_node *parent;
	const char *name;
	void *priv;
	unsigned short mode;
} RELOCATED;

struct kernfs_node___6_15 {
	struct kernfs_node *__parent;
} RELOCATED;

struct cgroup {
	struct kernfs_node *kn;
	struct cgroup_root *root;
	int level;
} RELOCATED;

struct css_set {
	struct cgroup *dfl_cgrp;
} RELOCATED;

struct user_namespace {
	int level;
} RELOCATED;

struct cred {
	struct user_namespace *user_ns;
	struct {
	} cap_effective, cap_permitted, cap_bset; /* 64 bits, whose type differs between kernels */
} RELOCATED;

struct hlist_node {
	struct hlist_node *next;
} RELOCATED;

struct hlist_head {
	struct hlist_node *first;
} RELOCATED;

struct upid {
	int nr;
} RELOCATED;

struct pid {
	unsigned int level;
	struct hlist_head tasks[1];
	struct upid numbers[1];
} RELOCATED;

struct mm_struct {
	struct file *exe_file;
} RELOCATED;

struct task_struct {
	unsigned int flags;
	int pid;
	int tgid;
	__u64 start_time;
	char comm[16];
	struct task_struct *real_parent;
	struct task_struct *group_leader;
	const struct cred *real_cred;
	const struct cred *cred;
	struct css_set *cgroups;
	struct files_struct *files;
	struct mm_struct *mm;
	struct pid *thread_pid;
	struct hlist_node pid_links[1];
} RELOCATED;

struct kern_ipc_perm {
	int id;
} RELOCATED;

struct pt_regs___x86 {
	unsigned long orig_ax;
} RELOCATED;

struct pt_regs___arm64 {
	int syscallno;
} RELOCATED;
