#include "native/jit/object.h"

#include <errno.h>
#include <gelf.h>
#include <xxhash.h>

#include "base/units.h"
#include "native/jit/budget.h"

#define MAX_IMAGE_SIZE MIB(16)
#define MAX_CODE_SECTIONS 256

/*
 * The image has its code as compiled, with blanks for the targets of calls and jumps. Most of
 * Numba's kernels have no unwind rules and are unwound from their code, so fill in the real one.
 */
static int load_code(struct jit_object *object, const struct process_memory *memory, char *image,
		     const GElf_Shdr *section)
{
	struct span span = {section->sh_addr, section->sh_addr + section->sh_size};

	if (!span.start || span.end <= span.start)
		return 0;
	array_push(&object->code, span);
	if (section->sh_type == SHT_NOBITS)
		return 0;
	if (section->sh_offset > object->size ||
	    section->sh_size > object->size - section->sh_offset)
		return -ENOEXEC;
	return memory_read(memory, span.start, image + section->sh_offset, section->sh_size);
}

static int parse_image(struct jit_object *object, const struct process_memory *memory, char *image)
{
	cleanup(elf_file_unrefp) struct elf_file *compiled = NULL;
	cleanup(elf_endp) Elf *elf = NULL;
	uint64_t left = object->size;
	int r = elf_file_from_memory(image, object->size, &compiled);
	GElf_Shdr header;

	elf = r < 0 ? NULL : elf_file_begin(compiled);
	for (Elf_Scn *section = NULL; r == 0 && (section = elf_nextscn(elf, section));) {
		if (!gelf_getshdr(section, &header) || !(header.sh_flags & SHF_EXECINSTR))
			continue;
		if (object->code.count == MAX_CODE_SECTIONS ||
		    (header.sh_type != SHT_NOBITS &&
		     __builtin_sub_overflow(left, header.sh_size, &left)))
			return -E2BIG;
		r = load_code(object, memory, image, &header);
	}
	return r < 0 ? r : elf_file_from_memory(image, object->size, &object->file);
}

int jit_object_read(const struct process_memory *memory, uint64_t address, uint64_t size,
		    struct jit_object **ret)
{
	autofree char *image = size <= MAX_IMAGE_SIZE ? xmalloc(size) : NULL;
	int r = image ? memory_read(memory, address, image, size) : 0;
	struct jit_object *object;

	if (r < 0)
		return r;
	object = xnew(struct jit_object);
	*object = (struct jit_object){.references = 1, .address = address, .size = size};
	object->hash = image ? XXH3_64bits(image, size) : 0;
	if (image && jit_budget_take(size) && parse_image(object, memory, image) < 0) {
		jit_budget_return(size);
		array_free(&object->code);
	}
	*ret = object;
	return 0;
}

struct jit_object *jit_object_ref(struct jit_object *object)
{
	object->references++;
	return object;
}

void jit_object_unref(struct jit_object *object)
{
	if (!object || --object->references)
		return;
	if (object->owner)
		object->release(object->owner);
	if (object->file)
		jit_budget_return(object->size);
	elf_file_unref(object->file);
	array_free(&object->code);
	free(object);
}

bool jit_object_replaced(const struct jit_object *object, const struct process_memory *memory)
{
	autofree char *image = object->file ? xmalloc(object->size) : NULL;

	return image && memory_read(memory, object->address, image, object->size) == 0 &&
	       XXH3_64bits(image, object->size) != object->hash;
}
