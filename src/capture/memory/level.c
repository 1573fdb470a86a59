#include "capture/memory/level.h"

#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/log.h"
#include "output/own_code.h"
#include "profile/rewrite.h"

struct batch *level_new(uint64_t number, const struct profile_info *info)
{
	struct profile_info own = {.measure = measure_memory,
				   .period = BLOCK_BYTES,
				   .start_ns = info->start_ns,
				   .duration_ns = info->duration_ns};

	memcpy(own.host, info->host, sizeof(own.host));
	return batch_new(number, &own);
}

/* Each set is in order. The process's has only brood's own keys, and its newest name. */
static labels_id merge_labels(struct profile *profile, labels_id of_process, labels_id of_thread)
{
	struct labels a = profile_labels(profile, of_process),
		      b = profile_labels(profile, of_thread);
	struct label_pair pairs[MAX_LABELS];
	size_t i = 0, j = 0, count = 0;

	while (i < a.count || j < b.count) {
		if (i == a.count || (j < b.count && b.items[j].key < a.items[i].key)) {
			pairs[count++] = b.items[j++];
		} else {
			j += j < b.count && b.items[j].key == a.items[i].key;
			pairs[count++] = a.items[i++];
		}
	}
	return profile_add_labels(profile, &(struct labels){pairs, count});
}

static void add_bytes(struct profile *profile, labels_id labels, stack_id stack, uint64_t bytes)
{
	if (bytes)
		profile_add_sample(profile, &(struct sample){labels, stack, .weight = bytes,
							     .count = howmany(bytes, BLOCK_BYTES)});
}

static void add_losses(struct profile *profile, loss_set losses, uint64_t bytes)
{
	for (loss_set left = losses; left; left &= left - 1)
		profile_edit_info(profile)->losses[__builtin_ctzll(left)] +=
			howmany(bytes, BLOCK_BYTES);
}

static void add_origin(struct profile *profile, labels_id of_process, struct origin origin,
		       uint64_t bytes)
{
	add_bytes(profile, merge_labels(profile, of_process, origin.labels), origin.stack, bytes);
	add_losses(profile, origin.losses, bytes);
}

/* Neighbours mostly have one origin, and are added at once. */
static void add_pages(struct profile *profile, struct origin_copier *copier, labels_id of_process,
		      const page_list *pages)
{
	for (size_t first = 0, end = 0; first < pages->count; first = end) {
		origin_id origin = pages->items[first].origin;

		while (end < pages->count && pages->items[end].origin == origin)
			end++;
		if (origin != NO_ORIGIN)
			add_origin(profile, of_process, origin_copy(copier, origin),
				   (end - first) * BLOCK_BYTES);
	}
}

/* The marker stands for Python frames too, so --python-only keeps it. */
static stack_id with_marker(struct profile *profile, struct stack stack, const char *marker)
{
	autoarray frame_list frames = {};

	for (size_t i = 0; i < stack.depth; i++)
		array_push(&frames, stack.frames[i]);
	array_push(&frames, profile_add_marker(profile, FRAME_PYTHON, marker));
	return profile_add_stack(profile, (struct stack){frames.items, frames.count});
}

static void add_rest(struct profile *profile, labels_id labels, const char *marker, uint64_t bytes)
{
	if (bytes)
		add_bytes(profile, labels, with_marker(profile, (struct stack){}, marker), bytes);
}

void level_add(struct batch *level, struct origin_copier *copier, const struct account *account)
{
	struct profile *profile = level->profile;
	uint64_t rest = account_rest(account), earlier;
	struct origin process;

	if (account->labels == NO_ORIGIN || !account->table.resident_bytes)
		return;
	process = origin_copy(copier, account->labels);
	add_losses(profile, process.losses, account->table.resident_bytes);
	profile_edit_info(profile)->accounted_bytes += account->table.resident_bytes;
	add_pages(profile, copier, process.labels, &account->table.pages);

	/* Readers drop a stack that weighs nothing, so this one has the page that it asked for. */
	if (account->fate >= FATE_OOM_KILLED && account->killed_in != NO_ORIGIN) {
		struct origin origin = origin_copy(copier, account->killed_in);

		origin.stack =
			with_marker(profile, profile_stack(profile, origin.stack), MARKER_KILLED);
		add_origin(profile, process.labels, origin, getpagesize());
	}
	earlier = account->earlier_marker ? MIN(rest, account->earlier_bytes) : 0;
	add_rest(profile, process.labels, account->earlier_marker, earlier);
	add_rest(profile, process.labels, MARKER_UNKNOWN, rest - earlier);
}

/* The innermost line of own code, or else of any Python code. */
static bool find_line(const struct profile *profile, const bool *is_own, struct stack stack,
		      frame_id *ret)
{
	bool found = false;

	for (size_t i = 0; i < stack.depth; i++) {
		frame_id id = stack.frames[i];

		if (profile_frame_kind(profile, id) == FRAME_PYTHON &&
		    profile_frame(profile, id)->file && (!found || is_own[id] >= is_own[*ret])) {
			*ret = id;
			found = true;
		}
	}
	return found;
}

static char *describe_largest_line(const struct profile *profile)
{
	autofree bool *is_own = own_code_frames(profile, &(string_list){});
	autofree uint64_t *weights = xcalloc(profile_frame_count(profile) + 1, sizeof(*weights));
	autofree char *amount = NULL;
	const struct frame *frame;
	frame_id largest = 0, id = 0;

	for (uint32_t i = 0; i < profile_sample_count(profile); i++) {
		const struct sample *sample = profile_sample(profile, i);

		if (!profile_label(profile, sample->labels, LABEL_MEMORY) ||
		    !find_line(profile, is_own, profile_stack(profile, sample->stack), &id))
			continue;
		weights[id] += sample->weight;
		largest = weights[id] > weights[largest] ? id : largest;
	}
	if (!weights[largest])
		return xstrdup("None of that has a Python line");
	frame = profile_frame(profile, largest);
	amount = measure_amount(&profile_info(profile)->measure, weights[largest]);
	return xasprintf("The largest line has %s: %s (%s:%u)", amount,
			 profile_string(profile, frame->name), profile_string(profile, frame->file),
			 frame->line);
}

void level_log_kill(const struct batch *level, const struct account *account)
{
	const struct profile_info *info = profile_info(level->profile);
	autofree char *held = measure_amount(&info->measure, info->accounted_bytes);
	autofree char *line = describe_largest_line(level->profile);

	log_warning("%s (%u) was killed for lack of memory, and held %s. %s", account->name,
		    account->who.pid, held, line);
}
