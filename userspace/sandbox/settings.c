#include "sandbox/settings.h"

#include "base/file.h"
#include "base/paths.h"

uint64_t settings_stamp(void)
{
	return file_stamp(managed_stamp(MANAGED_FOLDER), HOST_CONFIG_FILE);
}

int settings_refresh(struct settings *settings)
{
	uint64_t stamp = settings_stamp();

	if (stamp != settings->stamp) {
		AUTO(managed) *managed = NULL;
		struct host_config host;

		settings->stamp = stamp;
		free(MOVE(settings->error));
		if (managed_read(MANAGED_FOLDER, &managed) ||
		    host_config_read(HOST_CONFIG_FILE, &host)) {
			settings->error = xstrdup(last_error());
		} else {
			managed = EXCHANGE(settings->managed, managed);
			settings->host = host;
			settings->version++;
		}
	}
	return settings->error ? fail(-EINVAL, "%s", settings->error) : 0;
}

void settings_clear(struct settings *settings)
{
	managed_free(settings->managed);
	free(settings->error);
	*settings = (struct settings){0};
}
