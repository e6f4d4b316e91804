#include "export/cursor.h"

#include <fcntl.h>
#include <stdio.h>

#include "audit/line.h"

#define CURSOR_FORMAT 1
/* One sector that is written in place: that needs no right to the folder, and no free space. */
#define CURSOR_SIZE 256

int cursor_open(const char *folder, enum output output)
{
	AUTO_FREE char *path = xformat("%s/%s.cursor", folder, output_names[output]);
	int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);

	return fd < 0 ? fail_errno("cannot open %s", path) : fd;
}

void cursor_load(int fd, struct cursor *cursor)
{
	char text[CURSOR_SIZE + 1] = "";
	AUTO_JSON *json = pread(fd, text, CURSOR_SIZE, 0) > 0 ? cJSON_Parse(text) : NULL;

	*cursor = (struct cursor){.sequence = json_number(json, "sequence"),
				  .rejected = json_number(json, "rejected"),
				  .skipped = json_number(json, "skipped"),
				  .failures = json_number(json, "failures"),
				  .halted = json_number(json, "halted")};
	snprintf(cursor->hash, sizeof(cursor->hash), "%s", json_text(json, "hash") ?: "");
}

int cursor_save(int fd, const struct cursor *cursor)
{
	AUTO_BUFFER text = {0};

	line_raw(&text, "{");
	line_number(&text, "format", CURSOR_FORMAT);
	line_number(&text, "sequence", cursor->sequence);
	line_text(&text, "hash", cursor->hash);
	line_number(&text, "rejected", cursor->rejected);
	line_number(&text, "skipped", cursor->skipped);
	line_number(&text, "failures", cursor->failures);
	line_number(&text, "halted", cursor->halted);
	buffer_format(&text, "}%*s\n", CURSOR_SIZE - (int)text.size - 2, "");
	return pwrite(fd, text.data, CURSOR_SIZE, 0) == CURSOR_SIZE
		       ? 0
		       : fail_errno("cannot save the cursor");
}
