#pragma once

#include "base/cleanup.h"

struct server_options {
	const char *database;
	const char *listen; /* ADDRESS:PORT */
	const char *certificate, *key;
};

struct server;

/* Refuses to listen beyond loopback without a certificate. */
int server_start(const struct server_options *options, struct server **out);
const char *server_url(const struct server *server);
void server_free(struct server *server);
DEFINE_AUTO(server)
