/* Any bytes as the names of a process's cgroups, and as each file that an engine keeps. */
#include <assert.h>
#include <string.h>

#include "process/container/cgroup.h"
#include "process/container/metadata.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	cleanup(cgroups_clear) cgroup_list cgroups = cgroups_parse(cursor_of(data, size));
	cleanup(json_decrefp) json_t *content =
		json_loadb((const char *)data, size, JSON_ALLOW_NUL, NULL);
	cleanup(container_clear) struct container container = {.id = xstrdup("4f1c")};
	autofree char *id = cgroups_container_id(&cgroups), *unit = cgroups_unit(&cgroups);
	autofree char *folder = metadata_docker_folder(content, container.id);

	assert(!id || strlen(id) == CONTAINER_ID_DIGITS);
	assert(!unit || strchr(unit, '.'));
	assert(!folder || strstr(folder, "/containers"));
	cgroups_lie_in(&cgroups, metadata_cgroup(content) ?: unit ?: "");

	metadata_from_bundle(content, &container);
	metadata_from_docker(content, &container);
	metadata_from_storage(content, &container);
	assert(!container.name || *container.name);
	return 0;
}
