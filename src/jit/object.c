#include "jit/object.h"

#include <gelf.h>
#include <xxhash.h>

#include "base/units.h"
#include "jit/budget.h"

#define MAX_IMAGE_SIZE MIB(16)
#define MAX_CODE_SECTIONS 256

static void find_code(struct jit_object *object)
{
	cleanup(elf_endp) Elf *elf = elf_file_begin(object->file);
	GElf_Shdr header;

	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
		if (gelf_getshdr(section, &header) && header.sh_flags & SHF_EXECINSTR &&
		    header.sh_addr && header.sh_addr + header.sh_size > header.sh_addr &&
		    object->code.count < MAX_CODE_SECTIONS)
			array_push(&object->code,
				   (struct span){header.sh_addr, header.sh_addr + header.sh_size});
}

static void parse_image(struct jit_object *object, const char *image)
{
	if (!jit_budget_take(object->size))
		return;
	if (elf_file_from_memory(image, object->size, &object->file) < 0)
		jit_budget_return(object->size);
	else
		find_code(object);
}

int jit_object_read(const struct jit_memory *memory, uint64_t address, uint64_t size,
		    struct jit_object **ret)
{
	autofree char *image = size <= MAX_IMAGE_SIZE ? xmalloc(size) : NULL;
	int r = image ? memory->read(memory->context, address, image, size) : 0;
	struct jit_object *object;

	if (r < 0)
		return r;
	object = xnew(struct jit_object);
	*object = (struct jit_object){.references = 1, .address = address, .size = size};
	if (image) {
		object->hash = XXH3_64bits(image, size);
		parse_image(object, image);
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

bool jit_object_replaced(const struct jit_object *object, const struct jit_memory *memory)
{
	autofree char *image = object->file ? xmalloc(object->size) : NULL;

	return image && memory->read(memory->context, object->address, image, object->size) == 0 &&
	       XXH3_64bits(image, object->size) != object->hash;
}
