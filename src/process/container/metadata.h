/* The names in the files that engines keep about a container. Its owner may have written them. */
#pragma once

#include <jansson.h>
#include <stdbool.h>

/* NULL for what isn't known. */
struct container {
	char *id, *name;
	char *pod, *namespace;
};

struct container container_copy(const struct container *container);
void container_clear(struct container *container);

/* Fills in a name that is still unknown, unless the text is NULL, empty or too long for one. */
void container_fill(char **name, const char *text);

/* A regular file of at most 8 MiB below that folder, or NULL. */
json_t *metadata_load(int root_fd, const char *path);

/* Each of these fills in what the container lacks. They take any JSON, and NULL. */
void metadata_from_bundle(const json_t *config, struct container *container);
void metadata_from_docker(const json_t *config, struct container *container);
void metadata_from_storage(const json_t *containers, struct container *container);

/* The same from `k8s_CONTAINER_POD_NAMESPACE_UID_ATTEMPT`. Any other name gives nothing. */
void metadata_from_crio_name(const char *name, struct container *container);

/* The cgroup that a bundle's config.json asks for, or NULL. */
const char *metadata_cgroup(const json_t *config);

/* Docker's folder of containers, from the files that a bundle mounts. To free, or NULL. */
char *metadata_docker_folder(const json_t *config, const char *id);
