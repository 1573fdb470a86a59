#include "heap/selected.h"

#include "base/addresses.h"

struct kin {
	uint64_t parent; /* first, for address_compare() */
	pid_t pid;
};

static void add_descendants(pid_list *pids)
{
	autoarray ARRAY(struct kin) family = {};
	autoarray pid_list all = {};
	uint64_t parent;

	proc_list(&all);
	array_each(pid, &all)
		if (!pid_list_has(pids, *pid) &&
		    proc_status_number(*pid, "PPid:", 10, &parent) == 0)
			array_push(&family, (struct kin){parent, *pid});
	array_sort(&family, address_compare);
	for (size_t next = 0; next < pids->count; next++) {
		parent = pids->items[next];
		for (size_t i = array_count_up_to(&family, parent - 1);
		     i < family.count && family.items[i].parent == parent; i++)
			array_push(pids, family.items[i].pid);
	}
}

static int list_by_kernel(const struct session_settings *settings, struct session *session,
			  pid_list *pids)
{
	int r = session_check_host() ?: session_open(settings, session) ?: capture_list_processes(session->capture, pids);

	capture_close(TAKE_PTR(session->capture));
	return r;
}

int selected_list(const struct session_settings *settings, struct session *session, pid_list *pids)
{
	const struct process_selection *selection = &settings->selection;
	uint64_t process;
	int r;

	if (!selector_is_empty(&selection->selector))
		return list_by_kernel(settings, session, pids);
	r = proc_is_ours() ? session_open_without_capture(settings, session) : session_check_host();
	if (r < 0 || session_samples_all(session))
		return r ?: proc_list(pids);

	array_each(pid, &selection->pids)
		if (proc_status_number(*pid, "Tgid:", 10, &process) == 0 && (pid_t)process == *pid)
			array_push(pids, *pid);
	if (selection->children)
		add_descendants(pids);
	return 0;
}
