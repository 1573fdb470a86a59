#include "report/folder.h"

#include <dirent.h>
#include <errno.h>
#include <string.h>
#include <sys/param.h>

#include "base/log.h"
#include "base/memstream.h"
#include "base/text.h"
#include "base/units.h"
#include "output/read.h"
#include "output/stored_name.h"

#define MOST_NAMES_SHOWN 5

/* Of two files with one stem, the one with the earlier ending is read. */
static const struct ending {
	const char *text;
	bool is_folded;
} endings[] = {
	{".pb", false}, {".pprof", false}, {".folded", true}, {".col", true}, {".collapsed", true},
};

/* All are listed, though only gzip is read, so that the others are refused by name, and counted. */
static const char *const packings[] = {"", ".gz", ".xz", ".zst", ".bz2", ".lz4", ".zip"};

struct entry {
	char *name;
	char *stem; /* this and `ending` are NULL if the name is no profile's */
	const struct ending *ending;
	size_t packing;
};

typedef ARRAY(struct entry) entry_list;

static void entries_clear(entry_list *entries)
{
	array_each(entry, entries) {
		free(entry->name);
		free(entry->stem);
	}
	array_free(entries);
}

static struct entry entry_new(const char *name)
{
	for (size_t packing = 0; packing < ARRAY_SIZE(packings); packing++) {
		for (size_t i = 0; i < ARRAY_SIZE(endings); i++) {
			autofree char *both = xasprintf("%s%s", endings[i].text, packings[packing]);

			if (path_has_ending(name, both))
				return (struct entry){xstrdup(name),
						      xstrndup(name, strlen(name) - strlen(both)),
						      &endings[i], packing};
		}
	}
	return (struct entry){.name = xstrdup(name)};
}

/* Each format's usual packing goes first. */
static size_t rank_of_packing(const struct entry *entry)
{
	bool is_usual = entry->ending && strcmp(packings[entry->packing],
						entry->ending->is_folded ? "" : ".gz") == 0;

	return is_usual ? 0 : 1 + entry->packing;
}

static int by_stem(const void *left, const void *right)
{
	const struct entry *a = left, *b = right;

	return strcmp(a->stem ?: "", b->stem ?: "") ?: COMPARE(a->ending, b->ending)
		?: COMPARE(rank_of_packing(a), rank_of_packing(b)) ?: strcmp(a->name, b->name);
}

static int list_entries(const char *folder, entry_list *entries)
{
	cleanup(closedirp) DIR *listing = opendir(folder);

	if (!listing)
		return -errno;
	for (struct dirent *entry; errno = 0, entry = readdir(listing);)
		if (entry->d_name[0] != '.')
			array_push(entries, entry_new(entry->d_name));
	if (errno)
		return -errno;
	array_sort(entries, by_stem);
	return 0;
}

/* As --formats leaves them, or `gzip --keep`. */
static bool is_copy(const struct entry *entry, const struct entry *first)
{
	return first && strcmp(entry->stem, first->stem) == 0 &&
	       ((entry->ending == first->ending && entry->packing != first->packing) ||
		entry->ending->is_folded != first->ending->is_folded);
}

/* Zeroed unless brood named it. */
static struct stored_name stored_name_of(const struct entry *entry)
{
	autofree char *name = entry->stem ? xasprintf("%s.pb.gz", entry->stem) : NULL;
	struct stored_name stored = {};

	stored_name_parse(name ?: entry->name, &stored);
	return stored;
}

static char *path_in(const char *folder, const struct entry *entry)
{
	return xasprintf("%s%s%s", folder, text_ends_with(folder, "/") ? "" : "/", entry->name);
}

/* A file of the daemon's is named by its start, and was written after its end. */
static bool was_written_before(time_t start, const struct stat *status, time_t since)
{
	return status->st_mtime > start && status->st_mtime < since;
}

/* 0 if it can't be read. */
static uint64_t duration_of(const char *folder, const struct entry *entry)
{
	cleanup(profile_freep) struct profile *profile = NULL;
	autofree char *path = path_in(folder, entry), *why = NULL;

	return profile_read(path, NULL, &profile, &why) < 0 ? 0
							    : profile_info(profile)->duration_ns;
}

/*
 * A time before which no profile starts that reaches into the range, or 0. In a copied folder the
 * files' times tell nothing. There none is taken to be over twice as long as the last before the
 * range, or as the largest.
 */
static time_t earliest_start(const entry_list *entries, const char *folder, time_t since)
{
	const struct entry *last = NULL, *largest = NULL;
	off_t largest_size = -1;
	uint64_t longest, latest;

	array_each(entry, entries) {
		autofree char *path = path_in(folder, entry);
		time_t start = entry->ending && !entry->ending->is_folded
				       ? stored_name_of(entry).start
				       : 0;
		struct stat status;

		if (!start || start >= since || stat(path, &status) < 0 || !S_ISREG(status.st_mode))
			continue;
		if (was_written_before(start, &status, since))
			return 0;
		last = entry;
		largest = status.st_size > largest_size ? entry : largest;
		largest_size = MAX(largest_size, status.st_size);
	}
	if (!last)
		return 0;
	longest = duration_of(folder, largest);
	latest = last == largest ? 0 : duration_of(folder, last);
	longest = MAX(longest, latest);
	return longest ? since - 2 * (time_t)(longest / NS_PER_S + 1) : 0;
}

static bool is_outside(time_t start, const struct stat *status, struct time_range range,
		       time_t earliest)
{
	return start && (start < earliest || start > (time_t)(range.until / NS_PER_S) ||
			 was_written_before(start, status, (time_t)(range.since / NS_PER_S)));
}

static void log_skipped(const string_list *names, const char *folder, const char *phrase)
{
	autofree char *counted = text_counted(names->count, phrase), *list = NULL;
	size_t size, shown = log_is_verbose() ? names->count : MIN(names->count, MOST_NAMES_SHOWN);
	FILE *out = memstream_open(&list, &size);

	for (size_t i = 0; i < shown; i++)
		fprintf(out, "%s%s", i ? ", " : "", names->items[i]);
	fclose(out);
	if (shown)
		log_info("in %s, skipped %s: %s%s", folder, counted, list,
			 shown < names->count ? " and more, which --verbose lists" : "");
}

int inputs_add_folder(input_list *inputs, const char *folder, struct time_range range)
{
	cleanup(entries_clear) entry_list entries = {};
	autoarray string_list others = {}, copies = {}, kills = {};
	const struct entry *first = NULL; /* of the last profile */
	bool is_wanted = false;
	time_t earliest;
	int r = list_entries(folder, &entries);

	if (r < 0)
		return log_failure(r, "cannot read %s: %s%s", folder, strerror(-r),
				   r == -EACCES ? ". Run brood as its owner" : "");

	earliest = earliest_start(&entries, folder, (time_t)(range.since / NS_PER_S));
	array_each(entry, &entries) {
		autofree char *path = path_in(folder, entry);
		struct stored_name stored = stored_name_of(entry);
		time_t start = stored.start;
		struct stat status;

		if (!entry->stem) {
			/* Not a profile's flame graph, nor the daemon's other folder. */
			if (!start && strcmp(entry->name, MEMORY_SUBFOLDER) != 0)
				array_push(&others, entry->name);
		} else if (stored.killed_pid) {
			if (!entry->ending->is_folded)
				array_push(&kills, entry->name);
		} else if (strcasecmp(entry->stem, "latest") == 0) {
			/* A copy of the folder may have a file where the link was. */
			if (lstat(path, &status) == 0 && !S_ISLNK(status.st_mode))
				array_push(&copies, entry->name);
		} else if (stat(path, &status) < 0 && lstat(path, &status) < 0) {
			log_warning("skipped %s: %s", path, strerror(errno));
		} else if (!S_ISREG(status.st_mode) && !S_ISLNK(status.st_mode)) {
			array_push(&others, entry->name);
		} else if (is_copy(entry, first)) {
			if (is_wanted)
				array_push(&inputs->items[inputs->count - 1].copies,
					   TAKE_PTR(path));
			if (!start)
				array_push(&copies, entry->name);
		} else {
			first = entry;
			is_wanted = !is_outside(start, &status, range, earliest);
			if (is_wanted)
				inputs_add(inputs, path, &status)->start = start;
		}
	}

	log_skipped(&others, folder,
		    "{entry that is no file|entries that are no files} with a profile's ending");
	log_skipped(&copies, folder, "file{s} named as {a copy|copies} of another");
	log_skipped(&kills, folder,
		    "{profile of an OOM kill|profiles of OOM kills}, to be read by name");
	if (!first)
		log_warning("%s holds no profiles: no file in it ends in .pb.gz or .folded",
			    folder);
	return 0;
}
