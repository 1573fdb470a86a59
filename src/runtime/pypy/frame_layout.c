#include "runtime/pypy/frame_layout.h"

#include <sys/param.h>

#include "base/text.h"
#include "base/units.h"
#include "elf/section.h"
#include "runtime/pypy/lines.h"
#include "runtime/pypy/machine_code.h"

/* Of the file's own code objects, so many have their line tables decoded. */
#define TABLES_TRIED 64

#define CODE_SAMPLE_BYTES KIB(512)

/* A class, and where its own fields begin. */
struct class
{
	struct rpython_type type;
	uint16_t start;
};

static uint16_t field_of(const struct class *class, const char *name)
{
	return rpython_field(&class->type, class->start, name);
}

static bool is_string_in_all(const struct rpython *program,
			     const struct pypy_interpreter *interpreter, uint16_t field)
{
	for (size_t i = 0; field && i < ARRAY_SIZE(interpreter->built_in); i++)
		if (interpreter->built_in[i] &&
		    !rpython_is_a(program, rpython_word(program, interpreter->built_in[i] + field),
				  interpreter->common.build.pypy.string_type))
			return false;
	return field;
}

static struct cursor string_in(const struct rpython *program, uint64_t field)
{
	uint64_t string = rpython_word(program, field);
	uint64_t size = rpython_word(program, string + RPYTHON_STRING_LENGTH);
	struct cursor data = program->data;
	const void *bytes = cursor_take(&data, string + RPYTHON_STRING_BYTES - program->address)
				    ? cursor_take(&data, size)
				    : NULL;

	return cursor_of(bytes, bytes ? size : 0);
}

/* A table of positions ends with the bytecode. An lnotab leaves out its last line's end. */
static bool fits_bytecode(struct cursor bytes, unsigned format, size_t bytecode_size)
{
	struct line_table table = {};
	size_t end;

	pypy_decode_lines(&table, format, bytes, false);
	end = table.ranges.count ? table.ranges.items[table.ranges.count - 1].end : 0;
	array_free(&table.ranges);
	return format == PYPY_LINES_POSITIONS ? end == bytecode_size
					      : end <= bytecode_size && bytes.left % 2 == 0;
}

/* A field's name says nothing sure of its format, so the file's own code has to bear that out. */
static bool find_line_tables(const struct rpython *program,
			     const struct pypy_interpreter *interpreter, const struct class *code,
			     struct pypy_frames *frames)
{
	uint16_t bytecode = field_of(code, "inst_co_code");
	uint16_t positions = field_of(code, "inst_co_linetable");
	bool is_python_3 = field_of(code, "inst_co_kwonlyargcount");
	enum pypy_line_format format = is_python_3 ? PYPY_LINES_SIGNED : PYPY_LINES_UNSIGNED;

	frames->code_lines = positions ?: field_of(code, "inst_co_lnotab");
	if (positions)
		format = PYPY_LINES_POSITIONS;
	if (!is_string_in_all(program, interpreter, frames->code_lines) ||
	    !is_string_in_all(program, interpreter, bytecode))
		return false;

	for (size_t i = 0; i < TABLES_TRIED; i++) {
		uint64_t object = interpreter->built_in[i];

		if (object && !fits_bytecode(string_in(program, object + frames->code_lines),
					     format, string_in(program, object + bytecode).left))
			return false;
	}
	frames->line_format = format;
	return true;
}

/*
 * Its flags come last, and share a word. `last_instr` is the one field read that is not checked by
 * the type of what it points to, but it lies between two that are.
 */
static bool find_frame_fields(const struct rpython *program, struct pypy_frames *frames)
{
	struct class frame = {.start = WORD};
	struct rpython_type subclass;

	if (!rpython_find_type(program, "pypy.interpreter.pyframe.PyFrame", &frame.type) ||
	    !rpython_find_type(program, "pypy.objspace.std.frame.StdObjSpaceFrame", &subclass))
		return false;
	frames->frame_size = field_of(&frame, "inst_escaped");
	frames->frame_token = field_of(&frame, "vable_token");
	frames->frame_back = field_of(&frame, "inst_f_backref");
	frames->frame_instruction = field_of(&frame, "inst_last_instr");
	frames->frame_code = field_of(&frame, "inst_pycode");
	if (frames->frame_size + WORD == frame.type.size && frames->frame_size <= PYPY_FRAME_MAX &&
	    frames->frame_token && frames->frame_token < frames->frame_back &&
	    frames->frame_back < frames->frame_instruction &&
	    frames->frame_instruction < frames->frame_code &&
	    frames->frame_code < frames->frame_size)
		frames->frame_type = subclass.id;
	return frames->frame_type;
}

/* The thread-local variables are sorted by name, and "tlref1" follows "thread_ident". */
static bool find_context(const struct rpython *program, const struct pypy *pypy,
			 struct pypy_frames *frames)
{
	struct class context = {.start = WORD};

	if (!rpython_find_type(program, "pypy.interpreter.executioncontext.ExecutionContext",
			       &context.type))
		return false;
	frames->context_top = field_of(&context, "inst_topframeref");
	frames->thread_context = pypy->thread_id + WORD;
	if (frames->context_top && frames->context_top < context.type.size &&
	    frames->thread_context < pypy->thread_stack)
		frames->context_type = context.type.id;
	return frames->context_type;
}

static bool find_jit_types(const struct rpython *program, struct pypy_frames *frames)
{
	struct class vref = {.start = WORD};
	struct rpython_type jit_frame;

	if (rpython_find_type(program, "JitVirtualRef", &vref.type) &&
	    field_of(&vref, "virtual_token") == PYPY_VREF_TOKEN &&
	    field_of(&vref, "forced") == PYPY_VREF_FRAME && field_of(&vref, NULL) == vref.type.size)
		frames->vref_type = vref.type.id;
	if (rpython_find_type(program, "JITFRAME", &jit_frame) &&
	    text_after(jit_frame.fields, PYPY_JIT_FRAME_FIELDS))
		frames->jit_frame_type = jit_frame.id;
	return frames->vref_type && frames->jit_frame_type;
}

/* The middle of its code is translated, and most such functions use the shadow stack. */
static uint64_t find_root_stack(const struct elf_file *file, Elf *elf)
{
	GElf_Shdr text;

	if (!elf_section_find(elf, ".text", &text))
		return 0;
	return pypy_root_stack_top(file, text.sh_addr + text.sh_size / 2,
				   MIN(text.sh_size / 2, CODE_SAMPLE_BYTES));
}

bool pypy_find_frames(const struct elf_file *file, Elf *elf, const struct rpython *program,
		      struct pypy_interpreter *interpreter)
{
	struct pypy *pypy = &interpreter->common.build.pypy;
	struct pypy_frames *frames = &pypy->frames;
	struct rpython_type base;
	struct class code;
	uint16_t full_name;

	if (!rpython_find_type(program, "pypy.interpreter.eval.Code", &base) ||
	    !rpython_find_type(program, "pypy.interpreter.pycode.PyCode", &code.type))
		return false;
	code.start = (uint16_t)base.size;

	full_name = field_of(&code, "inst_co_qualname");
	if (is_string_in_all(program, interpreter, full_name))
		pypy->code_name = full_name;

	frames->root_stack_top = find_root_stack(file, elf);
	return find_jit_types(program, frames) && find_frame_fields(program, frames) &&
	       find_line_tables(program, interpreter, &code, frames) &&
	       find_context(program, pypy, frames);
}
