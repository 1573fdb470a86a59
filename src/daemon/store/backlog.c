#include "daemon/store/backlog.h"

#include <utlist.h>

#include "base/memstream.h"

struct entry {
	struct rendered_profile rendered;
	uint64_t samples;
	uint64_t samples_told_of; /* that were dropped before it */
	struct entry *prev, *next;
};

struct backlog {
	struct entry *entries; /* the oldest first */
	struct backlog_state state;
	size_t max_bytes;
	uint64_t samples_untold;
};

struct backlog *backlog_new(size_t max_bytes)
{
	struct backlog *backlog = xnew(struct backlog);

	backlog->max_bytes = max_bytes;
	return backlog;
}

static void keep_files(struct backlog *backlog, struct entry *entry, size_t count)
{
	while (entry->rendered.files.count > count) {
		struct bytes bytes =
			entry->rendered.files.items[--entry->rendered.files.count].bytes;

		backlog->state.bytes -= bytes.size;
		free(bytes.data);
	}
}

void backlog_remove_oldest(struct backlog *backlog)
{
	struct entry *entry = backlog->entries;

	DL_DELETE(backlog->entries, entry);
	backlog->state.profiles--;
	keep_files(backlog, entry, 0);
	array_free(&entry->rendered.files);
	free(entry);
}

void backlog_free(struct backlog *backlog)
{
	if (!backlog)
		return;
	while (backlog->entries)
		backlog_remove_oldest(backlog);
	free(backlog);
}

static struct rendered_file render(const struct profile *profile, const struct format *format,
				   const struct format_options *options)
{
	struct bytes bytes;
	FILE *out = memstream_open(&bytes.data, &bytes.size);

	format->write(profile, options, out);
	fclose(out);
	return (struct rendered_file){format, bytes};
}

struct rendered_profile *backlog_add(struct backlog *backlog, struct profile *profile,
				     const format_list *others,
				     const struct format_options *options)
{
	struct entry *entry = xnew(struct entry);

	entry->samples = profile_total_count(profile);
	entry->samples_told_of = TAKE(backlog->samples_untold, 0);
	profile_edit_info(profile)->losses[LOSS_UNWRITTEN] = entry->samples_told_of;

	entry->rendered.start_ns = profile_info(profile)->start_ns;
	array_push(&entry->rendered.files, render(profile, &pprof_format, options));
	array_each(format, others)
		array_push(&entry->rendered.files, render(profile, *format, options));

	DL_APPEND(backlog->entries, entry);
	backlog->state.profiles++;
	array_each(file, &entry->rendered.files)
		backlog->state.bytes += file->bytes.size;
	return &entry->rendered;
}

const struct rendered_profile *backlog_oldest(const struct backlog *backlog)
{
	return backlog->entries ? &backlog->entries->rendered : NULL;
}

bool backlog_is_over_limit(const struct backlog *backlog)
{
	return backlog->state.bytes > backlog->max_bytes;
}

void backlog_trim(struct backlog *backlog)
{
	for (struct entry *entry = backlog->entries; entry && backlog_is_over_limit(backlog);
	     entry = entry->next)
		keep_files(backlog, entry, 1);

	while (backlog_is_over_limit(backlog)) {
		const struct entry *oldest = backlog->entries;

		backlog->state.dropped_samples += oldest->samples;
		backlog->samples_untold += oldest->samples + oldest->samples_told_of;
		backlog_remove_oldest(backlog);
	}
}

struct backlog_state backlog_state(const struct backlog *backlog)
{
	return backlog->state;
}
