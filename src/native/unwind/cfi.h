/*
 * One file's call frame information: how to get from any of its instructions to the caller.
 * Rules are worked out when first asked for, and kept until trimmed. For one thread at a time.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/addresses.h"
#include "elf/file.h"

struct cfi;

/* Takes a reference to the file, and reads nothing yet. */
struct cfi *cfi_new(struct elf_file *file);
void cfi_free(struct cfi *cfi);
DEFINE_CLEANUP(struct cfi *, cfi_free);

/* The range of the function, or of the part of one, that the file describes at this address. */
bool cfi_function(struct cfi *cfi, uint64_t address, uint64_t *start, uint64_t *end);

/* Gives back the memory that holds parts of the file. Rules already worked out stay. */
void cfi_release(struct cfi *cfi);

/* Forgets the rules, if there are many. */
void cfi_trim(struct cfi *cfi);
