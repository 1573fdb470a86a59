/* A program that embeds Python, with functions of its own above and below the script's. */
#include <Python.h>

#include "spin.h"

#define OPAQUE __attribute__((noinline))

double render(void);
double PyGame_Step(void);
int play(void);

static OPAQUE double collide(void)
{
	return spin(0.15);
}

/* Named as if it were CPython's. */
OPAQUE double PyGame_Step(void)
{
	return collide();
}

static PyObject *physics(PyObject *module, PyObject *unused)
{
	return PyFloat_FromDouble(PyGame_Step());
}

static PyObject *draw(PyObject *module, PyObject *unused)
{
	return PyFloat_FromDouble(render());
}

static PyObject *call_back(PyObject *module, PyObject *function)
{
	return PyObject_CallObject(function, NULL);
}

static PyMethodDef methods[] = {
	{"physics", physics, METH_NOARGS},
	{"draw", draw, METH_NOARGS},
	{"call_back", call_back, METH_O},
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
	static PyModuleDef module = {PyModuleDef_HEAD_INIT, "engine", NULL, -1, methods};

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
