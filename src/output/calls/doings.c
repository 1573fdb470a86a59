#include "output/calls/doings.h"

#include <string.h>

#include "base/log.h"
#include "output/display.h"
#include "output/own_code.h"

#define LEAST_SHARE 10 /* percent, of any doing but the first */

#define CALLERS_NAMED 3 /* in the name of a step */

#define AT_END UINT32_MAX /* in place of a callee */

/* What one call has of one sample. */
struct share {
	uint32_t call, sample;
	uint64_t weight;
	size_t first, depth; /* its path, in the tally's frames */
	uint64_t key;	     /* that it is grouped by at the moment */
};

struct shares {
	struct share *items;
	size_t count;
	uint64_t weight;
};

struct tally {
	const struct calls *calls;
	const struct profile *profile;
	const char **files;
	struct call_accounts *accounts;

	struct interner pairs; /* (call, sample), numbered like `shares` until those are sorted */
	ARRAY(struct share) shares;
	uint32_t *functions; /* by frame */
	frame_list frames;   /* the paths of the call at hand */
};

static void tally_clear(struct tally *tally)
{
	free(tally->files);
	interner_clear(&tally->pairs);
	array_free(&tally->shares);
	free(tally->functions);
	array_free(&tally->frames);
}

static void add_moment(void *context, size_t span, uint64_t place __attribute__((unused)),
		       struct moment moment)
{
	struct tally *tally = context;
	uint32_t pair[] = {tally->calls->spans.items[span].call,
			   profile_descendant_index(tally->profile, moment.sample)};
	uint32_t index;

	if (pair[1] == NO_SAMPLE)
		return;
	index = interner_add(&tally->pairs, pair, sizeof(pair));
	if (index == tally->shares.count)
		array_push(&tally->shares, (struct share){pair[0], pair[1], .key = pair[0]});
	tally->shares.items[index].weight += moment.count * profile_info(tally->profile)->period;
}

static void number_functions(struct tally *tally)
{
	cleanup(interner_clear) struct interner functions = {};

	tally->functions = xcalloc(profile_frame_count(tally->profile), sizeof(uint32_t));
	for (frame_id id = 0; id < profile_frame_count(tally->profile); id++) {
		struct frame function = *profile_frame(tally->profile, id);

		function.line = 0;
		tally->functions[id] = interner_add(&functions, &function, sizeof(function));
	}
}

static bool is_frame_of(const struct profile *profile, frame_id id, const struct call *call)
{
	return strcmp(profile_string(profile, profile_frame(profile, id)->name), call->name) == 0 &&
	       strcmp(profile_string(profile, file_of_frame(profile, id)), call->file) == 0;
}

/* The Python frames from the call's own on, and what the last of them has called. */
static void find_path(struct tally *tally, const struct call *call, struct share *share)
{
	const struct profile *profile = tally->profile;
	struct stack stack = profile_stack(profile, profile_sample(profile, share->sample)->stack);
	size_t start = 0, end;

	while (start < stack.depth && !is_frame_of(profile, stack.frames[start], call))
		start++;
	start = start < stack.depth ? start : 0; /* a filter has dropped it */

	share->first = tally->frames.count;
	end = start;
	for (size_t i = start; i < stack.depth; i++) {
		if (i > start && profile_frame_kind(profile, stack.frames[i]) != FRAME_PYTHON)
			continue;
		array_push(&tally->frames, stack.frames[i]);
		end = i + 1;
	}
	if (end < stack.depth && profile_frame_kind(profile, stack.frames[end]) != FRAME_KERNEL)
		array_push(&tally->frames, stack.frames[end]);
	share->depth = tally->frames.count - share->first;
}

static int compare_shares(const void *left, const void *right)
{
	const struct share *a = left, *b = right;

	return COMPARE(a->key, b->key) ?: COMPARE(b->weight, a->weight) ?: COMPARE(a->sample, b->sample);
}

/* Those of a sorted list that have the key of its first. */
static struct shares first_group(struct share *items, size_t count)
{
	struct shares group = {.items = items};

	for (; group.count < count && items[group.count].key == items[0].key; group.count++)
		group.weight += items[group.count].weight;
	return group;
}

/* Sorts them by their keys. The group starts with its heaviest share. */
static struct shares heaviest_group(struct shares all)
{
	struct shares best = {}, group;

	array_sort(&all, compare_shares);
	for (size_t at = 0; at < all.count; at += group.count) {
		group = first_group(all.items + at, all.count - at);
		best = group.weight > best.weight ? group : best;
	}
	return best;
}

static struct shares heaviest_callee(const struct tally *tally, struct shares all, size_t depth)
{
	array_each(share, &all)
		share->key = depth < share->depth
				     ? tally->functions[tally->frames.items[share->first + depth]]
				     : AT_END;
	return heaviest_group(all);
}

static labels_id labels_of(const struct tally *tally, const struct share *share)
{
	return profile_sample(tally->profile, share->sample)->labels;
}

static labels_id usual_labels(const struct tally *tally, struct shares all)
{
	array_each(share, &all)
		share->key = labels_of(tally, share);
	return labels_of(tally, heaviest_group(all).items);
}

static bool is_most_of(struct shares part, struct shares whole)
{
	return part.weight >= whole.weight - whole.weight / 3;
}

/* Goes down to where the time parts, takes the heaviest way there, and follows most of that. */
static struct shares follow_weight(const struct tally *tally, struct shares all, size_t *depth)
{
	struct shares node = all;

	for (;; ++*depth) {
		struct shares callee = heaviest_callee(tally, node, *depth);

		if (node.count < all.count && !is_most_of(callee, node))
			return node;
		node = callee;
		if (node.items->key == AT_END)
			return node;
	}
}

static struct doing take_doing(const struct tally *tally, struct shares *left, size_t skipped)
{
	size_t depth = 0;
	struct shares node = follow_weight(tally, *left, &depth);
	struct share *after = node.items + node.count;
	struct doing doing = {.weight = node.weight};
	struct share usual;

	array_each(share, &node)
		share->key = profile_label(tally->profile, labels_of(tally, share), LABEL_STATE);
	usual = *heaviest_group(node).items;
	doing.state = profile_string(tally->profile, usual.key);

	/* The call's own frame is known, unless it is the line that is of interest. */
	if (skipped + 1 < depth &&
	    profile_frame_kind(tally->profile, tally->frames.items[usual.first + skipped + 1]) ==
		    FRAME_PYTHON)
		skipped++;
	for (size_t i = skipped < depth ? skipped : 0; i < depth; i++)
		array_push(&doing.frames, tally->frames.items[usual.first + i]);

	memmove(node.items, after, (left->items + left->count - after) * sizeof(*after));
	left->count -= node.count;
	left->weight -= node.weight;
	return doing;
}

/* The frames that most of the time went through. */
static frame_list main_path(const struct tally *tally, struct shares all)
{
	struct shares node = all;
	frame_list path = {};

	for (size_t depth = 0;; depth++) {
		node = heaviest_callee(tally, node, depth);
		if (node.items->key == AT_END || !is_most_of(node, all))
			return path;
		array_push(&path, tally->frames.items[node.items->first + depth]);
	}
}

/* The last frame of the user's own, or else of any Python. */
static size_t last_of_interest(const struct tally *tally, const frame_list *path)
{
	size_t python = 0;

	for (size_t i = path->count; i-- > 0;) {
		if (tally->accounts->is_own[path->items[i]])
			return i;
		if (!python && profile_frame_kind(tally->profile, path->items[i]) == FRAME_PYTHON)
			python = i;
	}
	return python;
}

/* Names it by the last stretch of own code on its main path. Returns the depth of that. */
static size_t name_step(const struct tally *tally, struct shares all, struct call *call)
{
	const struct profile *profile = tally->profile;
	struct calls *texts = &tally->accounts->texts;
	autoarray frame_list path = main_path(tally, all);
	size_t last = last_of_interest(tally, &path), first = last;
	autofree char *function = NULL, *name = NULL;
	frame_id frame;

	if (!path.count)
		return 0;
	while (first && tally->accounts->is_own[path.items[first - 1]])
		first--;
	frame = path.items[last];
	name = display_name(profile, frame);
	function = display_frame(profile, tally->files, frame, false);
	for (size_t i = last; i-- > first;) {
		autofree char *caller = display_name(profile, path.items[i]);

		if (i < first + CALLERS_NAMED)
			free(TAKE(function, xasprintf("%s > %s", caller, function)));
		else if (i == last - 1)
			free(TAKE(function, xasprintf("... > %s", function)));
	}
	call->function = calls_keep_text(texts, function);
	call->name = calls_keep_text(texts, name);
	call->file = calls_keep_text(texts, profile_string(profile, file_of_frame(profile, frame)));
	return first;
}

static struct call_account account_for(struct tally *tally, struct shares left)
{
	struct call_account account = {tally->calls->items.items[left.items->call],
				       .weight = left.weight};
	size_t skipped = 0;

	tally->frames.count = 0;
	array_each(share, &left)
		find_path(tally, &account.call, share);
	account.labels = usual_labels(tally, left);
	if (!tally->calls->query.pattern)
		skipped = name_step(tally, left, &account.call);

	while (left.count && account.doing_count < MOST_DOINGS) {
		struct doing doing = take_doing(tally, &left, skipped);

		if (account.doing_count &&
		    display_share(doing.weight, account.weight) < LEAST_SHARE) {
			array_free(&doing.frames);
			break;
		}
		account.doings[account.doing_count++] = doing;
	}
	return account;
}

struct call_accounts call_accounts_of(const struct calls *calls, const struct profile *profile,
				      const string_list *own_code)
{
	struct call_accounts accounts = {.is_own = own_code_frames(profile, own_code)};
	cleanup(tally_clear) struct tally tally = {calls, profile, file_names_of(profile),
						   .accounts = &accounts};
	struct shares group;

	if (calls_read(calls, profile_timeline(profile), add_moment, &tally) < 0)
		log_warning("some calls are missing, since a temporary file can't be read");
	number_functions(&tally);
	array_sort(&tally.shares, compare_shares);
	for (size_t at = 0; at < tally.shares.count; at += group.count) {
		group = first_group(tally.shares.items + at, tally.shares.count - at);
		array_push(&accounts.items, account_for(&tally, group));
	}
	return accounts;
}

void call_accounts_clear(struct call_accounts *accounts)
{
	array_each(account, &accounts->items)
		for (size_t i = 0; i < account->doing_count; i++)
			array_free(&account->doings[i].frames);
	array_free(&accounts->items);
	free(accounts->is_own);
	calls_clear(&accounts->texts);
}
