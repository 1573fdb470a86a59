#include "process/scopes.h"

#include <string.h>
#include <sys/param.h>

#include "base/units.h"
#include "process/container_cache.h"
#include "process/unmatched.h"

/* Engines write their files before they start a container, so this is only for a slow disk. */
#define NAME_TIMEOUT_NS (10 * NS_PER_S)
#define RETRY_NS (100 * NS_PER_MS)
#define MAX_RETRIES 32 /* at a time, since anyone may make cgroups that look like containers */

/* A census visits every thread, so a few new scopes are not worth one. */
#define FEW_SCOPES 64

struct scopes {
	struct sampler *sampler;
	struct selector selector;
	struct scope *table;
	struct container_cache containers;
	bool started;
	uint64_t accounted_ns;

	size_t waiting;
	size_t added; /* since the empty ones were last looked for */
	bool must_dismiss;
	unsigned censuses_due;
	uint64_t retried_at;
	uint64_t lost_events; /* as of the last census */
};

struct scopes *scopes_new(struct sampler *sampler, const struct selector *selector)
{
	struct scopes *scopes = xnew(struct scopes);

	scopes->sampler = sampler;
	scopes->selector = selector_copy(selector);
	scopes->censuses_due = !selector_is_empty(selector); /* the first only describes */
	return scopes;
}

static void scope_free(struct scope *scope)
{
	container_clear(&scope->container);
	cgroups_clear(&scope->cgroups);
	free(scope->unit);
	free(scope);
}

void scopes_free(struct scopes *scopes)
{
	if (!scopes)
		return;
	HASH_DESTROY(scopes->table, scope_free);
	selector_clear(&scopes->selector);
	container_cache_clear(&scopes->containers);
	free(scopes);
}

bool scope_lacks_name(const struct scope *scope)
{
	return !scope->described || (scope->container.id && !scope->container.name);
}

bool scope_matches(const struct scope *scope, const struct selector *selector)
{
	const struct container *container = &scope->container;

	array_each(path, &scope->cgroups)
		if (selector_matches_cgroup(selector, *path))
			return true;
	return selector_matches(selector, container->name, container->id, container->pod,
				container->namespace, scope->unit);
}

static struct scope *find_or_add(struct scopes *scopes, uint64_t key)
{
	struct scope *scope;

	HASH_FIND(hh, scopes->table, &key, sizeof(key), scope);
	if (scope || HASH_COUNT(scopes->table) >= MAX_SCOPES)
		return scope;
	scope = xnew(struct scope);
	scope->key = key;
	scope->waiting_since = clock_ns(CLOCK_MONOTONIC);
	scopes->waiting++;
	scopes->added++;
	HASH_ADD(hh, scopes->table, key, sizeof(key), scope);
	return scope;
}

static void account(struct scopes *scopes, struct scope *scope)
{
	if (scope->verdict == VERDICT_SELECTED)
		scopes->accounted_ns += TAKE(scope->trial_ns, 0);
}

/* A container that was running before brood has had all the time that it needs. */
static void review_wait(struct scopes *scopes, struct scope *scope, uint64_t now)
{
	if (scope->waiting_since && (!scope_lacks_name(scope) || !scopes->started ||
				     now - scope->waiting_since > NAME_TIMEOUT_NS)) {
		scope->waiting_since = 0;
		scopes->waiting--;
	}
}

static void judge(struct scopes *scopes, struct scope *scope)
{
	const struct selector *selector = &scopes->selector;
	uint64_t now = clock_ns(CLOCK_MONOTONIC);

	if (!scope->container.name)
		container_cache_identify(&scopes->containers, scopes->table, scope);
	review_wait(scopes, scope, now);

	if (scope_matches(scope, selector))
		scope->verdict = VERDICT_SELECTED;
	else if (scope->waiting_since && selector->containers.count)
		scope->verdict = VERDICT_TRIAL;
	else
		scope->verdict = VERDICT_REJECTED;
	sampler_judge(scopes->sampler, scope->key, scope->verdict);
	scopes->must_dismiss |= scope->verdict == VERDICT_REJECTED;
	account(scopes, scope);
}

static void describe(struct scope *scope, struct cursor record)
{
	if (scope->described ||
	    !cursor_read(&record, scope->outer_ancestors, sizeof(scope->outer_ancestors)))
		return;
	scope->described = true;
	scope->cgroups = cgroups_parse(record);
	scope->unit = cgroups_unit(&scope->cgroups);
	scope->container.id = cgroups_container_id(&scope->cgroups);
}

void scopes_record(struct scopes *scopes, struct cursor record)
{
	struct scope *scope;
	struct record_head head;
	uint64_t ns;

	if (!cursor_read(&record, &head, sizeof(head)))
		return;
	scope = find_or_add(scopes, head.who.scope);
	if (scope && head.type == RECORD_SCOPE) {
		describe(scope, record);
		judge(scopes, scope);
	} else if (scope && cursor_read(&record, &ns, sizeof(ns))) {
		scope->trial_ns += ns;
		account(scopes, scope);
	}
}

const struct scope *scopes_get(struct scopes *scopes, const struct identity *who)
{
	struct scope *scope = find_or_add(scopes, who->scope);

	/* A fork may have slipped in as the others were dismissed. */
	if (scope && scope->verdict == VERDICT_REJECTED && !who->selection)
		scopes->must_dismiss = true;
	return scope;
}

static void retry(struct scopes *scopes)
{
	uint64_t now = clock_ns(CLOCK_MONOTONIC);
	unsigned retries = 0;

	if (!scopes->waiting || now - scopes->retried_at < RETRY_NS)
		return;
	scopes->retried_at = now;
	for (struct scope *entry = scopes->table; entry; entry = entry->hh.next) {
		if (entry->waiting_since && !entry->described)
			review_wait(scopes, entry, now);
		else if (entry->waiting_since && retries++ < MAX_RETRIES)
			judge(scopes, entry);
	}
}

/* Descriptions may be among the lost events. One census repeats them, and the next acts on them. */
static void make_up_for_losses(struct scopes *scopes)
{
	uint64_t lost = sampler_losses(scopes->sampler, LOSS_PROCESS_EVENT);

	if (TAKE(scopes->lost_events, lost) != lost)
		scopes->censuses_due = 2;
}

bool scopes_follow_up(struct scopes *scopes)
{
	retry(scopes);
	if (TAKE(scopes->must_dismiss, false) && !selector_is_empty(&scopes->selector))
		sampler_dismiss(scopes->sampler);

	/* Later that is left to the sweep, since a census won't help a daemon that is behind. */
	if (!scopes->started)
		make_up_for_losses(scopes);
	if (!scopes->censuses_due)
		return false;
	scopes->censuses_due--;
	return sampler_find_processes(scopes->sampler) == 0;
}

uint64_t scopes_pause_ns(const struct scopes *scopes)
{
	return scopes->waiting ? RETRY_NS : UINT64_MAX;
}

void scopes_start(struct scopes *scopes)
{
	scopes->started = true;
	warn_of_unmatched(&scopes->selector, scopes->table);
}

uint64_t scopes_take_accounted_ns(struct scopes *scopes)
{
	return TAKE(scopes->accounted_ns, 0);
}

void scopes_sweep(struct scopes *scopes)
{
	size_t count = HASH_COUNT(scopes->table);
	struct scope *scope, *next;

	make_up_for_losses(scopes);
	if (scopes->added < MAX(FEW_SCOPES, count / 8) && count < MAX_SCOPES / 4)
		return;
	scopes->added = 0;
	HASH_ITER(hh, scopes->table, scope, next) {
		if (!scope->waiting_since && sampler_forget_scope(scopes->sampler, scope->key)) {
			HASH_DEL(scopes->table, scope);
			scope_free(scope);
		}
	}
	sampler_find_processes(scopes->sampler);
}
