#include <arpa/inet.h>

#include "base/text.h"
#include "hub/accounts.h"
#include "hub/bounds.h"
#include "hub/request.h"

#define KEY_HEADER "Paddock-Key"

static const char *cookie_name(const struct request *request)
{
	return request->hub->tls ? "__Host-paddock" : "paddock";
}

static const char *cookie_of(const struct request *request)
{
	return MHD_lookup_connection_value(request->connection, MHD_COOKIE_KIND,
					   cookie_name(request))
		       ?: "";
}

static void set_cookie(struct request *request, const char *value, int64_t life)
{
	AUTO_FREE char *cookie = xformat("%s=%s; Path=/; Max-Age=%d; HttpOnly; SameSite=Strict%s",
					 cookie_name(request), value, (int)(life / SECOND),
					 request->hub->tls ? "; Secure" : "");

	MHD_add_response_header(request->response, MHD_HTTP_HEADER_SET_COOKIE, cookie);
}

/* One sender has all of 127.0.0.0/8, or a whole IPv6 network, to choose an address from. */
static void name_sender(const struct request *request, char text[INET6_ADDRSTRLEN])
{
	const struct sockaddr *sender =
		MHD_get_connection_info(request->connection, MHD_CONNECTION_INFO_CLIENT_ADDRESS)
			->client_addr;
	struct in6_addr address = {.s6_addr = {[10] = 0xff, [11] = 0xff}};

	if (sender->sa_family == AF_INET)
		address.s6_addr32[3] = ((const struct sockaddr_in *)sender)->sin_addr.s_addr;
	else
		address = ((const struct sockaddr_in6 *)sender)->sin6_addr;
	if (!IN6_IS_ADDR_V4MAPPED(&address) || address.s6_addr[12] == IN_LOOPBACKNET)
		address.s6_addr32[2] = address.s6_addr32[3] = 0;
	inet_ntop(AF_INET6, &address, text, INET6_ADDRSTRLEN);
}

int serve_login(struct request *request)
{
	AUTO_JSON *form = cJSON_ParseWithLength(request->body.data, request->body.size);
	AUTO_JSON *answer = cJSON_CreateObject();
	AUTO_FREE char *cookie = NULL, *key = NULL;
	const char *user = json_text(form, "user"), *password = json_text(form, "password");
	char sender[INET6_ADDRSTRLEN];

	if (!user || !password)
		return fail(-EBADMSG, "a login needs a user and a password");
	name_sender(request, sender);
	int err = session_open(hub_db(request->hub), sender, user, password, &cookie, &key);
	if (err == -EUSERS)
		return fail(err, "too many attempts; wait a minute");
	if (err)
		return err == -EACCES ? fail(err, "wrong user or password") : err;
	cJSON_AddStringToObject(answer, "key", key);
	reply_json(request, MHD_HTTP_OK, answer);
	set_cookie(request, cookie, SESSION_LIFE);
	return 0;
}

int serve_logout(struct request *request)
{
	AUTO_JSON *answer = cJSON_CreateObject();
	int err = session_close(hub_db(request->hub), cookie_of(request),
				request_header(request, KEY_HEADER));

	if (err)
		return err;
	reply_json(request, MHD_HTTP_OK, answer);
	set_cookie(request, "", 0);
	return 0;
}

int page_session(struct request *request, cJSON *page)
{
	cJSON_AddStringToObject(page, "user", request->name);
	return 0;
}

int admit_user(struct request *request)
{
	int err = session_identify(hub_db(request->hub), cookie_of(request),
				   request_header(request, KEY_HEADER), &request->name);

	return err == -EACCES ? fail(err, "log in first") : err;
}

int admit_host(struct request *request)
{
	const char *header = request_header(request, MHD_HTTP_HEADER_AUTHORIZATION);
	size_t skip = strlen("Bearer ");
	int err = strncasecmp(header, "Bearer ", skip)
			  ? -EACCES
			  : host_identify(hub_db(request->hub), header + skip, &request->name);

	return err == -EACCES
		       ? fail(err, "no host has this token; make one with `paddock-hub add-host`")
		       : err;
}
