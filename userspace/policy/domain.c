#include "policy/domain.h"

#include <arpa/inet.h>
#include <ctype.h>

#include "base/cleanup.h"
#include "base/memory.h"
#include "base/text.h"

#define DIGITS "0123456789"

const char *const proxy_variables[] = {"https_proxy", "HTTPS_PROXY", "http_proxy", "HTTP_PROXY",
				       NULL};

static bool is_number(const char *text)
{
	return *text && !text[strspn(text, DIGITS)];
}

static int read_port(const char *text, uint16_t *port)
{
	unsigned long number = strtoul(text, NULL, 10);

	if (!is_number(text) || *text == '0' || number > UINT16_MAX)
		return fail(-EINVAL, "a port is a number from 1 to 65535, with no leading zero");
	*port = (uint16_t)number;
	return 0;
}

static int read_ipv6(const char *text, size_t length, struct domain *domain)
{
	AUTO_FREE char *bare = xstrndup(text, length);
	struct in6_addr address;

	if (inet_pton(AF_INET6, bare, &address) != 1)
		return fail(-EINVAL, "not an IPv6 address; write [::1] or [::1]:443");
	if (IN6_IS_ADDR_V4MAPPED(&address))
		inet_ntop(AF_INET, &address.s6_addr[12], domain->host, sizeof(domain->host));
	else
		inet_ntop(AF_INET6, &address, domain->host, sizeof(domain->host));
	domain->is_address = true;
	return 0;
}

static int check_name(const char *name, bool deny)
{
	const char *dot = strrchr(name, '.'), *star = strrchr(name, '*');

	for (const char *at = name; *at; at++) {
		if (!isascii((unsigned char)*at))
			return fail(-EINVAL, "write an international name in its xn-- form");
		if (!isalnum((unsigned char)*at) && !strchr("._-*", *at))
			return fail(-EINVAL, "a host name has only letters, digits and ._-");
	}
	if (*name == '.' && name[1])
		return fail(-EINVAL, "for the subdomains, write \"*%s\"", name);
	if (!*name || strstr(name, "..") || (dot && !dot[1]))
		return fail(-EINVAL, "not a host name");
	if (is_number(dot ? dot + 1 : name) || (star && dot && !name[strspn(name, DIGITS ".*")]))
		return fail(-EINVAL, "not an address; list each in full, with no wildcard");
	if (star && !deny && !equals(name, "*") && (star != name || name[1] != '.'))
		return fail(-EINVAL, "a grant takes a wildcard only as in \"*.example.com\"");
	return 0;
}

static int read_host(const char *text, size_t length, bool deny, struct domain *domain)
{
	struct in_addr address;

	length -= length && text[length - 1] == '.';
	if (length > MAX_HOST_BYTES)
		return fail(-EINVAL, "a host name has at most %d bytes", MAX_HOST_BYTES);
	for (size_t i = 0; i < length; i++)
		domain->host[i] = (char)tolower((unsigned char)text[i]);
	/* inet_aton() takes the short and hexadecimal forms too, as resolvers do. */
	if (strpbrk(domain->host, " \t\n\v\f\r") || !inet_aton(domain->host, &address))
		return check_name(domain->host, deny);
	inet_ntop(AF_INET, &address, domain->host, sizeof(domain->host));
	domain->is_address = true;
	return 0;
}

int domain_read_with_port(const char *text, struct domain *domain)
{
	const char *colon = strrchr(text, ':');

	*domain = (struct domain){0};
	if (!colon)
		return fail(-EINVAL, "has no port");
	return read_ipv6(text, (size_t)(colon - text), domain)
		       ?: read_port(colon + 1, &domain->port);
}

int domain_read(const char *text, bool deny, struct domain *domain)
{
	const char *scheme_end = strstr(text, "://"), *colon = strchrnul(text, ':');
	const char *slash = strchr(text, '/'), *bracket = strchr(text, ']');

	*domain = (struct domain){0};
	if (slash && !scheme_end && is_number(slash + 1))
		return fail(-EINVAL, "address ranges are not supported; list each address");
	if (slash) {
		const char *host = scheme_end ? scheme_end + 3 : text;

		return fail(-EINVAL, "a URL is not a domain; write \"%.*s\"",
			    (int)strcspn(host, "/?#"), host);
	}
	if (*text == '[' && bracket && (!bracket[1] || bracket[1] == ':'))
		return read_ipv6(text + 1, (size_t)(bracket - text - 1), domain)
			       ?: bracket[1] ? read_port(bracket + 2, &domain->port)
					     : 0;
	if (*colon && strchr(colon + 1, ':')) {
		if (!deny || read_ipv6(text, strlen(text), domain))
			return domain_read_with_port(text, domain);
		domain->is_ambiguous = true;
		return 0;
	}
	return read_host(text, (size_t)(colon - text), deny, domain)
		       ?: *colon ? read_port(colon + 1, &domain->port)
				 : 0;
}

char *host_from_url(const char *url)
{
	const char *scheme_end = strstr(url, "://"), *start = scheme_end ? scheme_end + 3 : url;
	AUTO_FREE char *authority = xstrndup(start, strcspn(start, "/"));
	const char *at = strrchr(authority, '@'), *host = at ? at + 1 : authority;
	bool tls = strncasecmp(url, "https://", 8) == 0;
	struct domain domain;

	if ((scheme_end && !tls && strncasecmp(url, "http://", 7) != 0) || strchr(host, '*') ||
	    domain_read(host, false, &domain)) {
		set_error("not the URL of one HTTP host, so nothing is granted");
		return NULL;
	}
	return domain.port ? xstrdup(host) : xformat("%s:%d", host, tls ? 443 : 80);
}

char *proxy_from_url(const char *url)
{
	char *proxy = host_from_url(url);

	if (!proxy)
		set_error("not the URL of an HTTP proxy, so no proxy is granted");
	return proxy;
}
