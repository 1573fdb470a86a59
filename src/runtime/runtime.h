/*
 * What brood asks of a Python runtime. Each has a folder that implements this table, and nothing
 * else reaches into that folder.
 */
#pragma once

#include <sys/types.h>

#include "native/unwind/state.h"
#include "profile/phase.h"
#include "runtime/interpreter.h"
#include "runtime/labels/survey.h"
#include "runtime/line_table.h"
#include "runtime/placement.h"
#include "runtime/suspended.h"
#include "runtime/tally.h"
#include "runtime/threading.h"

/* An interpreter as one process has loaded it. Plain bytes: it goes to helpers, and comes back. */
struct instance {
	const struct runtime *runtime;
	pid_t pid, tid;	 /* `tid` is the thread through which to read */
	uint64_t anchor; /* an address that can be read for as long as the interpreter is there */
	_Alignas(uint64_t) char state[1024]; /* the runtime's own */
};

struct runtime {
	const char *program;	/* how the names of its programs start */
	const char *trampoline; /* optional: how the names of its stubs in perf maps start */
	bool has_jit;		/* code in anonymous memory is its own, and has Python frames */

	/*
	 * A file holds this runtime if it defines the function, and the variable if one is given.
	 * Data alone proves nothing: a program may hold copies of its library's variables.
	 */
	const char *function, *variable;
	const char *section;	 /* optional: one that gives it away without any symbols */
	const char *message;	 /* optional: a line of its text that does, in versions without */
	bool loads_all_it_needs; /* so a process's memory can stand in for the file */
	size_t interpreter_size; /* of its own struct, which starts with a `struct interpreter` */

	/* In a helper: fills in all but the fingerprint. Returns what stands in the way, if any. */
	const char *(*examine)(const struct elf_file *file, struct interpreter *interpreter);

	/* Whether a process has merely loaded it. */
	bool (*is_unstarted)(const struct interpreter *interpreter, pid_t tid, uint64_t bias);

	/* Optional. `whole` is false if the bytes are only the start of a code record's table. */
	void (*decode_lines)(struct line_table *table, unsigned format, struct cursor bytes,
			     bool whole);

	/* Optional. Copies the Python frames that are to be shown, and returns how many. */
	size_t (*choose_frames)(const struct thread_stacks *stacks, struct code_table *code,
				struct python_frame *shown);

	/*
	 * Optional. The rule for a frame in anonymous memory, if that code is the interpreter's.
	 * Of `stacks`, the interpreter and the Python frames are known.
	 */
	bool (*generated_rule)(const struct thread_stacks *stacks, const struct unwind_input *input,
			       const struct state *state, const struct native_frame *callee,
			       struct rule *rule);

	/* Lists all Python frames, and the native ones that can be put among them. */
	enum placement (*place_frames)(const struct thread_stacks *stacks, slot_list *slots);

	/*
	 * Optional. The phase that the function at an address of the interpreter's file stands for,
	 * or PHASE_NONE if that is up to its callers.
	 */
	enum phase (*phase_at)(struct interpreter *interpreter, uint64_t address);

	/*
	 * Optional, together with all that follow, which read a live process's objects.
	 * Sets the anchor and the state. `like`, if any, is the instance that was read last.
	 */
	void (*attach)(struct instance *instance, const struct interpreter *interpreter,
		       uint64_t bias, const struct instance *like);

	/* In a helper. May sort them. A name that one has already counts as a first reading. */
	void (*name_threads)(struct instance *instance, struct thread_name *threads, size_t count);

	/* NULL if it can list every kind of stack, or a new string that ends "process 7 runs ". */
	char *(*why_no_suspended)(const struct instance *instance);

	/* In a helper. Appends those of every kind that it can. */
	void (*list_suspended)(struct instance *instance, struct suspended_list *list);

	/* In a helper, and optional. Appends the threads' own stacks, to a list with `variables`.
	 */
	void (*list_threads)(struct instance *instance, struct suspended_list *list);

	/*
	 * Optional, and in a helper. Also appends each thread's findings, as message_add_array()
	 * does. False if this version has no labels.
	 */
	bool (*survey_rules)(struct instance *instance, const struct label_rules *rules,
			     struct rule_survey *survey, struct message *findings);

	/* In a helper, and optional together. Each fills an empty tally: by type, and by path. */
	void (*count_objects)(struct instance *instance, struct tally *tally);
	void (*measure_holders)(struct instance *instance, struct tally *tally);
};

/* By the kind that the kernel's records give. */
extern const struct runtime *const runtimes[RUNTIME_COUNT];

/* OpenTelemetry's `profile.frame.type` for Python frames, whose runtime no profile records. */
extern const char runtime_frame_type[];

/* The one whose programs' names start like this name, or NULL. */
const struct runtime *runtime_of_program(const char *name);

/* Whether a perf map's name is that of a stub for a function that has a Python frame already. */
bool runtime_is_trampoline(const char *name);
