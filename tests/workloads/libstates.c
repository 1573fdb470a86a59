/*
 * Gives Python the C API's ways to make and swap thread states, as built-in functions. It declares
 * what it calls, which is the same in every version.
 */
#include <stddef.h>

#define METH_VARARGS 1
#define UNUSED __attribute__((unused))

struct method {
	const char *name;
	void *(*function)(void *self, void *arguments);
	int flags;
	const char *help;
};

int PyArg_ParseTuple(void *arguments, const char *format, ...);
void *Py_BuildValue(const char *format, ...);
void *PyCFunction_NewEx(struct method *method, void *self, void *module);
int PyDict_SetItemString(void *dict, const char *key, void *value);
void *PyEval_GetBuiltins(void);
void *PyInterpreterState_Head(void);
int PyRun_SimpleStringFlags(const char *source, void *flags);
void *PyThreadState_Get(void);
void *PyThreadState_New(void *interpreter);
void *PyThreadState_Swap(void *state);
void *Py_NewInterpreter(void);

void install(void);

static void *this_state(void *self UNUSED, void *arguments UNUSED)
{
	return Py_BuildValue("n", PyThreadState_Get());
}

static void *new_state(void *self UNUSED, void *arguments UNUSED)
{
	return Py_BuildValue("n", PyThreadState_New(PyInterpreterState_Head()));
}

static void *create(void *self UNUSED, void *arguments UNUSED)
{
	void *before = PyThreadState_Get();

	Py_NewInterpreter();
	install();
	return Py_BuildValue("n", PyThreadState_Swap(before));
}

static void *run_string(void *self UNUSED, void *arguments)
{
	const char *source;
	void *state;
	int failure;

	if (!PyArg_ParseTuple(arguments, "ns", &state, &source))
		return NULL;
	state = PyThreadState_Swap(state);
	failure = PyRun_SimpleStringFlags(source, NULL);
	PyThreadState_Swap(state);
	return Py_BuildValue("i", failure);
}

void install(void)
{
	static struct method methods[] = {
		{"this_state", this_state, METH_VARARGS, NULL},
		{"new_state", new_state, METH_VARARGS, NULL},
		{"create", create, METH_VARARGS, NULL},
		{"run_string", run_string, METH_VARARGS, NULL},
	};

	for (size_t i = 0; i < sizeof(methods) / sizeof(*methods); i++)
		PyDict_SetItemString(PyEval_GetBuiltins(), methods[i].name,
				     PyCFunction_NewEx(&methods[i], NULL, NULL));
}
