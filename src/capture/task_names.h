/* What the tasks of one listing are called, where several have one name. */
#pragma once

#include "base/array.h"
#include "profile/profile.h"

/* How often each of a profile's strings has been given out as a name. A zeroed one is empty. */
typedef ARRAY(uint32_t) name_uses;

string_id task_name_add(struct profile *profile, const char *name);

/* Returns how many tasks before this one have had the name. */
uint32_t task_name_use(name_uses *uses, string_id name);

/* `worker`, and after that many namesakes `worker #2` and so on. */
string_id task_name_numbered(struct profile *profile, string_id name, uint32_t namesakes);
