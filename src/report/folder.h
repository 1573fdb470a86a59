/* Which files of a folder are profiles, by their names. */
#pragma once

#include "report/inputs.h"

/*
 * Adds them in the order of their names, but for those that can be seen to lie outside the range.
 * Logs errors, and what else the folder holds.
 */
int inputs_add_folder(input_list *inputs, const char *folder, struct time_range range);
