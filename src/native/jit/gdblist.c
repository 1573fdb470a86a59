#include "native/jit/gdblist.h"

#include <errno.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/units.h"
#include "elf/section.h"

#define MAX_DATA_SIZE MIB(4)
#define MAX_CANDIDATES 256
#define MAX_ENTRIES 16384
#define MAX_STEP_SIZE MIB(4)

/* These two are as GDB's manual lays them down. */
struct descriptor {
	uint32_t version, action;
	uint64_t relevant_entry, first_entry;
};

struct entry {
	uint64_t next, previous;
	uint64_t image, size;
};

struct member {
	struct jit_object *object;
	bool is_listed;	  /* in the walk under way */
	bool is_checked;  /* since the last refresh */
	bool is_replaced; /* as that check found */
};

struct piece {
	struct span span;
	size_t member;
};

struct jit_list {
	uint64_t address;
	struct descriptor walked;     /* as it was for the last whole walk */
	ARRAY(struct member) members; /* by the image's address */
	ARRAY(struct piece) pieces;   /* by the code's */
};

static bool leads_to_image(const struct process_memory *memory, uint64_t first_entry)
{
	char magic[SELFMAG];
	struct entry entry;

	return memory_read(memory, first_entry, &entry, sizeof(entry)) == 0 && !entry.previous &&
	       memory_read(memory, entry.image, magic, sizeof(magic)) == 0 &&
	       memcmp(magic, ELFMAG, SELFMAG) == 0;
}

/* A page that can't be read at once has most likely never been written, and stays zeros. */
static uint8_t *read_data(const struct process_memory *memory, uint64_t address, size_t size)
{
	uint8_t *data = xcalloc(size, 1);

	for (size_t at = 0, step; at < size; at += step) {
		step = MIN(size - at, getpagesize() - (address + at) % getpagesize());
		if (memory_read(memory, address + at, data + at, step) == -ESRCH)
			break;
	}
	return data;
}

uint64_t jit_list_search(const struct process_memory *memory, const struct elf_file *file,
			 uint64_t bias)
{
	cleanup(elf_endp) Elf *elf = elf_file_begin(file);
	autofree uint8_t *data = NULL;
	struct descriptor descriptor;
	size_t candidates = 0;
	GElf_Shdr header;

	if (!elf_section_find(elf, ".data", &header) || header.sh_size > MAX_DATA_SIZE)
		return 0;
	data = read_data(memory, header.sh_addr + bias, header.sh_size);

	for (size_t at = 0; at + sizeof(descriptor) <= header.sh_size; at += sizeof(uint64_t)) {
		memcpy(&descriptor, data + at, sizeof(descriptor));
		if (descriptor.version != 1 || descriptor.action > 2 ||
		    descriptor.first_entry < KIB(64))
			continue;
		if (leads_to_image(memory, descriptor.first_entry))
			return header.sh_addr + bias + at;
		if (++candidates == MAX_CANDIDATES)
			break;
	}
	return 0;
}

struct jit_list *jit_list_new(uint64_t descriptor)
{
	struct jit_list *list = xnew(struct jit_list);

	list->address = descriptor;
	return list;
}

struct jit_list *jit_list_copy(const struct jit_list *list)
{
	struct jit_list *copy = jit_list_new(list->address);

	copy->walked = list->walked;
	array_each(member, &list->members) {
		jit_object_ref(member->object);
		array_push(&copy->members, *member);
	}
	array_each(piece, &list->pieces)
		array_push(&copy->pieces, *piece);
	return copy;
}

void jit_list_free(struct jit_list *list)
{
	if (!list)
		return;
	array_each(member, &list->members)
		jit_object_unref(member->object);
	array_free(&list->members);
	array_free(&list->pieces);
	free(list);
}

static int compare_members(const void *left, const void *right)
{
	const struct jit_object *a = ((const struct member *)left)->object;
	const struct jit_object *b = ((const struct member *)right)->object;

	return COMPARE(a->address, b->address) ?: COMPARE(a->size, b->size);
}

/* Marks the members that are still listed, and appends the new ones. */
static int walk(struct jit_list *list, const struct process_memory *memory, uint64_t address)
{
	size_t known = list->members.count, copied = 0;
	uint64_t previous = 0;
	struct entry entry;

	for (size_t count = 0; address; count++, previous = address, address = entry.next) {
		int r = memory_read(memory, address, &entry, sizeof(entry));
		struct jit_object key, *object;
		struct member *member = NULL;

		if (r < 0)
			return r;

		/* A list can't both loop and point back the way it came. */
		if (entry.previous != previous)
			return -EBADMSG;
		if (count == MAX_ENTRIES || list->members.count == 2 * MAX_ENTRIES)
			return -E2BIG;
		key = (struct jit_object){.address = entry.image, .size = entry.size};
		if (known)
			member = bsearch(&(struct member){.object = &key}, list->members.items,
					 known, sizeof(*member), compare_members);
		if (member && !member->is_replaced) {
			member->is_listed = true;
			continue;
		}
		if (copied >= MAX_STEP_SIZE)
			return -EAGAIN;
		r = jit_object_read(memory, entry.image, entry.size, &object);
		if (r < 0)
			return r;
		copied += object->hash ? object->size : 0;
		array_push(&list->members, (struct member){object, true, true, false});
	}
	return 0;
}

/* Only a whole walk shows that an object has left the list. */
static void rebuild(struct jit_list *list, bool is_whole)
{
	size_t kept = 0;

	array_each(member, &list->members) {
		if (member->is_replaced || (is_whole && !member->is_listed))
			jit_object_unref(member->object);
		else
			list->members.items[kept++] = *member;
	}
	list->members.count = kept;
	array_sort(&list->members, compare_members);

	list->pieces.count = 0;
	for (size_t i = 0; i < kept; i++)
		array_each(span, &list->members.items[i].object->code)
			array_push(&list->pieces, (struct piece){*span, i});
	array_sort(&list->pieces, address_compare);
}

int jit_list_refresh(struct jit_list *list, const struct process_memory *memory)
{
	struct descriptor now;
	int r = memory_read(memory, list->address, &now, sizeof(now));

	if (r < 0)
		return r;
	array_each(member, &list->members)
		member->is_listed = member->is_checked = false;
	if (memcmp(&now, &list->walked, sizeof(now)) == 0)
		return 0;

	r = walk(list, memory, now.first_entry);
	rebuild(list, r == 0);
	list->walked = r == 0 ? now : (struct descriptor){};
	return r;
}

struct jit_object *jit_list_find(struct jit_list *list, const struct process_memory *memory,
				 uint64_t address)
{
	size_t count = array_count_up_to(&list->pieces, address);
	const struct piece *piece = count ? &list->pieces.items[count - 1] : NULL;
	struct member *member;

	if (!piece || address >= piece->span.end)
		return NULL;

	/* malloc() gives a new object the last freed one's place, so the list looks the same. */
	member = &list->members.items[piece->member];
	if (!member->is_checked && jit_object_replaced(member->object, memory)) {
		member->is_replaced = true;
		list->walked = (struct descriptor){};
	}
	member->is_checked = true;
	return member->is_replaced ? NULL : member->object;
}
