#include "kernel/cpus.h"

#include <bpf/libbpf.h>
#include <errno.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/random.h"
#include "base/units.h"

#define MANY_CPUS 32

/*
 * A timer at any fixed rate keeps step with some work, and with the other CPUs' timers. So each is
 * set anew at a random moment, to run slow by a random amount: over one tuning it slips by some
 * periods. The sampler makes up for those.
 */
#define LEAST_SLIP 2
#define MOST_SLIP 8
#define LEAST_TUNING_PERIODS 64
#define MOST_SLIP_PERIODS 1000 /* a timer that is faster than this slips more often */
#define LEAST_TUNING_NS NS_PER_S
#define QUIET_TUNING_NS (60 * NS_PER_S)

struct cpu {
	int fd, minor_faults_fd, major_faults_fd;
	struct perf_event_mmap_page *buffer; /* NULL if there is no event */
};

#define NO_CPU ((struct cpu){-1, -1, -1, NULL})

struct cpus {
	struct perf_event_attr attributes;
	int program_fd, fault_program_fd, epoll_fd;
	size_t mapped_size;
	uint32_t stride;
	bool is_timer;
	ARRAY(struct cpu) all; /* every CPU that the machine could ever have */
};

struct cpus *cpus_new(const struct event *event, uint64_t period, int program_fd, int epoll_fd)
{
	struct cpus *cpus = xnew(struct cpus);
	size_t buffer_size = sysconf(_SC_NPROCESSORS_ONLN) > MANY_CPUS ? KIB(64) : KIB(256);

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
	cpus->fault_program_fd = -1;
	cpus->epoll_fd = epoll_fd;
	cpus->mapped_size = getpagesize() + buffer_size;
	cpus->stride = 1;
	cpus->is_timer = event == &event_cpu_time;
	for (int i = 0; i < libbpf_num_possible_cpus(); i++)
		array_push(&cpus->all, NO_CPU);
	return cpus;
}

void cpus_hook_faults(struct cpus *cpus, int program_fd)
{
	cpus->fault_program_fd = program_fd;
}

static void cpu_close(struct cpus *cpus, struct cpu *cpu)
{
	if (cpu->buffer)
		munmap(cpu->buffer, cpus->mapped_size);
	closep(&cpu->fd);
	closep(&cpu->minor_faults_fd);
	closep(&cpu->major_faults_fd);
	*cpu = NO_CPU;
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

static uint64_t plain_interval(const struct cpus *cpus)
{
	return cpus->attributes.sample_period * cpus->stride;
}

static uint64_t tuning_ns(const struct cpus *cpus)
{
	return MAX(LEAST_TUNING_NS, LEAST_TUNING_PERIODS * plain_interval(cpus));
}

static uint64_t draw_interval(const struct cpus *cpus)
{
	uint64_t plain = plain_interval(cpus), slip;

	if (!cpus->is_timer)
		return plain;
	slip = LEAST_SLIP * plain + random_below((MOST_SLIP - LEAST_SLIP) * plain);
	return plain + slip / MIN(tuning_ns(cpus) / plain, MOST_SLIP_PERIODS);
}

/* It starts disabled. */
static int open_event(const struct perf_event_attr *attributes, size_t number, int program_fd)
{
	autoclose int fd = (int)syscall(SYS_perf_event_open, attributes, -1, (int)number, -1,
					PERF_FLAG_FD_CLOEXEC);

	if (fd < 0 || (program_fd >= 0 && ioctl(fd, PERF_EVENT_IOC_SET_BPF, program_fd) < 0))
		return -errno;
	return TAKE_FD(fd);
}

static int enable(int fd)
{
	return ioctl(fd, PERF_EVENT_IOC_ENABLE, 0) < 0 ? -errno : 0;
}

static int hook_faults(const struct cpus *cpus, const struct event *event, size_t number, int *fd)
{
	struct perf_event_attr attributes = {
		.size = sizeof(attributes),
		.type = event->type,
		.config = event->config,
		.sample_period = 1, /* which the kernel never throttles */
		.sample_type = PERF_SAMPLE_ADDR,
		.disabled = 1,
	};

	if (cpus->fault_program_fd < 0)
		return 0;
	*fd = open_event(&attributes, number, cpus->fault_program_fd);
	return *fd < 0 ? *fd : enable(*fd);
}

static int cpu_open(struct cpus *cpus, struct cpu *cpu)
{
	struct perf_event_attr attributes = cpus->attributes;
	size_t number = cpu - cpus->all.items;
	autoclose int fd = -1;
	void *buffer;
	int r;

	attributes.sample_period = draw_interval(cpus);
	fd = open_event(&attributes, number, cpus->program_fd);
	if (fd < 0)
		return fd;
	buffer = mmap(NULL, cpus->mapped_size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (buffer == MAP_FAILED)
		return -errno;

	cpu->fd = TAKE_FD(fd);
	cpu->buffer = buffer;
	if (epoll_ctl(cpus->epoll_fd, EPOLL_CTL_ADD, cpu->fd,
		      &(struct epoll_event){.events = EPOLLIN | EPOLLET}) < 0)
		return -errno;
	r = enable(cpu->fd);
	r = r ?: hook_faults(cpus, &event_minor_faults, number, &cpu->minor_faults_fd);
	return r ?: hook_faults(cpus, &event_major_faults, number, &cpu->major_faults_fd);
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

void cpus_retune(struct cpus *cpus)
{
	array_each(cpu, &cpus->all)
		if (cpu->buffer)
			ioctl(cpu->fd, PERF_EVENT_IOC_PERIOD, &(uint64_t){draw_interval(cpus)});
}

uint64_t cpus_next_retune(const struct cpus *cpus, uint64_t now, bool is_quiet)
{
	uint64_t tuning = MAX(tuning_ns(cpus), is_quiet ? QUIET_TUNING_NS : 0);

	return cpus->is_timer ? now + tuning + random_below(tuning) : UINT64_MAX;
}

void cpus_set_stride(struct cpus *cpus, uint32_t stride)
{
	cpus->stride = stride;
	cpus_retune(cpus);
}

void cpus_collect(struct cpus *cpus, struct sideband *sideband)
{
	array_each(cpu, &cpus->all)
		if (cpu->buffer)
			sideband_collect(sideband, cpu->buffer);
}
