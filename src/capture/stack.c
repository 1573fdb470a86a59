#include "capture/stack.h"

#include "base/text.h"
#include "capture/native_stack.h"
#include "process/jit.h"
#include "profile/rewrite.h"
#include "runtime/greenlet_base.h"
#include "runtime/nesting.h"
#include "runtime/phase.h"

#define RECENT_FRAMES 16384

/* What a Python frame has lately come to, so that the same again takes one look-up, not three. */
struct recent_frame {
	uint64_t code;
	int32_t instruction;
	frame_id frame;
};

struct stack_builder {
	struct tracker *tracker;
	struct code_table *code;
	bool python_only, interpreter_frames;

	uint64_t recent_batch; /* the number of the one that these belong to */
	struct recent_frame recent[RECENT_FRAMES];

	/* The sample at hand. */
	struct batch *batch;
	struct profile *profile; /* the batch's */
	struct process *process;
	const struct raw_sample *sample;
	const struct sample_record *record; /* the sample's */
	const struct runtime *runtime;	    /* the first with Python frames, or NULL */
	struct thread_stacks stacks;
	struct nesting nesting;
	size_t innermost; /* the index of that Python frame */
	enum phase phase;
	bool has_met_greenlet; /* at the root of the native frames */
	loss_set losses;

	struct python_frame shown[MAX_PYTHON_FRAMES];
	struct native_stack native;
	slot_list slots;
	frame_list frames; /* from the root on */
};

struct stack_builder *stack_builder_new(struct tracker *tracker, struct code_table *code,
					const struct frame_filter *filter)
{
	struct stack_builder *builder = xnew(struct stack_builder);

	builder->tracker = tracker;
	builder->code = code;
	builder->python_only = filter->python_only;
	builder->interpreter_frames = filter->interpreter_frames;
	return builder;
}

void stack_builder_free(struct stack_builder *builder)
{
	if (!builder)
		return;
	array_free(&builder->slots);
	array_free(&builder->frames);
	free(builder);
}

static void note_loss(struct stack_builder *builder, enum loss loss)
{
	builder->losses |= LOSS_BIT(loss);
}

static void push(struct stack_builder *builder, const struct frame *frame)
{
	array_push(&builder->frames, profile_add_frame(builder->profile, frame));
}

/* A marker of the kind FRAME_PYTHON stands for Python frames, and stays with --python-only. */
static void push_marker(struct stack_builder *builder, enum frame_kind kind, const char *name)
{
	array_push(&builder->frames, profile_add_marker(builder->profile, kind, name));
}

static struct recent_frame *recent_place(struct stack_builder *builder,
					 const struct python_frame *python)
{
	return &builder->recent[(python->code + (uint64_t)python->instruction) % RECENT_FRAMES];
}

static bool find_python_frame(struct stack_builder *builder, const struct python_frame *python,
			      frame_id *ret)
{
	struct recent_frame *recent = recent_place(builder, python);

	if (python->code && recent->code == python->code &&
	    recent->instruction == python->instruction) {
		*ret = recent->frame;
		return true;
	}
	if (!code_table_frame(builder->code, python, builder->profile, ret))
		return false;
	*recent = (struct recent_frame){python->code, python->instruction, *ret};
	return true;
}

/* The interpreter's own work goes under the Python frame that set it off. */
static void push_own_work(struct stack_builder *builder)
{
	if (builder->record->flags & SAMPLE_GC || builder->phase == PHASE_GC)
		push_marker(builder, FRAME_PYTHON, MARKER_GC);
	else if (builder->phase == PHASE_JIT)
		push_marker(builder, FRAME_PYTHON, MARKER_JIT);
}

static void push_python(struct stack_builder *builder, size_t index)
{
	frame_id frame;

	if (find_python_frame(builder, &builder->stacks.python[index], &frame)) {
		array_push(&builder->frames, frame);
	} else {
		push_marker(builder, FRAME_PYTHON, MARKER_UNKNOWN);
		note_loss(builder, LOSS_PYTHON_CODE);
	}
	if (index == builder->innermost)
		push_own_work(builder);
}

static mapping_id file_mapping(struct stack_builder *builder, struct mapped_file *file)
{
	struct batch *batch = builder->batch;

	if (file->profile != batch->number) {
		struct mapping mapping = {
			.kind = FRAME_NATIVE,
			.path = profile_add_string(batch->profile, file->path),
			.build_id = file->elf
					    ? profile_add_string(batch->profile,
								 elf_file_info(file->elf)->build_id)
					    : 0,
			.source = batch_add_source(
				batch, mapped_file_source(file, &builder->process->where)),
		};

		file->profile = batch->number;
		file->mapping = profile_add_mapping(batch->profile, &mapping);
	}
	return file->mapping;
}

/* A file can hold both an interpreter and its host, and then has a mapping for each. */
static mapping_id as_interpreter(struct stack_builder *builder, mapping_id id)
{
	struct mapping mapping = *profile_mapping(builder->profile, id);

	mapping.kind = FRAME_INTERPRETER;
	return profile_add_mapping(builder->profile, &mapping);
}

/* What the perf map doesn't list yet keeps its address, and gets another try later. */
static void push_generated(struct stack_builder *builder, const struct native_frame *native)
{
	struct profile *profile = builder->profile;
	const struct perf_function *function;
	struct frame frame = {};

	if (!builder->interpreter_frames &&
	    (native->is_known || (builder->runtime && builder->runtime->has_jit)))
		return;
	function = jit_function_at(builder->process, native->pc, builder->record->head.time);
	frame.mapping = file_mapping(builder, jit_other_code(builder->process));
	if (function && !builder->interpreter_frames && runtime_is_trampoline(function->name))
		return;
	if (function) {
		frame.name = profile_add_string(profile, function->name);
		frame.file = profile_add_string(profile, function->file);
		frame.start_line = function->start_line;
	} else if (native->is_known) {
		frame.name = profile_add_string(profile, MARKER_JIT);
		frame.mapping = as_interpreter(builder, frame.mapping);
	} else {
		frame.address = native->pc;
	}
	push(builder, &frame);
}

/* An interpreter that can't be read has only its own frames to show, so those count as native. */
static void push_in_file(struct stack_builder *builder, struct mapped_file *file, uint64_t address)
{
	const struct interpreter *interpreter = mapped_file_interpreter(file);
	bool is_interpreters = interpreter && interpreter_owns(interpreter, address);
	mapping_id mapping;

	if (is_interpreters && !builder->interpreter_frames)
		return;
	mapping = file_mapping(builder, file);
	if (is_interpreters)
		mapping = as_interpreter(builder, mapping);
	push(builder, &(struct frame){.address = address, .mapping = mapping});
}

static void push_native(struct stack_builder *builder, size_t index)
{
	const struct native_frame *frame = &builder->native.frames[index];
	struct mapped_file *file = frame->code.owner;

	if (frame->code.kind == CODE_ANONYMOUS)
		push_generated(builder, frame);
	else if (!file)
		push_marker(builder, FRAME_MARKER, MARKER_UNKNOWN);
	else
		push_in_file(builder, file, frame->pc - frame->code.bias);
}

static void push_kernel_frames(struct stack_builder *builder)
{
	const struct raw_sample *sample = builder->sample;
	struct frame frame = {};

	if (sample->record->kernel_frames >= MAX_KERNEL_FRAMES) {
		note_loss(builder, LOSS_KERNEL_CUT);
		push_marker(builder, FRAME_KERNEL, MARKER_UNKNOWN);
	}
	if (sample->record->kernel_frames)
		frame.mapping = profile_add_mapping(builder->profile,
						    &(struct mapping){.kind = FRAME_KERNEL});
	for (size_t i = sample->record->kernel_frames; i-- > 0;) {
		frame.address =
			sample->kernel[i] - (i > 0); /* a return address lies past its call */
		push(builder, &frame);
	}
}

static enum unwind_end unwind_sample(struct stack_builder *builder)
{
	return native_stack_unwind(&builder->native, builder->tracker, builder->process,
				   builder->sample, &builder->nesting, &builder->stacks);
}

static enum placement place_python_frames(struct stack_builder *builder)
{
	enum placement placement;

	if (builder->record->instances == 1)
		return builder->runtime->place_frames(&builder->stacks, &builder->slots);
	placement = nesting_place_frames(&builder->nesting, &builder->stacks, &builder->slots);
	for (size_t i = builder->slots.count; i-- > 0;)
		if (builder->slots.items[i].kind == SLOT_PYTHON)
			builder->innermost = builder->slots.items[i].index;
	if (placement == PLACED_IN_PART) {
		note_loss(builder, LOSS_PYTHON_ORDER);
		push_marker(builder, FRAME_PYTHON, MARKER_UNKNOWN);
	}
	return placement;
}

/* posix_spawn() gives its child a new stack, on which that works for the parent's Python frames. */
static bool is_spawning(const struct stack_builder *builder)
{
	const struct thread_stacks *stacks = &builder->stacks;

	if (!(builder->record->flags & SAMPLE_VFORKED) || !stacks->native_whole)
		return false;
	for (size_t i = 0; i < stacks->native_count; i++)
		if (stacks->native[i].interpreter)
			return false;
	return true;
}

static enum placement place_frames(struct stack_builder *builder)
{
	const struct thread_stacks *stacks = &builder->stacks;

	builder->slots.count = 0;
	/* A spawning child's stack can't tell the order of several interpreters. */
	if (builder->nesting.count > 1 || (stacks->python_count && !is_spawning(builder)))
		return place_python_frames(builder);
	slots_add(&builder->slots, SLOT_NATIVE, 0, stacks->native_count);
	slots_add(&builder->slots, SLOT_GAP, 0, !stacks->native_whole && !stacks->python_cut);
	slots_add(&builder->slots, SLOT_PYTHON, 0, stacks->python_count);
	return PLACED;
}

static void push_mixed_frames(struct stack_builder *builder)
{
	static const enum loss losses[] = {
		[UNWIND_CUT] = LOSS_NATIVE_CUT,		  [UNWIND_NO_FILE] = LOSS_NATIVE_FILE,
		[UNWIND_STALLED] = LOSS_STALLED,	  [UNWIND_NO_RULES] = LOSS_NATIVE_RULES,
		[UNWIND_BAD_MEMORY] = LOSS_NATIVE_MEMORY,
	};
	const struct sample_record *record = builder->record;
	enum unwind_end end = unwind_sample(builder);
	bool only_cut = end == UNWIND_CUT && !builder->stacks.python_count;
	enum placement placement;

	builder->stacks.native_whole = end == UNWIND_ROOT;
	builder->phase = phase_of_sample(record->flags, &builder->stacks);
	placement = place_frames(builder);
	placement = greenlet_base_cut(&builder->stacks, &builder->slots, placement);
	builder->has_met_greenlet = placement == PLACED_TO_BASE && builder->stacks.python_count;
	if (end != UNWIND_ROOT && placement != PLACED_ON_LEAF && placement != PLACED_TO_BASE)
		note_loss(builder,
			  record->flags & SAMPLE_STACK_SHED ? LOSS_NATIVE_SHED : losses[end]);
	if (placement == PLACED_APART)
		note_loss(builder, LOSS_NATIVE_ORDER);

	for (size_t i = builder->slots.count; i-- > 0;) {
		struct slot slot = builder->slots.items[i];

		if (slot.kind == SLOT_PYTHON)
			push_python(builder, slot.index);
		else if (slot.kind == SLOT_NATIVE)
			push_native(builder, slot.index);
		else
			push_marker(builder, FRAME_MARKER,
				    only_cut ? MARKER_TRUNCATED : MARKER_UNKNOWN);
	}
}

/* With --python-only, the native frames serve just to tell the phase, or to order interpreters. */
static void push_python_frames(struct stack_builder *builder)
{
	if (builder->nesting.count > 1 || builder->record->flags & SAMPLE_MAY_BE_ASIDE)
		builder->stacks.native_whole = unwind_sample(builder) == UNWIND_ROOT;
	builder->phase = phase_of_sample(builder->record->flags, &builder->stacks);
	if (builder->nesting.count <= 1) {
		for (size_t i = builder->stacks.python_count; i-- > 0;)
			push_python(builder, i);
		return;
	}
	place_frames(builder);
	for (size_t i = builder->slots.count; i-- > 0;)
		if (builder->slots.items[i].kind == SLOT_PYTHON)
			push_python(builder, builder->slots.items[i].index);
}

/* While the dynamic loader starts a program, its interpreter is mapped but has run nothing. */
static bool is_loading(const struct stack_builder *builder)
{
	const struct region *region =
		space_find(builder->process->space, builder->record->registers.ip);

	return region && region->file && text_after(path_basename(region->file->path), "ld-linux");
}

/* Says at the root what the Python frames lack. */
static void push_python_root(struct stack_builder *builder)
{
	const struct sample_record *record = builder->record;
	enum loss loss;

	if (record->flags & SAMPLE_PYTHON_CUT) {
		note_loss(builder, LOSS_PYTHON_DEPTH);
		push_marker(builder, FRAME_PYTHON, MARKER_TRUNCATED);
	} else if (record->flags & (SAMPLE_NO_THREAD | SAMPLE_NO_FRAMES)) {
		note_loss(builder, record->flags & SAMPLE_NO_THREAD ? LOSS_PYTHON_THREAD
								    : LOSS_PYTHON_FRAME);
		push_marker(builder, FRAME_PYTHON, MARKER_UNKNOWN);
	} else if (tracker_missed_interpreter(builder->tracker, builder->process, record,
					      builder->sample->instances, &loss) &&
		   !is_loading(builder)) {
		note_loss(builder, loss);
	}
}

/* Adds the frames of one instance that are to be shown. */
static void choose_frames(struct stack_builder *builder, const struct instance_frames *instance,
			  const struct python_frame *frames)
{
	const struct region *region =
		space_interpreter_at(builder->process->space, instance->header);
	const struct runtime *runtime = runtimes[instance->runtime];
	struct thread_stacks *all = &builder->stacks;
	struct thread_stacks own = {.python = frames, .python_count = instance->count};
	struct python_frame *shown = builder->shown + all->python_count;

	if (region && region->file->interpreter->runtime == runtime)
		own.interpreter = region->file->interpreter;
	if (runtime->choose_frames)
		own.python_count = runtime->choose_frames(&own, builder->code, shown);
	else
		memcpy(shown, frames, own.python_count * sizeof(*frames));

	if (!builder->runtime) {
		builder->runtime = runtime;
		all->interpreter = own.interpreter;
	}
	if (own.python_count)
		builder->nesting.stacks[builder->nesting.count++] =
			(struct instance_stack){runtime, own.interpreter, region ? region->bias : 0,
						all->python_count, own.python_count};
	all->python_count += own.python_count;
}

static void choose_python_frames(struct stack_builder *builder)
{
	const struct raw_sample *sample = builder->sample;
	size_t taken = 0;

	builder->stacks =
		(struct thread_stacks){.python = builder->shown,
				       .python_cut = sample->record->flags & SAMPLE_PYTHON_CUT,
				       .native = builder->native.c_frames};
	builder->runtime = NULL;
	builder->nesting.count = builder->innermost = 0;
	for (size_t i = sample->record->instances; i-- > 0;) {
		const struct instance_frames *instance = &sample->instances[i];

		if (!instance->count || instance->count > sample->record->python_frames - taken)
			continue;
		choose_frames(builder, instance, sample->python + taken);
		taken += instance->count;
	}
}

/* Where the kernel left something out on purpose, its reason stands for what follows from that. */
static loss_set root_causes(loss_set losses, uint32_t flags)
{
	const loss_set unread = LOSS_BIT(LOSS_PYTHON_DEPTH) | LOSS_BIT(LOSS_PYTHON_THREAD) |
				LOSS_BIT(LOSS_PYTHON_FRAME) | LOSS_BIT(LOSS_PYTHON_CODE);

	if (flags & SAMPLE_OVER_BUDGET)
		losses = (losses & ~unread) | LOSS_BIT(LOSS_READ_BUDGET);
	if (flags & SAMPLE_OVERHEAD && losses & LOSS_BIT(LOSS_NATIVE_SHED))
		losses ^= LOSS_BIT(LOSS_NATIVE_SHED) | LOSS_BIT(LOSS_NATIVE_OVERHEAD);
	return losses;
}

stack_id stack_build(struct stack_builder *builder, struct batch *batch, struct process *process,
		     const struct raw_sample *sample, loss_set *losses)
{
	if (TAKE(builder->recent_batch, batch->number) != batch->number)
		memset(builder->recent, 0, sizeof(builder->recent));
	builder->batch = batch;
	builder->profile = batch->profile;
	builder->process = process;
	builder->sample = sample;
	builder->record = sample->record;
	builder->phase = PHASE_NONE;
	builder->has_met_greenlet = false;
	builder->losses = 0;
	builder->frames.count = 0;
	choose_python_frames(builder);
	/* They have left the caches since the last drain, and arrive during the unwinding. */
	for (size_t i = 0; i < builder->stacks.python_count; i++)
		__builtin_prefetch(recent_place(builder, &builder->shown[i]));

	if (sample->record->flags & SAMPLE_USER) {
		push_python_root(builder);
		if (builder->python_only)
			push_python_frames(builder);
		else
			push_mixed_frames(builder);
	}
	if (!builder->stacks.python_count)
		push_own_work(builder);
	push_kernel_frames(builder);

	*losses = root_causes(builder->losses, sample->record->flags);
	return profile_add_stack(batch->profile,
				 (struct stack){builder->frames.items, builder->frames.count});
}

enum phase stack_builder_phase(const struct stack_builder *builder)
{
	return builder->phase;
}

bool stack_builder_met_greenlet(const struct stack_builder *builder)
{
	return builder->has_met_greenlet;
}
