#include "native/unwind/fde.h"

#include <dwarf.h>
#include <string.h>

#include "native/unwind/encoding.h"

#define RELATIVE_TO(encoding) ((encoding)&0xf0)

/* What a CIE says of the way that its FDEs are written. */
struct format {
	uint8_t encoding;
	bool has_augmentation;
};

static uint32_t cie_mark(struct frame_entry entry)
{
	return entry.is_debug ? DW_CIE_ID_32 : 0;
}

bool fde_cie_address(struct frame_entry entry, uint64_t *address)
{
	uint32_t link;

	if (!cursor_read(&entry.bytes, &link, sizeof(link)) || link == cie_mark(entry))
		return false;
	*address = entry.is_debug ? link : entry.address - link;
	return true;
}

static bool parse_augmentation(const char *letters, struct cursor data, struct format *format,
			       struct fde *fde)
{
	uint64_t personality;
	uint8_t encoding;

	for (; *letters; letters++) {
		/* These have no data. The last two are for signing keys and tagged memory. */
		if (strchr("SBG", *letters)) {
			fde->is_signal_frame |= *letters == 'S';
			continue;
		}
		if (!cursor_read(&data, &encoding, 1))
			return false;
		if (*letters == 'R')
			format->encoding = encoding;
		else if (*letters == 'P' ? !cursor_encoded(&data, encoding, &personality)
					 : *letters != 'L')
			return false;
	}
	return true;
}

static bool parse_cie(struct frame_entry cie, struct format *format, struct fde *fde)
{
	struct cursor *bytes = &cie.bytes, data;
	const char *letters;
	uint8_t version;
	uint32_t mark;

	if (!cursor_read(bytes, &mark, sizeof(mark)) || mark != cie_mark(cie) ||
	    !cursor_read(bytes, &version, 1))
		return false;

	/* Version 4 has the sizes of an address and of a segment selector here. */
	letters = cursor_string(bytes);
	if (!letters || (version >= 4 && !cursor_take(bytes, 2)) ||
	    !cursor_uleb128(bytes, &fde->code_alignment) ||
	    !cursor_sleb128(bytes, &fde->data_alignment) ||
	    !cursor_uleb128(bytes, &fde->return_register))
		return false;

	format->has_augmentation = letters[0] == 'z';
	data = cursor_of(NULL, 0);
	if (format->has_augmentation && !cursor_block(bytes, &data))
		return false;
	fde->common_program = *bytes;
	return parse_augmentation(letters + format->has_augmentation, data, format, fde);
}

bool fde_parse(struct frame_entry entry, struct frame_entry cie, struct fde *fde)
{
	struct format format = {.encoding = DW_EH_PE_absptr};
	struct cursor *bytes = &entry.bytes, augmentation;
	uint64_t size;

	*fde = (struct fde){0};
	if (!parse_cie(cie, &format, fde) || !cursor_take(bytes, sizeof(uint32_t)) ||
	    !cursor_encoded(bytes, format.encoding, &fde->start) ||
	    !cursor_encoded(bytes, format.encoding, &size) ||
	    (format.has_augmentation && !cursor_block(bytes, &augmentation)))
		return false;

	if (RELATIVE_TO(format.encoding) == DW_EH_PE_pcrel)
		fde->start += entry.address + sizeof(uint32_t);
	else if (RELATIVE_TO(format.encoding) != DW_EH_PE_absptr)
		return false;
	fde->program = *bytes;
	return !__builtin_add_overflow(fde->start, size, &fde->end);
}
