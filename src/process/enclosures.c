#include "process/enclosures.h"

#include <string.h>
#include <sys/param.h>

#include "base/units.h"
#include "process/container_cache.h"
#include "process/unmatched.h"

/* Engines write their files before they start a container, so this is only for a slow disk. */
#define NAME_PATIENCE_NS (10 * NS_PER_S)
#define RETRY_NS (100 * NS_PER_MS)
#define MAX_RETRIES 32 /* at a time, since anyone may make cgroups that look like containers */

/* A census visits every thread, so a few new enclosures are not worth one. */
#define FEW_ENCLOSURES 64

struct enclosures {
	struct sampler *sampler;
	struct selector selector;
	struct enclosure *table;
	struct namer namer;
	bool started;
	uint64_t accounted_ns;

	size_t waiting;
	size_t added; /* since the empty ones were last looked for */
	bool must_dismiss;
	unsigned censuses_due;
	uint64_t retried_at;
	uint64_t lost_events; /* as of the last census */
};

struct enclosures *enclosures_new(struct sampler *sampler, const struct selector *selector)
{
	struct enclosures *enclosures = xnew(struct enclosures);

	enclosures->sampler = sampler;
	enclosures->selector = selector_copy(selector);
	enclosures->censuses_due = !selector_is_empty(selector); /* the first only describes */
	return enclosures;
}

static void enclosure_free(struct enclosure *enclosure)
{
	container_clear(&enclosure->container);
	cgroups_clear(&enclosure->cgroups);
	free(enclosure->unit);
	free(enclosure);
}

void enclosures_free(struct enclosures *enclosures)
{
	if (!enclosures)
		return;
	HASH_DESTROY(enclosures->table, enclosure_free);
	selector_clear(&enclosures->selector);
	namer_clear(&enclosures->namer);
	free(enclosures);
}

bool enclosure_lacks_name(const struct enclosure *enclosure)
{
	return !enclosure->described || (enclosure->container.id && !enclosure->container.name);
}

bool enclosure_matches(const struct enclosure *enclosure, const struct selector *selector)
{
	const struct container *container = &enclosure->container;

	array_each(path, &enclosure->cgroups)
		if (selector_matches_cgroup(selector, *path))
			return true;
	return selector_matches(selector, container->name, container->id, container->pod,
				container->namespace, enclosure->unit);
}

static struct enclosure *find_or_add(struct enclosures *enclosures, uint64_t key)
{
	struct enclosure *enclosure;

	HASH_FIND(hh, enclosures->table, &key, sizeof(key), enclosure);
	if (enclosure || HASH_COUNT(enclosures->table) >= MAX_ENCLOSURES)
		return enclosure;
	enclosure = xnew(struct enclosure);
	enclosure->key = key;
	enclosure->waiting_since = clock_ns(CLOCK_MONOTONIC);
	enclosures->waiting++;
	enclosures->added++;
	HASH_ADD(hh, enclosures->table, key, sizeof(key), enclosure);
	return enclosure;
}

static void account(struct enclosures *enclosures, struct enclosure *enclosure)
{
	if (enclosure->verdict == VERDICT_SELECTED)
		enclosures->accounted_ns += TAKE(enclosure->trial_ns, 0);
}

/* A container that was running before brood has had all the time that it needs. */
static void review_wait(struct enclosures *enclosures, struct enclosure *enclosure, uint64_t now)
{
	if (enclosure->waiting_since && (!enclosure_lacks_name(enclosure) || !enclosures->started ||
					 now - enclosure->waiting_since > NAME_PATIENCE_NS)) {
		enclosure->waiting_since = 0;
		enclosures->waiting--;
	}
}

static void judge(struct enclosures *enclosures, struct enclosure *enclosure)
{
	const struct selector *selector = &enclosures->selector;
	uint64_t now = clock_ns(CLOCK_MONOTONIC);

	if (!enclosure->container.name)
		namer_identify(&enclosures->namer, enclosures->table, enclosure);
	review_wait(enclosures, enclosure, now);

	if (enclosure_matches(enclosure, selector))
		enclosure->verdict = VERDICT_SELECTED;
	else if (enclosure->waiting_since && selector->containers.count)
		enclosure->verdict = VERDICT_TRIAL;
	else
		enclosure->verdict = VERDICT_REJECTED;
	sampler_judge(enclosures->sampler, enclosure->key, enclosure->verdict);
	enclosures->must_dismiss |= enclosure->verdict == VERDICT_REJECTED;
	account(enclosures, enclosure);
}

static void describe(struct enclosure *enclosure, struct cursor record)
{
	if (enclosure->described ||
	    !cursor_read(&record, enclosure->outsiders, sizeof(enclosure->outsiders)))
		return;
	enclosure->described = true;
	enclosure->cgroups = cgroups_parse(record);
	enclosure->unit = cgroups_unit(&enclosure->cgroups);
	enclosure->container.id = cgroups_container_id(&enclosure->cgroups);
}

void enclosures_record(struct enclosures *enclosures, struct cursor record)
{
	struct enclosure *enclosure;
	struct record_head head;
	uint64_t ns;

	if (!cursor_read(&record, &head, sizeof(head)))
		return;
	enclosure = find_or_add(enclosures, head.who.enclosure);
	if (enclosure && head.type == RECORD_ENCLOSURE) {
		describe(enclosure, record);
		judge(enclosures, enclosure);
	} else if (enclosure && cursor_read(&record, &ns, sizeof(ns))) {
		enclosure->trial_ns += ns;
		account(enclosures, enclosure);
	}
}

const struct enclosure *enclosures_get(struct enclosures *enclosures, const struct identity *who)
{
	struct enclosure *enclosure = find_or_add(enclosures, who->enclosure);

	/* A fork may have slipped in as the others were dismissed. */
	if (enclosure && enclosure->verdict == VERDICT_REJECTED && !who->selection)
		enclosures->must_dismiss = true;
	return enclosure;
}

static void retry(struct enclosures *enclosures)
{
	uint64_t now = clock_ns(CLOCK_MONOTONIC);
	unsigned retries = 0;

	if (!enclosures->waiting || now - enclosures->retried_at < RETRY_NS)
		return;
	enclosures->retried_at = now;
	for (struct enclosure *entry = enclosures->table; entry; entry = entry->hh.next) {
		if (entry->waiting_since && !entry->described)
			review_wait(enclosures, entry, now);
		else if (entry->waiting_since && retries++ < MAX_RETRIES)
			judge(enclosures, entry);
	}
}

/* Descriptions may be among the lost events. One census repeats them, and the next acts on them. */
static void make_up_for_losses(struct enclosures *enclosures)
{
	uint64_t lost = sampler_losses(enclosures->sampler, LOSS_PROCESS_EVENT);

	if (TAKE(enclosures->lost_events, lost) != lost)
		enclosures->censuses_due = 2;
}

bool enclosures_follow_up(struct enclosures *enclosures)
{
	retry(enclosures);
	if (TAKE(enclosures->must_dismiss, false) && !selector_is_empty(&enclosures->selector))
		sampler_dismiss(enclosures->sampler);

	/* Later that is left to the sweep, since a census won't help a daemon that is behind. */
	if (!enclosures->started)
		make_up_for_losses(enclosures);
	if (!enclosures->censuses_due)
		return false;
	enclosures->censuses_due--;
	return sampler_find_processes(enclosures->sampler) == 0;
}

uint64_t enclosures_pause_ns(const struct enclosures *enclosures)
{
	return enclosures->waiting ? RETRY_NS : UINT64_MAX;
}

void enclosures_start(struct enclosures *enclosures)
{
	enclosures->started = true;
	warn_of_unmatched(&enclosures->selector, enclosures->table);
}

uint64_t enclosures_take_accounted_ns(struct enclosures *enclosures)
{
	return TAKE(enclosures->accounted_ns, 0);
}

void enclosures_sweep(struct enclosures *enclosures)
{
	size_t count = HASH_COUNT(enclosures->table);
	struct enclosure *enclosure, *next;

	make_up_for_losses(enclosures);
	if (enclosures->added < MAX(FEW_ENCLOSURES, count / 8) && count < MAX_ENCLOSURES / 4)
		return;
	enclosures->added = 0;
	HASH_ITER(hh, enclosures->table, enclosure, next) {
		if (!enclosure->waiting_since &&
		    sampler_forget_enclosure(enclosures->sampler, enclosure->key)) {
			HASH_DEL(enclosures->table, enclosure);
			enclosure_free(enclosure);
		}
	}
	sampler_find_processes(enclosures->sampler);
}
