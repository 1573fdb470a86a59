#include "runtime/pypy/resume_layout.h"

#include <string.h>

#include "base/text.h"
#include "base/units.h"

#define JIT "rpython.jit."
#define MAX_NAME_BYTES 32

/*
 * The listing lacks two of a guard's base classes. Their fields, in order, are adr_jump_offset,
 * rd_locs, rd_loop_token, rd_vector_info and status.
 */
#define UNLISTED_FIELDS 5

static uint32_t type_id(const struct rpython *program, const char *name)
{
	struct rpython_type type;

	return rpython_find_type(program, name, &type) ? type.id : 0;
}

static bool is_constant(const struct rpython *program, const char *name)
{
	struct rpython_type type;

	return rpython_find_type(program, name, &type) &&
	       rpython_field(&type, WORD, "inst_value") == PYPY_CONSTANT_VALUE &&
	       type.size == PYPY_CONSTANT_VALUE + WORD;
}

/* The listing lacks its base classes too. They have `fieldnums`, and then `fielddescrs`. */
static uint32_t find_virtual_type(const struct rpython *program)
{
	struct rpython_type type;

	return rpython_find_type(program, JIT "metainterp.resume.VirtualInfo", &type) &&
			       rpython_field(&type, PYPY_VIRTUAL_FIELDS + 2 * WORD, NULL) ==
				       type.size
		       ? type.id
		       : 0;
}

static bool find_guard_fields(const struct rpython *program, uint16_t base_size,
			      struct pypy_resume *resume)
{
	uint16_t start = base_size + UNLISTED_FIELDS * WORD;
	struct rpython_type guard;

	if (!rpython_find_type(program, JIT "metainterp.compile.ResumeGuardDescr", &guard))
		return false;
	resume->guard_type = guard.id;
	resume->call_guard_type = type_id(program, JIT "metainterp.compile.ResumeGuardForcedDescr");
	resume->copied_guard_type =
		type_id(program, JIT "metainterp.compile.ResumeGuardCopiedDescr");
	resume->guard_jump = base_size;
	resume->guard_places = base_size + WORD;
	resume->guard_constants = rpython_field(&guard, start, "inst_rd_consts");
	resume->guard_numbers = rpython_field(&guard, start, "inst_rd_numb");
	resume->guard_virtuals = rpython_field(&guard, start, "inst_rd_virtuals");
	resume->virtual_type = resume->guard_virtuals ? find_virtual_type(program) : 0;
	resume->exception_guard_type =
		type_id(program, JIT "metainterp.compile.ResumeGuardExcDescr");
	return rpython_field(&guard, start, NULL) == guard.size && resume->call_guard_type &&
	       resume->copied_guard_type && resume->guard_constants && resume->guard_numbers;
}

/* The field for a function of this name, or NULL if the walker has no use for it. */
static __u16 *field_for(const struct rpython *program, uint64_t string, bool is_portal,
			struct pypy_resume *resume)
{
	uint64_t length = rpython_word(program, string + RPYTHON_STRING_LENGTH);
	char name[MAX_NAME_BYTES + 1] = "";

	for (size_t i = 0; i < MAX_NAME_BYTES; i += WORD)
		memcpy(name + i,
		       &(uint64_t){rpython_word(program, string + RPYTHON_STRING_BYTES + i)}, WORD);
	if (length < MAX_NAME_BYTES)
		name[length] = '\0';

	if (text_after(name, "execute_frame_rvmprof"))
		return &resume->vmprof_wrapper;
	if (strcmp(name, "execute_frame") == 0)
		return &resume->execute_frame;
	if (strcmp(name, "PyFrame.dispatch") == 0)
		return is_portal ? &resume->portal : &resume->dispatch;
	return NULL;
}

/* Each function that the JIT can trace is in the file, with its name and its number. */
static bool find_functions(const struct rpython *program, uint16_t base_size, uint32_t string_type,
			   struct pypy_resume *resume)
{
	struct rpython_type type;
	uint16_t name, index, driver;

	if (!rpython_find_type(program, JIT "codewriter.jitcode.JitCode", &type))
		return false;
	name = rpython_field(&type, base_size, "inst_name");
	index = rpython_field(&type, base_size, "inst_index");
	driver = rpython_field(&type, base_size, "inst_jitdriver_sd");
	if (!name || !index || !driver)
		return false;

	for (uint64_t code = 0; (code = rpython_next_object(program, type.id, code));) {
		uint64_t string = rpython_word(program, code + name);
		uint64_t number = rpython_word(program, code + index);
		__u16 *field =
			field_for(program, string, rpython_word(program, code + driver), resume);

		if (!field || !rpython_is_a(program, string, string_type))
			continue;
		if (*field || number > INT16_MAX)
			return false;
		*field = (uint16_t)number;
	}
	return resume->vmprof_wrapper && resume->execute_frame && resume->dispatch &&
	       resume->portal;
}

bool pypy_find_resume_layout(const struct rpython *program, struct pypy *pypy)
{
	struct rpython_type base;

	return rpython_find_type(program, JIT "metainterp.history.AbstractDescr", &base) &&
	       is_constant(program, JIT "metainterp.history.ConstInt") &&
	       is_constant(program, JIT "metainterp.history.ConstPtr") &&
	       find_guard_fields(program, (uint16_t)base.size, &pypy->resume) &&
	       find_functions(program, (uint16_t)base.size, pypy->string_type, &pypy->resume);
}
