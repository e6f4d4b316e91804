/* A host that is read and written out again reads the same. */
#include "base/cleanup.h"
#include "base/memory.h"
#include "base/text.h"
#include "policy/domain.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_FREE char *text = xstrndup((const char *)data, size);
	AUTO_FREE char *proxy = proxy_from_url(text);
	struct domain first, second;

	if (proxy && (domain_read(proxy, false, &first) || !first.port))
		abort();
	if (domain_read(text, size % 2, &first))
		return 0;
	AUTO_FREE char *again = xformat(strchr(first.host, ':') ? "[%s]" : "%s", first.host);
	if (domain_read(again, size % 2, &second) || !equals(first.host, second.host))
		abort();
	return 0;
}
