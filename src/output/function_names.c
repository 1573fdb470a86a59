#include "output/function_names.h"

#include <string.h>

const char *function_bare_name(const char *name)
{
	const char *dot = strrchr(name, '.');

	return dot ? dot + 1 : name;
}
