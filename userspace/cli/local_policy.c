#include "cli/local_policy.h"

#include <stdio.h>

#include "base/paths.h"
#include "base/text.h"
#include "cli/options.h"
#include "cli/run/client.h"
#include "cli/run/invoker.h"

int preview_build(const struct policy_request *request, struct preview *preview)
{
	int err = managed_read(MANAGED_FOLDER, &preview->managed)
			  ?: host_config_read(HOST_CONFIG_FILE, &preview->host);

	preview->inputs = (struct policy_inputs){
		.request = request, .managed = preview->managed, .host = &preview->host};
	return err ?: policy_build(&preview->inputs, &preview->policy);
}

void preview_clear(struct preview *preview)
{
	policy_free(preview->policy);
	managed_free(preview->managed);
}

int preview_failed(void)
{
	say("%s", last_error());
	return EXIT_UNUSABLE;
}

int preview_flags(int argc, char **argv, const char *usage, struct preview_flag first,
		  struct preview_flag second, struct policy_request *request)
{
	const struct option options[] = {{"settings", required_argument, NULL, 's'},
					 {"profile", required_argument, NULL, 'p'},
					 {first.name, no_argument, NULL, '1'},
					 {second.name, no_argument, NULL, '2'},
					 {0}};
	int option;

	if (become_invoker())
		return preview_failed();
	while ((option = next_option(argc, argv, options, usage)) > 0) {
		if (option == '1' || option == '2')
			*(option == '1' ? first : second).given = true;
		if (option == 's' && policy_request_add_settings(request, optarg))
			return preview_failed();
		if (option == 'p' && profile_read(optarg, &request->has_client))
			return preview_failed();
	}
	if (option == OPTIONS_BAD)
		return EXIT_UNUSABLE;
	return policy_request_from_environment(request) ? preview_failed() : -1;
}

int preview_options(int argc, char **argv, const char *usage, const char *flag, bool *flagged,
		    struct policy_request *request)
{
	return preview_flags(argc, argv, usage, (struct preview_flag){flag, flagged},
			     (struct preview_flag){NULL, flagged}, request);
}

void print_line(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	AUTO_FREE char *text = xvformat(format, args);
	va_end(args);
	AUTO_FREE char *safe = text_escape(text);
	puts(safe);
}

char *shorten_home(const char *path)
{
	const char *home = getenv("HOME");
	const char *rest = home && home[0] == '/' && home[1] ? path_below(path, home) : NULL;

	return rest ? xformat("~%s", rest) : xstrdup(path);
}
