/* What a running thread is busy with, in an interpreter that has a JIT of its own. */
#pragma once

enum phase {
	PHASE_NONE,
	PHASE_COMPILED,
	PHASE_INTERPRETED,
	PHASE_JIT, /* tracing and compiling */
	PHASE_GC,
	PHASE_NATIVE, /* in a call for which it has released the GIL */
	PHASE_UNKNOWN,
	PHASE_COUNT,
};

/* The value of its label. */
const char *phase_name(enum phase phase);

/* PHASE_NONE for any other text. */
enum phase phase_of_name(const char *name);
