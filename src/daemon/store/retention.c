#include "daemon/store/retention.h"

#include <errno.h>
#include <unistd.h>

#include "base/log.h"
#include "base/text.h"
#include "base/units.h"

/* A deletion takes much of the history if it is of so many profiles, and of one in so many. */
#define MUCH 10

/* The name alone can't tell within one second, nor the time of writing for a file copied in. */
static bool is_exempt(const struct retention *retention, struct limit limit,
		      const struct stored_file *file)
{
	return limit.is_ambiguous &&
	       (file->name.start < (time_t)(retention->set_at_ns / NS_PER_S) ||
		file->modified_ns < retention->set_at_ns);
}

static bool is_expired(const struct retention *retention, const struct stored_file *file,
		       time_t now)
{
	return !is_exempt(retention, retention->keep_ns, file) &&
	       (double)(now - file->name.start) > ns_to_seconds(retention->keep_ns.value);
}

static bool is_weighed(const struct retention *retention, const struct stored_file *file)
{
	return !is_exempt(retention, retention->max_size, file);
}

struct pruning {
	const struct retention *retention;
	struct inventory *inventory;
	int folder_fd;
	time_t now;
	struct stored_name spared;
	struct folder_usage usage;
	size_t deleted_files;
};

/* Returns whether the file has ceased to count. */
static bool delete_file(struct pruning *pruning, const struct stored_file *file)
{
	autofree char *name = stored_name_format(&file->name);

	/* Since it was listed, it may have become a link or somebody else's. */
	if (!is_own_file(pruning->folder_fd, name, &(struct stat){})) {
		pruning->inventory->uses_left = 0;
		return true;
	}
	if (unlinkat(pruning->folder_fd, name, 0) < 0 && errno != ENOENT) {
		pruning->usage.error = errno;
		return false;
	}
	inventory_note_deleted(pruning->inventory, name);
	pruning->deleted_files++;
	return true;
}

/* Goes through the inventory's files. Returns whether the last of them was within the limits. */
static bool delete_oldest(struct pruning *pruning)
{
	const struct retention *retention = pruning->retention;
	struct inventory *inventory = pruning->inventory;
	struct folder_usage *usage = &pruning->usage;
	struct stored_file *files = inventory->files.items;
	uint64_t weight = retention->taken_elsewhere + inventory->other_bytes;
	size_t count = TAKE(inventory->files.count, 0);
	bool is_over = true;

	inventory_begin_change(inventory, pruning->folder_fd);
	usage->profiles = inventory->other_profiles;
	usage->bytes = inventory->other_bytes;
	for (size_t i = 0; i < count; i++)
		weight += is_weighed(retention, &files[i]) ? files[i].size : 0;

	for (size_t i = 0; i < count;) {
		struct stored_file first = files[i];
		bool expired = is_expired(retention, &first, pruning->now), stays = false, doomed;
		size_t deleted_before = pruning->deleted_files;

		is_over = expired ||
			  (is_weighed(retention, &first) && weight > retention->max_size.value);
		doomed = is_over && stored_name_compare(&first.name, &pruning->spared) != 0;
		for (; i < count && !stored_name_compare(&files[i].name, &first.name); i++) {
			if (doomed && delete_file(pruning, &files[i])) {
				weight -= is_weighed(retention, &files[i]) ? files[i].size : 0;
			} else {
				usage->bytes += files[i].size;
				files[inventory->files.count++] = files[i];
				stays = true;
			}
		}
		if (stays)
			usage->profiles++;
		else if (pruning->deleted_files > deleted_before)
			++*(expired ? &usage->too_old : &usage->too_many);
	}
	inventory_end_change(inventory, pruning->folder_fd);
	return !is_over;
}

struct folder_usage retention_apply(const struct retention *retention, struct inventory *inventory,
				    int folder_fd, uint64_t now_ns, const char *spared)
{
	time_t now = (time_t)(now_ns / NS_PER_S);
	struct pruning pruning = {retention, inventory, folder_fd, now, .spared.start = -1};
	bool oldest_go_first =
		!retention->keep_ns.is_ambiguous && !retention->max_size.is_ambiguous;

	stored_name_parse(spared, &pruning.spared);
	if (!oldest_go_first || !inventory_renew(inventory, folder_fd, now) ||
	    !delete_oldest(&pruning)) {
		inventory_read(inventory, folder_fd, now);
		delete_oldest(&pruning);
		inventory_shorten(inventory);
	}
	return pruning.usage;
}

static void log_deletion(uint64_t deleted, uint64_t left, bool is_news, const char *folder,
			 const char *reason, const char *limit)
{
	autofree char *profiles = text_counted(deleted, "profile{s}");
	bool is_much = deleted >= MUCH && deleted * MUCH >= deleted + left;

	log_message(is_much   ? LOG_LEVEL_WARNING
		    : is_news ? LOG_LEVEL_INFO
			      : LOG_LEVEL_DEBUG,
		    "deleted %s in %s %s, which is %s", profiles, folder, reason, limit);
}

void retention_log_deletions(const struct retention *retention, const struct folder_usage *usage,
			     const char *folder, struct retention *told)
{
	autofree char *keep = describe_duration(retention->keep_ns.value);
	autofree char *size = describe_size(retention->max_size.value);

	if (usage->too_old)
		log_deletion(usage->too_old, usage->profiles,
			     TAKE(told->keep_ns.value, retention->keep_ns.value) !=
				     retention->keep_ns.value,
			     folder, "for being older than --keep", keep);
	if (usage->too_many)
		log_deletion(usage->too_many, usage->profiles,
			     TAKE(told->max_size.value, retention->max_size.value) !=
				     retention->max_size.value,
			     folder, "to stay within --max-size", size);
}

void retention_warn_of_ambiguity(const struct retention *retention)
{
	autofree char *keep = describe_duration(retention->keep_ns.value);
	autofree char *size = describe_size(retention->max_size.value);

	if (retention->keep_ns.is_ambiguous)
		log_warning(
			"keep is read as %s. Since more may be meant, profiles that are already stored are not deleted for their age. Write it in s, h or d, such as %.15gs or 30d",
			keep, ns_to_seconds(retention->keep_ns.value));
	if (retention->max_size.is_ambiguous)
		log_warning(
			"max-size is read as %s. Since more may be meant, profiles that are already stored don't count towards it. Write it in K, M or G, such as 500M",
			size);
}
