/* PLACEHOLDER: replace the whole file. */
#include "sandbox/network.h"
#pragma GCC diagnostic ignored "-Wunused-parameter"
int network_start(sd_event *loop, struct enforcer *enforcer, struct network **out) { return 0; }
void network_free(struct network *network) {}
int network_join(struct network *network, const struct member_setup *setup, struct network_member **out) { *out = (void *)1; return 0; }
int network_prepare(struct network_member *member, const struct policy *policy, uint32_t table) { return 0; }
void network_commit(struct network_member *member) {}
void network_react(struct network_member *member, const struct report *report) {}
void network_leave(struct network_member *member, bool ended) {}
