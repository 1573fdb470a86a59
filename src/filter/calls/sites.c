#include "filter/calls/sites.h"

#include <string.h>

#include "base/text.h"
#include "output/display.h"
#include "output/function_names.h"
#include "output/pattern.h"

/* What a frame is to an event loop. */
enum role {
	ROLE_NONE,
	ROLE_LOOP,    /* whatever Python it calls is a step */
	ROLE_RUNNER,  /* likewise, if that is not asyncio's own: a loop in C lies between */
	ROLE_ASYNCIO, /* any other of asyncio's */
};

struct frame_facts {
	uint32_t function;
	enum role role;
	bool is_python, matches;
};

struct range {
	size_t first, count;
	bool is_known;
};

struct sites {
	const struct profile *profile;
	bool wants_steps;
	struct frame_facts *frames;
	struct interner
		paths;	      /* (the callers' path plus one, a frame or function, which of them) */
	struct range *ranges; /* by stack, in `all` */
	ARRAY(struct site) all;
};

static enum role role_of(const struct profile *profile, frame_id id)
{
	const char *file = profile_string(profile, file_of_frame(profile, id));
	const char *name =
		function_bare_name(profile_string(profile, profile_frame(profile, id)->name));
	const char *module = text_after(path_tail(file, 2), "asyncio/");

	if (profile_frame_kind(profile, id) != FRAME_PYTHON)
		return text_after(path_tail(file, 2), "uvloop/") ? ROLE_LOOP : ROLE_NONE;
	if (!module)
		return ROLE_NONE;
	if (strcmp(module, "events.py") == 0 && strcmp(name, "_run") == 0)
		return ROLE_LOOP;
	return strcmp(module, "runners.py") == 0 && strcmp(name, "run") == 0 ? ROLE_RUNNER
									     : ROLE_ASYNCIO;
}

/* `handle` is rather that function than all of handlers.py. */
static void mark_matches(struct sites *sites, const char *text)
{
	const struct profile *profile = sites->profile;
	autofree bool *in_text = xcalloc(profile_frame_count(profile), sizeof(*in_text));
	cleanup(pattern_clear) struct pattern pattern;
	bool any_by_name = false;

	pattern_init(&pattern, text);
	pattern_mark_frames(text, profile, in_text);
	for (frame_id id = 0; id < profile_frame_count(profile); id++) {
		const char *name = profile_string(profile, profile_frame(profile, id)->name);

		sites->frames[id].matches = pattern_is_all_of(&pattern, name) ||
					    pattern_is_all_of(&pattern, function_bare_name(name));
		any_by_name |= sites->frames[id].matches;
	}
	for (frame_id id = 0; !any_by_name && id < profile_frame_count(profile); id++)
		sites->frames[id].matches = in_text[id];
}

struct sites *sites_new(const struct profile *profile, const struct call_query *query)
{
	cleanup(interner_clear) struct interner functions = {};
	struct sites *sites = xnew(struct sites);

	sites->profile = profile;
	sites->wants_steps = !query->pattern;
	sites->frames = xcalloc(profile_frame_count(profile), sizeof(*sites->frames));
	sites->ranges = xcalloc(profile_stack_count(profile), sizeof(*sites->ranges));
	for (frame_id id = 0; id < profile_frame_count(profile); id++) {
		struct frame function = *profile_frame(profile, id);

		function.line = 0;
		sites->frames[id] = (struct frame_facts){
			.function = interner_add(&functions, &function, sizeof(function)),
			.role = role_of(profile, id),
			.is_python = profile_frame_kind(profile, id) == FRAME_PYTHON,
		};
	}
	if (query->pattern)
		mark_matches(sites, query->pattern);
	return sites;
}

void sites_free(struct sites *sites)
{
	free(sites->frames);
	free(sites->ranges);
	interner_clear(&sites->paths);
	array_free(&sites->all);
	free(sites);
}

/* The depth of the Python frame that the outermost loop has called, or that of the stack. */
static size_t step_depth(const struct sites *sites, struct stack stack)
{
	enum role caller = ROLE_NONE;

	for (size_t depth = 0; depth < stack.depth; depth++) {
		const struct frame_facts *frame = &sites->frames[stack.frames[depth]];

		if (frame->is_python &&
		    (caller == ROLE_LOOP || (caller == ROLE_RUNNER && frame->role == ROLE_NONE)))
			return depth;
		if (frame->is_python || frame->role)
			caller = frame->role;
	}
	return stack.depth;
}

static uint32_t extend_path(struct sites *sites, uint32_t path, uint32_t next, bool is_function)
{
	uint32_t key[] = {path, next, is_function};

	return interner_add(&sites->paths, key, sizeof(key)) + 1;
}

static bool has_site(const struct sites *sites, size_t first, uint32_t function)
{
	for (size_t i = first; i < sites->all.count; i++)
		if (sites->all.items[i].function == function)
			return true;
	return false;
}

/* Native callers are no part of an identity, since a sample may lack them. */
static void add_sites(struct sites *sites, struct stack stack)
{
	size_t first = sites->all.count, step = step_depth(sites, stack);
	uint32_t path = 0;

	for (size_t depth = 0; depth < stack.depth; depth++) {
		const struct frame_facts *frame = &sites->frames[stack.frames[depth]];

		if (sites->wants_steps ? depth == step
				       : frame->matches && !has_site(sites, first, frame->function))
			array_push(&sites->all,
				   (struct site){stack.frames[depth], frame->function,
						 extend_path(sites, path, frame->function, true),
						 depth >= step});
		if (frame->is_python)
			path = extend_path(sites, path, stack.frames[depth], false);
	}
}

struct site_list sites_in(struct sites *sites, stack_id stack)
{
	struct range *range = &sites->ranges[stack];

	if (!TAKE(range->is_known, true)) {
		range->first = sites->all.count;
		add_sites(sites, profile_stack(sites->profile, stack));
		range->count = sites->all.count - range->first;
	}
	return (struct site_list){range->count ? sites->all.items + range->first : NULL,
				  range->count};
}
