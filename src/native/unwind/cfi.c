#include "native/unwind/cfi.h"

#include "base/stall.h"
#include "base/units.h"
#include "native/unwind/arch.h"
#include "native/unwind/fde_rule.h"
#include "native/unwind/frame_table.h"
#include "native/unwind/go.h"
#include "native/unwind/infer.h"
#include "native/unwind/memo.h"

/* One look at a file serves all the samples that are taken in together. */
#define LOOK_LASTS_NS (100 * NS_PER_MS)

struct cfi {
	struct memo stated, inferred, call_targets;
	struct elf_file *file;

	/* Each is set up when it is first needed. */
	struct frame_table *eh_frame, *debug_frame;
	struct go_table go;
};

struct cfi *cfi_new(struct elf_file *file)
{
	struct cfi *cfi = xnew(struct cfi);

	cfi->file = elf_file_ref(file);
	return cfi;
}

void cfi_release(struct cfi *cfi)
{
	frame_table_free(TAKE_PTR(cfi->eh_frame));
	frame_table_free(TAKE_PTR(cfi->debug_frame));
}

void cfi_trim(struct cfi *cfi)
{
	memo_trim(&cfi->stated);
	memo_trim(&cfi->inferred);
	memo_trim(&cfi->call_targets);
}

void cfi_free(struct cfi *cfi)
{
	if (!cfi)
		return;
	cfi_release(cfi);
	memo_clear(&cfi->stated);
	memo_clear(&cfi->inferred);
	memo_clear(&cfi->call_targets);
	elf_file_unref(cfi->file);
	free(cfi);
}

static bool has_changed(const struct cfi *cfi)
{
	return elf_file_changed_by(cfi->file, clock_ns(CLOCK_MONOTONIC) - LOOK_LASTS_NS);
}

/* Whether a read went unanswered since the count was taken. Nothing learnt meanwhile may stay. */
static bool forget_if_stalled(struct cfi *cfi, uint64_t stalls)
{
	if (stall_count() == stalls)
		return false;
	cfi_release(cfi);
	cfi->go = (struct go_table){};
	return true;
}

static struct frame_table *frame_table_of(struct cfi *cfi, bool is_debug)
{
	struct frame_table **table = is_debug ? &cfi->debug_frame : &cfi->eh_frame;

	if (!*table)
		*table = frame_table_new(cfi->file, is_debug);
	return *table;
}

static bool find_fde(struct cfi *cfi, bool is_debug, uint64_t address, struct fde *fde)
{
	return frame_table_find(frame_table_of(cfi, is_debug), address, fde);
}

static bool find_go_function(struct cfi *cfi, uint64_t address, struct go_function *function)
{
	if (!cfi->go.file)
		cfi->go = go_table_of(cfi->file);
	return go_table_find(&cfi->go, address, function);
}

struct span cfi_function(struct cfi *cfi, uint64_t address)
{
	uint64_t stalls = stall_count();
	struct go_function function;
	struct span code = {};
	struct fde fde;

	if (!has_changed(cfi)) {
		if (find_go_function(cfi, address, &function))
			code = (struct span){function.start, function.end};
		else if (find_fde(cfi, false, address, &fde) || find_fde(cfi, true, address, &fde))
			code = (struct span){fde.start, fde.end};
	}
	return forget_if_stalled(cfi, stalls) ? (struct span){} : code;
}

void cfi_list_starts(struct cfi *cfi, address_list *starts)
{
	struct go_table go = go_table_of(cfi->file);

	go_table_list_starts(&go, starts);
	frame_table_list_starts(frame_table_of(cfi, false), starts);
	frame_table_list_starts(frame_table_of(cfi, true), starts);
}

static bool find_rule(struct cfi *cfi, uint64_t address, struct rule *rule)
{
	struct go_function function;
	struct fde fde;

	if (find_fde(cfi, false, address, &fde)) {
		if (!fde_rule(&fde, address, rule))
			return false;
		arch_mend_rule(cfi->file, address, rule);
		return true;
	}
	if (find_go_function(cfi, address, &function))
		return go_function_rule(&cfi->go, &function, address, rule);

	/* Before .debug_frame, which in musl is made by a script that knows nothing of them. */
	if (arch_idiom_rule(cfi->file, address, rule))
		return true;
	return find_fde(cfi, true, address, &fde) && fde_rule(&fde, address, rule);
}

/* Apart from cfi_rule(), whose usual path then needs no frame. */
__attribute__((noinline)) static const struct rule *learn_rule(struct cfi *cfi, uint64_t address)
{
	static const struct rule stale = {.kind = RULE_STALE};
	uint64_t stalls = stall_count();
	struct rule rule;

	if (!find_rule(cfi, address, &rule))
		rule = (struct rule){.kind = RULE_NONE};
	if (has_changed(cfi))
		rule = stale;
	if (forget_if_stalled(cfi, stalls))
		return &stale;
	return memo_add(&cfi->stated, address, &rule, rule_size(&rule));
}

const struct rule *cfi_rule(struct cfi *cfi, uint64_t address)
{
	return memo_find(&cfi->stated, address) ?: learn_rule(cfi, address);
}

const struct rule *cfi_inferred_rule(struct cfi *cfi, uint64_t pc, bool in_call)
{
	static const struct rule none = {.kind = RULE_NONE};
	uint64_t key = pc << 1 | in_call, stalls = stall_count();
	const struct rule *known = memo_find(&cfi->inferred, key);
	struct rule rule;

	if (known)
		return known;
	if (has_changed(cfi) || !infer_rule(cfi->file, pc, in_call, &rule))
		rule = none;
	if (forget_if_stalled(cfi, stalls))
		return &none;
	return memo_add(&cfi->inferred, key, &rule, rule_size(&rule));
}

struct span cfi_call_targets(struct cfi *cfi, uint64_t return_address)
{
	const struct span *known = memo_find(&cfi->call_targets, return_address);
	uint64_t stalls = stall_count();
	struct span targets = {};

	if (known)
		return *known;
	if (!has_changed(cfi))
		targets = infer_call_targets(cfi->file, return_address);
	if (forget_if_stalled(cfi, stalls))
		return (struct span){};
	memo_add(&cfi->call_targets, return_address, &targets, sizeof(targets));
	return targets;
}
