#include "daemon/archive.h"

#include <errno.h>
#include <sys/param.h>

#include "base/log.h"
#include "base/text.h"
#include "base/units.h"
#include "daemon/push/push.h"

#define MAX_BACKLOG MIB(64)

struct archive {
	struct folder *folder;
	struct backlog *backlog;
	struct push *push;

	uint64_t profiles_written, write_failures, last_write_ns;
	struct folder_usage stored;

	/* A trouble is told when it starts, not for as long as it lasts. */
	bool folder_fails, backlog_overflows;
};

struct archive *archive_new(void)
{
	struct archive *archive = xnew(struct archive);

	archive->backlog = backlog_new(MAX_BACKLOG);
	archive->push = push_new();
	return archive;
}

void archive_configure(struct archive *archive, struct folder *folder,
		       const struct push_settings *push)
{
	if (folder)
		folder_close(TAKE(archive->folder, folder));
	folder_restore(archive->folder);
	push_configure(archive->push, push, folder_path(archive->folder));
}

void archive_add(struct archive *archive, struct profile *profile, uint32_t killed_pid,
		 const struct daemon_settings *settings)
{
	backlog_add(archive->backlog, profile, &settings->other_formats, &settings->format_options)
		->killed_pid = killed_pid;
}

static int store_and_push(struct archive *archive, const struct stored_name *name,
			  const struct rendered_profile *rendered)
{
	int r;

	push_prepare(archive->push, name);
	r = folder_add(archive->folder, name, rendered);
	if (r < 0) {
		push_cancel(archive->push);
		return r;
	}
	push_commit(archive->push);
	log_debug("wrote %s", folder_latest(archive->folder));
	return 0;
}

/* It isn't pushed, since a server would add it to the level of its time. */
static int store_kill(struct archive *archive, const struct stored_name *name,
		      const struct rendered_profile *rendered)
{
	autofree char *file = stored_name_format(name);
	int r = folder_add(archive->folder, name, rendered);

	if (r == 0)
		log_info("wrote %s/%s", folder_path(archive->folder), file);
	return r;
}

static int store_backlog(struct archive *archive)
{
	for (const struct rendered_profile *oldest; (oldest = backlog_oldest(archive->backlog));) {
		struct stored_name name;
		int r = folder_find_name(archive->folder, oldest, &name);

		r = r ?: (name.killed_pid ? store_kill : store_and_push)(archive, &name, oldest);
		if (r < 0)
			return r;
		archive->profiles_written++;
		archive->last_write_ns = clock_ns(CLOCK_REALTIME);
		backlog_remove_oldest(archive->backlog);
	}
	return 0;
}

bool archive_store(struct archive *archive, bool last_chance)
{
	const char *path = folder_path(archive->folder);
	bool was_failing = archive->folder_fails;
	int r;

	/* Only as a last resort: a folder that has vanished may be about to be put back. */
	if (last_chance || backlog_is_over_limit(archive->backlog))
		folder_restore(archive->folder);
	r = store_backlog(archive);
	archive->folder_fails = r < 0;

	if (r == 0 && was_failing)
		log_info("%s can be written again, and the profiles that waited are there", path);
	if (r < 0 && !was_failing)
		log_warning("cannot write to %s: %s. Profiles wait in memory until that is mended",
			    path, folder_strerror(r));
	if (r < 0 && backlog_is_over_limit(archive->backlog) &&
	    !TAKE(archive->backlog_overflows, true))
		log_warning("%zu MiB of profiles are waiting for %s. The oldest will be dropped",
			    MAX_BACKLOG >> 20, path);
	archive->backlog_overflows &= r < 0;
	archive->write_failures += r < 0;
	backlog_trim(archive->backlog);
	return r == 0;
}

uint64_t archive_prune(struct archive *archive, const struct retention *retention)
{
	archive->stored = folder_prune(archive->folder, retention);
	return archive->stored.bytes;
}

static void count_storage(const struct archive *archive, struct archive_counts *sums)
{
	struct backlog_state backlog = backlog_state(archive->backlog);

	sums->profiles_written += archive->profiles_written;
	sums->write_failures += archive->write_failures;
	sums->last_write_ns = MAX(sums->last_write_ns, archive->last_write_ns);
	sums->stored_profiles += archive->stored.profiles;
	sums->stored_bytes += archive->stored.bytes;
	sums->waiting_profiles += backlog.profiles;
	sums->dropped_samples += backlog.dropped_samples;
}

void archive_count(struct archive *archive, struct archive_counts *sums)
{
	count_storage(archive, sums);
	push_count(archive->push, &sums->push);
}

void archive_stop(struct archive *archive)
{
	push_stop(archive->push);
}

int archive_finish(struct archive *archive, struct archive_counts *sums)
{
	struct backlog_state left = backlog_state(archive->backlog);
	autofree char *lost = text_counted(left.profiles, "{profile is|profiles are} lost");

	count_storage(archive, sums);
	push_finish(archive->push, &sums->push);
	if (left.profiles)
		log_error("%s, since %s still cannot be written", lost,
			  folder_path(archive->folder));
	backlog_free(archive->backlog);
	folder_close(archive->folder);
	free(archive);
	return left.profiles || left.dropped_samples ? -EIO : 0;
}
