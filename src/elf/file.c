#include "elf/file.h"

#include <assert.h>
#include <elfutils/libdwelf.h>
#include <errno.h>
#include <gelf.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>
#include <xxhash.h>

#include "arch/arch.h"
#include "base/held.h"
#include "base/units.h"
#include "elf/blocks.h"
#include "elf/gnu_hash.h"
#include "elf/symtab.h"

#define MAX_SEGMENTS 256
#define MAX_SECTIONS 65279 /* more need ELF's extended numbering, which linked files don't use */
#define MAX_NOTES_SIZE MIB(1)
#define MAX_TABLE_SIZE MIB(256)
#define DIGESTED_AT_ONCE KIB(64)

/* What goes into a message as it is. */
struct elf_state {
	struct held_fd held; /* none for an image in memory */
	bool is_lent;
	size_t size;
	uint64_t modified_ns;
	struct elf_info info;
};

struct elf_file {
	struct elf_state state;
	ARRAY(GElf_Phdr) segments;	     /* the loaded ones */
	char *image;			     /* NULL for a file */
	char *map;			     /* where a file is read instead, or NULL */
	const struct process_memory *memory; /* where its segments are read instead, or NULL */
	uint64_t bias;			     /* how much higher its addresses are there */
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

	file->state.held = HELD_NONE;
	file->id = ++last_id;
	file->references = 1;
	return file;
}

static void note_status(struct elf_file *file, const struct stat *status, uint64_t time)
{
	file->has_changed |= (size_t)status->st_size != file->state.size ||
			     timespec_to_ns(status->st_mtim) != file->state.modified_ns;
	file->looked_at = time;
}

/* Also notes whether the file is still as it was, without which what was read is of no use. */
static bool fetch(const void *context, uint64_t offset, void *out, size_t size)
{
	struct elf_file *file = (struct elf_file *)context;
	const struct elf_state *state = &file->state;
	uint64_t now = clock_ns(CLOCK_MONOTONIC);
	struct stat status;
	ssize_t r = held_read(state->held, out, size, offset, &status);

	if (r < 0) {
		file->has_changed |= !size && r != -ETIMEDOUT && r != -ECANCELED;
		return false;
	}
	note_status(file, &status, now);
	return (size_t)r == size && !file->has_changed;
}

static int read_at(const struct elf_file *file, uint64_t offset, void *out, size_t size)
{
	struct block_source source = {file->id, file->state.size, fetch, file};

	if (offset > source.size || size > source.size - offset)
		return -EFAULT;
	if (file->image || file->map) {
		memcpy(out, (file->image ?: file->map) + offset, size);
		return 0;
	}
	if (helpers_in_use())
		return blocks_read(&source, offset, out, size) ? 0 : -EFAULT;
	return held_read(file->state.held, out, size, offset, NULL) == (ssize_t)size ? 0 : -EFAULT;
}

#define COUNTS_ARE_SANE(header)                                                  \
	((header).e_phnum <= MAX_SEGMENTS && (header).e_shnum <= MAX_SECTIONS && \
	 ((header).e_shnum || !(header).e_shoff))

/* Checked before libelf sees the file, since it allocates for every section that is claimed. */
static bool header_is_sane(const struct elf_file *file)
{
	union {
		unsigned char ident[EI_NIDENT];
		Elf32_Ehdr narrow;
		Elf64_Ehdr wide;
	} header;

	if (read_at(file, 0, &header, sizeof(header)) < 0 ||
	    memcmp(header.ident, ELFMAG, SELFMAG) != 0 || header.ident[EI_DATA] != ELFDATA2LSB)
		return false;
	if (header.ident[EI_CLASS] == ELFCLASS32)
		return !file->image && COUNTS_ARE_SANE(header.narrow);
	return header.ident[EI_CLASS] == ELFCLASS64 && header.wide.e_machine == ELF_MACHINE &&
	       COUNTS_ARE_SANE(header.wide);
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

static void read_build_id(struct elf_info *info, Elf *elf)
{
	const void *bytes;
	ssize_t size = notes_are_small(elf) ? dwelf_elf_gnu_build_id(elf, &bytes) : 0;

	for (ssize_t i = 0; i < size && size <= MAX_BUILD_ID; i++)
		snprintf(info->build_id + 2 * i, 3, "%02x", ((const uint8_t *)bytes)[i]);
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
	struct elf_info *info = &file->state.info;
	Elf64_Ehdr header;
	GElf_Phdr segment;

	if (!elf || !gelf_getehdr(elf, &header))
		return -ENOEXEC;

	info->is_program = header.e_type == ET_EXEC;
	info->is_32_bit = gelf_getclass(elf) == ELFCLASS32;
	info->entry = header.e_entry;
	for (int i = 0; i < header.e_phnum && gelf_getphdr(elf, i, &segment); i++) {
		if (segment.p_type == PT_LOAD) {
			array_push(&file->segments, segment);
			info->end = MAX(info->end, segment.p_vaddr + segment.p_memsz);
		}
		if (segment.p_type == PT_GNU_EH_FRAME)
			info->eh_frame_hdr = segment.p_vaddr;
		if (segment.p_type == PT_DYNAMIC)
			info->dynamic = segment.p_vaddr;
		info->is_program |= segment.p_type == PT_INTERP;
	}
	if (header.e_type == ET_REL)
		take_sections_as_segments(file, elf);
	read_build_id(info, elf);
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
	file->state.held = held_fd_of(fd);
	if (held_stat(file->state.held, &status) == 0 && S_ISREG(status.st_mode)) {
		file->state.size = status.st_size;
		file->state.modified_ns = timespec_to_ns(status.st_mtim);
	}
	return finish_open(file, ret);
}

int elf_file_from_memory(const void *image, size_t size, struct elf_file **ret)
{
	struct elf_file *file = file_new();

	file->image = xmemdup(image, size);
	file->state.size = size;
	return finish_open(file, ret);
}

int elf_file_from_process(const struct process_memory *memory, uint64_t header,
			  struct elf_file **ret)
{
	cleanup(elf_file_unrefp) struct elf_file *file = NULL;
	uint64_t address;
	union {
		Elf64_Ehdr header;
		char page[BASE_PAGE_SIZE];
	} start;
	int r = memory_read(memory, header, &start, sizeof(start));

	if (r < 0)
		return r;
	start.header.e_shoff = start.header.e_shnum = start.header.e_shstrndx = 0;
	if (elf_file_from_memory(&start, sizeof(start), &file) < 0 ||
	    elf_file_header_address(file, &address) < 0)
		return -ENOEXEC;
	file->memory = memory;
	file->bias = header - address;
	*ret = TAKE_PTR(file);
	return 0;
}

static void add_file(struct message *to, const struct elf_file *file, bool is_lent)
{
	struct elf_state state;

	array_push(to, file != NULL);
	if (!file)
		return;
	state = file->state;
	state.is_lent = is_lent;
	message_add(to, state);
	message_add_array(to, &file->segments);
	message_add_bytes(to, file->image, file->image ? state.size : 0);
}

void elf_file_lend(const struct elf_file *file, struct message *request)
{
	add_file(request, file, true);
}

void elf_file_give(struct elf_file *file, struct message *reply)
{
	add_file(reply, file, false);
	if (file)
		helper_hand_over(TAKE(file->state.held, HELD_NONE).fd);
}

struct elf_file *elf_file_take(struct cursor *from)
{
	struct elf_file *file;
	uint8_t is_there;

	if (!message_take(from, is_there) || !is_there)
		return NULL;
	file = file_new();
	message_take(from, file->state);
	message_take_array(from, &file->segments);
	array_shrink(&file->segments);
	if (file->state.held.fd < 0) {
		file->image = xmalloc(file->state.size);
		cursor_read(from, file->image, file->state.size);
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
	if (!file->state.is_lent)
		held_close(&file->state.held);
	if (file->map)
		munmap(file->map, file->state.size);
	free(file->image);
	array_free(&file->segments);
	free(file);
}

static Elf *begin(const struct elf_file *file, Elf_Cmd command)
{
	assert(file->image || !helpers_in_use());
	if (!header_is_sane(file))
		return NULL;
	return file->image ? elf_memory(file->image, file->state.size)
			   : elf_begin(file->state.held.fd, command, NULL);
}

Elf *elf_file_begin(const struct elf_file *file)
{
	return begin(file, ELF_C_READ);
}

Elf *elf_file_map(const struct elf_file *file)
{
	return begin(file, ELF_C_READ_MMAP);
}

void elf_file_read_by_mapping(struct elf_file *file)
{
	void *map;

	if (file->image || file->map)
		return;
	assert(!helpers_in_use());
	map = mmap(NULL, file->state.size, PROT_READ, MAP_PRIVATE, file->state.held.fd, 0);
	file->map = map == MAP_FAILED ? NULL : map;
}

bool elf_file_changed(const struct elf_file *file)
{
	return elf_file_changed_by(file, UINT64_MAX);
}

static bool needs_look(const struct elf_file *file, uint64_t time)
{
	return !file->image && !file->has_changed && (time >= file->looked_at || !helpers_in_use());
}

bool elf_file_changed_by(const struct elf_file *file, uint64_t time)
{
	if (needs_look(file, time))
		fetch(file, 0, NULL, 0);
	return file->has_changed;
}

void elf_files_look(struct elf_file *const *files, size_t count, uint64_t time)
{
	autoarray ARRAY(struct elf_file *) due = {};
	autoarray ARRAY(struct held_fd) held = {};
	autofree struct stat *statuses = NULL;
	uint64_t now = clock_ns(CLOCK_MONOTONIC);

	for (size_t i = 0; i < count; i++) {
		if (files[i] && needs_look(files[i], time)) {
			array_push(&due, files[i]);
			array_push(&held, files[i]->state.held);
		}
	}
	statuses = xcalloc(due.count, sizeof(*statuses));
	if (!due.count || held_stat_all(held.items, held.count, statuses) < 0)
		return;
	for (size_t i = 0; i < due.count; i++)
		note_status(due.items[i], &statuses[i], now);
}

size_t elf_file_size(const struct elf_file *file)
{
	return file ? file->state.size : 0;
}

bool elf_file_digest(const struct elf_file *file, uint64_t deadline, uint64_t *digest)
{
	autofree void *chunk = xmalloc(DIGESTED_AT_ONCE);
	size_t size = elf_file_size(file);
	struct stat status;

	*digest = XXH3_64bits_withSeed(&size, sizeof(size), *digest);
	if (size && file->image) {
		*digest = XXH3_64bits_withSeed(file->image, size, *digest);
		return true;
	}
	for (size_t at = 0, part; at < size; at += part) {
		part = MIN(size - at, DIGESTED_AT_ONCE);
		if (held_read(file->state.held, chunk, part, at, &status) != (ssize_t)part ||
		    clock_ns(CLOCK_MONOTONIC) > deadline)
			return false;
		*digest = XXH3_64bits_withSeed(chunk, part, *digest + status.st_uid);
	}
	return !size || !elf_file_changed(file);
}

const struct elf_info *elf_file_info(const struct elf_file *file)
{
	return &file->state.info;
}

int elf_file_bias(const struct elf_file *file, uint64_t start, uint64_t offset, uint64_t *bias)
{
	uint64_t page_mask = (uint64_t)getpagesize() - 1;

	if (file->state.info.is_32_bit)
		return -ENOEXEC;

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

int elf_file_read(const struct elf_file *file, uint64_t address, void *out, size_t size)
{
	array_each(segment, &file->segments) {
		uint64_t skip = address - segment->p_vaddr;

		if (skip >= segment->p_filesz || size > segment->p_filesz - skip)
			continue;
		return file->memory ? memory_read(file->memory, address + file->bias, out, size)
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

void elf_file_lookup(const struct elf_file *file, unsigned table, struct elf_lookup *lookups,
		     size_t count)
{
	cleanup(elf_endp) Elf *elf = elf_file_begin(file);
	struct elf_symbols symbols = elf_symbols_of(elf, table, MAX_TABLE_SIZE);
	Elf64_Sym symbol;

	if (file->memory && table == SHT_DYNSYM)
		gnu_hash_lookup(file, file->bias, lookups, count);
	for (const char *name; (name = elf_symbols_next(&symbols, &symbol));) {
		for (size_t i = 0; i < count && symbol.st_shndx != SHN_UNDEF; i++) {
			if (name[0] == lookups[i].name[0] && strcmp(name, lookups[i].name) == 0) {
				lookups[i].address = symbol.st_value;
				lookups[i].size = symbol.st_size;
			}
		}
	}
}
