#include "process/container/engine.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/helper.h"
#include "base/text.h"
#include "base/units.h"
#include "proc/proc.h"

#define MAX_COMMAND_BYTES KIB(16)
#define MAX_TRIES 4

struct query {
	storage_list *seen;
	const cgroup_list *cgroups;
	const char *id; /* the container to ask about; NULL for the supervisor's own */

	/* The supervisor that is being asked. */
	struct outer_ancestor who;
	struct cursor command;
	int root_fd;
};

static const char *option_of(struct cursor command, const char *name)
{
	for (const char *word; (word = cursor_string(&command));)
		if (strcmp(word, name) == 0)
			return cursor_string(&command);
	return NULL;
}

/* Its bundle is FOLDER/ID/userdata, or lies below that for an exec. CRI-O's probes have none. */
static void ask_conmon(const struct query *query, struct container *container)
{
	const char *id = option_of(query->command, "-c"), *name = option_of(query->command, "-n");
	const char *bundle = option_of(query->command, "-b"), *end;

	/* With no cgroup, only a PID namespace tells a container from conmon's helpers. */
	if (!id || (query->id ? strcmp(id, query->id) != 0 : query->who.shares_pid_namespace))
		return;
	container_fill(&container->id, id);
	if (!container->id)
		return;

	end = bundle ? strstr(bundle, id) : NULL;
	if (end) {
		autofree char *folder = xstrndup(bundle, end - bundle);

		storages_read(query->seen, query->root_fd,
			      &(struct storage){STORAGE_USERDATA, folder}, container);
	}
	if (!bundle && name)
		metadata_from_crio_name(name, container);
	container_fill(&container->name, name);
}

/* It runs in its bundle. A pod has one shim, and the bundles of its containers lie beside that. */
static void ask_shim(const struct query *query, struct container *container)
{
	const char *id = query->id ?: option_of(query->command, "-id");
	autoclose int bundles = proc_open((pid_t)query->who.pid, "cwd/..", O_PATH | O_DIRECTORY);
	autofree char *path = xasprintf("%s/config.json", id ?: ""), *docker = NULL;
	cleanup(json_decrefp) json_t *config = metadata_load(bundles, path);

	if (!id || !config ||
	    !(query->id || cgroups_lie_in(query->cgroups, metadata_cgroup(config) ?: "")))
		return;
	container_fill(&container->id, id);
	if (!container->id)
		return;

	docker = metadata_docker_folder(config, id);
	if (docker)
		storages_read(query->seen, query->root_fd,
			      &(struct storage){STORAGE_DOCKER, docker}, container);
	metadata_from_bundle(config, container);
	if (strlen(id) != CONTAINER_ID_DIGITS)
		container_fill(&container->name, id); /* as `ctr run` has it */
}

static void ask(struct query *query, struct outer_ancestor who, struct container *container)
{
	autofree char *command = NULL;
	autoclose int root_fd = -1;
	char comm[COMM_SIZE] = "";
	bool is_conmon;
	ssize_t size;

	proc_read((pid_t)who.pid, "comm", comm, sizeof(comm) - 1);
	is_conmon = strcmp(comm, "conmon\n") == 0;
	if (!is_conmon && !text_after(comm, "containerd-shim"))
		return;

	command = xmalloc(MAX_COMMAND_BYTES);
	size = proc_read((pid_t)who.pid, "cmdline", command, MAX_COMMAND_BYTES);
	query->who = who;
	query->command = cursor_of(command, size < 0 ? 0 : size);
	query->root_fd = root_fd = proc_open((pid_t)who.pid, "root", O_PATH | O_DIRECTORY);
	(is_conmon ? ask_conmon : ask_shim)(query, container);
}

/* The farthest first, since a nearer one may be the container's own process in disguise. */
static bool ask_supervisors(struct query *query, const struct outer_ancestor *outer_ancestors,
			    struct container *container)
{
	struct container answer = {};

	for (size_t i = MAX_OUTER_ANCESTORS; i-- > 0 && !answer.id;)
		if (outer_ancestors[i].pid)
			ask(query, outer_ancestors[i], &answer);
	if (!answer.id)
		return false;
	container_clear(container);
	*container = answer;
	return true;
}

static void search_root(const storage_list *seen, pid_t pid, struct container *container)
{
	autoclose int root_fd = proc_open(pid, "root", O_PATH | O_DIRECTORY);

	if (root_fd >= 0 && container->id)
		storages_search(seen, root_fd, container);
}

static bool is_own_container(const char *id)
{
	autofree char *cgroups = xcalloc(1, MAX_CGROUP_BYTES + 1);

	return proc_read(getpid(), "cgroup", cgroups, MAX_CGROUP_BYTES) > 0 && strstr(cgroups, id);
}

static void identify(storage_list *seen, const cgroup_list *cgroups,
		     const struct outer_ancestor outer_ancestors[static MAX_OUTER_ANCESTORS],
		     struct container *container)
{
	struct query query = {.seen = seen, .cgroups = cgroups, .id = container->id};

	if (!query.id || !ask_supervisors(&query, outer_ancestors, container)) {
		query.id = NULL;
		ask_supervisors(&query, outer_ancestors, container);
	}

	/* The supervisor has gone, or is of another kind. brood may have a root of its own. */
	search_root(seen, getpid(), container);
	search_root(seen, 1, container);

	/* From inside, a container is simply the host. */
	if (container->id && !container->name && is_own_container(container->id))
		container_clear(container);
}

static void add_findings(struct message *to, const storage_list *seen,
			 const struct container *container)
{
	message_add_string(to, container->id);
	message_add_string(to, container->name);
	message_add_string(to, container->pod);
	message_add_string(to, container->namespace);
	message_add(to, seen->count);
	array_each(storage, seen) {
		message_add(to, storage->kind);
		message_add_string(to, storage->path);
	}
}

static void take_findings(struct cursor *from, storage_list *seen, struct container *container)
{
	container_clear(container);
	container_fill(&container->id, message_take_string(from));
	container_fill(&container->name, message_take_string(from));
	container_fill(&container->pod, message_take_string(from));
	container_fill(&container->namespace, message_take_string(from));
	storages_clear(seen);
	for (size_t left = message_take_count(from, 1); left; left--) {
		enum storage_kind kind;

		message_take(from, kind);
		array_push(seen, (struct storage){kind, xstrdup(message_take_string(from))});
	}
}

static int identify_job(struct cursor request, struct message *reply)
{
	cleanup(container_clear) struct container container = {};
	cleanup(storages_clear) storage_list seen = {};
	cleanup(cgroups_clear) cgroup_list cgroups = {};
	struct outer_ancestor outer_ancestors[MAX_OUTER_ANCESTORS];

	take_findings(&request, &seen, &container);
	message_take(&request, outer_ancestors);
	for (const char *path; (path = message_take_string(&request));)
		array_push(&cgroups, xstrdup(path));
	identify(&seen, &cgroups, outer_ancestors, &container);
	add_findings(reply, &seen, &container);
	return 0;
}

void engine_identify(storage_list *seen, const cgroup_list *cgroups,
		     const struct outer_ancestor outer_ancestors[static MAX_OUTER_ANCESTORS],
		     struct container *container)
{
	autoarray struct message request = {}, reply = {};

	add_findings(&request, seen, container);
	message_add_bytes(&request, outer_ancestors,
			  MAX_OUTER_ANCESTORS * sizeof(*outer_ancestors));
	array_each(path, cgroups)
		message_add_string(&request, *path);

	/* What was held up is refused the next time, and the other places get their turn. */
	for (int tries = 0; tries < MAX_TRIES; tries++) {
		if (helper_call(identify_job, message_cursor(&request), &reply) == 0) {
			take_findings(&(struct cursor){reply.items, reply.count}, seen, container);
			return;
		}
	}
}
