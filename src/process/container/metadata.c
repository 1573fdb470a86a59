#include "process/container/metadata.h"

#include <string.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/root.h"
#include "base/units.h"

#define MAX_FILE_BYTES MIB(8)
#define MAX_NAME_BYTES 512

struct pod_keys {
	const char *container, *pod, *namespace;
};

static const struct pod_keys containerd_keys = {
	"io.kubernetes.cri.container-name",
	"io.kubernetes.cri.sandbox-name",
	"io.kubernetes.cri.sandbox-namespace",
};

/* CRI-O and cri-dockerd pass on the kubelet's own. */
static const struct pod_keys kubelet_keys = {
	"io.kubernetes.container.name",
	"io.kubernetes.pod.name",
	"io.kubernetes.pod.namespace",
};

void container_fill(char **name, const char *text)
{
	if (!*name && text && *text && strlen(text) <= MAX_NAME_BYTES)
		*name = xstrdup(text);
}

struct container container_copy(const struct container *container)
{
	struct container copy = {};

	container_fill(&copy.id, container->id);
	container_fill(&copy.name, container->name);
	container_fill(&copy.pod, container->pod);
	container_fill(&copy.namespace, container->namespace);
	return copy;
}

void container_clear(struct container *container)
{
	free(container->id);
	free(container->name);
	free(container->pod);
	free(container->namespace);
	*container = (struct container){};
}

json_t *metadata_load(int root_fd, const char *path)
{
	struct stat status;
	autoclose int fd = open_regular(root_find(root_fd, path, 0), &status);
	autofree char *text = NULL;
	ssize_t size;

	if (fd < 0 || (size_t)status.st_size > MAX_FILE_BYTES)
		return NULL;
	text = xmalloc(status.st_size + 1);
	size = read(fd, text, status.st_size);

	/* An unlimited rlimit is 2^64 - 1, which jansson refuses as an integer. */
	return size > 0 ? json_loadb(text, size, JSON_DECODE_INT_AS_REAL | JSON_ALLOW_NUL, NULL)
			: NULL;
}

/* One with a NUL in it could pass for another name. */
static const char *text_of(const json_t *value)
{
	const char *text = json_string_value(value);

	return text && strlen(text) == json_string_length(value) ? text : NULL;
}

static const char *text_at(const json_t *object, const char *key)
{
	return text_of(json_object_get(object, key));
}

static void fill_pod(const json_t *labels, const struct pod_keys *keys, struct container *container)
{
	if (container->name || !text_at(labels, keys->pod))
		return;
	container_fill(&container->pod, text_at(labels, keys->pod));
	container_fill(&container->namespace, text_at(labels, keys->namespace));

	/* containerd gives a pod's sandbox no name, and this is what the others call it. */
	container_fill(&container->name, text_at(labels, keys->container) ?: "POD");
}

void metadata_from_bundle(const json_t *config, struct container *container)
{
	const json_t *annotations = json_object_get(config, "annotations");

	fill_pod(annotations, &containerd_keys, container);
	fill_pod(annotations, &kubelet_keys, container);
	container_fill(&container->name, text_at(annotations, "nerdctl/name"));
}

void metadata_from_docker(const json_t *config, struct container *container)
{
	const char *name = text_at(config, "Name");

	fill_pod(json_object_get(json_object_get(config, "Config"), "Labels"), &kubelet_keys,
		 container);
	container_fill(&container->name, name && *name == '/' ? name + 1 : name);
}

void metadata_from_storage(const json_t *containers, struct container *container)
{
	for (size_t i = 0; container->id && i < json_array_size(containers); i++) {
		const json_t *entry = json_array_get(containers, i);

		if (strcmp(text_at(entry, "id") ?: "", container->id) == 0)
			container_fill(&container->name,
				       text_of(json_array_get(json_object_get(entry, "names"), 0)));
	}
}

/* Kubernetes allows no `_` in any of the parts. */
void metadata_from_crio_name(const char *name, struct container *container)
{
	enum {
		PREFIX,
		CONTAINER,
		POD,
		NAMESPACE,
		UID,
		ATTEMPT,
		PARTS
	};
	autofree char *copy = xstrdup(name);
	char *rest = copy, *parts[PARTS];

	for (size_t i = 0; i < PARTS; i++)
		parts[i] = strsep(&rest, "_");
	if (rest || !parts[ATTEMPT] || strcmp(parts[PREFIX], "k8s") != 0)
		return;
	container_fill(&container->name, parts[CONTAINER]);
	container_fill(&container->pod, parts[POD]);
	container_fill(&container->namespace, parts[NAMESPACE]);
}

const char *metadata_cgroup(const json_t *config)
{
	return text_at(json_object_get(config, "linux"), "cgroupsPath");
}

char *metadata_docker_folder(const json_t *config, const char *id)
{
	const json_t *mounts = json_object_get(config, "mounts");
	autofree char *wanted = xasprintf("/containers/%s/", id);

	for (size_t i = 0; i < json_array_size(mounts); i++) {
		const char *source = text_at(json_array_get(mounts, i), "source");
		const char *found = source ? strstr(source, wanted) : NULL;

		if (found)
			return xstrndup(source, found - source + strlen("/containers"));
	}
	return NULL;
}
