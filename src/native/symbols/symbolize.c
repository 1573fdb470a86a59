#include "native/symbols/symbolize.h"

#include <string.h>

#include "arch/arch.h"
#include "native/symbols/indexes.h"
#include "native/symbols/kallsyms.h"
#include "native/symbols/lookup.h"
#include "profile/rewrite.h"

struct symbolizer {
	struct kallsyms kallsyms;
	struct indexes indexes;
};

/* The work on one profile. */
struct job {
	struct symbolizer *symbolizer;
	const struct profile *raw;
	struct symbol_source *const *sources;
	const struct frame_filter *filter;

	/* For each raw frame, the frames that it stands for. */
	struct found {
		bool is_kept;
		const struct name *names;
		size_t count;
	} * found;
};

struct symbolizer *symbolizer_new(void)
{
	return xnew(struct symbolizer);
}

void symbolizer_free(struct symbolizer *symbolizer)
{
	if (!symbolizer)
		return;
	kallsyms_clear(&symbolizer->kallsyms);
	indexes_clear(&symbolizer->indexes);
	free(symbolizer);
}

static bool needs_kernel_name(const struct job *job, frame_id id)
{
	return job->found[id].is_kept && !profile_frame(job->raw, id)->name &&
	       profile_frame_kind(job->raw, id) == FRAME_KERNEL;
}

/* What the frame is to be named from, or NULL if it isn't. */
static struct symbol_source *source_of(const struct job *job, frame_id id)
{
	const struct frame *frame = profile_frame(job->raw, id);
	const struct mapping *mapping = profile_mapping(job->raw, frame->mapping);

	if (!job->found[id].is_kept || frame->name || !mapping->source)
		return NULL;
	return job->sources[mapping->source - 1];
}

static void look_up_addresses(const struct job *job, uint64_t losses[static LOSS_COUNT])
{
	autoarray ARRAY(struct symbol_source *) used = {};
	autoarray address_list kernel = {};

	for (frame_id id = 0; id < profile_frame_count(job->raw); id++) {
		uint64_t address = profile_frame(job->raw, id)->address;
		struct symbol_source *source = source_of(job, id);

		if (needs_kernel_name(job, id)) {
			array_push(&kernel, address);
		} else if (source) {
			if (!source->wanted.count)
				array_push(&used, source);
			array_push(&source->wanted, address);
		}
	}
	address_list_sort(&kernel);
	sources_look_up(&job->symbolizer->indexes, used.items, used.count, losses);
	losses[LOSS_SYMBOLS] += kallsyms_look_up(&job->symbolizer->kallsyms, &kernel) < 0;
}

static void find_names(const struct job *job, frame_id id)
{
	/* The address would tell every reader of the profile where the kernel is. */
	static const struct name unknown = {.text = MARKER_UNKNOWN, .file = ""};
	uint64_t address = profile_frame(job->raw, id)->address;
	struct symbol_source *source = source_of(job, id);
	struct found *found = &job->found[id];

	if (needs_kernel_name(job, id)) {
		found->names = kallsyms_find(&job->symbolizer->kallsyms, address) ?: &unknown;
		found->count = 1;
	} else if (source) {
		found->count = names_find(&source->names, address, &found->names);
	}
}

static void add_frame(const struct rewrite *rewrite, struct frame frame, frame_list *out)
{
	const struct job *job = rewrite->context;

	if (job->filter->no_lines)
		frame.line = 0;
	array_push(out, profile_add_frame(rewrite->to, &frame));
}

static void name_frame(const struct rewrite *rewrite, frame_id id, frame_list *out)
{
	const struct job *job = rewrite->context;
	struct found found = job->found[id];
	struct frame frame;

	if (!found.is_kept)
		return;
	frame = rewrite_import_frame(rewrite, id);
	if (!found.count)
		add_frame(rewrite, frame, out);
	for (size_t i = 0; i < found.count; i++) {
		const struct name *name = &found.names[i];

		frame.address = name->text[0] ? 0 : name->function;
		frame.name = profile_add_string(rewrite->to, name->text);
		frame.file = profile_add_string(rewrite->to, name->file);
		frame.line = name->line;
		frame.start_line = name->start_line;
		add_frame(rewrite, frame, out);
	}
}

/*
 * The sampler gives a link register as the caller of the kernel's leaf, which is the only frame at
 * the start of an instruction. Once the leaf has made a call, that points into the leaf itself.
 */
static bool is_own_call(const struct job *job, frame_id caller, frame_id callee)
{
	return HAS_LINK_REGISTER && needs_kernel_name(job, callee) &&
	       profile_frame(job->raw, callee)->address % INSTRUCTION_ALIGNMENT == 0 &&
	       strcmp(job->found[caller].names->text, job->found[callee].names->text) == 0;
}

static bool is_wrapper(const struct rewrite *rewrite, frame_id caller_id, frame_id callee_id)
{
	const struct job *job = rewrite->context;
	struct found caller = job->found[caller_id], callee = job->found[callee_id];

	return caller.count && callee.count &&
	       (name_wraps(&caller.names[caller.count - 1], &callee.names[0]) ||
		is_own_call(job, caller_id, callee_id));
}

struct profile *symbolize(struct symbolizer *symbolizer, const struct profile *raw,
			  struct symbol_source *const *sources, const struct frame_filter *filter)
{
	autofree struct found *found = xcalloc(profile_frame_count(raw), sizeof(*found));
	struct job job = {symbolizer, raw, sources, filter, found};
	struct rewrite rewrite = {
		.from = raw,
		.to = profile_new(profile_info(raw)),
		.frame = name_frame,
		.is_wrapper = is_wrapper,
		.if_empty = MARKER_NATIVE,
		.context = &job,
	};

	for (frame_id id = 0; id < profile_frame_count(raw); id++)
		found[id].is_kept =
			frame_filter_keeps(filter, raw, profile_frame(raw, id)->mapping);
	look_up_addresses(&job, profile_edit_info(rewrite.to)->losses);
	for (frame_id id = 0; id < profile_frame_count(raw); id++)
		find_names(&job, id);
	rewrite_run(&rewrite);
	return rewrite.to;
}
