/* An extension module that calls back into Python, and works in awkward places. */
#include <Python.h>

#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>

#define OPAQUE __attribute__((noinline, visibility("hidden")))
#define STALL 0.005 /* a step that takes this long was on a frozen CPU; see truth.stalled */

static double wanted, spent;

static double thread_time(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

OPAQUE void count_up(void);
OPAQUE void burn(void);
OPAQUE PyObject *pass_on(PyObject *function);
OPAQUE void descend(int levels);
OPAQUE void with_huge_frame(void);

/* It makes no frame, so on arm64 only the link register leads to its caller. */
void count_up(void)
{
	for (int n = 0; n < 100000; n++)
		__asm__ volatile("" : "+r"(n));
}

void burn(void)
{
	double before = thread_time(), now;

	spent = 0;
	while (spent < wanted) {
#ifdef __aarch64__
		count_up();
#else
		for (volatile int n = 0; n < 100000; n++)
			continue;
#endif
		now = thread_time();
		if (now - before < STALL)
			spent += now - before;
		before = now;
	}
}

PyObject *pass_on(PyObject *function)
{
	return PyObject_CallObject(function, NULL);
}

static PyObject *relay_call(PyObject *module __attribute__((unused)), PyObject *function)
{
	return pass_on(function);
}

static void on_signal(int number __attribute__((unused)))
{
	burn();
}

static inline __attribute__((always_inline)) void from_signal(int flags)
{
	static char stack[1 << 16];

	sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof(stack)}, NULL);
	sigaction(SIGUSR1, &(struct sigaction){.sa_handler = on_signal, .sa_flags = flags}, NULL);
	raise(SIGUSR1);
}

static void *native_thread(void *function)
{
	PyGILState_STATE state;

	if (!function) {
		burn();
		return NULL;
	}
	state = PyGILState_Ensure();
	Py_XDECREF(pass_on(function));
	PyGILState_Release(state);
	return NULL;
}

static void in_thread(PyObject *function)
{
	PyThreadState *state = PyEval_SaveThread();
	pthread_t thread;

	pthread_create(&thread, NULL, native_thread, function);
	pthread_join(thread, NULL);
	PyEval_RestoreThread(state);
}

static PyObject *relay_call_in_thread(PyObject *module __attribute__((unused)), PyObject *function)
{
#if PY_VERSION_HEX < 0x03070000
	PyEval_InitThreads();
#endif
	in_thread(function);
	Py_RETURN_NONE;
}

void descend(int levels)
{
	volatile char frame[8192];

	frame[0] = 0;
	if (levels)
		descend(levels - 1 + frame[0]);
	else
		burn();
}

void with_huge_frame(void)
{
	volatile char frame[1 << 20];

	frame[0] = 0;
	descend(frame[0]);
	frame[1] = 0;
}

/* Generated code that calls its argument, with a frame pointer or with no trace of its caller. */
static inline __attribute__((always_inline)) void from_jit(int keeps_frame_pointer)
{
#ifdef __x86_64__
	static const char with[] = "\x55\x48\x89\xe5\xff\xd7\x5d\xc3";
	static const char without[] = "\x55\x31\xed\x90\xff\xd7\x5d\xc3";
#else
	/* stp x29, x30, [sp, #-16]!; mov x29, sp or #0; blr x0; ldp x29, x30, [sp], #16; ret */
	static const uint32_t with[] = {0xa9bf7bfd, 0x910003fd, 0xd63f0000, 0xa8c17bfd, 0xd65f03c0};
	static const uint32_t without[] = {0xa9bf7bfd, 0xd280001d, 0xd63f0000, 0xa8c17bfd,
					   0xd65f03c0};
#endif
	const void *bytes = keeps_frame_pointer ? with : without;
	static void *code;

	if (!code)
		code = mmap(NULL, sizeof(with), PROT_READ | PROT_WRITE | PROT_EXEC,
			    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	/* Each write stalls the first instruction, where the frame is not yet to be found. */
	if (memcmp(code, bytes, sizeof(with)) != 0) {
		memcpy(code, bytes, sizeof(with));
		__builtin___clear_cache(code, (char *)code + sizeof(with));
	}
	((void (*)(void (*)(void)))code)(burn);
}

/* burn(seconds, place) returns the CPU time that it took. */
static PyObject *relay_burn(PyObject *module __attribute__((unused)), PyObject *arguments)
{
	const char *place = "here";

	if (!PyArg_ParseTuple(arguments, "d|s", &wanted, &place))
		return NULL;
	if (strstr(place, "signal")) {
		from_signal(strstr(place, "stack") ? SA_ONSTACK : 0);
	} else if (strcmp(place, "thread") == 0) {
		in_thread(NULL);
	} else if (strcmp(place, "deep") == 0) {
		descend(64);
	} else if (strcmp(place, "huge frame") == 0) {
		with_huge_frame();
	} else if (strstr(place, "jit")) {
		from_jit(strcmp(place, "jit") == 0);
	} else {
		burn();
	}
	return PyFloat_FromDouble(spent);
}

static PyMethodDef methods[] = {
	{"call", relay_call, METH_O, NULL},
	{"call_in_thread", relay_call_in_thread, METH_O, NULL},
	{"burn", relay_burn, METH_VARARGS, NULL},
	{0},
};

#if PY_MAJOR_VERSION == 2
PyMODINIT_FUNC initrelay(void);
PyMODINIT_FUNC initrelay(void)
{
	Py_InitModule("relay", methods);
}
#else
PyMODINIT_FUNC PyInit_relay(void);
PyMODINIT_FUNC PyInit_relay(void)
{
	static PyModuleDef module = {PyModuleDef_HEAD_INIT, .m_name = "relay",
				     .m_methods = methods};

	return PyModule_Create(&module);
}
#endif
