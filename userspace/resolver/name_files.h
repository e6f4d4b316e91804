/* The hosts file and resolv.conf, as a sandbox with the root folder `root_fd` sees them. */
#pragma once

#include "address.h"
#include "base/memory.h"

/* `name` is in lower case, with no final dot. */
typedef void hosts_visitor(void *context, const char *name, const union address *address);

/* A missing file is an empty one. So is one that not every user may read. */
int hosts_file_read(int root_fd, hosts_visitor *visit, void *context);
/* The domains that a program's resolver tries after a name. */
void search_domains_read(int root_fd, struct strings *domains);
/* Fills in up to MAXNS servers, and returns their number. */
size_t name_servers_read(int root_fd, union address *servers);
