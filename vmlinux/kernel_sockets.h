/* Part of vmlinux.h. */
#pragma once

#define AF_UNIX 1
#define AF_INET 2
#define AF_INET6 10
#define AF_NETLINK 16

struct sock_common {
	unsigned short skc_family;
} RELOCATED;

struct sock_cgroup_data {
	struct cgroup *cgroup;
} RELOCATED;

struct sock {
	struct sock_common __sk_common;
	struct sock_cgroup_data sk_cgrp_data;
} RELOCATED;

struct socket {
	struct sock *sk;
} RELOCATED;

struct unix_address {
	int len;
	struct sockaddr_un {
		char sun_path[108];
	} RELOCATED name[1];
} RELOCATED;

struct unix_sock {
	struct unix_address *addr;
	struct path path;
} RELOCATED;
