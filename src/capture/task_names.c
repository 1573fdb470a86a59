#include "capture/task_names.h"

string_id task_name_add(struct profile *profile, const char *name)
{
	return profile_add_string(profile, *name ? name : "<unnamed>");
}

uint32_t task_name_use(name_uses *uses, string_id name)
{
	while (uses->count <= name)
		array_push(uses, 0);
	return uses->items[name]++;
}

string_id task_name_numbered(struct profile *profile, string_id name, uint32_t namesakes)
{
	autofree char *numbered = NULL;

	if (!namesakes)
		return name;
	numbered = xasprintf("%s #%u", profile_string(profile, name), namesakes + 1);
	return profile_add_string(profile, numbered);
}
