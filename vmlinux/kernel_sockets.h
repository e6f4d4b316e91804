/* Part of vmlinux.h. */
#pragma once

#define AF_UNIX 1
#define AF_INET 2
#define AF_INET6 10
#define AF_NETLINK 16
#define SOCK_STREAM 1
#define SOCK_DGRAM 2
#define NETLINK_ROUTE 0
#define NETLINK_SOCK_DIAG 4
#define MSG_FASTOPEN 0x20000000
#define LOOPBACK_IFINDEX 1

struct net {
	__u64 net_cookie;
} RELOCATED;

typedef struct {
	struct net *net;
} RELOCATED possible_net_t;

struct msghdr {
	void *msg_name;
	unsigned int msg_flags;
} RELOCATED;

struct sock_common {
	unsigned short skc_family;
	possible_net_t skc_net;
} RELOCATED;

struct sock_cgroup_data {
	struct cgroup *cgroup;
} RELOCATED;

struct sock {
	struct sock_common __sk_common;
	struct sock_cgroup_data sk_cgrp_data;
	__u8 sk_kern_sock : 1;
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
