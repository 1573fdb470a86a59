/* The topics: each is a table of options, and the type of the settings that it writes to. */
#pragma once

#include "cli/option.h"
#include "session/settings.h"

#define DECLARE_TOPIC(name, tag)          \
	typedef struct tag name##_target; \
	extern const struct option_spec name##_options[]

DECLARE_TOPIC(selection, process_selection);
DECLARE_TOPIC(sampling, sampling);
DECLARE_TOPIC(kernel, sampling);
DECLARE_TOPIC(times, sampling);
DECLARE_TOPIC(label, rule_options);
DECLARE_TOPIC(frame, frame_filter);
DECLARE_TOPIC(filter, filters);
DECLARE_TOPIC(grouping, grouping);
DECLARE_TOPIC(ranking, listing);
DECLARE_TOPIC(listing, listing);
DECLARE_TOPIC(call, call_query);
DECLARE_TOPIC(source, format_options);
DECLARE_TOPIC(record_output, outputs);
DECLARE_TOPIC(report_output, outputs);
DECLARE_TOPIC(push, push_settings);

/* These write to the whole of one command's settings. */
extern const struct option_spec overhead_options[], daemon_options[], dump_options[],
	heap_options[], report_options[], top_options[];

/* A topic as a command takes it: where its settings lie within the command's. */
struct topic {
	const struct option_spec *options; /* NULL ends a list */
	size_t offset;
	enum option_need lacks;
};

#define TOPIC(name, tag, member, ...)                                                   \
	{                                                                               \
		.options = name##_options, .offset = FIELD(tag, member, name##_target), \
		__VA_ARGS__                                                             \
	}

#define SESSION_TOPICS(tag, ...)                                     \
	TOPIC(selection, tag, session.selection, __VA_ARGS__),       \
		TOPIC(sampling, tag, session.sampling, __VA_ARGS__), \
		TOPIC(kernel, tag, session.sampling, __VA_ARGS__),   \
		TOPIC(label, tag, session.labels, __VA_ARGS__),      \
		TOPIC(frame, tag, session.filter, __VA_ARGS__)

#define LISTING_TOPICS(tag, member)                                               \
	TOPIC(ranking, tag, member.listing), TOPIC(listing, tag, member.listing), \
		TOPIC(source, tag, member)

/* Each logs what is wrong with the options as a whole, if anything is. */
int frame_options_check(const struct frame_filter *filter);
int call_options_check(const struct call_query *query);

/* The same, for outputs that are resolved. It also sets what some of the options imply. */
int listing_options_finish(struct outputs *outputs, struct filters *filters,
			   const struct frame_filter *frames);

/* The same, and then reads the rules for labels. */
int session_options_resolve(struct session_settings *settings);
