/* Runs a BPF program of its own for a while, and keeps it loaded until its input ends. */
#include <linux/bpf.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define LENGTH 1000

int main(void)
{
	static struct bpf_insn code[LENGTH] = {{.code = BPF_ALU64 | BPF_MOV, .imm = 1}};
	static char packet[64];
	static union bpf_attr load = {.prog_type = BPF_PROG_TYPE_SOCKET_FILTER,
				      .insn_cnt = LENGTH,
				      .prog_name = "slow_filter"};
	static union bpf_attr run = {.test = {.data_size_in = sizeof(packet), .repeat = 1000}};

	for (int i = 1; i < LENGTH; i++)
		code[i] = (struct bpf_insn){.code = BPF_ALU64 | BPF_MUL, .imm = 77};
	code[LENGTH - 1] = (struct bpf_insn){.code = BPF_JMP | BPF_EXIT};
	load.insns = (uintptr_t)code;
	load.license = (uintptr_t) "MIT";
	run.test.data_in = (uintptr_t)packet;
	run.test.prog_fd = syscall(SYS_bpf, BPF_PROG_LOAD, &load, sizeof(load));

	while (clock() < CLOCKS_PER_SEC / 5) {
		if (syscall(SYS_bpf, BPF_PROG_TEST_RUN, &run, sizeof(run)) < 0) {
			perror("bpf");
			return 1;
		}
	}
	puts("done");
	fflush(stdout);
	getchar();
	return 0;
}
