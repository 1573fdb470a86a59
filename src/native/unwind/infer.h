/* What a file's machine code tells, for functions that have no rules. */
#pragma once

#include "base/addresses.h"
#include "elf/file.h"
#include "native/unwind/rule.h"

/*
 * Works out a rule from the function's machine code. `pc` is the start of an instruction; `in_call`
 * says that it is a return address.
 */
bool infer_rule(const struct elf_file *file, uint64_t pc, bool in_call, struct rule *rule);

/* Where the call before a return address can lead, tail calls included. Empty if there is none. */
struct span infer_call_targets(const struct elf_file *file, uint64_t return_address);
