#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

#include "base/text.h"
#include "base/units.h"
#include "output/calls/doings.h"
#include "output/calls/write.h"
#include "output/display.h"

#define LONGEST 5    /* calls, and functions, unless --limit says otherwise */
#define MOST_NAMES 5 /* in a chain of calls */

struct page {
	const struct profile *profile;
	const struct call_query *query;
	const struct call_accounts *accounts;
	const char *const *files;
	FILE *out;
};

/* All the calls of one function. */
struct function_row {
	const char *function;
	ARRAY(uint64_t) durations; /* the longest first */
	uint64_t total;
};

typedef ARRAY(struct function_row) function_rows;

struct time_text {
	char text[32];
};

/* `0.52 ms`, `402 ms`, `1.25 s`. */
static struct time_text show_time(uint64_t ns)
{
	struct time_text time;

	if (ns < NS_PER_S - NS_PER_MS)
		snprintf(time.text, sizeof(time.text), "%.3g ms", (double)ns / NS_PER_MS);
	else
		snprintf(time.text, sizeof(time.text), "%.2f s", ns_to_seconds(ns));
	return time;
}

static int compare_totals(const void *left, const void *right)
{
	const struct function_row *a = left, *b = right;

	return COMPARE(b->total, a->total) ?: strcmp(a->function, b->function);
}

static function_rows rows_by_function(const struct call_accounts *accounts)
{
	cleanup(interner_clear) struct interner functions = {};
	function_rows rows = {};

	array_each(account, &accounts->items) {
		const struct call *call = &account->call;
		uint32_t id = interner_add(&functions, call->function, strlen(call->function));

		if (id == rows.count)
			array_push(&rows, (struct function_row){.function = call->function});
		array_push(&rows.items[id].durations, call->duration);
		rows.items[id].total += call->duration;
	}
	array_sort(&rows, compare_totals);
	return rows;
}

static void write_functions(const struct page *page, size_t limit)
{
	autoarray function_rows rows = rows_by_function(page->accounts);

	fprintf(page->out, "%7s  %9s  %9s  %9s  %s\n", page->query->pattern ? "Calls" : "Times",
		"Total", "Median", "Longest",
		page->query->pattern ? "Function" : "Where the loop was blocked");
	array_each(row, &rows) {
		const uint64_t *durations = row->durations.items;
		size_t count = row->durations.count;
		uint64_t median = (durations[(count - 1) / 2] + durations[count / 2]) / 2;

		if ((size_t)(row - rows.items) < limit)
			fprintf(page->out, "%7zu  %9s  %9s  %9s  %s\n", count,
				show_time(row->total).text, show_time(median).text,
				show_time(durations[0]).text, row->function);
		array_free(&row->durations);
	}
}

/* A long chain keeps its ends: the first callees, and the last of the user's with what follows. */
static bool is_worth_naming(const struct page *page, const frame_list *frames, size_t at,
			    size_t last_python)
{
	size_t last_own = last_python;

	while (last_own && !page->accounts->is_own[frames->items[last_own]])
		last_own--;
	return frames->count <= MOST_NAMES || at < 2 || at >= last_python || at == last_own ||
	       at == last_own + 1;
}

static void write_chain(const struct page *page, const frame_list *frames)
{
	size_t last_python = frames->count - 1;
	bool has_skipped = false;

	last_python -=
		last_python &&
		profile_frame_kind(page->profile, frames->items[last_python]) != FRAME_PYTHON;
	for (size_t i = 0; i < frames->count; i++) {
		bool is_named = is_worth_naming(page, frames, i, last_python);
		autofree char *name =
			i == last_python
				? display_frame(page->profile, page->files, frames->items[i], true)
				: display_name(page->profile, frames->items[i]);

		if (is_named || !has_skipped)
			fprintf(page->out, "%s%s", i ? " > " : "", is_named ? name : "...");
		has_skipped = !is_named;
	}
}

static void write_doing(const struct page *page, const struct doing *doing, uint64_t duration)
{
	bool is_running = !*doing->state || strcmp(doing->state, "running") == 0;

	fprintf(page->out, "%14.0f%%  ", display_share(doing->weight, duration));
	if (doing->frames.count)
		write_chain(page, &doing->frames);
	else
		fputs(MARKER_UNKNOWN, page->out);
	fprintf(page->out, "%s%s\n", is_running ? "" : ", ", is_running ? "" : doing->state);
}

static void write_call(const struct page *page, const struct call_account *account)
{
	static const char *const keys[] = {REQUEST_KEYS, "trace_id"};
	const struct call *call = &account->call;
	uint64_t origin = MIN(call->start_ns, profile_info(page->profile)->start_ns);
	autofree char *thread = group_cell(page->profile, account->labels, "thread");

	fprintf(page->out, "%9s  %s, at %.2f s in %s%s%s", show_time(call->duration).text,
		call->function, ns_to_seconds(call->start_ns - origin), thread,
		call->task ? ", task " : "", call->task ?: "");
	for (size_t i = 0; i < ARRAY_SIZE(keys); i++) {
		autofree char *value = group_value(page->profile, account->labels, keys[i]);

		if (value)
			fprintf(page->out, ", %s %s", keys[i], value);
	}
	fprintf(page->out, "%s\n", call->is_cut ? "; may go on outside the profile" : "");

	for (size_t i = 0; i < account->doing_count; i++)
		write_doing(page, &account->doings[i], call->duration);
	if (call->rewinds) {
		autofree char *times = text_counted(call->rewinds, "time{s}");

		fprintf(page->out,
			"%17sIt went back to an earlier line %s: a loop, or %s in a row.\n", "",
			times, page->query->pattern ? "several calls" : "several steps");
	}
}

static void write_limits(const struct page *page)
{
	const struct profile_info *info = profile_info(page->profile);
	struct time_text period = show_time(info->period);

	if (page->query->pattern)
		fprintf(page->out,
			"\nA sample stands for %s: shorter calls can be missed, and two calls in a row from one line,\n"
			"with less than that between them, can't be told from one.\n",
			period.text);
	else
		fprintf(page->out,
			"\nA sample stands for %s. Two steps in a row of one coroutine function, with less than that\n"
			"between them, can't be told from one%s.\n",
			period.text,
			group_key_occurs(page->profile, "task")
				? ""
				: ", unless --tasks shows two tasks");
	if (!measure_is(&info->measure, "wall"))
		fprintf(page->out,
			"This profile has no waiting in it, and a wait ends a %s. Record with --mode wall to see those.\n",
			page->query->pattern ? "call" : "step");
}

static void write_count(const struct page *page, uint64_t found)
{
	const struct call_query *query = page->query;
	size_t count = page->accounts->items.count;
	autofree char *all = text_counted(found, "call{s}"),
		      *times = text_counted(count, "time{s}");

	if (query->blocking_ns && count)
		fprintf(page->out, "An event loop was blocked %s for %s or more.\n", times,
			show_time(query->blocking_ns).text);
	else if (query->blocking_ns)
		fprintf(page->out, "No event loop was seen to be blocked for %s or more.\n",
			show_time(query->blocking_ns).text);
	else if (query->slower_than_ns)
		fprintf(page->out, "%zu of %s took %s or more.\n", count, all,
			show_time(query->slower_than_ns).text);
	else
		fprintf(page->out, "Found %zu call%s.\n", count, count == 1 ? "" : "s");
}

void calls_write_text(const struct profile *profile, const struct format_options *options,
		      FILE *out)
{
	cleanup(call_accounts_clear) struct call_accounts accounts =
		call_accounts_of(options->calls, profile, &options->own_code);
	autofree const char **files = file_names_of(profile);
	struct page page = {profile, &options->calls->query, &accounts, files, out};
	size_t limit = options->listing.limit ?: LONGEST;

	write_count(&page, options->calls->found);
	if (accounts.items.count) {
		fputc('\n', out);
		write_functions(&page, limit);
		fprintf(out, "\n%9s  The longest, and what they did\n", "Time");
	}
	for (size_t i = 0; i < MIN(limit, accounts.items.count); i++)
		write_call(&page, &accounts.items.items[i]);
	write_limits(&page);
}
