/*
 * An ELF file that some process maps. Anybody may have written it, and it may shrink at any time,
 * so it is read and never mapped. Once open it doesn't change, and threads may share it.
 *
 * Only a helper opens one, or gets a libelf handle for one that isn't in memory.
 *
 * An address here is one as the file's own headers count them, before it is loaded anywhere.
 */
#pragma once

#include <libelf.h>

#include "base/message.h"

#define MAX_BUILD_ID 64

DEFINE_CLEANUP(Elf *, elf_end);

struct elf_file;

/* Takes over the descriptor, also on failure. -ENOEXEC unless this machine can run such a file. */
int elf_file_open(int fd, struct elf_file **ret);

/* The same for a copy of a 64-bit image in memory: the vDSO, or an object that a JIT compiled. */
int elf_file_from_memory(const void *image, size_t size, struct elf_file **ret);

/* A process's memory. A read gives all that was asked for, or a negative errno. */
struct process_memory {
	int (*read)(void *context, uint64_t address, void *out, size_t size);
	void *context;
};

#define memory_read(memory, ...) ((memory)->read((memory)->context, __VA_ARGS__))

/*
 * The file as a process has loaded it, with its header at this address; for when the file itself
 * does not answer. It has segments and dynamic symbols, no sections, and data as the process has
 * left it. It keeps `memory`.
 */
int elf_file_from_process(const struct process_memory *memory, uint64_t header,
			  struct elf_file **ret);

/*
 * Each puts a file, or NULL, into a message. brood lends one for the time of a job. A job gives one
 * that it has opened, which can't be read there afterwards.
 */
void elf_file_lend(const struct elf_file *file, struct message *request);
void elf_file_give(struct elf_file *file, struct message *reply);
struct elf_file *elf_file_take(struct cursor *from);

struct elf_file *elf_file_ref(struct elf_file *file);
void elf_file_unref(struct elf_file *file);
DEFINE_CLEANUP(struct elf_file *, elf_file_unref);

/*
 * A libelf handle for the caller alone, or NULL. It keeps each section that is read through it
 * until elf_end(), which must come before the file's last reference goes.
 */
Elf *elf_file_begin(const struct elf_file *file);

/*
 * The same through mmap(), which reads only the pages that are used. For a process that may die:
 * it gets SIGBUS if the file shrinks.
 */
Elf *elf_file_map(const struct elf_file *file);

/* For such a process too, if it will make many small reads: they then take no system call. */
void elf_file_read_by_mapping(struct elf_file *file);

/* Whether the file is seen to have been written to after it was opened. */
bool elf_file_changed(const struct elf_file *file);

/* The same, but a look after this time on CLOCK_MONOTONIC may stand for a new one. */
bool elf_file_changed_by(const struct elf_file *file, uint64_t time);

/* Takes the looks that this would take of each, in one call of a helper. Skips NULL. */
void elf_files_look(struct elf_file *const *files, size_t count, uint64_t time);

/* In bytes; 0 for NULL. */
size_t elf_file_size(const struct elf_file *file);

/*
 * In a job: mixes its owner and all its bytes into a hash, unless it is NULL. False if they can't
 * be read in time, or it has changed since it was opened.
 */
bool elf_file_digest(const struct elf_file *file, uint64_t deadline, uint64_t *digest);

/* What its headers say. */
struct elf_info {
	bool is_program; /* rather than a library */
	bool is_32_bit;	 /* it has data and symbols, but no code that brood can follow */
	uint64_t entry, eh_frame_hdr, dynamic; /* addresses, or 0 */
	uint64_t end;			       /* the address just past all that is loaded */
	char build_id[2 * MAX_BUILD_ID + 1];   /* in hexadecimal; empty if it has none */
};

const struct elf_info *elf_file_info(const struct elf_file *file);

/* What to subtract from a process's addresses, given an executable mapping of the file. */
int elf_file_bias(const struct elf_file *file, uint64_t start, uint64_t offset, uint64_t *bias);

/* The address at which the ELF header is loaded. */
int elf_file_header_address(const struct elf_file *file, uint64_t *address);

/* Reads what a loaded segment holds at this address before relocation: all of it, or -EFAULT. */
int elf_file_read(const struct elf_file *file, uint64_t address, void *out, size_t size);

/* The same, but it stops at the end of the segment. Returns the number of bytes read. */
size_t elf_file_read_some(const struct elf_file *file, uint64_t address, void *out, size_t size);

struct elf_lookup {
	const char *name;
	uint64_t address; /* stays as it is unless the file defines the symbol */
	uint64_t size;
};

/* Looks up several symbols in one pass over a table, SHT_DYNSYM or SHT_SYMTAB. */
void elf_file_lookup(const struct elf_file *file, unsigned table, struct elf_lookup *lookups,
		     size_t count);
