/* floor HZ: the least that sampling can cost. Runs an empty BPF program on each CPU's timer. */
#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <err.h>
#include <errno.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/units.h"

static int load_empty_program(void)
{
	const struct bpf_insn return_zero[] = {
		{.code = BPF_ALU64 | BPF_MOV | BPF_K, .dst_reg = BPF_REG_0, .imm = 0},
		{.code = BPF_JMP | BPF_EXIT},
	};
	int program = bpf_prog_load(BPF_PROG_TYPE_PERF_EVENT, "floor", "MIT", return_zero, 2, NULL);

	if (program < 0)
		err(EXIT_FAILURE, "cannot load the program");
	return program;
}

static void attach(int program, int cpu, long hz)
{
	struct perf_event_attr timer = {
		.size = sizeof(timer),
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_CPU_CLOCK,
		.sample_period = NS_PER_S / hz,
	};
	int event = (int)syscall(SYS_perf_event_open, &timer, -1, cpu, -1, 0);

	if (event < 0 && errno == ENODEV)
		return; /* the CPU is offline */
	if (event < 0 || ioctl(event, PERF_EVENT_IOC_SET_BPF, program) < 0)
		err(EXIT_FAILURE, "cannot sample CPU %d", cpu);
}

int main(int argc, char **argv)
{
	long hz = argc == 2 ? strtol(argv[1], NULL, 10) : 0;
	int program;

	if (hz <= 0)
		errx(2, "usage: floor HZ");
	program = load_empty_program();
	for (int cpu = 0; cpu < libbpf_num_possible_cpus(); cpu++)
		attach(program, cpu, hz);
	fputs("floor: sampling\n", stderr);
	pause();
}
