#include "kernel/cpus.h"

#include <bpf/libbpf.h>
#include <errno.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "base/units.h"

#define MANY_CPUS 32

/*
 * A sample that wakes brood has it running on another CPU a moment later. If that CPU's timer kept
 * step, it would find brood there always or never. So the timers start apart, and then drift.
 */
#define LONGEST_STAGGER (2 * NS_PER_MS)
#define DRIFT 2000 /* a period is off by at most one part in this many */

struct cpu {
	int fd;
	struct perf_event_mmap_page *buffer; /* NULL if there is no event */
};

struct cpus {
	struct perf_event_attr attributes;
	int program_fd, epoll_fd;
	size_t mapped_size;
	size_t online;
	uint32_t stride;
	uint64_t stagger, next_start, drift; /* in nanoseconds; 0 for a counter */
	ARRAY(struct cpu) all;		     /* every CPU that the machine could ever have */
};

struct cpus *cpus_new(const struct event *event, uint64_t period, int program_fd, int epoll_fd)
{
	struct cpus *cpus = xnew(struct cpus);
	size_t online = MAX(sysconf(_SC_NPROCESSORS_ONLN), 1);
	size_t buffer_size = online > MANY_CPUS ? KIB(64) : KIB(256);

	cpus->attributes = (struct perf_event_attr){
		.size = sizeof(cpus->attributes),
		.type = event->type,
		.config = event->config,
		.sample_period = period,
		.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED,
		.disabled = 1,
	};
	sideband_configure(&cpus->attributes, buffer_size);
	cpus->program_fd = program_fd;
	cpus->epoll_fd = epoll_fd;
	cpus->mapped_size = getpagesize() + buffer_size;
	cpus->online = online;
	cpus->stride = 1;
	if (event == &event_cpu_time && online > 1) {
		cpus->stagger = MIN(period / online, LONGEST_STAGGER);
		cpus->drift = period / DRIFT;
	}
	for (int i = 0; i < libbpf_num_possible_cpus(); i++)
		array_push(&cpus->all, (struct cpu){.fd = -1});
	return cpus;
}

static void cpu_close(struct cpus *cpus, struct cpu *cpu)
{
	if (cpu->buffer)
		munmap(cpu->buffer, cpus->mapped_size);
	closep(&cpu->fd);
	*cpu = (struct cpu){.fd = -1};
}

void cpus_free(struct cpus *cpus)
{
	if (!cpus)
		return;
	array_each(cpu, &cpus->all)
		cpu_close(cpus, cpu);
	array_free(&cpus->all);
	free(cpus);
}

static int cpu_start(struct cpus *cpus, const struct cpu *cpu)
{
	struct timespec start = ns_to_timespec(cpus->next_start);

	while (clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &start, NULL) == EINTR)
		continue;
	if (ioctl(cpu->fd, PERF_EVENT_IOC_ENABLE, 0) < 0)
		return -errno;
	cpus->next_start = clock_ns(CLOCK_MONOTONIC) + cpus->stagger;
	return 0;
}

static uint64_t period_of(const struct cpus *cpus, size_t number)
{
	uint64_t step = 2 * cpus->drift / MAX(cpus->online - 1, 1);

	return cpus->attributes.sample_period + number % cpus->online * step - cpus->drift;
}

/* The sampler is told the period that an event was opened with, so that is always the plain one. */
static void apply_stride(const struct cpus *cpus, const struct cpu *cpu)
{
	uint64_t period = period_of(cpus, cpu - cpus->all.items) * cpus->stride;

	ioctl(cpu->fd, PERF_EVENT_IOC_PERIOD, &period);
}

static int open_event(const struct cpus *cpus, size_t number)
{
	struct perf_event_attr attributes = cpus->attributes;

	attributes.sample_period = period_of(cpus, number);
	return (int)syscall(SYS_perf_event_open, &attributes, -1, (int)number, -1,
			    PERF_FLAG_FD_CLOEXEC);
}

static int cpu_open(struct cpus *cpus, struct cpu *cpu)
{
	autoclose int fd = open_event(cpus, cpu - cpus->all.items);
	void *buffer;

	if (fd < 0 || ioctl(fd, PERF_EVENT_IOC_SET_BPF, cpus->program_fd) < 0)
		return -errno;
	buffer = mmap(NULL, cpus->mapped_size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (buffer == MAP_FAILED)
		return -errno;

	*cpu = (struct cpu){TAKE_FD(fd), buffer};
	if (epoll_ctl(cpus->epoll_fd, EPOLL_CTL_ADD, cpu->fd,
		      &(struct epoll_event){.events = EPOLLIN | EPOLLET}) < 0)
		return -errno;
	if (cpus->stride > 1)
		apply_stride(cpus, cpu);
	return cpu_start(cpus, cpu);
}

/* An event whose CPU has been offline stays open, but its clock stands still. */
static bool cpu_is_live(const struct cpu *cpu)
{
	struct {
		uint64_t count, time_enabled;
	} first, second;

	return read(cpu->fd, &first, sizeof(first)) == sizeof(first) &&
	       read(cpu->fd, &second, sizeof(second)) == sizeof(second) &&
	       second.time_enabled != first.time_enabled;
}

int cpus_cover(struct cpus *cpus, struct sideband *sideband)
{
	int opened = 0, live = 0;

	cpus_collect(cpus, sideband);
	array_each(cpu, &cpus->all) {
		int r;

		if (cpu->buffer && cpu_is_live(cpu)) {
			live++;
			continue;
		}
		cpu_close(cpus, cpu);
		r = cpu_open(cpus, cpu);
		if (r < 0 && r != -ENODEV) /* which means offline */
			return r;
		opened += r == 0;
	}
	return opened + live ? opened : -ENODEV;
}

void cpus_set_stride(struct cpus *cpus, uint32_t stride)
{
	cpus->stride = stride;
	array_each(cpu, &cpus->all)
		if (cpu->buffer)
			apply_stride(cpus, cpu);
}

void cpus_collect(struct cpus *cpus, struct sideband *sideband)
{
	array_each(cpu, &cpus->all)
		if (cpu->buffer)
			sideband_collect(sideband, cpu->buffer);
}
