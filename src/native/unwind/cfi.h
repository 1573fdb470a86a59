/*
 * One file's call frame information: how to get from any of its instructions to the caller.
 * Rules are worked out when first asked for, and kept until trimmed. For one thread at a time.
 */
#pragma once

#include "base/addresses.h"
#include "elf/file.h"
#include "native/unwind/rule.h"

struct cfi;

/* Takes a reference to the file, and reads nothing yet. */
struct cfi *cfi_new(struct elf_file *file);
void cfi_free(struct cfi *cfi);
DEFINE_CLEANUP(struct cfi *, cfi_free);

/* The function, or the part of one, that the file describes at this address; or zeros. */
struct span cfi_function(struct cfi *cfi, uint64_t address);

/* Appends the addresses at which those start. */
void cfi_list_starts(struct cfi *cfi, address_list *starts);

/* Gives back the memory that holds parts of the file. Rules already worked out stay. */
void cfi_release(struct cfi *cfi);

/* Forgets the rules, if there are many. */
void cfi_trim(struct cfi *cfi);

/* An answer to one of these lasts until the same is next asked, or until cfi_trim(). */

/* The rule that the file states for this address, or that is known for the code there. */
const struct rule *cfi_rule(struct cfi *cfi, uint64_t address);

/* See infer_rule(). What this leads to is a guess until it has been verified. */
const struct rule *cfi_inferred_rule(struct cfi *cfi, uint64_t pc, bool in_call);

/* See infer_call_targets(). */
struct span cfi_call_targets(struct cfi *cfi, uint64_t return_address);
