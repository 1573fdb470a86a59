/* A program that names _PyRuntime, as Nuitka's do, so that the loader moves that out of libpython.
 */
#include <Python.h>

extern char _PyRuntime[];

int main(int argc, char **argv)
{
	return _PyRuntime[0] == '?' || Py_BytesMain(argc, argv);
}
