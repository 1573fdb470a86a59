#include "output/snapshot/locals.h"

#include <string.h>
#include <sys/param.h>

/* The depths in a sampled stack of the frames that can have variables. */
typedef ARRAY(size_t) depth_list;

void locals_clear(struct locals *locals)
{
	profile_free(locals->names);
	interner_clear(&locals->table);
	interner_clear(&locals->keys);
	array_each(frames, &locals->stacks)
		array_free(frames);
	array_free(&locals->stacks);
}

static char *key_of(uint32_t pid, uint32_t tid, const char *task)
{
	return xasprintf("%u %u%s%s", pid, tid, task ? " " : "", task ?: "");
}

/* A thread has a stack in each interpreter that it has entered. The first is the latest made. */
void locals_add(struct locals *locals, uint32_t pid, uint32_t tid, const char *task,
		frames_with_locals *frames)
{
	autofree char *key = key_of(pid, tid, task);

	if (interner_add(&locals->keys, key, strlen(key)) == locals->stacks.count)
		array_push(&locals->stacks, TAKE(*frames, (frames_with_locals){}));
}

/* What lies before a marker is another task's, or follows frames that are missing. */
static depth_list own_frames(const struct profile *profile, struct stack stack, bool *has_root)
{
	depth_list depths = {};

	*has_root = true;
	for (size_t depth = 0; depth < stack.depth; depth++) {
		const struct frame *frame = profile_frame(profile, stack.frames[depth]);
		const char *name = profile_string(profile, frame->name);

		if (profile_frame_kind(profile, stack.frames[depth]) != FRAME_PYTHON)
			continue;
		if (frame->file) {
			array_push(&depths, depth);
		} else if (strcmp(name, MARKER_GC) != 0) {
			depths.count = 0;
			*has_root = strcmp(name, MARKER_TRUNCATED) != 0 &&
				    strcmp(name, MARKER_UNKNOWN) != 0;
		}
	}
	return depths;
}

struct match {
	const struct profile *profile, *names;
	struct stack stack;
	const size_t *depths;
	const struct frame_with_locals *frames;
};

static bool is_same_text(const struct match *match, string_id sampled, string_id read)
{
	return strcmp(profile_string(match->profile, sampled),
		      profile_string(match->names, read)) == 0;
}

/* How many frames are of the same functions, with each caller at the same line. */
static size_t common_frames(const struct match *match, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		const struct frame *sampled =
			profile_frame(match->profile, match->stack.frames[match->depths[i]]);
		const struct frame *read = profile_frame(match->names, match->frames[i].frame);

		if (!is_same_text(match, sampled->name, read->name) ||
		    !is_same_text(match, sampled->file, read->file))
			return i;
		if (sampled->line && sampled->line != read->line)
			return i + 1;
	}
	return count;
}

uint32_t *locals_of(const struct locals *locals, const struct profile *profile,
		    const struct sighting *sighting)
{
	uint32_t *variables = xcalloc(sighting->stack.depth, sizeof(*variables)), index;
	autofree char *key =
		key_of(sighting->pid, sighting->tid, sighting->is_task ? sighting->name : NULL);
	bool has_root;
	autoarray depth_list depths = own_frames(profile, sighting->stack, &has_root);
	struct match match = {profile, locals->names, sighting->stack, .depths = depths.items};
	const frames_with_locals *frames;
	size_t count, same;

	if (!depths.count || !interner_find(&locals->keys, key, strlen(key), &index))
		return variables;
	frames = &locals->stacks.items[index];
	match.frames = frames->items;
	count = MIN(depths.count, frames->count);
	same = has_root ? common_frames(&match, count) : 0;

	/* Either stack may lack its root. If the thread stands still, their leaves are the same. */
	if (!same && count && sighting_is_blocked(sighting)) {
		match.depths += depths.count - count;
		match.frames += frames->count - count;
		same = common_frames(&match, count) == count ? count : 0;
	}
	for (size_t i = 0; i < same; i++)
		variables[match.depths[i]] = match.frames[i].variables;
	return variables;
}
