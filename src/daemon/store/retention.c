#include "daemon/store/retention.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/array.h"
#include "base/log.h"
#include "base/text.h"
#include "base/units.h"
#include "output/stored_name.h"

/* A deletion takes much of the history if it is of so many profiles, and of one in so many. */
#define MUCH 10

struct stored_file {
	struct stored_name name;
	uint64_t size;
	bool from_the_future;
	bool predates_limits;
};

typedef ARRAY(struct stored_file) file_list;

/* The name alone can't tell within one second, nor the time of writing for a file copied in. */
static bool predates(const struct stored_name *name, const struct stat *status, uint64_t ns)
{
	return name->start < (time_t)(ns / NS_PER_S) || timespec_to_ns(status->st_mtim) < ns;
}

static void list_own_files(int folder_fd, time_t now, uint64_t limits_set_at_ns, file_list *files)
{
	cleanup(closedirp) DIR *listing =
		fdopendir(openat(folder_fd, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC));
	uid_t user = geteuid();

	for (struct dirent *entry; listing && (entry = readdir(listing));) {
		struct stored_name name;
		struct stat status;

		if (stored_name_parse(entry->d_name, &name) &&
		    fstatat(folder_fd, entry->d_name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
		    S_ISREG(status.st_mode) && status.st_uid == user)
			array_push(files, (struct stored_file){
						  name, status.st_size, name.start > now,
						  predates(&name, &status, limits_set_at_ns)});
	}
}

/* Files from the future were written before the clock was set back, so they are the older ones. */
static int oldest_first(const void *left, const void *right)
{
	const struct stored_file *a = left, *b = right;

	if (a->from_the_future != b->from_the_future)
		return a->from_the_future ? -1 : 1;
	return stored_name_compare(&a->name, &b->name);
}

static bool delete_file(int folder_fd, const struct stored_file *file, int *error)
{
	autofree char *name = stored_name_format(&file->name);

	if (unlinkat(folder_fd, name, 0) == 0 || errno == ENOENT)
		return true;
	*error = errno;
	return false;
}

static bool is_expired(const struct retention *retention, const struct stored_file *file,
		       time_t now)
{
	return !(retention->keep_ns.is_ambiguous && file->predates_limits) &&
	       (double)(now - file->name.start) > ns_to_seconds(retention->keep_ns.value);
}

static bool is_weighed(const struct retention *retention, const struct stored_file *file)
{
	return !(retention->max_size.is_ambiguous && file->predates_limits);
}

struct folder_usage retention_apply(const struct retention *retention, int folder_fd,
				    uint64_t now_ns, const char *spared)
{
	time_t now = (time_t)(now_ns / NS_PER_S);
	struct stored_name newest = {.start = -1};
	autoarray file_list files = {};
	struct folder_usage usage = {};
	uint64_t weight = retention->taken_elsewhere;

	stored_name_parse(spared, &newest);
	list_own_files(folder_fd, now, retention->set_at_ns, &files);
	array_sort(&files, oldest_first);
	array_each(file, &files)
		weight += is_weighed(retention, file) ? file->size : 0;

	for (size_t i = 0; i < files.count;) {
		const struct stored_file *first = &files.items[i];
		bool expired = is_expired(retention, first, now), stays = false;
		bool doomed = (expired || (is_weighed(retention, first) &&
					   weight > retention->max_size.value)) &&
			      stored_name_compare(&first->name, &newest) != 0;

		for (; i < files.count && !stored_name_compare(&files.items[i].name, &first->name);
		     i++) {
			const struct stored_file *file = &files.items[i];

			if (doomed && delete_file(folder_fd, file, &usage.error)) {
				weight -= is_weighed(retention, file) ? file->size : 0;
			} else {
				usage.bytes += file->size;
				stays = true;
			}
		}
		++*(stays ? &usage.profiles : expired ? &usage.too_old : &usage.too_many);
	}
	return usage;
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
