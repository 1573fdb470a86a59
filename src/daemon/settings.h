/* The daemon's settings. They never change once it runs, and any thread may hold a reference. */
#pragma once

#include "daemon/push/settings.h"
#include "daemon/store/backlog.h"
#include "session/settings.h"

struct daemon_settings {
	struct session_settings session;
	const char *session_key; /* a reload keeps the session as long as this stays the same */
	double max_overhead;	 /* a share of all CPUs; 0 unless given */

	const char *output_dir;
	uint64_t interval_ns;
	format_list other_formats; /* than pprof */
	struct format_options format_options;
	struct retention retention;
	struct push_settings push;

	const char *metrics_file, *config_file; /* NULL unless given */
	bool verbose;

	ARRAY(char *) strings;
	_Atomic unsigned references;
};

/* The defaults. */
struct daemon_settings *daemon_settings_new(void);

struct daemon_settings *daemon_settings_ref(struct daemon_settings *settings);
void daemon_settings_unref(struct daemon_settings *settings);
DEFINE_CLEANUP(struct daemon_settings *, daemon_settings_unref);

/* Takes over a string, which then lasts as long as the settings, and returns it. */
const char *daemon_settings_keep(struct daemon_settings *settings, char *string);
