#include "kernel/sampler.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/log.h"
#include "base/units.h"
#include "kernel/cpus.h"
#include "kernel/fifo_map.h"
#include "kernel/host.h"
#include "kernel/types.h"
#include "records.h"

#include "brood.skel.h"

#define USUAL_SAMPLE_BYTES KIB(16)
#define LEAST_RING_BYTES MIB(4)
#define MOST_RING_BYTES MIB(256)
#define LEAST_MEMORY_RING_BYTES MIB(8) /* touches come in bursts */
#define MOST_MEMORY_RING_BYTES MIB(64)
#define COUNTER_SAMPLES_PER_SECOND 1000
#define MAPPING_DELAY_NS NS_PER_MS
#define CHARGE_ALL_EVERY_NS (25 * NS_PER_S) /* which takes as long as writing a small profile */

struct sampler {
	struct brood_bpf *bpf;
	volatile struct control *control;
	struct ring_buffer *ring;
	struct cpus *cpus;
	struct wall_workers *workers;
	int epoll_fd;
	uint32_t cpu_changes;

	uint64_t charged_all_at;
	uint64_t retune_at;
	bool is_quiet; /* no record has come since the timers were last retuned */

	struct fifo_map interpreters, hints;

	struct sideband sideband;
	uint64_t collected_at; /* every mapping before this time is in `sideband` */

	/* During a drain. */
	const struct sampler_handlers *handlers;
	uint64_t drain_until;
};

__attribute__((format(printf, 2, 0))) static int print_libbpf(enum libbpf_print_level level,
							      const char *format, va_list arguments)
{
	return log_is_verbose() && level != LIBBPF_DEBUG ? vfprintf(stderr, format, arguments) : 0;
}

/* Room for a quarter of a second with every CPU busy. */
static size_t ring_size(const struct sampler_options *options)
{
	uint64_t rate = options->event == &event_cpu_time ? NS_PER_S / options->period
							  : COUNTER_SAMPLES_PER_SECOND;
	uint64_t wanted = sysconf(_SC_NPROCESSORS_ONLN) * rate * USUAL_SAMPLE_BYTES / 4;
	size_t size = LEAST_RING_BYTES;

	if (options->mode == MODE_MEMORY)
		wanted = MIN(wanted, MOST_MEMORY_RING_BYTES);
	if (options->memory)
		size = LEAST_MEMORY_RING_BYTES;
	while (size < MIN(wanted, MOST_RING_BYTES))
		size *= 2;
	return size;
}

static int run_program(const struct bpf_program *program)
{
	LIBBPF_OPTS(bpf_test_run_opts, run);
	int r = bpf_prog_test_run_opts(bpf_program__fd(program), &run);

	return r == 0 && run.retval ? -EIO : r;
}

static void collect_mappings(struct sampler *sampler)
{
	uint64_t lost = sampler->sideband.lost;

	sampler->collected_at = clock_ns(CLOCK_MONOTONIC);
	cpus_collect(sampler->cpus, &sampler->sideband);
	if (sampler->sideband.lost != lost)
		sampler->handlers->mappings_missed(sampler->handlers->context);
}

static int take_record(void *context, void *data, size_t size)
{
	struct sampler *sampler = context;
	const struct sampler_handlers *handlers = sampler->handlers;
	const struct record_head *head = data;
	uint64_t time = size >= sizeof(*head) && head->type != RECORD_CODE ? head->time : 0;

	sampler->is_quiet = false;
	if (time > sampler->collected_at)
		collect_mappings(sampler);
	sideband_deliver(&sampler->sideband, time, handlers->mapping, handlers->context);
	handlers->record(handlers->context, cursor_of(data, size));

	/* Or a kernel that is faster than we are would keep us here for good. */
	return time > sampler->drain_until ? -EINTR : 0;
}

static void leave_out_wall_time(struct brood_bpf *bpf)
{
	bpf_program__set_autoload(bpf->progs.sample_waiting, false);
	bpf_program__set_autoload(bpf->progs.find_woken, false);
	bpf_program__set_autoload(bpf->progs.note_thread, false);
	bpf_program__set_autoload(bpf->progs.forget_exited, false);
	bpf_program__set_autoload(bpf->progs.forget_execed, false);
	bpf_map__set_autocreate(bpf->maps.wall_spaces, false);
	bpf_map__set_autocreate(bpf->maps.waiters, false);
	bpf_map__set_autocreate(bpf->maps.watch_list, false);
}

static void leave_out_memory(struct brood_bpf *bpf)
{
	bpf_program__set_autoload(bpf->progs.note_page, false);
	bpf_program__set_autoload(bpf->progs.sample_touch, false);
	bpf_program__set_autoload(bpf->progs.follow_pages, false);
	bpf_program__set_autoload(bpf->progs.sample_kill, false);
	bpf_program__set_autoload(bpf->progs.follow_oom_kill, false);
	bpf_map__set_autocreate(bpf->maps.thread_notes, false);
	bpf_map__set_autocreate(bpf->maps.touched_regions, false);
	bpf_map__set_autocreate(bpf->maps.memory_spaces, false);
}

/* The descriptor has to stay open until the programs are loaded. */
static struct brood_bpf *open_programs(int kernel_types)
{
	autofree char *path = xasprintf("/proc/self/fd/%d", kernel_types);
	LIBBPF_OPTS(bpf_object_open_opts, options, .btf_custom_path = path);
	struct brood_bpf *bpf = brood_bpf__open_opts(&options);

	if (bpf)
		kernel_types_narrow(kernel_types, bpf_object__btf(bpf->obj));
	return bpf;
}

/* The object file is part of the program, and over a megabyte that is read once. */
static void release_object_file(void)
{
	size_t size, page = getpagesize();
	const char *start = brood_bpf__elf_bytes(&size);
	size_t skipped = -(uintptr_t)start % page;

	madvise((void *)(start + skipped), (size - skipped) / page * page, MADV_DONTNEED);
}

static int load(struct sampler *sampler, const struct sampler_options *options)
{
	autoclose int kernel_types = open(KERNEL_TYPES_PATH, O_RDONLY | O_CLOEXEC);
	struct brood_bpf *bpf = sampler->bpf =
		kernel_types < 0 ? NULL : open_programs(kernel_types);
	size_t size = ring_size(options);
	int r;

	if (!bpf)
		return -errno;
	bpf->rodata->settings = (struct settings){
		.every_process = options->every_process,
		.copy_stacks = options->copy_stacks,
		.reads_labels = options->rules != NULL,
		.by_scope = options->by_scope,
		.mode = options->mode,
		.by_timer = options->event == &event_cpu_time,
		.period = options->period,
		.page_size = getpagesize(),
		.wake_bytes = size / 8,
		.crowded_bytes = size / 4 * 3,
		.scarce_bytes = size / 8 * 7,
	};
	bpf_map__set_max_entries(bpf->maps.ring, size);
	bpf_program__set_autoattach(bpf->progs.sample_waiting, false);
	if (options->mode != MODE_WALL)
		leave_out_wall_time(bpf);
	bpf_program__set_autoattach(bpf->progs.follow_pages, false);
	if (!options->memory)
		leave_out_memory(bpf);
	bpf_program__set_autoload(bpf->progs.sample_cpu, options->mode != MODE_MEMORY);
	r = brood_bpf__load(bpf);
	if (r < 0)
		return r;
	release_object_file();
	sampler->control = &bpf->bss->control;
	sampler->control->stride = 1;
	if (options->rules)
		bpf->bss->labelling.rules = *options->rules;
	sampler->interpreters.fd = bpf_map__fd(bpf->maps.interpreters);
	sampler->hints.fd = bpf_map__fd(bpf->maps.hints);

	sampler->ring = ring_buffer__new(bpf_map__fd(bpf->maps.ring), take_record, sampler, NULL);
	sampler->epoll_fd = epoll_create1(EPOLL_CLOEXEC);
	/* Edge-triggered, since the ring buffer counts as readable whenever it isn't empty. */
	if (!sampler->ring || sampler->epoll_fd < 0 ||
	    epoll_ctl(sampler->epoll_fd, EPOLL_CTL_ADD, bpf_map__fd(bpf->maps.ring),
		      &(struct epoll_event){.events = EPOLLIN | EPOLLET}) < 0)
		return -errno;

	r = run_program(bpf->progs.take_viewpoint);
	if (r < 0)
		return r;
	/* First, so that no process is entered whose end could be missed. */
	bpf->links.follow_free = bpf_program__attach(bpf->progs.follow_free);
	return bpf->links.follow_free ? brood_bpf__attach(bpf) : -errno;
}

int sampler_open(const struct sampler_options *options, struct sampler **ret, char **why)
{
	cleanup(sampler_closep) struct sampler *sampler = NULL;
	int r;

	libbpf_set_print(print_libbpf);
	*why = host_obstacle() ?: options->mode == MODE_WALL ? host_wall_obstacle() : NULL;
	if (*why)
		return -EPERM;

	sampler = xnew(struct sampler);
	sampler->epoll_fd = -1;
	r = load(sampler, options);
	if (r < 0) {
		*why = host_explain_bpf(r);
		return r;
	}

	sampler->cpus =
		cpus_new(options->event, options->period,
			 bpf_program__fd(sampler->bpf->progs.sample_cpu), sampler->epoll_fd);
	if (options->memory)
		cpus_hook_faults(sampler->cpus, bpf_program__fd(sampler->bpf->progs.sample_touch));
	r = cpus_cover(sampler->cpus, &sampler->sideband);
	if (r < 0) {
		*why = host_explain_perf(r, options->event);
		return r;
	}
	sampler->retune_at = cpus_next_retune(sampler->cpus, clock_ns(CLOCK_MONOTONIC), false);
	if (options->mode == MODE_WALL)
		sampler->workers = wall_workers_new(
			bpf_program__fd(sampler->bpf->progs.sample_waiting),
			bpf_program__fd(sampler->bpf->progs.find_woken), &sampler->control->wall);
	*ret = TAKE_PTR(sampler);
	return 0;
}

void sampler_close(struct sampler *sampler)
{
	if (!sampler)
		return;
	wall_workers_free(sampler->workers);
	cpus_free(sampler->cpus);
	sideband_clear(&sampler->sideband);
	fifo_map_clear(&sampler->interpreters);
	fifo_map_clear(&sampler->hints);
	ring_buffer__free(sampler->ring);
	closep(&sampler->epoll_fd);
	brood_bpf__destroy(sampler->bpf);
	free(sampler);
}

int sampler_select(struct sampler *sampler, pid_t pid, bool children)
{
	uint32_t selection = SELECT_PROCESS | (children ? SELECT_CHILDREN : 0);

	return bpf_map_update_elem(bpf_map__fd(sampler->bpf->maps.named_pids), &pid, &selection,
				   BPF_ANY);
}

int sampler_find_processes(struct sampler *sampler)
{
	int named = bpf_map__fd(sampler->bpf->maps.named_pids);
	pid_t pid;
	int r;

	sampler->control->census++;
	r = iterator_run(bpf_link__fd(sampler->bpf->links.find_processes));
	if (r < 0)
		return r;
	while (bpf_map_get_next_key(named, NULL, &pid) == 0)
		if (bpf_map_delete_elem(named, &pid) < 0)
			return -errno;
	return 0;
}

int sampler_judge(struct sampler *sampler, uint64_t scope, enum verdict verdict)
{
	return bpf_map_update_elem(bpf_map__fd(sampler->bpf->maps.scope_states), &scope,
				   &(struct scope_state){verdict, sampler->control->census},
				   BPF_ANY);
}

void sampler_dismiss(struct sampler *sampler)
{
	run_program(sampler->bpf->progs.dismiss_processes);
}

bool sampler_forget_scope(struct sampler *sampler, uint64_t scope)
{
	int scope_states = bpf_map__fd(sampler->bpf->maps.scope_states);
	struct scope_state scope_state;

	return bpf_map_lookup_elem(scope_states, &scope, &scope_state) < 0 ||
	       ((uint32_t)sampler->control->census - scope_state.census >= 2 &&
		bpf_map_delete_elem(scope_states, &scope) == 0);
}

void sampler_set_sampling(struct sampler *sampler, bool sampling)
{
	sampler->control->sampling = sampling;
}

void sampler_watch_calls(struct sampler *sampler, bool watches)
{
	struct bpf_link **link = &sampler->bpf->links.follow_pages;

	bpf_link__destroy(TAKE_PTR(*link));
	if (!watches)
		log_debug("no longer watching system calls");
	else if ((*link = bpf_program__attach(sampler->bpf->progs.follow_pages)))
		log_debug("watching system calls for memory that moves");
	else
		log_warning("cannot watch system calls, so memory that moves is [unknown]: %s",
			    strerror(errno));
}

void sampler_restrain(struct sampler *sampler, struct restraint restraint)
{
	sampler->control->shed_stacks = restraint.shed_stacks;
	if (TAKE(sampler->control->stride, restraint.stride) != restraint.stride)
		cpus_set_stride(sampler->cpus, restraint.stride);
}

uint64_t sampler_retune(struct sampler *sampler, uint64_t now)
{
	if (now >= sampler->retune_at) {
		cpus_retune(sampler->cpus);
		sampler->retune_at =
			cpus_next_retune(sampler->cpus, now, TAKE(sampler->is_quiet, true));
	}
	return sampler->retune_at;
}

uint32_t sampler_stride(const struct sampler *sampler)
{
	return sampler->control->stride;
}

int sampler_cost(const struct sampler *sampler, struct kernel_cost *ret)
{
	int count = libbpf_num_possible_cpus();
	autofree struct kernel_cost *costs = xcalloc(count, sizeof(*costs));
	struct kernel_cost sum = {};

	if (bpf_map_lookup_elem(bpf_map__fd(sampler->bpf->maps.kernel_costs), &(uint32_t){0},
				costs))
		return -errno;
	for (int i = 0; i < count; i++) {
		sum.sampler_ns += costs[i].sampler_ns;
		sum.hooks_ns += costs[i].hooks_ns;
		sum.interrupts += costs[i].interrupts;
	}
	*ret = sum;
	return 0;
}

struct wall_workers *sampler_wall_workers(struct sampler *sampler)
{
	return sampler->workers;
}

int sampler_fd(const struct sampler *sampler)
{
	return sampler->epoll_fd;
}

static void follow_hotplug(struct sampler *sampler)
{
	int r;

	if (sampler->cpu_changes == sampler->control->cpu_changes)
		return;
	sampler->cpu_changes = sampler->control->cpu_changes;
	r = cpus_cover(sampler->cpus, &sampler->sideband);
	if (r < 0)
		log_warning("cannot sample a CPU that came online: %s", strerror(-r));
	if (r > 0)
		sampler->handlers->mappings_missed(sampler->handlers->context);
}

void sampler_drain(struct sampler *sampler, const struct sampler_handlers *handlers)
{
	struct epoll_event ready[64];

	epoll_wait(sampler->epoll_fd, ready, ARRAY_SIZE(ready), 0);
	sampler->handlers = handlers;
	follow_hotplug(sampler);
	collect_mappings(sampler);
	sampler->drain_until = sampler->collected_at;

	/* A record that is still being written hides those behind it, perhaps a fork. */
	if (ring_buffer__consume(sampler->ring) >= 0)
		sideband_deliver(&sampler->sideband, sampler->drain_until - MAPPING_DELAY_NS,
				 handlers->mapping, handlers->context);
}

static void look_for_interpreters(struct sampler *sampler)
{
	sampler->control->generation++;
	sampler->control->wall.list_is_stale = true;
}

void sampler_add_interpreter(struct sampler *sampler, uint64_t fingerprint,
			     const struct runtime_build *build)
{
	if (fifo_map_add(&sampler->interpreters, fingerprint, build) == 0)
		look_for_interpreters(sampler);
}

void sampler_hint(struct sampler *sampler, uint64_t image, const struct instance_list *instances)
{
	if (fifo_map_set(&sampler->hints, image, instances) == 0)
		look_for_interpreters(sampler);
}

void sampler_forget_waits(struct sampler *sampler)
{
	wall_workers_forget_stacks(sampler_wall_workers(sampler));
}

void sampler_forget_code(struct sampler *sampler)
{
	sampler->control->code_epoch++;
}

/* Between short intervals, a process that has just been reaped is left to its last hook. */
uint64_t sampler_accounted_ns(struct sampler *sampler)
{
	uint64_t now = clock_ns(CLOCK_MONOTONIC);

	if (!sampler->control->sampling || now - sampler->charged_all_at > CHARGE_ALL_EVERY_NS ||
	    iterator_run(bpf_link__fd(sampler->bpf->links.charge_living)) < 0) {
		run_program(sampler->bpf->progs.charge_processes);
		sampler->charged_all_at = now;
	}
	return sampler->control->accounted_ns;
}

/* The kernel skips a program that is already running on the CPU, and was preempted. */
static uint64_t skipped_runs(const struct bpf_program *program)
{
	struct bpf_prog_info info = {};
	uint32_t size = sizeof(info);

	bpf_obj_get_info_by_fd(bpf_program__fd(program), &info, &size);
	return info.recursion_misses;
}

uint64_t sampler_losses(const struct sampler *sampler, enum loss loss)
{
	if (loss == LOSS_PROCESS_EVENT)
		return sampler->control->losses[loss] +
		       skipped_runs(sampler->bpf->progs.follow_fork) +
		       skipped_runs(sampler->bpf->progs.follow_move) +
		       skipped_runs(sampler->bpf->progs.follow_exec) +
		       skipped_runs(sampler->bpf->progs.follow_free);
	if (loss == LOSS_MEMORY_EVENT && bpf_program__autoload(sampler->bpf->progs.sample_kill))
		return sampler->control->losses[loss] +
		       skipped_runs(sampler->bpf->progs.sample_kill);
	if (loss == LOSS_MAPPING_EVENT)
		return sampler->sideband.lost;
	if (loss == LOSS_THROTTLED)
		return sampler->sideband.throttled;
	return sampler->control->losses[loss];
}
