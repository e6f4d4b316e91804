/* The patterns of a rule that names hosts. Their input is "host:port". */
#include "base/text.h"
#include "policy/builder.h"
#include "policy/domain.h"

static void note_port(struct policy *policy, uint16_t port)
{
	*PUSH(&policy->ports) = port;
}

static void append_name_glob(struct buffer *glob, const char *name, bool deny)
{
	if (equals(name, "*")) {
		/* An address has no letter, or more than one colon. */
		buffer_format(glob, "%s", deny ? "**" : "{^:}[a-z_-]{^:}");
		return;
	}
	for (const char *at = name; *at; at++) {
		if (*at != '*')
			buffer_append(glob, at, 1);
		else
			buffer_format(glob, "%s", at == name && at[1] == '.' ? "{^:}" : "{^.:}");
	}
}

static uint32_t marks_of(const struct builder *builder, const struct rule *rule, const char *host)
{
	bool fixed = rule->scope == SCOPE_PROFILE || rule->scope == SCOPE_MANAGED;

	if (rule->kind == KIND_DENY_HOST)
		return MARK_HOST_DENY | (equals(host, "*") ? 0 : MARK_HOST_NAMED) |
		       managed_deny_mark(builder, rule);
	if (rule->flags & RULE_CLIENT)
		return fixed ? MARKS_CLIENT : MARK_CLIENT;
	return MARK_HOST_ALLOW;
}

static void add_domain(struct builder *builder, const struct rule *rule,
		       const struct domain *domain)
{
	bool deny = rule->kind == KIND_DENY_HOST, wild = strchr(domain->host, '*');
	AUTO_BUFFER tail = {0};

	if (wild)
		append_name_glob(&tail, domain->host, deny);
	if (domain->port) {
		buffer_format(&tail, ":%u", domain->port);
		note_port(builder->policy, domain->port);
	} else {
		buffer_format(&tail, ":{0-9}");
	}
	if (domain->is_address)
		strings_add(&builder->policy->addresses, domain->host);
	add_pattern(builder, rule, INPUT_HOST,
		    (struct effect){.marks = marks_of(builder, rule, domain->host)},
		    wild ? "" : domain->host, tail.data);
}

static void choose_proxy(struct builder *builder, struct rule *rule, const struct domain *domain)
{
	if (builder->switches[KIND_PROXY]) {
		override_rule(builder, rule, builder->switches[KIND_PROXY]);
		return;
	}
	builder->switches[KIND_PROXY] = rule_number(builder, rule);
	builder->policy->proxy = builder_keep(builder, xstrdup(domain->host));
	builder->policy->proxy_port = domain->port;
	rule->note = "the domain lists still apply to what goes through it";
}

void add_host_rule(struct builder *builder, struct rule *rule)
{
	struct domain domain;

	if (rule->flags & RULE_CLIENT && !builder->inputs->request->has_client) {
		rule_settle(rule, FATE_NOT_APPLICABLE,
			    "counts only when the command is Claude Code");
		return;
	}
	/* Whoever made the rule has checked its value. */
	(void)domain_read(rule->value, rule->kind == KIND_DENY_HOST, &domain);
	if (rule->kind == KIND_PROXY) {
		choose_proxy(builder, rule, &domain);
		return;
	}
	add_domain(builder, rule, &domain);
	if (domain.is_ambiguous && domain_read_with_port(rule->value, &domain) == 0)
		add_domain(builder, rule, &domain);
}
