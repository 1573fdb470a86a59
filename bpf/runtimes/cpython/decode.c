/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
#include "runtimes/cpython/decode.h"

bool str_contents(const struct target *target, const struct cpython_layout *layout,
		  const struct object *head, __u64 address, struct contents *ret)
{
	__u64 state, width;

	if (!present(layout->str_length)) {
		*ret = bytes_contents(layout, head, address);
		return true;
	}
	state = field(head, layout->str_state) >> (layout->str_kind_shift & 31);
	width = state & 7;
	if (state & 8)
		address += state & 16 ? layout->str_ascii_data : layout->str_compact_data;
	else
		address = read_word(target, address + layout->str_compact_data);
	*ret = (struct contents){address, field(head, layout->str_length) * width, width};
	return width == 1 || width == 2 || width == 4;
}

__u64 code_part(const struct cpython_layout *layout, const struct object *code, enum code_part part)
{
	if (part == CODE_PART_LINES)
		return field(code, layout->code_lines);
	return field(code, part == CODE_PART_NAME ? layout->code_name : layout->code_file);
}

__s32 frame_instruction(const struct target *target, const struct cpython_layout *layout,
			const struct object *frame, const struct object *code)
{
	__u64 instruction = field(frame, layout->frame_instruction);
	__u64 bytecode = frame_code(layout, frame) + layout->code_bytecode;
	__u32 copy = 0;

	if (layout->frame_lasti_unit)
		return (__s32)(instruction * layout->frame_lasti_unit);

	/* Without a GIL, each thread specialises a copy of the bytecode of its own. */
	if (present(layout->frame_tlbc_index))
		copy = field(frame, layout->frame_tlbc_index);
	if (copy)
		bytecode = read_word(target, field(code, layout->code_tlbc) + layout->tlbc_entries +
						     copy * sizeof(__u64));
	return (__s32)(instruction - bytecode);
}
