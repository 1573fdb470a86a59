/*
 * A frame's variables, each with its value as text. A table numbers such lists from 1, so that
 * equal ones have one number. That goes in the `entry` of a frame that is read for its variables;
 * 0 means that they weren't read. Values are for `dump` alone, and never enter a profile.
 */
#pragma once

#include "base/interner.h"

#define MAX_VARIABLES 256 /* of one frame */

struct variable {
	char *name, *text;
};

typedef ARRAY(struct variable) variable_list;

void variable_list_clear(variable_list *variables);

/* Copies both. A name that is there already keeps its place. */
void variables_set(variable_list *variables, const char *name, const char *text);

/* NULL if there is no such variable. */
const char *variables_find(const variable_list *variables, const char *name);

bool variables_are_full(const struct interner *table);

/* Gives 0 once the table is full. */
uint32_t variables_store(struct interner *table, const variable_list *variables);
variable_list variables_load(const struct interner *table, uint32_t id);

/* The first of two readings, in which what the second doesn't bear out reads `<changing>`. */
uint32_t variables_agreed(struct interner *table, uint32_t first, uint32_t second);
