#include "cli/command.h"

const struct command *const commands[] = {
	&record_command, &daemon_command, &top_command,	  &report_command,
	&dump_command,	 &heap_command,	  &check_command, NULL,
};

static const struct option_spec general_options[] = {
	{"verbose", 'v', .help = "say more, the BPF verifier's log included"},
	{"help", 'h', .help = "show this help"},
	{},
};

/* In the order of the help. */
static const struct option_spec *const tables[] = {
	selection_options, sampling_options,	  times_options,	 overhead_options,
	kernel_options,	   label_options,	  frame_options,	 filter_options,
	grouping_options,  ranking_options,	  listing_options,	 call_options,
	source_options,	   record_output_options, report_output_options, dump_options,
	heap_options,	   report_options,	  daemon_options,	 push_options,
	top_options,	   general_options,
};

static bool is_in(const struct option_spec *table, const struct option_spec *spec)
{
	while (table->name && table != spec)
		table++;
	return table == spec;
}

static const struct topic *topic_of(const struct command *command, const struct option_spec *spec)
{
	for (const struct topic *topic = command->topics; topic && topic->options; topic++)
		if (is_in(topic->options, spec) && !(spec->needs & topic->lacks))
			return topic;
	return NULL;
}

bool command_takes(const struct command *command, const struct option_spec *spec)
{
	return is_in(general_options, spec) || topic_of(command, spec);
}

const struct option_spec *command_next_option(const struct command *command,
					      const struct option_spec *previous)
{
	for (size_t i = 0; i < ARRAY_SIZE(tables); i++) {
		for (const struct option_spec *spec = tables[i]; spec->name; spec++) {
			if (!previous && (!command || command_takes(command, spec)))
				return spec;
			if (spec == previous)
				previous = NULL;
		}
	}
	return NULL;
}

void *command_field(const struct command *command, const struct option_spec *spec, void *settings)
{
	const struct topic *topic = topic_of(command, spec);

	return topic ? (char *)settings + topic->offset + spec->offset : NULL;
}
