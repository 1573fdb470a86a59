#include "elf/file.h"

#include <assert.h>
#include <elfutils/libdwelf.h>
#include <errno.h>
#include <gelf.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "arch/arch.h"
#include "base/held.h"
#include "base/units.h"
#include "elf/blocks.h"
#include "elf/from_memory.h"

#define MAX_SEGMENTS 256
#define MAX_SECTIONS 65279 /* more need ELF's extended numbering, which linked files don't use */
#define MAX_BUILD_ID 64
#define MAX_NOTES_SIZE MIB(1)
#define MAX_TABLE_SIZE MIB(256)

/* What goes into a message as it is. */
struct facts {
	struct held_fd held; /* none for an image in memory */
	bool is_lent;
	size_t size;
	struct timespec modified;
	bool is_program;
	uint64_t unwind_index, dynamic;
	char build_id[2 * MAX_BUILD_ID + 1];
};

struct elf_file {
	struct facts facts;
	ARRAY(GElf_Phdr) segments; /* the loaded ones */
	char *image;		   /* NULL for a file */
	const struct elf_memory *memory;
	uint64_t id;

	atomic_uint references;
	atomic_bool has_changed;
	_Atomic uint64_t looked_at;
};

__attribute__((constructor)) static void start_libelf(void)
{
	elf_version(EV_CURRENT);
}

static struct elf_file *file_new(void)
{
	static _Atomic uint64_t last_id;
	struct elf_file *file = xnew(struct elf_file);

	file->facts.held = HELD_NONE;
	file->id = ++last_id;
	file->references = 1;
	return file;
}

/* Also notes whether the file is still as it was, without which what was read is of no use. */
static bool fetch(const void *context, uint64_t offset, void *out, size_t size)
{
	struct elf_file *file = (struct elf_file *)context;
	const struct facts *facts = &file->facts;
	uint64_t now = clock_ns(CLOCK_MONOTONIC);
	struct stat status;
	ssize_t r = held_read(facts->held, out, size, offset, &status);

	if (r < 0) {
		file->has_changed |= !size && r != -ETIMEDOUT && r != -ECANCELED;
		return false;
	}
	file->has_changed |= (size_t)status.st_size != facts->size ||
			     status.st_mtim.tv_sec != facts->modified.tv_sec ||
			     status.st_mtim.tv_nsec != facts->modified.tv_nsec;
	file->looked_at = now;
	return (size_t)r == size && !file->has_changed;
}

static int read_at(const struct elf_file *file, uint64_t offset, void *out, size_t size)
{
	struct block_source source = {file->id, file->facts.size, fetch, file};

	if (offset > source.size || size > source.size - offset)
		return -EFAULT;
	if (file->image) {
		memcpy(out, file->image + offset, size);
		return 0;
	}
	if (helpers_in_use())
		return blocks_read(&source, offset, out, size) ? 0 : -EFAULT;
	return held_read(file->facts.held, out, size, offset, NULL) == (ssize_t)size ? 0 : -EFAULT;
}

/* Checked before libelf sees the file, since it allocates for every section that is claimed. */
static bool header_is_sane(const struct elf_file *file, Elf64_Ehdr *header)
{
	return read_at(file, 0, header, sizeof(*header)) == 0 &&
	       memcmp(header->e_ident, ELFMAG, SELFMAG) == 0 &&
	       header->e_ident[EI_CLASS] == ELFCLASS64 && header->e_ident[EI_DATA] == ELFDATA2LSB &&
	       header->e_machine == ELF_MACHINE && header->e_phnum <= MAX_SEGMENTS &&
	       header->e_shnum <= MAX_SECTIONS && (header->e_shnum || !header->e_shoff);
}

/* A sparse file can claim gigabytes of notes, and libdw would read them all. */
static bool notes_are_small(Elf *elf)
{
	uint64_t left = MAX_NOTES_SIZE;
	GElf_Phdr segment;
	GElf_Shdr header;

	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
		if (gelf_getshdr(section, &header) && header.sh_type == SHT_NOTE &&
		    __builtin_sub_overflow(left, header.sh_size, &left))
			return false;
	for (int i = 0; gelf_getphdr(elf, i, &segment); i++)
		if (segment.p_type == PT_NOTE &&
		    __builtin_sub_overflow(left, segment.p_filesz, &left))
			return false;
	return true;
}

static void read_build_id(struct elf_file *file, Elf *elf)
{
	const void *bytes;
	ssize_t size = notes_are_small(elf) ? dwelf_elf_gnu_build_id(elf, &bytes) : 0;

	for (ssize_t i = 0; i < size && size <= MAX_BUILD_ID; i++)
		snprintf(file->facts.build_id + 2 * i, 3, "%02x", ((const uint8_t *)bytes)[i]);
}

/* An object that a JIT has loaded has no segments, but its sections have been given addresses. */
static void take_sections_as_segments(struct elf_file *file, Elf *elf)
{
	GElf_Shdr header;

	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
		if (gelf_getshdr(section, &header) && header.sh_type == SHT_PROGBITS &&
		    header.sh_flags & SHF_EXECINSTR && header.sh_addr &&
		    file->segments.count < MAX_SEGMENTS)
			array_push(&file->segments, (GElf_Phdr){.p_offset = header.sh_offset,
								.p_vaddr = header.sh_addr,
								.p_filesz = header.sh_size});
}

static int read_headers(struct elf_file *file)
{
	cleanup(elf_endp) Elf *elf = elf_file_begin(file);
	Elf64_Ehdr header;
	GElf_Phdr segment;

	if (!elf || !gelf_getehdr(elf, &header))
		return -ENOEXEC;

	file->facts.is_program = header.e_type == ET_EXEC;
	for (int i = 0; i < header.e_phnum && gelf_getphdr(elf, i, &segment); i++) {
		if (segment.p_type == PT_LOAD)
			array_push(&file->segments, segment);
		if (segment.p_type == PT_GNU_EH_FRAME)
			file->facts.unwind_index = segment.p_vaddr;
		if (segment.p_type == PT_DYNAMIC)
			file->facts.dynamic = segment.p_vaddr;
		file->facts.is_program |= segment.p_type == PT_INTERP;
	}
	if (header.e_type == ET_REL)
		take_sections_as_segments(file, elf);
	read_build_id(file, elf);
	return 0;
}

static int finish_open(struct elf_file *file, struct elf_file **ret)
{
	int r = read_headers(file);

	if (r < 0)
		elf_file_unref(file);
	else
		*ret = file;
	return r;
}

int elf_file_open(int fd, struct elf_file **ret)
{
	struct elf_file *file = file_new();
	struct stat status;

	assert(!helpers_in_use());
	file->facts.held = held_fd_of(fd);
	if (held_stat(file->facts.held, &status) == 0 && S_ISREG(status.st_mode)) {
		file->facts.size = status.st_size;
		file->facts.modified = status.st_mtim;
	}
	return finish_open(file, ret);
}

int elf_file_from_memory(const void *image, size_t size, struct elf_file **ret)
{
	struct elf_file *file = file_new();

	file->image = xmemdup(image, size);
	file->facts.size = size;
	return finish_open(file, ret);
}

void elf_file_read_from(struct elf_file *file, const struct elf_memory *memory)
{
	file->memory = memory;
}

static void add_file(struct message *to, const struct elf_file *file, bool is_lent)
{
	struct facts facts;

	array_push(to, file != NULL);
	if (!file)
		return;
	facts = file->facts;
	facts.is_lent = is_lent;
	message_add(to, facts);
	message_add_array(to, &file->segments);
	message_add_bytes(to, file->image, file->image ? facts.size : 0);
}

void elf_file_lend(const struct elf_file *file, struct message *request)
{
	add_file(request, file, true);
}

void elf_file_give(struct elf_file *file, struct message *reply)
{
	add_file(reply, file, false);
	if (file)
		helper_hand_over(TAKE(file->facts.held, HELD_NONE).fd);
}

struct elf_file *elf_file_take(struct cursor *from)
{
	struct elf_file *file;
	uint8_t is_there;

	if (!message_take(from, is_there) || !is_there)
		return NULL;
	file = file_new();
	message_take(from, file->facts);
	message_take_array(from, &file->segments);
	array_shrink(&file->segments);
	if (file->facts.held.fd < 0) {
		file->image = xmalloc(file->facts.size);
		cursor_read(from, file->image, file->facts.size);
	}
	return file;
}

struct elf_file *elf_file_ref(struct elf_file *file)
{
	file->references++;
	return file;
}

void elf_file_unref(struct elf_file *file)
{
	if (!file || --file->references)
		return;
	if (!file->facts.is_lent)
		held_close(&file->facts.held);
	free(file->image);
	array_free(&file->segments);
	free(file);
}

static Elf *begin(const struct elf_file *file, Elf_Cmd command)
{
	Elf64_Ehdr header;

	assert(file->image || !helpers_in_use());
	if (!header_is_sane(file, &header))
		return NULL;
	return file->image ? elf_memory(file->image, file->facts.size)
			   : elf_begin(file->facts.held.fd, command, NULL);
}

Elf *elf_file_begin(const struct elf_file *file)
{
	return begin(file, ELF_C_READ);
}

Elf *elf_file_map(const struct elf_file *file)
{
	return begin(file, ELF_C_READ_MMAP);
}

bool elf_file_changed(const struct elf_file *file)
{
	return elf_file_changed_by(file, UINT64_MAX);
}

bool elf_file_changed_by(const struct elf_file *file, uint64_t time)
{
	if (!file->image && !file->has_changed && (time >= file->looked_at || !helpers_in_use()))
		fetch(file, 0, NULL, 0);
	return file->has_changed;
}

const char *elf_file_build_id(const struct elf_file *file)
{
	return file->facts.build_id;
}

bool elf_file_is_program(const struct elf_file *file)
{
	return file->facts.is_program;
}

uint64_t elf_file_unwind_index(const struct elf_file *file)
{
	return file->facts.unwind_index;
}

uint64_t elf_file_dynamic_address(const struct elf_file *file)
{
	return file->facts.dynamic;
}

int elf_file_bias(const struct elf_file *file, uint64_t start, uint64_t offset, uint64_t *bias)
{
	uint64_t page_mask = (uint64_t)getpagesize() - 1;

	/* Segments can share a page of the file, so only the flag tells which one is meant. */
	array_each(segment, &file->segments) {
		if (segment->p_flags & PF_X && offset >= (segment->p_offset & ~page_mask) &&
		    offset < segment->p_offset + segment->p_filesz) {
			*bias = start - offset - (segment->p_vaddr - segment->p_offset);
			return 0;
		}
	}
	return -ENOENT;
}

int elf_file_header_address(const struct elf_file *file, uint64_t *address)
{
	array_each(segment, &file->segments) {
		if (segment->p_offset == 0) {
			*address = segment->p_vaddr;
			return 0;
		}
	}
	return -ENOENT;
}

uint64_t elf_file_end_address(const struct elf_file *file)
{
	uint64_t end = 0;

	array_each(segment, &file->segments)
		if (segment->p_vaddr + segment->p_memsz > end)
			end = segment->p_vaddr + segment->p_memsz;
	return end;
}

int elf_file_read(const struct elf_file *file, uint64_t address, void *out, size_t size)
{
	const struct elf_memory *memory = file->memory;

	array_each(segment, &file->segments) {
		uint64_t skip = address - segment->p_vaddr;

		if (skip >= segment->p_filesz || size > segment->p_filesz - skip)
			continue;
		return memory ? memory->read(memory->context, address + memory->bias, out, size)
			      : read_at(file, segment->p_offset + skip, out, size);
	}
	return -EFAULT;
}

size_t elf_file_read_some(const struct elf_file *file, uint64_t address, void *out, size_t size)
{
	size_t done = 0;

	for (size_t step = size; step && done < size;) {
		if (step <= size - done &&
		    elf_file_read(file, address + done, (uint8_t *)out + done, step) == 0)
			done += step;
		else
			step /= 2;
	}
	return done;
}

/* Finds a symbol table, provided that it and its strings are of a size worth reading. */
static Elf_Data *symbol_table(Elf *elf, unsigned type, size_t *strings)
{
	GElf_Shdr header, strings_header;

	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		if (!gelf_getshdr(section, &header) || header.sh_type != type)
			continue;
		if (!gelf_getshdr(elf_getscn(elf, header.sh_link), &strings_header) ||
		    header.sh_size > MAX_TABLE_SIZE || strings_header.sh_size > MAX_TABLE_SIZE ||
		    strings_header.sh_flags & SHF_COMPRESSED)
			return NULL;
		*strings = header.sh_link;
		return elf_getdata(section, NULL);
	}
	return NULL;
}

void elf_file_lookup(const struct elf_file *file, unsigned table, struct elf_lookup *lookups,
		     size_t count)
{
	cleanup(elf_endp) Elf *elf = elf_file_begin(file);
	size_t strings = 0;
	Elf_Data *symbols = elf ? symbol_table(elf, table, &strings) : NULL;
	GElf_Sym symbol;

	if (file->memory && table == SHT_DYNSYM)
		elf_loaded_lookup(file, file->memory, lookups, count);
	for (int i = 0; symbols && gelf_getsym(symbols, i, &symbol); i++) {
		const char *name = elf_strptr(elf, strings, symbol.st_name);

		if (!name || symbol.st_shndx == SHN_UNDEF)
			continue;
		for (size_t j = 0; j < count; j++) {
			if (name[0] == lookups[j].name[0] && strcmp(name, lookups[j].name) == 0) {
				lookups[j].address = symbol.st_value;
				lookups[j].size = symbol.st_size;
			}
		}
	}
}
