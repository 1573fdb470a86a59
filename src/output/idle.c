#include "output/idle.h"

#include <fnmatch.h>
#include <string.h>

#include "base/interner.h"
#include "base/text.h"
#include "output/function_names.h"
#include "output/group.h"
#include "output/own_code.h"

enum role {
	ROLE_NONE, /* not Python's */
	ROLE_OWN,
	ROLE_LIBRARY,
	ROLE_UNKNOWN,	 /* stands for frames that are missing */
	ROLE_TRANSFER,	 /* waits on a socket, pipe or child, for whatever its caller wants */
	ROLE_WAIT,	 /* likewise on a lock or an event */
	ROLE_TAKE,	 /* waits for the next item or connection, or for other threads */
	ROLE_DISPATCHER, /* waits for work, and calls what does it */
	ROLE_CHILD,	 /* starts a process that is used as a thread would be */
};

/* Extended shell patterns, for a file's path as it is imported, and a function without its class.
 */
static const struct {
	enum role role;
	const char *file, *functions;
} roles[] = {
	{ROLE_TRANSFER, "@(socket|ssl).py", "@(readinto|readline|recv_into|read)"},
	{ROLE_TRANSFER, "@(multiprocessing|billiard)/connection.py", "@(*recv*|?(_)poll|wait)"},
	{ROLE_TRANSFER, "gunicorn/http/*.py",
	 "@(chunk|read|get_data|read_line|parse|__init__|__next__)"},
	{ROLE_TRANSFER, "subprocess.py", "@(call|run|communicate|wait|_wait|_try_wait)"},
	{ROLE_WAIT, "threading.py", "@(wait|wait_for|acquire|__enter__|_wait_for_tstate_lock)"},
	{ROLE_WAIT, "selectors.py", "select"},
	{ROLE_WAIT, "@(multiprocessing|billiard)/synchronize.py", "@(__enter__|wait)"},
	{ROLE_WAIT, "asyncio/@(tasks|locks).py", "@(sleep|wait|wait_for)"},
	{ROLE_WAIT, "@(gevent/hub|eventlet/greenthread).py", "sleep"},
	{ROLE_WAIT, "eventlet/hubs/hub.py", "switch"},
	{ROLE_TAKE, "threading.py", "join"},
	{ROLE_TAKE, "[Qq]ueue.py", "get"},
	{ROLE_TAKE, "@(asyncio|multiprocessing|billiard)/queues.py", "@(get|get_payload)"},
	{ROLE_TAKE, "socket.py", "accept"},
	{ROLE_TAKE, "multiprocessing/@(process|popen_*|connection).py", "@(join|wait|poll|accept)"},

	{ROLE_CHILD, "@(multiprocessing|billiard)/process.py", "_bootstrap"},

	{ROLE_DISPATCHER, "threading.py", "_shutdown"},
	{ROLE_DISPATCHER, "concurrent/futures/thread.py", "@(_worker|_python_exit|shutdown)"},
	{ROLE_DISPATCHER, "concurrent/futures/process.py",
	 "@(_process_worker|wait_result_broken_or_wakeup|_queue_management_worker)"},
	{ROLE_DISPATCHER, "@(multiprocessing|billiard)/pool.py",
	 "@(worker|workloop|_handle_*|_wait_for_updates|_recv|receive|wait_for_job|body|_poll_result)"},
	{ROLE_DISPATCHER, "multiprocessing/@(queues|resource_tracker|forkserver).py",
	 "@(_feed|main)"},
	{ROLE_DISPATCHER, "asyncio/base_events.py", "@(_run_once|serve_forever)"},
	{ROLE_DISPATCHER, "@(asyncio/runners|uvloop/__init__).py", "run"}, /* a loop in C */
	{ROLE_DISPATCHER, "[Ss]ocket[Ss]erver.py", "@(serve_forever|process_request_thread)"},
	{ROLE_DISPATCHER, "@(http/server|django/core/servers/basehttp).py", "handle_one_request"},
	{ROLE_DISPATCHER, "django/utils/autoreload.py", "@(tick|restart_with_reloader)"},
	{ROLE_DISPATCHER, "werkzeug/_reloader.py", "@(run|restart_with_reloader)"},
	{ROLE_DISPATCHER, "gunicorn/arbiter.py", "@(sleep|wait_for_signals)"},
	{ROLE_DISPATCHER, "gunicorn/workers/*.py", "@(run|wait|wait_for_and_dispatch_events)"},
	{ROLE_DISPATCHER, "gunicorn/workers/base_async.py", "handle"}, /* between requests */
	{ROLE_DISPATCHER, "uvicorn/@(server|lifespan/on|supervisors/*).py",
	 "@(main_loop|receive|run|pause|always_pong|pong)"},
	{ROLE_DISPATCHER, "aiohttp/@(web|web_protocol).py", "@(run_app|_run_app|start)"},
	{ROLE_DISPATCHER, "anyio/_backends/_asyncio.py", "run"},
	{ROLE_DISPATCHER, "asgiref/current_thread_executor.py", "run_until_future"},
	{ROLE_DISPATCHER, "waitress/@(task|wasyncore).py", "@(handler_thread|poll|poll2)"},
	{ROLE_DISPATCHER, "@(gevent/hub|eventlet/hubs/*).py", "@(run|wait|do_poll)"},
	{ROLE_DISPATCHER, "gevent/@(threadpool|baseserver).py", "@(run|serve_forever)"},
	{ROLE_DISPATCHER, "kombu/@(asynchronous/hub|utils/eventio|transport/virtual/base).py",
	 "@(create_loop|poll|drain_events)"},
	{ROLE_DISPATCHER, "celery/utils/timer2.py", "run"},
	{ROLE_DISPATCHER, "twisted/internet/*reactor.py", "@(doPoll|doSelect)"},
	{ROLE_DISPATCHER, "trio/_core/_io_epoll.py", "get_events"},
};

/* `pip install --target` puts packages anywhere. Folded files have short paths. */
static bool is_file(const char *pattern, const char *path)
{
	const char *module = *path == '/' ? installed_path(path) : path;
	autofree char *anywhere =
		module || !strchr(pattern, '/') ? NULL : xasprintf("*/%s", pattern);

	return fnmatch(anywhere ?: pattern, module ?: path, FNM_EXTMATCH) == 0;
}

static enum role role_of(const struct profile *profile, frame_id id, bool is_own)
{
	const struct frame *frame = profile_frame(profile, id);
	const char *path = profile_string(profile, frame->file);
	const char *name = profile_string(profile, frame->name);

	if (strcmp(name, MARKER_UNKNOWN) == 0 || strcmp(name, MARKER_TRUNCATED) == 0)
		return ROLE_UNKNOWN;
	if (!frame->file || profile_frame_kind(profile, id) != FRAME_PYTHON)
		return ROLE_NONE;
	for (size_t i = 0; i < ARRAY_SIZE(roles); i++)
		if (fnmatch(roles[i].functions, function_bare_name(name), FNM_EXTMATCH) == 0 &&
		    is_file(roles[i].file, path))
			return roles[i].role;
	return is_own ? ROLE_OWN : ROLE_LIBRARY;
}

/* Sets of roles. */
#define AS(role) (1U << (role))
#define WAITS (AS(ROLE_TRANSFER) | AS(ROLE_WAIT) | AS(ROLE_TAKE))

/* What a stack's Python frames say about its wait. */
struct wait {
	unsigned how;	  /* the roles of the innermost frames, which only wait */
	enum role waiter; /* the frame that called those */
	frame_id place;	  /* that frame itself */
	unsigned callers; /* the roles of that and all further out */
};

static struct wait wait_of(const struct profile *profile, struct stack stack,
			   const enum role *frame_roles)
{
	struct wait wait = {};

	for (size_t i = stack.depth; i-- > 0;) {
		enum role role = frame_roles[stack.frames[i]];

		/* Gaps among native frames hide none of Python's. */
		if (role == ROLE_UNKNOWN && stack.depth > 1 &&
		    profile_frame_kind(profile, stack.frames[i]) != FRAME_PYTHON)
			continue;
		if (!wait.waiter && (AS(role) & WAITS)) {
			wait.how |= AS(role);
		} else if (role) {
			wait.place = wait.waiter ? wait.place : stack.frames[i];
			wait.waiter = wait.waiter ?: role;
			wait.callers |= AS(role);
		}
	}
	return wait;
}

static bool is_for_work(struct wait wait, bool is_task)
{
	/* A server's own tasks are loops too. All others are work. */
	if (is_task)
		return wait.waiter == ROLE_DISPATCHER && !(wait.callers & AS(ROLE_OWN));
	if (!wait.waiter || wait.waiter == ROLE_DISPATCHER)
		return true;
	if (wait.callers & (AS(ROLE_DISPATCHER) | AS(ROLE_UNKNOWN)))
		return false;
	if (wait.waiter == ROLE_OWN)
		return wait.how & AS(ROLE_TAKE);

	/* A library's background thread. */
	return !(wait.callers & AS(ROLE_OWN)) && (wait.how & (AS(ROLE_WAIT) | AS(ROLE_TAKE)));
}

/* Austin says `idle`, and other profilers of wall time nothing. */
static bool may_be_asleep(const struct profile *profile, labels_id labels)
{
	const char *state = profile_label_text(profile, labels, LABEL_STATE);

	if (!*state)
		return measure_is(&profile_info(profile)->measure, "wall");
	return strcmp(state, "sleeping") == 0 || strcmp(state, "idle") == 0;
}

/* The process's ID, if the labels are those of its main thread. Else 0. */
static int64_t main_thread_of(const struct profile *profile, labels_id labels)
{
	int64_t pid = profile_label_number(profile, labels, LABEL_PID);

	if (profile_label(profile, labels, LABEL_TASK))
		return 0;
	return profile_label_number(profile, labels, LABEL_TID) == pid ? pid : 0;
}

/* Adds the ID of each process whose main thread was seen at more than one place in Python. */
static void find_moving(const struct profile *profile, const struct wait *waits,
			struct interner *moving)
{
	cleanup(interner_clear) struct interner pids = {};
	autoarray ARRAY(frame_id) first_places = {}; /* numbered like those */

	for (uint32_t i = 0; i < profile_sample_count(profile); i++) {
		int64_t pid = main_thread_of(profile, profile_sample(profile, i)->labels);
		uint32_t id;

		if (!pid || !waits[i].waiter || waits[i].waiter == ROLE_UNKNOWN)
			continue;
		id = interner_add(&pids, &pid, sizeof(pid));
		if (id == first_places.count)
			array_push(&first_places, waits[i].place);
		else if (first_places.items[id] != waits[i].place)
			interner_add(moving, &pid, sizeof(pid));
	}
}

/*
 * A script that waits for a reply or a child is at work, unless it does nothing else. What else
 * it did can't be told once filters have left samples out.
 */
static bool is_step_of_script(const struct profile *profile, labels_id labels, struct wait wait,
			      const struct interner *moving)
{
	int64_t pid = main_thread_of(profile, labels);

	return pid && wait.waiter == ROLE_OWN && !(wait.callers & AS(ROLE_CHILD)) &&
	       (profile_info(profile)->whole ||
		interner_find(moving, &pid, sizeof(pid), &(uint32_t){0}));
}

/* A new array, by sample. */
static struct wait *waits_of(const struct profile *profile)
{
	autofree bool *own = own_code_frames(profile, &(string_list){});
	autofree enum role *frame_roles = xcalloc(profile_frame_count(profile), sizeof(enum role));
	struct wait *waits = xcalloc(profile_sample_count(profile), sizeof(*waits));

	for (frame_id id = 0; id < profile_frame_count(profile); id++)
		frame_roles[id] = role_of(profile, id, own[id]);
	for (uint32_t i = 0; i < profile_sample_count(profile); i++)
		waits[i] =
			wait_of(profile, profile_stack(profile, profile_sample(profile, i)->stack),
				frame_roles);
	return waits;
}

bool *idle_samples(const struct profile *profile)
{
	autofree struct wait *waits = waits_of(profile);
	cleanup(interner_clear) struct interner moving = {};
	bool *idle = xcalloc(profile_sample_count(profile), sizeof(*idle));

	find_moving(profile, waits, &moving);
	for (uint32_t i = 0; i < profile_sample_count(profile); i++) {
		const struct sample *sample = profile_sample(profile, i);

		idle[i] =
			profile_stack(profile, sample->stack).depth &&
			may_be_asleep(profile, sample->labels) &&
			!group_is_request(profile, sample->labels) &&
			is_for_work(waits[i], profile_label(profile, sample->labels, LABEL_TASK)) &&
			!is_step_of_script(profile, sample->labels, waits[i], &moving);
	}
	return idle;
}
