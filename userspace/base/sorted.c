#include "base/sorted.h"

#include "base/text.h"

/* Sets `place` to where the text is, or belongs. */
static bool find(const struct strings *list, const char *text, size_t *place)
{
	size_t low = 0, high = list->count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (strcmp(list->items[middle], text) < 0)
			low = middle + 1;
		else
			high = middle;
	}
	*place = low;
	return low < list->count && equals(list->items[low], text);
}

bool sorted_contain(const struct strings *list, const char *text)
{
	size_t place;

	return find(list, text, &place);
}

bool sorted_add(struct strings *list, const char *text)
{
	size_t place;

	if (find(list, text, &place))
		return false;
	*PUSH(list) = NULL;
	memmove((void *)&list->items[place + 1], (void *)&list->items[place],
		(list->count - 1 - place) * sizeof(char *));
	list->items[place] = xstrdup(text);
	return true;
}
