#include "elf/file.h"

#include <elfutils/libdwelf.h>
#include <errno.h>
#include <gelf.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/array.h"
#include "base/units.h"

#define MACHINE EM_X86_64
#define MAX_SEGMENTS 256
#define MAX_SECTIONS 65279 /* more need ELF's extended numbering, which linked files don't use */
#define MAX_BUILD_ID 64
#define MAX_NOTES_SIZE MIB(1)
#define MAX_TABLE_SIZE MIB(256)

struct elf_file {
	atomic_uint references;
	int fd;	     /* -1 for an image in memory */
	char *image; /* NULL for a file */
	size_t size;
	struct timespec modified;
	bool is_program;
	ARRAY(GElf_Phdr) segments; /* the loaded ones */
	char build_id[2 * MAX_BUILD_ID + 1];
};

__attribute__((constructor)) static void start_libelf(void)
{
	elf_version(EV_CURRENT);
}

static int read_at(const struct elf_file *file, uint64_t offset, void *out, size_t size)
{
	if (offset > file->size || size > file->size - offset)
		return -EFAULT;
	if (file->image)
		memcpy(out, file->image + offset, size);
	else if (pread(file->fd, out, size, (off_t)offset) != (ssize_t)size)
		return -EFAULT;
	return 0;
}

/* Checked before libelf sees the file, since it allocates for every section that is claimed. */
static bool header_is_sane(const struct elf_file *file, Elf64_Ehdr *header)
{
	return read_at(file, 0, header, sizeof(*header)) == 0 &&
	       memcmp(header->e_ident, ELFMAG, SELFMAG) == 0 &&
	       header->e_ident[EI_CLASS] == ELFCLASS64 && header->e_ident[EI_DATA] == ELFDATA2LSB &&
	       header->e_machine == MACHINE && header->e_phnum <= MAX_SEGMENTS &&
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
		snprintf(file->build_id + 2 * i, 3, "%02x", ((const uint8_t *)bytes)[i]);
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

	file->is_program = header.e_type == ET_EXEC;
	for (int i = 0; i < header.e_phnum && gelf_getphdr(elf, i, &segment); i++) {
		if (segment.p_type == PT_LOAD)
			array_push(&file->segments, segment);
		file->is_program |= segment.p_type == PT_INTERP;
	}
	if (header.e_type == ET_REL)
		take_sections_as_segments(file, elf);
	read_build_id(file, elf);
	return 0;
}

static int finish_open(struct elf_file *file, struct elf_file **ret)
{
	int r = read_headers(file);

	file->references = 1;
	if (r < 0)
		elf_file_unref(file);
	else
		*ret = file;
	return r;
}

int elf_file_open(int fd, struct elf_file **ret)
{
	struct elf_file *file = xnew(struct elf_file);
	struct stat status;

	file->fd = fd;
	if (fstat(fd, &status) == 0 && S_ISREG(status.st_mode)) {
		file->size = status.st_size;
		file->modified = status.st_mtim;
	}
	return finish_open(file, ret);
}

int elf_file_from_memory(const void *image, size_t size, struct elf_file **ret)
{
	struct elf_file *file = xnew(struct elf_file);

	file->fd = -1;
	file->image = xmemdup(image, size);
	file->size = size;
	return finish_open(file, ret);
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
	closep(&file->fd);
	free(file->image);
	array_free(&file->segments);
	free(file);
}

static Elf *begin(const struct elf_file *file, Elf_Cmd command)
{
	Elf64_Ehdr header;

	if (!header_is_sane(file, &header))
		return NULL;
	return file->image ? elf_memory(file->image, file->size)
			   : elf_begin(file->fd, command, NULL);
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
	struct stat status;

	return !file->image &&
	       (fstat(file->fd, &status) < 0 || (size_t)status.st_size != file->size ||
		status.st_mtim.tv_sec != file->modified.tv_sec ||
		status.st_mtim.tv_nsec != file->modified.tv_nsec);
}

const char *elf_file_build_id(const struct elf_file *file)
{
	return file->build_id;
}

bool elf_file_is_program(const struct elf_file *file)
{
	return file->is_program;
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
	array_each(segment, &file->segments) {
		uint64_t skip = address - segment->p_vaddr;

		if (skip < segment->p_filesz && size <= segment->p_filesz - skip)
			return read_at(file, segment->p_offset + skip, out, size);
	}
	return -EFAULT;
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
