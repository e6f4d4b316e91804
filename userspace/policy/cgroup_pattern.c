#include "policy/cgroup_pattern.h"

#include <string.h>

#include "base/error.h"

/* Without a star, the head and the tail are both the whole name. */
struct name {
	const char *text;
	size_t length, head, tail;
};

/* Takes the "/name" at the front of the pattern. */
static struct name take_name(const char **pattern)
{
	struct name name = {.text = *pattern + 1};

	name.length = strcspn(name.text, "/");
	name.head = strcspn(name.text, "/*");
	name.tail = name.head < name.length ? name.length - name.head - 1 : name.length;
	*pattern = name.text + name.length;
	return name;
}

static bool has_star(struct name name)
{
	return name.head < name.length;
}

static bool ends_agree(struct name a, struct name b, size_t head, size_t tail)
{
	return memcmp(a.text, b.text, head) == 0 &&
	       memcmp(a.text + a.length - tail, b.text + b.length - tail, tail) == 0;
}

/* A star in `inner` is a byte like any other, which only the star of `outer` can match. */
static bool name_covers(struct name outer, struct name inner)
{
	return (has_star(outer) ? inner.length + 1 >= outer.length
				: inner.length == outer.length) &&
	       ends_agree(outer, inner, outer.head, outer.tail);
}

static bool names_meet(struct name a, struct name b)
{
	if (!has_star(a) || !has_star(b))
		return name_covers(a, b) || name_covers(b, a);
	return ends_agree(a, b, a.head < b.head ? a.head : b.head,
			  a.tail < b.tail ? a.tail : b.tail);
}

int pattern_check(const char *pattern)
{
	if (*pattern != '/')
		return fail(-EINVAL, "write a cgroup from its root, as in /system.slice/a.service");
	while (*pattern) {
		struct name name = take_name(&pattern);

		if (name.length <= 2 && strspn(name.text, ".") >= name.length)
			return fail(-EINVAL,
				    "name a cgroup below the root, with no empty name, . or ..");
		if (has_star(name) && memchr(name.text + name.head + 1, '*', name.tail))
			return fail(-EINVAL, "use at most one * in each name");
	}
	return 0;
}

int pattern_for_kernel(const char *pattern, struct kernel_pattern *out)
{
	*out = (struct kernel_pattern){0};
	for (const char *at = pattern; *at; at++)
		out->depth += *at == '/';
	for (uint32_t left = out->depth; left > 0; left--) {
		struct name name = take_name(&pattern);

		if (left > MAX_PATTERN_DEPTH || name.length > PATTERN_PART_SIZE)
			return fail(-E2BIG, "a pattern has at most %d names, of at most %d bytes",
				    MAX_PATTERN_DEPTH, PATTERN_PART_SIZE);
		struct pattern_part *part = &out->parts[left - 1];
		part->length = (uint8_t)name.length;
		part->star = (uint8_t)name.head;
		memcpy(part->text, name.text, name.length);
	}
	return 0;
}

bool pattern_covers(const char *outer, const char *inner)
{
	while (*outer)
		if (!*inner || !name_covers(take_name(&outer), take_name(&inner)))
			return false;
	return true;
}

bool patterns_meet(const char *a, const char *b)
{
	while (*a && *b)
		if (!names_meet(take_name(&a), take_name(&b)))
			return false;
	return true;
}

bool patterns_cross(const char *a, const char *b)
{
	return patterns_meet(a, b) && !pattern_covers(a, b) && !pattern_covers(b, a);
}

/* By depth, then by the bytes that are spelled out, then by the names without a star. */
uint32_t pattern_rank(const char *pattern)
{
	uint32_t rank = 0;

	while (*pattern) {
		struct name name = take_name(&pattern);

		rank += (1U << 22) + ((uint32_t)(name.length - has_star(name)) << 10) +
			(has_star(name) ? 0 : 2);
	}
	return rank;
}
