#include "capture/memory/check.h"

#include <errno.h>
#include <sys/param.h>

#include "base/units.h"
#include "proc/pagemap.h"
#include "proc/proc.h"

/* Several times the sampling error. */
static uint64_t margin(const struct account *account)
{
	return MAX(MIB(8), account->table.resident_bytes / 16);
}

bool account_needs_check(const struct account *account)
{
	uint64_t bytes = account->table.resident_bytes, checked = account->checked_bytes;

	if (!account->checked_at)
		return true;
	if (account->table.changed_at < account->checked_at)
		return false;
	return MAX(bytes, checked) - MIN(bytes, checked) > margin(account) ||
	       account->table.pages.count * BLOCK_BYTES > bytes + margin(account);
}

/* Without a touch, it can't have freed a page and stayed the same size. */
static bool is_unchanged(const struct account *account, uint64_t bytes)
{
	return account->was_still && account->table.changed_at < account->checked_at &&
	       bytes == account->checked_bytes;
}

static int find_absent(const struct account *account, pid_t tid, address_list *absent)
{
	autoarray address_list pages = {};

	array_each(page, &account->table.pages)
		array_push(&pages, page->address);
	return pagemap_find_absent(tid, &pages, absent);
}

int account_check(struct account *account, struct drainer drainer)
{
	uint64_t started_at = clock_ns(CLOCK_MONOTONIC), image = account->who.image;
	uint64_t changed_at = account->table.changed_at, first_bytes, bytes;
	pid_t tid = proc_live_thread((pid_t)account->who.pid);
	autoarray address_list absent = {};
	int r = 0;

	if (tid < 0 || proc_resident_bytes(tid, &first_bytes) < 0)
		return -ESRCH;
	if (account->table.pages.count && !is_unchanged(account, first_bytes))
		r = find_absent(account, tid, &absent);
	/* The size comes last, so that a peak never lacks pages that were freed meanwhile. */
	if (r == -ESRCH || proc_resident_bytes(tid, &bytes) < 0)
		return proc_live_thread((pid_t)account->who.pid) < 0 ? -ESRCH : -EAGAIN;

	/* What happened before the look must be known before its result. */
	if (!is_unchanged(account, bytes))
		drainer.drain(drainer.context);
	if (account->who.image != image || account->fate != FATE_ALIVE)
		return 0;
	page_table_check(&account->table, &absent, bytes, started_at);
	account_note_size(account);
	if (r == 0) {
		account->checked_at = started_at;
		account->checked_bytes = bytes;
		account->was_still =
			bytes == first_bytes && account->table.changed_at == changed_at;
	}
	return r;
}

bool account_lost_track(struct account *account)
{
	uint64_t rest = account_rest(account);
	bool has_grown = rest > account->unknown_bytes + margin(account);

	account->unknown_bytes = has_grown ? rest : MIN(rest, account->unknown_bytes);
	return has_grown;
}
