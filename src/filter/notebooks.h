/* Naming Jupyter's cells after their notebooks. */
#pragma once

#include "base/string_list.h"
#include "profile/profile.h"

/*
 * A cell's file is named by a hash of its text. If the profile has any, replaces it by one that has
 * `<sales.ipynb cell 3>` for each that a notebook still holds, in the folders or just below them.
 */
void notebooks_name_cells(const string_list *folders, struct profile **profile);
