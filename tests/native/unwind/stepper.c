/*
 * stepper [--no-rules] COMMAND...
 *
 * Single-steps a program from its first instruction, unwinds at every one, and compares the result
 * with the calls that it has seen being made. Prints how many stacks were whole, partial and wrong.
 * With --no-rules, the unwinder gets copies of the files that lack .eh_frame.
 */
#include <err.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <sys/ptrace.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/array.h"
#include "base/units.h"
#include "native/unwind/unwind.h"

#define MAX_DEPTH 128
#define MAX_REPORTS 20
#define MAX_INSTRUCTION_SIZE 15

struct mapping {
	uint64_t start, end;
	char *path;
	struct code code;
};

struct thread {
	pid_t tid;
	uint64_t pc, sp; /* before the last step */
	bool entering_handler;
	size_t depth;
	struct call {
		uint64_t pc; /* as the unwinder should give it */
		uint64_t return_address, sp;
	} calls[MAX_DEPTH];
};

static bool hide_rules;
static ARRAY(struct mapping) mappings;
static ARRAY(struct thread) threads;
static unsigned long whole, partial, wrong;
static uint64_t timed_frames, timed_ns;

static size_t peek(pid_t tid, uint64_t address, void *out, size_t size)
{
	ssize_t done = process_vm_readv(tid, &(struct iovec){out, size}, 1,
					&(struct iovec){(void *)address, size}, 1, 0);

	return done < 0 ? 0 : done;
}

static void open_code(pid_t tid, struct mapping *mapping, uint64_t offset)
{
	autoclose int fd = open(mapping->path, O_RDONLY | O_CLOEXEC);
	cleanup(elf_file_unrefp) struct elf_file *file = NULL;
	size_t size = fd < 0 ? mapping->end - mapping->start : (size_t)lseek(fd, 0, SEEK_END);
	autofree Elf64_Ehdr *image = xcalloc(1, size);

	if (fd < 0)
		peek(tid, mapping->start, image, size);
	else if (pread(fd, image, size, 0) < 0)
		err(1, "%s", mapping->path);

	if (hide_rules && fd >= 0) {
		Elf64_Phdr *segments = (void *)((char *)image + image->e_phoff);

		for (int i = 0; i < image->e_phnum; i++)
			if (segments[i].p_type == PT_GNU_EH_FRAME)
				segments[i].p_type = PT_NULL;
		image->e_shoff = image->e_shnum = 0;
	}
	mapping->code.kind = CODE_ANONYMOUS;
	if (elf_file_from_memory(image, size, &file) == 0 &&
	    elf_file_bias(file, mapping->start, offset, &mapping->code.bias) == 0) {
		mapping->code.kind = CODE_FILE;
		mapping->code.cfi = cfi_new(file);
	}
}

static struct mapping *find_mapping(uint64_t pc)
{
	array_each(mapping, &mappings)
		if (pc >= mapping->start && pc < mapping->end)
			return mapping;
	return NULL;
}

/* Code is noted when it is first run, which is before any return address points into it. */
static void add_mapping(pid_t tid, uint64_t pc)
{
	autofree char *name = xasprintf("/proc/%d/maps", tid);
	FILE *maps = fopen(name, "re");

	for (char line[4200]; maps && fgets(line, sizeof(line), maps);) {
		char *rest = line;
		struct mapping mapping = {.start = strtoull(rest, &rest, 16)};

		mapping.end = strtoull(rest + 1, &rest, 16);
		if (pc < mapping.start || pc >= mapping.end)
			continue;
		line[strcspn(line, "\n")] = '\0';
		mapping.path = xstrdup(strpbrk(rest, "/[") ?: "");
		open_code(tid, &mapping, strtoull(rest + strlen(" r-xp "), NULL, 16));
		array_push(&mappings, mapping);
	}
	if (!maps || fclose(maps))
		err(1, "%s", name);
}

static void find_code(void *context __attribute__((unused)), uint64_t pc, struct code *code)
{
	struct mapping *mapping = find_mapping(pc);

	if (mapping)
		*code = mapping->code;
}

static void enter(struct thread *thread, struct call call)
{
	if (thread->depth == MAX_DEPTH)
		errx(1, "the program's calls go too deep");
	thread->calls[thread->depth++] = call;
}

/* musl's loader leaves its calls by a jump, and vfork pops its return address without leaving. */
static bool has_ended(const struct call *call, uint64_t pc, uint64_t sp, bool jumped)
{
	return sp > call->sp ||
	       (sp == call->sp && ((jumped && !HAS_LINK_REGISTER) || pc == call->return_address));
}

/* `top` is where a call would have left its return address. */
static bool has_called(const struct thread *thread, uint64_t pc, uint64_t sp, uint64_t top)
{
	if (HAS_LINK_REGISTER)
		return top == thread->pc + INSTRUCTION_ALIGNMENT && pc != top;
	return sp == thread->sp - PUSHED_BY_CALL && top - thread->pc - 1 < MAX_INSTRUCTION_SIZE;
}

static void follow_calls(struct thread *thread, uint64_t pc, uint64_t sp, uint64_t top)
{
	bool jumped = pc - thread->pc > MAX_INSTRUCTION_SIZE;

	while (thread->depth && has_ended(&thread->calls[thread->depth - 1], pc, sp, jumped))
		thread->depth--;

	if (TAKE(thread->entering_handler, false)) {
		enter(thread, (struct call){thread->pc, thread->pc, thread->sp});
		enter(thread, (struct call){top - 1, top, sp + PUSHED_BY_CALL});
	} else if (has_called(thread, pc, sp, top)) {
		enter(thread, (struct call){top - 1, top, sp + PUSHED_BY_CALL});
	}
	thread->pc = pc;
	thread->sp = sp;
}

/* With every rule known by now, as is usual in a profile. */
static void time_again(const struct unwind_input *input, struct native_frame *frames, size_t count)
{
	uint64_t start = clock_ns(CLOCK_MONOTONIC);

	unwind(input, frames, count + 1, &count);
	timed_ns += clock_ns(CLOCK_MONOTONIC) - start;
	timed_frames += count;
}

static void judge(const struct thread *thread, const struct unwind_input *input)
{
	struct native_frame frames[MAX_DEPTH + 2];
	size_t count;
	enum unwind_end end = unwind(input, frames, MAX_DEPTH + 1, &count);
	bool right = end == UNWIND_ROOT ? count == thread->depth + 1 : count <= thread->depth + 1;

	for (size_t i = 1; right && i < count; i++)
		right = frames[i].pc == thread->calls[thread->depth - i].pc;

	if (right && end == UNWIND_ROOT) {
		whole++;
		time_again(input, frames, count);
	} else if (++*(right ? &partial : &wrong) <= MAX_REPORTS) {
		fprintf(stderr, "%s, end %d, %zu of %zu frames:", right ? "partial" : "wrong", end,
			count, thread->depth + 1);
		for (size_t i = 0; i < count; i++)
			fprintf(stderr, " %s+%#" PRIx64, basename(find_mapping(frames[i].pc)->path),
				frames[i].pc - frames[i].code.bias);
		fputc('\n', stderr);
	}
}

#ifdef __aarch64__
/* A step makes a store-exclusive fail, and its loop endless. So this stores in its place. */
static void complete_exclusive_store(pid_t tid, struct registers *registers)
{
	uint32_t word = 0;
	uint64_t value;
	size_t size;

	peek(tid, registers->ip, &word, sizeof(word));
	if ((word & 0x3fe00000) != 0x08000000)
		return;
	size = 1 << (word >> 30);
	value = (word & 31) == 31 ? 0 : registers->x[word & 31];
	process_vm_writev(tid, &(struct iovec){&value, size}, 1,
			  &(struct iovec){(void *)registers->x[word >> 5 & 31], size}, 1, 0);
	registers->x[word >> 16 & 31] = 0;
	registers->ip += sizeof(word);
	ptrace(PTRACE_SETREGSET, tid, NT_PRSTATUS, &(struct iovec){registers, sizeof(*registers)});
}
#endif

static void examine(struct thread *thread)
{
	static uint64_t stack[8192], first_sp;
	struct unwind_input input = {.stack = (uint8_t *)stack, .find_code = find_code};
	struct registers r = {};
	uint64_t top;

	if (ptrace(PTRACE_GETREGSET, thread->tid, NT_PRSTATUS, &(struct iovec){&r, sizeof(r)}) < 0)
		return;
#ifdef __aarch64__
	complete_exclusive_store(thread->tid, &r);
#endif
	if (!find_mapping(r.ip))
		add_mapping(thread->tid, r.ip);

	/* Only the copy's end, where the stack started, tells a saved 0 for the last return
	 * address. */
	first_sp = first_sp ?: HAS_LINK_REGISTER ? r.sp : UINT64_MAX;
	registers_to_dwarf(&r, input.registers);
	input.stack_start = r.sp - RED_ZONE;
	input.stack_size = peek(thread->tid, input.stack_start, stack,
				MIN(sizeof(stack), first_sp - input.stack_start));

	/* Nothing can be read of a thread that is being killed, or of an untouched page. */
	top = HAS_LINK_REGISTER ? input.registers[RETURN_ADDRESS_COLUMN] : stack[RED_ZONE / 8];
	if (thread->entering_handler && !find_mapping(top))
		add_mapping(thread->tid, top);
	follow_calls(thread, r.ip, r.sp, input.stack_size || HAS_LINK_REGISTER ? top : 0);
	if (input.stack_size)
		judge(thread, &input);
}

static struct thread *find_thread(pid_t tid)
{
	array_each(thread, &threads)
		if (thread->tid == tid)
			return thread;
	ptrace(PTRACE_SETOPTIONS, tid, NULL, PTRACE_O_TRACECLONE | PTRACE_O_EXITKILL);
	array_push(&threads, (struct thread){.tid = tid});
	return &threads.items[threads.count - 1];
}

int main(int argc, char **argv)
{
	int status = 1;
	cpu_set_t here;
	pid_t tid;

	/* A step is several times faster when it needn't wake another CPU. */
	CPU_ZERO(&here);
	CPU_SET(sched_getcpu(), &here);
	sched_setaffinity(0, sizeof(here), &here);

	hide_rules = argc > 1 && strcmp(argv[1], "--no-rules") == 0;
	argv += 1 + hide_rules;
	if (fork() == 0) {
		ptrace(PTRACE_TRACEME, 0, NULL, NULL);
		execvp(argv[0], argv);
		err(1, "%s", argv[0]);
	}

	while ((tid = waitpid(-1, &status, __WALL)) > 0) {
		struct thread *thread = find_thread(tid);
		long signal = WSTOPSIG(status) == SIGUSR1 ? SIGUSR1 : 0;

		if (!WIFSTOPPED(status))
			continue;
		if (signal)
			thread->entering_handler = true;
		else if (WSTOPSIG(status) == SIGTRAP || WSTOPSIG(status) == SIGSTOP)
			examine(thread);
		else if (WSTOPSIG(status) != SIGCHLD)
			errx(1, "the program got signal %d", WSTOPSIG(status));
		ptrace(PTRACE_SINGLESTEP, tid, NULL, signal);
	}
	printf("{\"whole\": %lu, \"partial\": %lu, \"wrong\": %lu}\n", whole, partial, wrong);
	fprintf(stderr, "%.0f ns a frame\n", (double)timed_ns / (double)timed_frames);
	return status != 0;
}
