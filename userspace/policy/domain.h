/* Entries of the domain lists, and proxy addresses. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define MAX_HOST_BYTES 253

struct domain {
	char host[MAX_HOST_BYTES + 1]; /* as policy_host() takes it, but a name may hold stars */
	uint16_t port;                 /* 0 for all */
	bool is_address;
	bool is_ambiguous; /* IPv6 with no brackets, whose last group may be a port */
};

/* A deny may take forms that would be too loose for a grant. Messages name no file. */
int domain_read(const char *text, bool deny, struct domain *domain);
/* Reads an ambiguous entry as an address and a port. */
int domain_read_with_port(const char *text, struct domain *domain);

/* "HOST:PORT" for domain_read(), with no user or password. NULL and a message if there is none. */
char *host_from_url(const char *url);
char *proxy_from_url(const char *url);
/* In the order that Claude Code tries them, ending with NULL. */
extern const char *const proxy_variables[];
