/*
 * Given a whole file, libdw would load its sections, inflate all its DWARF to get at .debug_frame,
 * and allocate gigabytes for a program that names register 100,000,000. So it never sees the file:
 * it gets a small ELF image that holds one FDE, whose program has been checked.
 */
#include "native/unwind/fde_rule.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <string.h>

#include "elf/file.h"
#include "native/unwind/encoding.h"
#include "native/unwind/expression.h"

#define MAX_REGISTER 127
#define MAX_REMEMBERED_STATES 64
#define PRIMARY_OPCODE 0xc0 /* these opcodes have their first operand in the other bits */

DEFINE_CLEANUP(Dwarf_CFI *, dwarf_cfi_end);

/* The operands: a register, a LEB128 number, a block, or so many bytes. */
static const char *const operands[] = {[DW_CFA_nop] = "",
				       [DW_CFA_advance_loc1] = "1",
				       [DW_CFA_advance_loc2] = "2",
				       [DW_CFA_advance_loc4] = "4",
				       [DW_CFA_offset_extended] = "rn",
				       [DW_CFA_restore_extended] = "r",
				       [DW_CFA_undefined] = "r",
				       [DW_CFA_same_value] = "r",
				       [DW_CFA_register] = "rr",
				       [DW_CFA_remember_state] = "",
				       [DW_CFA_restore_state] = "",
				       [DW_CFA_def_cfa] = "rn",
				       [DW_CFA_def_cfa_register] = "r",
				       [DW_CFA_def_cfa_offset] = "n",
				       [DW_CFA_def_cfa_expression] = "b",
				       [DW_CFA_expression] = "rb",
				       [DW_CFA_offset_extended_sf] = "rn",
				       [DW_CFA_def_cfa_sf] = "rn",
				       [DW_CFA_def_cfa_offset_sf] = "n",
				       [DW_CFA_val_offset] = "rn",
				       [DW_CFA_val_offset_sf] = "rn",
				       [DW_CFA_val_expression] = "rb",
				       [DW_CFA_GNU_args_size] = "n",
				       [DW_CFA_GNU_negative_offset_extended] = "rn",
				       CFA_OWN_OPCODES};

static bool skip_operand(struct cursor *program, char kind)
{
	struct cursor block;
	uint64_t number;

	switch (kind) {
	case 'r':
		return cursor_uleb128(program, &number) && number <= MAX_REGISTER;
	case 'n':
		return cursor_uleb128(program, &number);
	case 'b':
		return cursor_block(program, &block) && block.left <= MAX_EXPRESSION_SIZE;
	default:
		return cursor_take(program, kind - '0');
	}
}

static bool program_is_safe(struct cursor program)
{
	int remembered = 0;

	for (uint8_t opcode; cursor_read(&program, &opcode, 1);) {
		const char *kinds = opcode < ARRAY_SIZE(operands) ? operands[opcode] : NULL;

		if (opcode & PRIMARY_OPCODE)
			kinds = (opcode & PRIMARY_OPCODE) == DW_CFA_offset ? "n" : "";
		remembered += (opcode == DW_CFA_remember_state) - (opcode == DW_CFA_restore_state);
		if (!kinds || remembered < 0 || remembered > MAX_REMEMBERED_STATES)
			return false;
		for (; *kinds; kinds++)
			if (!skip_operand(&program, *kinds))
				return false;
	}
	return true;
}

/* A file with one function, at address 0. */
struct __attribute__((packed)) image {
	Elf64_Ehdr header;
	Elf64_Phdr segment;
	struct __attribute__((packed)) {
		uint8_t version, section_encoding, count_encoding, row_encoding;
		uint32_t section;
	} index;
	struct __attribute__((packed)) {
		uint32_t size, mark;
		uint8_t version, augmentation, code_alignment, data_alignment, return_register;
		uint8_t defaults[REGISTER_PC][2];
	} cie;
	uint8_t rest[]; /* the CIE's program, the FDE's header, and its program */
};

struct image_fde {
	uint32_t size, cie_distance;
	uint64_t start, length;
};

static struct image *wrap(const struct fde *fde, size_t *size)
{
	size_t cie_size = sizeof((struct image){0}.cie) + fde->common_program.left;
	struct image_fde entry = {
		.size = sizeof(entry) - sizeof(entry.size) + fde->program.left,
		.cie_distance = cie_size + sizeof(entry.size),
		.length = fde->end - fde->start,
	};
	struct image *image;
	uint8_t *next;

	*size = sizeof(*image) + fde->common_program.left + sizeof(entry) + fde->program.left;
	image = xmalloc(*size);
	*image = (struct image){
		.header = {.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB,
				       EV_CURRENT},
			   .e_machine = ELF_MACHINE,
			   .e_phoff = offsetof(struct image, segment),
			   .e_phnum = 1},
		.segment = {.p_type = PT_GNU_EH_FRAME,
			    .p_offset = offsetof(struct image, index),
			    .p_vaddr = offsetof(struct image, index),
			    .p_filesz = sizeof(image->index)},
		.index = {1, DW_EH_PE_udata4, DW_EH_PE_omit, DW_EH_PE_omit,
			  offsetof(struct image, cie)},
		.cie = {.size = cie_size - sizeof(image->cie.size),
			.version = 1,
			.code_alignment = fde->code_alignment,
			.data_alignment = fde->data_alignment & 0x7f,
			.return_register = RETURN_ADDRESS_COLUMN},
	};

	/* libdw 0.188 takes a callee-saved register for lost unless it is told otherwise. */
	for (unsigned i = 0; i < REGISTER_PC; i++) {
		image->cie.defaults[i][0] = DW_CFA_same_value;
		image->cie.defaults[i][1] = i;
	}
	next = mempcpy(image->rest, fde->common_program.next, fde->common_program.left);
	next = mempcpy(next, &entry, sizeof(entry));
	memcpy(next, fde->program.next, fde->program.left);
	return image;
}

static bool can_wrap(const struct fde *fde)
{
	/* Both alignments must fit in one byte of LEB128. */
	return fde->code_alignment < 64 && fde->data_alignment >= -64 && fde->data_alignment < 64 &&
	       fde->return_register == RETURN_ADDRESS_COLUMN &&
	       program_is_safe(fde->common_program) && program_is_safe(fde->program);
}

static bool compact(Dwarf_Frame *frame, uint64_t address, struct rule *rule)
{
	Dwarf_Op room[3], *ops;
	size_t count;

	if (dwarf_frame_cfa(frame, &ops, &count) < 0)
		return false;
	*rule = (struct rule){.kind = RULE_STEP, .cfa = expression_value(ops, count, address)};

	for (int i = 0; i < REGISTER_COUNT; i++) {
		int column = i == REGISTER_PC ? RETURN_ADDRESS_COLUMN : i;

		if (dwarf_frame_register(frame, column, room, &ops, &count) < 0)
			return false;

		/* No operations means "undefined", and no array of them "unchanged". */
		if (i == REGISTER_PC && ops && !count) {
			*rule = (struct rule){.kind = RULE_ROOT};
			return true;
		}
		if (ops)
			rule_restore(rule, i, expression_contents(ops, count, address));
		else if (column != i)
			rule_restore(rule, i, term_at(column, 0));
		else if (i == REGISTER_PC)
			return false;
	}
	return term_is_known(rule->cfa) && rule->cfa.base != BASE_CFA;
}

bool fde_rule(const struct fde *fde, uint64_t address, struct rule *rule)
{
	size_t size = 0;
	autofree struct image *image = can_wrap(fde) ? wrap(fde, &size) : NULL;
	cleanup(elf_endp) Elf *elf = image ? elf_memory((char *)image, size) : NULL;
	cleanup(dwarf_cfi_endp) Dwarf_CFI *cfi = elf ? dwarf_getcfi_elf(elf) : NULL;
	autofree Dwarf_Frame *frame = NULL;

	if (!cfi || dwarf_cfi_addrframe(cfi, address - fde->start, &frame) < 0 ||
	    !compact(frame, address, rule))
		return false;
	rule->interrupts = fde->is_signal_frame;
	return true;
}
