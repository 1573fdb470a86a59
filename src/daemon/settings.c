#include "daemon/settings.h"

#include "base/units.h"

struct daemon_settings *daemon_settings_new(void)
{
	struct daemon_settings *settings = xnew(struct daemon_settings);

	*settings = (struct daemon_settings){
		.session.sampling.usual_frequency = 19,
		.session_key = "",
		.output_dir = "/var/lib/brood",
		.interval_ns = 60 * NS_PER_S,
		.format_options = FORMAT_OPTIONS_DEFAULT,
		.retention = {.keep_ns.value = NS_PER_S * 7 * 86400, .max_size.value = MIB(1024)},
	};
	return daemon_settings_ref(settings);
}

struct daemon_settings *daemon_settings_ref(struct daemon_settings *settings)
{
	settings->references++;
	return settings;
}

void daemon_settings_unref(struct daemon_settings *settings)
{
	if (!settings || --settings->references)
		return;
	session_settings_clear(&settings->session);
	array_free(&settings->other_formats);
	push_settings_clear(&settings->push);
	array_free_deep(&settings->strings);
	free(settings);
}

const char *daemon_settings_keep(struct daemon_settings *settings, char *string)
{
	array_push(&settings->strings, string);
	return string;
}
