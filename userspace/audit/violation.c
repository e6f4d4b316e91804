#include "audit/violation.h"

#include "audit/mask.h"
#include "base/paths.h"
#include "base/text.h"
#include "names.h"
#include "resolver/addresses.h"

static const struct operation_info operations[] = {
	[OP_READ] = {"read", OCSF_FILE, 2},
	[OP_WRITE] = {"write", OCSF_FILE, 3},
	[OP_CREATE] = {"create", OCSF_FILE, 1},
	[OP_REMOVE] = {"remove", OCSF_FILE, 4},
	[OP_RENAME] = {"rename", OCSF_FILE, 5},
	[OP_LINK] = {"link", OCSF_FILE, ACTIVITY_OTHER},
	[OP_TRUNCATE] = {"truncate", OCSF_FILE, 3},
	[OP_SET_ATTRIBUTES] = {"set-attributes", OCSF_FILE, 6},
	[OP_GET_ATTRIBUTES] = {"get-attributes", OCSF_FILE, 8},
	[OP_IOCTL] = {"ioctl", OCSF_FILE, ACTIVITY_OTHER},
	[OP_RECEIVE] = {"receive", OCSF_FILE, 14},
	[OP_WATCH] = {"watch", OCSF_FILE, ACTIVITY_OTHER},
	[OP_MOUNT] = {"mount", OCSF_FILE, 12},
	[OP_UNIX_CONNECT] = {"connect-unix", OCSF_FILE, 14},
	[OP_EXEC] = {"exec", OCSF_PROCESS, 1},
	[OP_SIGNAL] = {"signal", OCSF_PROCESS, ACTIVITY_OTHER},
	[OP_TRACE] = {"trace", OCSF_PROCESS, 3},
	[OP_ADJUST] = {"adjust", OCSF_PROCESS, ACTIVITY_OTHER},
	[OP_LEAVE] = {"leave", OCSF_PROCESS, 1},
	[OP_BPF] = {"bpf", OCSF_PROCESS, ACTIVITY_OTHER},
	[OP_KEYRING] = {"keyring", OCSF_PROCESS, ACTIVITY_OTHER},
	[OP_IPC] = {"ipc", OCSF_PROCESS, ACTIVITY_OTHER},
	[OP_BORROW_CREDENTIALS] = {"borrow-credentials", OCSF_PROCESS, ACTIVITY_OTHER},
	[OP_CAPABILITY] = {"capability", OCSF_PROCESS, ACTIVITY_OTHER},
	[OP_SOCKET] = {"socket", OCSF_NETWORK, 1},
	[OP_CONNECT] = {"connect", OCSF_NETWORK, 1},
	[OP_SEND] = {"send", OCSF_NETWORK, 6},
	[OP_ACCEPT] = {"accept", OCSF_NETWORK, 1},
	[OP_FIRST_BYTES] = {"request", OCSF_NETWORK, 6},
	[OP_RESOLVE] = {"resolve", OCSF_DNS, 1},
};

/* From programs of a later release, whose reports were still waiting after a downgrade. */
static const struct operation_info unknown_operation = {"unknown", OCSF_PROCESS, ACTIVITY_OTHER};

static const struct explanation policy_gone = {
	.rule = "a policy that has been replaced since",
	.source = "default",
};

char *address_text(const uint8_t address[16])
{
	union address copy;

	memcpy(&copy, address, sizeof(copy));
	return xstrdup(address_name(&copy).text);
}

/* The kernel lists components from the last to the first. */
static char *inner_path(const char *components, size_t size)
{
	char *path = xcalloc(size + 2, 1);

	path[0] = '/';
	for (size_t at = 0, length; at < size; at += length + 1) {
		length = strnlen(components + at, size - at - 1);
		char *slash = path + size - at - length - 1;

		*slash = '/';
		memcpy(slash + 1, components + at, length);
	}
	return path;
}

/* Falls back on the path within the filesystem, for one that is not in the mount table. */
static void file_names(const struct violation_context *context, uint32_t device, const char *inner,
		       struct strings *names)
{
	mounts_names(context->mounts, device, inner, names);
	if (!names->count)
		*PUSH(names) = xformat("[device %u:%u]%s", device >> MINOR_BITS,
				       device & ((1U << MINOR_BITS) - 1), inner);
}

static struct explanation explain_names(const struct violation_context *context,
					const struct report *report, const char *inner,
					const struct strings *names)
{
	AUTO_STRINGS far_names = {0};
	uint32_t access = report->access;

	FOR_EACH(name, names) {
		const char *rest = path_below(*name, context->temp_folder);

		if (!rest)
			continue;
		AUTO_STRINGS own = {0};
		*PUSH(&own) = xformat(OWN_TEMP_NAME "%s", rest);
		struct explanation why = explain_file(context->policy, &own, access);
		why.name = (size_t)(name - names->items);
		return why;
	}
	if (context->far_mounts)
		mounts_names(context->far_mounts, report->device, inner, &far_names);
	return explain_nested_file(context->policy, names, &far_names, access);
}

/* Files that hold secrets wherever they lie. Templates such as .env.example do not. */
static bool is_named_like_secret(const char *path)
{
	const char *name = basename(path), *ending = strrchr(name, '.') ?: "";

	if (equals(name, ".env") || starts_with(name, ".env."))
		return !equals(ending, ".example") && !equals(ending, ".sample");
	return equals(ending, ".pem") || equals(ending, ".key") || equals(ending, ".p12") ||
	       equals(name, ".npmrc") || equals(name, "id_rsa") || equals(name, "id_ed25519");
}

static void describe_file(const struct violation_context *context, const char *text,
			  struct violation *out)
{
	const struct report *report = out->report;
	AUTO_FREE char *inner = inner_path(text, report->target_size);
	AUTO_STRINGS names = {0};

	if (report->flags & REPORT_TRUNCATED) {
		out->target = xformat("...%s", inner);
		out->why.rule = report->reason == REASON_POLICY ? "a rule above this very long path"
								: out->why.rule;
		return;
	}
	file_names(context, report->device, inner, &names);
	if (report->reason == REASON_POLICY && context->policy && report->operation != OP_EXEC)
		out->why = explain_names(context, report, inner, &names);
	out->target = xstrdup(names.items[out->why.name]);
	out->why.credential |= report->operation == OP_READ && is_named_like_secret(out->target);
}

static char *masked_command(const char *typed, const struct strings *words, size_t first)
{
	AUTO_STRINGS shown = {0};

	strings_add(&shown, typed);
	for (size_t i = first; i < words->count; i++)
		strings_add(&shown, words->items[i]);
	return mask_words(shown.items, shown.count);
}

/* The detail holds the name that was typed, then the arguments if the kernel could read them. */
static bool describe_exec(const struct violation_context *context, const char *detail,
			  struct violation *out)
{
	AUTO_STRINGS words = {0};
	AUTO_BUFFER arguments = {0};
	size_t size = out->report->detail_size, first = 2;

	for (size_t at = 0; at < size; at += strlen(words.items[words.count - 1]) + 1)
		*PUSH(&words) = xstrndup(detail + at, size - at);
	const char *typed = words.count ? words.items[0] : out->target;

	/* A script's path follows its interpreter, and perhaps an option for that. */
	for (size_t i = 2; i < 4 && i < words.count && first == 2; i++)
		first = equals(words.items[i], typed) ? i + 1 : first;
	buffer_append(&arguments, "", 0);
	for (size_t i = first; i < words.count; i++)
		buffer_format(&arguments, i > first ? " %s" : "%s", words.items[i]);
	out->command = masked_command(typed, &words, first);
	if (!context->policy)
		return true;

	const char *known = words.count > 1 ? arguments.data : NULL;
	out->why = explain_program(context->policy, basename(typed), known);
	if (!out->why.rule || (!known && out->why.allowed))
		out->why = explain_program(context->policy, basename(out->target), known);
	if (!out->why.rule && !known)
		out->why = policy_gone;
	/* In audit mode a denied program runs on, and has been recorded already. */
	return out->why.rule && (!known || out->why.allowed);
}

static void describe_network(const struct violation_context *context, const char *text,
			     struct violation *out)
{
	const struct report *report = out->report;
	AUTO_FREE char *address = address_text(report->peer.address);

	if (report->target_size)
		out->host = xstrndup(text, report->target_size);
	const char *host = out->host ?: address;

	/* Through a proxy, the port that was judged is not the one that was connected to. */
	uint16_t port = report->operation == OP_FIRST_BYTES && report->number ? report->number
									      : report->peer.port;

	if (report->operation == OP_SOCKET || report->reason == REASON_FOREIGN_SOCKET)
		out->target = xformat("family %u, protocol %u", report->peer.family,
				      report->peer.protocol);
	else if (report->operation == OP_RESOLVE)
		out->target = xstrdup(host);
	else
		out->target = xformat(strchr(host, ':') ? "[%s]:%u" : "%s:%u", host, port);
	/* A look-up with a peer was allowed, but that answer was withheld. */
	if (report->operation == OP_RESOLVE && report->peer.family)
		host = address;
	if (report->reason == REASON_POLICY && context->policy)
		out->why = explain_host(context->policy, host, port);
}

static char *describe_other(const struct report *report, const char *text)
{
	switch (report->operation) {
	case OP_MOUNT:
		return xformat("%.*s filesystem", report->target_size, text);
	case OP_UNIX_CONNECT:
		return xformat("@%.*s", report->target_size, text);
	case OP_SIGNAL:
	case OP_TRACE:
	case OP_ADJUST:
		return report->number ? xformat("process %u", report->number)
				      : xstrdup("a process");
	case OP_IOCTL:
		return xformat("ioctl %#x", report->number);
	case OP_BPF:
		return xformat("bpf command %u", report->number);
	case OP_CAPABILITY:
		return xformat("capability %u", report->number);
	case OP_IPC:
		return xformat("System V object %u", report->number);
	case OP_RECEIVE:
		return xstrdup("a socket from outside");
	case OP_LEAVE:
		return xstrdup("another cgroup");
	case OP_KEYRING:
		return xstrdup("a kernel keyring");
	default:
		return xstrdup("the kernel");
	}
}

bool violation_describe(const struct violation_context *context, const struct report *report,
			const char *text, struct violation *out)
{
	const char *detail = text + report->target_size;
	bool known = report->operation < COUNT_OF(operations) && operations[report->operation].name;

	*out = (struct violation){
		.report = report,
		.operation = known ? &operations[report->operation] : &unknown_operation,
		.why = report->reason == REASON_POLICY ? policy_gone
						       : explain_guard(report->reason),
	};
	if (known && report->operation >= OP_SOCKET)
		describe_network(context, text, out);
	else if (report->device)
		describe_file(context, text, out);
	else
		out->target = describe_other(report, text);

	if (report->operation == OP_EXEC)
		return describe_exec(context, detail, out);
	if (report->detail_size) {
		AUTO_FREE char *inner = inner_path(detail, report->detail_size);
		AUTO_STRINGS names = {0};

		file_names(context, report->detail_device, inner, &names);
		out->program = xstrdup(names.items[0]);
	}
	return true;
}

void violation_clear(struct violation *violation)
{
	free(violation->target);
	free(violation->host);
	free(violation->program);
	free(violation->command);
}
