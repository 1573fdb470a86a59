#include "capture/memory/ledger.h"

#include <errno.h>
#include <string.h>

#include "base/log.h"
#include "base/units.h"
#include "capture/memory/level.h"

#define MAX_PAGES (1 << 21) /* which stand for 1 TiB */
#define MAX_PEAKS 65536
#define MAX_WAITING_KILLS 64

#define REVIEW_EVERY_NS (500 * NS_PER_MS)
#define WATCH_NS (300 * NS_PER_S) /* after the last sign that memory is being moved */

struct ledger {
	struct ledger_parts parts;
	bool keeps_peaks;
	struct account *accounts; /* by process */
	struct origins origins;
	size_t page_count, peak_count; /* as of the last review */
	uint64_t reviewed_at;
	uint64_t watch_until; /* 0 while system calls aren't watched */
	uint64_t losses[LOSS_COUNT];
	uint64_t earlier_losses[LOSS_COUNT]; /* the kernel's counts at the last level */

	bool has_unreported_kill;
	ARRAY(struct batch *) kills;
};

static void watch_calls(struct ledger *ledger, uint64_t until)
{
	if (until > ledger->watch_until && !TAKE(ledger->watch_until, until))
		sampler_watch_calls(ledger->parts.sampler, true);
}

struct ledger *ledger_new(const struct ledger_parts *parts, bool always_watches)
{
	struct ledger *ledger = xnew(struct ledger);

	ledger->parts = *parts;
	if (always_watches)
		watch_calls(ledger, UINT64_MAX);
	return ledger;
}

void ledger_free(struct ledger *ledger)
{
	if (!ledger)
		return;
	HASH_DESTROY(ledger->accounts, account_free);
	origins_clear(&ledger->origins);
	array_each(kill, &ledger->kills)
		batch_free(*kill);
	array_free(&ledger->kills);
	free(ledger);
}

void ledger_keep_peaks(struct ledger *ledger)
{
	ledger->keeps_peaks = true;
}

static struct account *find_account(const struct ledger *ledger, const struct identity *who)
{
	struct account *account;

	HASH_FIND(hh, ledger->accounts, &who->process, sizeof(who->process), account);
	return account;
}

/* False if the tracker has lost sight of it. */
static bool follow_name(const struct ledger *ledger, struct account *account)
{
	const struct process *process = tracker_find(ledger->parts.tracker, &account->who);

	if (process && strcmp(account->name, process->name) != 0)
		free(TAKE(account->name, xstrdup(process->name)));
	return process;
}

/* Any record will do to open one, since that of a fork or an exec may have been lost. */
static struct account *account_of(struct ledger *ledger, const struct record_head *head)
{
	struct account *account = find_account(ledger, &head->who);

	if (!account) {
		account = account_new(head);
		HASH_ADD(hh, ledger->accounts, who.process, sizeof(head->who.process), account);
	} else if (account->who.image != head->who.image) {
		account_restart(account, head);
	}
	account->who = head->who; /* it may have moved to another cgroup */
	return account;
}

static origin_id origin_of(struct ledger *ledger, const struct raw_sample *sample)
{
	const struct sample_record *record = sample->record;
	const char *kind = record->flags & SAMPLE_POOLED ? MEMORY_POOLED : MEMORY_OWN;
	struct trace trace = intake_trace(ledger->parts.intake, sample);
	labels_id labels;

	if (trace.losses & LOSS_BIT(LOSS_PROFILE_FULL))
		return NO_ORIGIN;
	labels = aggregator_label_thread(ledger->parts.aggregator, &record->head, &trace,
					 record->head.type == RECORD_TOUCH ? kind : NULL);
	return origins_add(&ledger->origins, trace.stack, labels, trace.losses);
}

static void take_touch(struct ledger *ledger, struct account *account,
		       const struct raw_sample *sample)
{
	struct page_change change = sample->record->change;
	bool is_full = ledger->page_count >= MAX_PAGES || origins_are_full(&ledger->origins);
	origin_id origin = is_full ? NO_ORIGIN : origin_of(ledger, sample);

	if (origin == NO_ORIGIN) {
		ledger->losses[LOSS_MEMORY_TABLE_FULL]++;
		/* What was there before is gone all the same. */
		change.from = TAKE(change.to, (struct page_range){});
		page_table_move(&account->table, &change, sample->record->head.time);
	} else {
		page_table_touch(&account->table, &change, origin, sample->record->head.time);
	}
	account_note_size(account);
}

/* The main thread sends one, and the last to take memory, which tells more. */
static void take_kill(struct ledger *ledger, struct account *account,
		      const struct raw_sample *sample)
{
	const struct record_head *head = &sample->record->head;

	if (account->killed_in == NO_ORIGIN || head->tid != head->who.pid)
		account->killed_in = origin_of(ledger, sample);
	account->fate = FATE_KILLED;
	account->table.resident_bytes = sample->record->change.resident_bytes;
	account_note_size(account);
}

static void take_move(struct ledger *ledger, struct account *account,
		      const struct move_record *move)
{
	page_table_move(&account->table, &move->change, move->head.time);
	if (move->change.to.end)
		watch_calls(ledger, move->head.time + WATCH_NS);
}

void ledger_record(struct ledger *ledger, struct cursor record)
{
	struct cursor start = record;
	const struct record_head *head = cursor_take(&start, sizeof(*head));
	struct account *account;
	struct move_record move;
	struct raw_sample sample;

	if (head && head->type == RECORD_EXIT && (account = find_account(ledger, &head->who)))
		account->has_exited = true;
	if (!head || head->type == RECORD_EXIT ||
	    !aggregator_wants(ledger->parts.aggregator, &head->who))
		return;
	account = account_of(ledger, head);
	if (head->type == RECORD_TOUCH && raw_sample_parse(record, &sample)) {
		take_touch(ledger, account, &sample);
	} else if (head->type == RECORD_KILL && raw_sample_parse(record, &sample)) {
		take_kill(ledger, account, &sample);
	} else if (head->type == RECORD_MOVE && cursor_read(&record, &move, sizeof(move))) {
		take_move(ledger, account, &move);
	} else if (head->type == RECORD_OOM_KILL && account->fate < FATE_OOM_KILLED) {
		account->fate = FATE_OOM_KILLED;
		account->killed_at = head->time;
		ledger->has_unreported_kill = true;
	}
	follow_name(ledger, account);
}

static struct batch *current_batch(const struct ledger *ledger)
{
	return aggregator_batch(ledger->parts.aggregator);
}

/*
 * A scope is forgotten soon after its last process, so one that has ended keeps the labels that it
 * then had. False if it is worth waiting for them, unless they are wanted `now`.
 */
static bool label(struct ledger *ledger, struct account *account, bool now)
{
	const struct scope *scope;
	labels_id labels;

	if (account->has_last_labels)
		return true;
	scope = scopes_get(ledger->parts.scopes, &account->who);
	if (!now && scope && scope->waiting_since)
		return false;
	account->has_last_labels = !account_is_alive(account);
	account->labels = NO_ORIGIN;
	if (aggregator_label_process(ledger->parts.aggregator, &account->who, account->name,
				     &labels))
		account->labels = origins_add(
			&ledger->origins,
			profile_add_stack(current_batch(ledger)->profile, (struct stack){}), labels,
			!scope || scope_lacks_name(scope) ? LOSS_BIT(LOSS_CONTAINER_NAME) : 0);
	return true;
}

/* The kernel doesn't count by process, so these are all since the last level. */
static void tell_losses(const struct ledger *ledger, struct profile_info *info)
{
	for (enum loss loss = 0; loss < LOSS_COUNT; loss++)
		if (loss_is_of_pages(loss))
			info->losses[loss] += ledger->losses[loss] +
					      sampler_losses(ledger->parts.sampler, loss) -
					      ledger->earlier_losses[loss];
}

static void report_kill(struct ledger *ledger, struct account *account)
{
	const struct batch *current = current_batch(ledger);
	cleanup(batch_freep) struct batch *level =
		level_new(current->number, profile_info(current->profile));
	cleanup(origin_copier_freep) struct origin_copier *copier =
		origin_copier_new(&ledger->origins, current, level);
	struct profile_info *info = profile_edit_info(level->profile);

	account->fate = FATE_REPORTED;
	if (account->labels == NO_ORIGIN)
		return;
	info->start_ns =
		clock_ns(CLOCK_REALTIME) - (clock_ns(CLOCK_MONOTONIC) - account->killed_at);
	info->duration_ns = 0;
	level->killed_pid = account->who.pid;
	level_add(level, copier, account);
	tell_losses(ledger, info);
	level_log_kill(level, account);
	if (ledger->keeps_peaks)
		return;
	if (ledger->kills.count < MAX_WAITING_KILLS)
		array_push(&ledger->kills, TAKE_PTR(level));
	else
		log_warning(
			"the kill of %u gets no profile, since %d others are waiting for theirs",
			account->who.pid, MAX_WAITING_KILLS);
}

static void report_kills(struct ledger *ledger, bool now)
{
	if (!TAKE(ledger->has_unreported_kill, false))
		return;
	for (struct account *account = ledger->accounts; account; account = account->hh.next) {
		if (account->fate != FATE_OOM_KILLED)
			continue;
		if (label(ledger, account, now))
			report_kill(ledger, account);
		else
			ledger->has_unreported_kill = true;
	}
}

static void check(struct ledger *ledger, struct account *account, bool is_for_level)
{
	int r = account_check(account, ledger->parts.drainer);

	if (r == -ESRCH && account->fate == FATE_ALIVE)
		account->fate = FATE_ENDED;
	else if (r < 0 && r != -ESRCH && is_for_level)
		ledger->losses[LOSS_MEMORY_UNCHECKED]++;
	if (r == 0 && account_lost_track(account))
		watch_calls(ledger, clock_ns(CLOCK_MONOTONIC) + WATCH_NS);
}

static void close_account(struct ledger *ledger, struct account *account)
{
	HASH_DEL(ledger->accounts, account);
	account_free(account);
}

/* For one that has exited: whether the next level is to have it. */
static bool keeps_peak(struct ledger *ledger, struct account *account)
{
	if (!ledger->keeps_peaks ||
	    !(account_page_count(account) || account->was_found || account->fate == FATE_REPORTED))
		return false;
	if (ledger->peak_count == MAX_PEAKS) {
		ledger->losses[LOSS_MEMORY_TABLE_FULL] += account_page_count(account);
		return false;
	}
	ledger->peak_count++;
	label(ledger, account, false);
	return true;
}

/* A check takes in records, and those can open accounts but never close one. */
static void review(struct ledger *ledger, bool checks_all)
{
	struct account *account, *next;
	size_t pages = 0;

	ledger->peak_count = 0;
	HASH_ITER(hh, ledger->accounts, account, next) {
		account->has_exited = account->has_exited || !follow_name(ledger, account);
		if (account_is_alive(account) && (checks_all || account_needs_check(account)))
			check(ledger, account, checks_all);
		if (account->has_exited && account->fate != FATE_OOM_KILLED &&
		    !keeps_peak(ledger, account))
			close_account(ledger, account);
		else
			pages += account_page_count(account);
	}
	ledger->page_count = pages;
}

bool ledger_follow_up(struct ledger *ledger, uint64_t now)
{
	size_t waiting = ledger->kills.count;

	if (now - ledger->reviewed_at >= REVIEW_EVERY_NS) {
		review(ledger, false);
		ledger->reviewed_at = clock_ns(CLOCK_MONOTONIC);
	}
	if (ledger->watch_until && now > ledger->watch_until) {
		ledger->watch_until = 0;
		sampler_watch_calls(ledger->parts.sampler, false);
	}
	report_kills(ledger, false);
	return ledger->kills.count > waiting;
}

size_t ledger_page_count(const struct ledger *ledger)
{
	return ledger->page_count;
}

void ledger_check_all(struct ledger *ledger)
{
	review(ledger, true);
}

static bool is_in_level(const struct ledger *ledger, const struct account *account)
{
	return account_is_alive(account) || ledger->keeps_peaks;
}

static void fill_level(struct ledger *ledger, struct batch *level)
{
	cleanup(origin_copier_freep) struct origin_copier *copier = NULL;
	struct account *account;

	for (account = ledger->accounts; account; account = account->hh.next)
		if (is_in_level(ledger, account))
			label(ledger, account, true);
	copier = origin_copier_new(&ledger->origins, current_batch(ledger), level);
	for (account = ledger->accounts; account; account = account->hh.next) {
		if (!is_in_level(ledger, account))
			continue;
		if (!account_is_alive(account) && account->fate != FATE_REPORTED)
			page_table_rewind(&account->table);
		level_add(level, copier, account);
	}
}

/* Leaves the current batch free to go, and drops the origins that nothing has any more. */
static void keep_origins(struct ledger *ledger)
{
	struct origins fresh = {.kept = batch_new(0, &(struct profile_info){})};
	struct origin_copier *copier =
		origin_copier_new(&ledger->origins, current_batch(ledger), fresh.kept);

	for (struct account *account = ledger->accounts; account; account = account->hh.next) {
		page_table_forget_peak(&account->table);
		array_each(page, &account->table.pages)
			page->origin = origins_keep(&fresh, copier, page->origin);
		account->labels = origins_keep(&fresh, copier, account->labels);
		account->killed_in = origins_keep(&fresh, copier, account->killed_in);
	}
	origin_copier_free(copier);
	origins_clear(&ledger->origins);
	ledger->origins = fresh;
}

struct batch *ledger_take_level(struct ledger *ledger)
{
	const struct batch *current = current_batch(ledger);
	struct batch *level = level_new(current->number, profile_info(current->profile));

	report_kills(ledger, true);
	fill_level(ledger, level);
	for (enum loss loss = 0; loss < LOSS_COUNT; loss++) {
		profile_edit_info(level->profile)->losses[loss] += TAKE(ledger->losses[loss], 0);
		if (loss_is_of_pages(loss))
			ledger->earlier_losses[loss] = sampler_losses(ledger->parts.sampler, loss);
	}
	keep_origins(ledger);
	return level;
}

struct batch *ledger_take_oom_kill(struct ledger *ledger)
{
	struct batch *first = ledger->kills.count ? ledger->kills.items[0] : NULL;

	if (first)
		memmove(ledger->kills.items, ledger->kills.items + 1,
			--ledger->kills.count * sizeof(first));
	return first;
}
