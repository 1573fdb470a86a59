/* A program that embeds Python, with functions of its own above and below the script's. */
#include <Python.h>

#include "spin.h"

#define OPAQUE __attribute__((noinline))
#define UNUSED __attribute__((unused))

double render(void);
double PyGame_Step(void);
int play(void);
PyMODINIT_FUNC PyInit_engine(void);

#if PY_VERSION_HEX >= 0x030b0000
/* In place of CPython's, as Nuitka has it. */
int Py_Main(int argc UNUSED, wchar_t **argv UNUSED)
{
	return 0;
}
#endif

static OPAQUE double collide(void)
{
	return spin(0.15);
}

/* Named as if it were CPython's. */
OPAQUE double PyGame_Step(void)
{
	return collide();
}

static PyObject *physics(PyObject *module UNUSED, PyObject *arguments UNUSED)
{
	return PyFloat_FromDouble(PyGame_Step());
}

static PyObject *draw(PyObject *module UNUSED, PyObject *arguments UNUSED)
{
	return PyFloat_FromDouble(render());
}

static PyObject *call_back(PyObject *module UNUSED, PyObject *function)
{
	return PyObject_CallObject(function, NULL);
}

static PyMethodDef methods[] = {
	{"physics", physics, METH_NOARGS, NULL},
	{"draw", draw, METH_NOARGS, NULL},
	{"call_back", call_back, METH_O, NULL},
	{},
};

#if PY_MAJOR_VERSION == 2
PyMODINIT_FUNC PyInit_engine(void)
{
	Py_InitModule("engine", methods);
}
#else
PyMODINIT_FUNC PyInit_engine(void)
{
	static PyModuleDef module = {PyModuleDef_HEAD_INIT, .m_name = "engine",
				     .m_methods = methods};

	return PyModule_Create(&module);
}
#endif

OPAQUE int play(void)
{
	PyImport_AppendInittab("engine", PyInit_engine);
	Py_Initialize();
	return PyRun_SimpleString("import sys; sys.path.insert(0, '.'); import game; game.play()");
}

#ifndef AS_LIBRARY
int main(void)
{
	return play();
}
#endif
