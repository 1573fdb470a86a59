#include "process/jit.h"

#include <errno.h>

#include "base/log.h"
#include "base/text.h"
#include "base/units.h"
#include "native/jit/gdblist.h"
#include "native/jit/perftable.h"
#include "process/perf_map_path.h"

#define JIT_PATH "[jit]"
#define REST_FACTOR 10
#define SEARCH_EVERY_NS (200 * NS_PER_MS)

struct jit {
	struct jit_list *list;
	uint64_t list_valid_until;

	struct mapped_file *other_code; /* NULL until `map_path` is known */
	struct perf_map_path map_path;	/* whose folder is that file's source's */
	unsigned recoveries;		/* as they stood before it was looked for */
	struct perf_table *table;
	uint64_t table_valid_until;
	bool has_warned;
};

static struct jit *jit_of(struct process *process)
{
	if (!process->jit)
		process->jit = xnew(struct jit);
	return process->jit;
}

void jit_forget(struct process *process)
{
	autofree struct jit *jit = TAKE_PTR(process->jit);

	if (!jit)
		return;
	mapped_file_unref(jit->other_code);
	perf_table_free(jit->table);
	jit_list_free(jit->list);
}

static int read_memory(void *context, uint64_t address, void *out, size_t size)
{
	const struct process *process = context;
	pid_t pid = (pid_t)process->who.pid;
	int r = process->has_pid ? proc_read_resident(pid, address, out, size) : -ESRCH;

	if (r == -ESRCH && process->has_pid && (pid = proc_live_thread(pid)) > 0)
		r = proc_read_resident(pid, address, out, size);
	return r;
}

/* Looking into each of a process's hundreds of libraries would hold up the samples. */
static bool may_have_list(const struct mapped_file *file)
{
	const char *name = path_basename(file->path);

	return strcasestr(name, "llvm") || strcasestr(name, "jit") ||
	       (elf_file_info(file->elf)->is_program && !file->interpreter);
}

static int read_pid(void *pid, uint64_t address, void *out, size_t size)
{
	return proc_read_resident(*(const pid_t *)pid, address, out, size);
}

/* One job, since it reads the data page by page. */
static int search_job(struct cursor request, struct message *reply)
{
	uint64_t bias, descriptor = 0;
	pid_t pid;

	message_take(&request, pid);
	pid = proc_live_thread(pid);
	while (pid > 0 && !descriptor && message_take(&request, bias)) {
		cleanup(elf_file_unrefp) struct elf_file *file = elf_file_take(&request);

		descriptor = jit_list_search(&(struct process_memory){read_pid, &pid}, file, bias);
	}
	message_add(reply, descriptor);
	return 0;
}

static struct jit_list *search_list(const struct process *process)
{
	autoarray struct message request = {};
	pid_t pid = (pid_t)process->who.pid;
	uint64_t descriptor = 0;
	size_t count;
	const struct region *regions = space_regions(process->space, &count);
	bool has_generated_code = false;

	/* A page that the kernel maps in its own half is anonymous too. */
	for (size_t i = 0; i < count; i++)
		has_generated_code |= !regions[i].file && regions[i].start <= INT64_MAX;
	if (!has_generated_code || !process->has_pid)
		return NULL;
	message_add(&request, pid);
	for (size_t i = 0; i < count; i++) {
		if (regions[i].readable && may_have_list(regions[i].file)) {
			message_add(&request, regions[i].bias);
			elf_file_lend(regions[i].file->elf, &request);
		}
	}
	if (request.count > sizeof(pid))
		helper_call_into(search_job, message_cursor(&request), &descriptor,
				 sizeof(descriptor));
	return descriptor ? jit_list_new(descriptor) : NULL;
}

static struct jit_list *list_at(struct process *process, uint64_t time)
{
	struct process_memory memory = {read_memory, process};
	struct jit *jit = jit_of(process);
	int r;

	if (time <= jit->list_valid_until)
		return jit->list;
	jit->list_valid_until = clock_ns(CLOCK_MONOTONIC);
	if (!jit->list)
		jit->list = search_list(process);
	if (!jit->list) {
		jit->list_valid_until += SEARCH_EVERY_NS;
		return NULL;
	}
	r = jit_list_refresh(jit->list, &memory);
	if (r < 0 && r != -ESRCH)
		log_debug("JIT list of process %u: %s", process->who.pid, strerror(-r));

	/* However long a list is and however often it changes, most of our time goes to samples. */
	jit->list_valid_until += REST_FACTOR * (clock_ns(CLOCK_MONOTONIC) - jit->list_valid_until);
	return jit->list;
}

static void release_file(void *file)
{
	mapped_file_unref(file);
}

struct mapped_file *jit_object_at(struct process *process, uint64_t address, uint64_t time)
{
	struct jit_list *list = list_at(process, time);
	struct jit_object *object =
		list ? jit_list_find(list, &(struct process_memory){read_memory, process}, address)
		     : NULL;

	if (object && !object->owner) {
		object->owner = mapped_file_new(xstrdup(JIT_PATH), elf_file_ref(object->file));
		object->release = release_file;
	}
	return object ? object->owner : NULL;
}

void jit_fork(struct process *parent, struct process *child, uint64_t time)
{
	struct jit_list *list = list_at(parent, time);

	if (list)
		jit_of(child)->list = jit_list_copy(list);
}

struct mapped_file *jit_other_code(struct process *process)
{
	struct jit *jit = jit_of(process);

	if (jit->map_path.folder.fd == -ETIMEDOUT && jit->recoveries != stall_recoveries())
		mapped_file_unref(TAKE_PTR(jit->other_code));
	if (!jit->other_code) {
		jit->recoveries = stall_recoveries();
		jit->map_path = perf_map_path_of(process);
		jit->other_code = mapped_file_new(xstrdup(JIT_PATH), NULL);
		jit->other_code->source = symbol_source_from_perf_map(&jit->map_path);
	}
	return jit->other_code;
}

static const char *why_refused(int error)
{
	switch (error) {
	case -EMEDIUMTYPE:
		return "it is a link, or no plain file";
	case -EPERM:
		return "it belongs to another user";
	case -EFBIG:
		return "it is larger than 256 MiB";
	case -EBADMSG:
		return "it is not text";
	default:
		return strerror(-error);
	}
}

static int refresh_table(struct jit *jit)
{
	int r = jit->table ? perf_table_refresh(jit->table) : -ESTALE;
	struct held_fd map;

	if (r != -ESTALE)
		return r;
	perf_table_free(TAKE_PTR(jit->table));
	r = perf_map_open(&jit->map_path, &map);
	if (r < 0)
		return r;
	jit->table = perf_table_new(map);
	return perf_table_refresh(jit->table);
}

const struct perf_function *jit_function_at(struct process *process, uint64_t address,
					    uint64_t time)
{
	struct jit *jit = jit_of(process);

	if (time > jit->table_valid_until) {
		int r;

		jit->table_valid_until = clock_ns(CLOCK_MONOTONIC);
		jit_other_code(process);
		r = refresh_table(jit);

		/* What a full table lacks is still named when the profile is written. */
		if (r < 0 && r != -ENOENT && r != -ESTALE && r != -ENOSPC && r != -ETIMEDOUT &&
		    !TAKE(jit->has_warned, true))
			log_warning("ignoring the perf map of process %u: %s", process->who.pid,
				    why_refused(r));
	}
	return jit->table ? perf_table_find(jit->table, address) : NULL;
}
