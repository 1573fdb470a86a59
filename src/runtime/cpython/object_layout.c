#include "runtime/cpython/object_layout.h"

static const struct object_build builds[] = {
#include "runtime/cpython/object_layouts.inc"
};

const struct object_build *object_build_find(const struct interpreter *interpreter)
{
	if (interpreter->problem)
		return NULL;
	for (const struct object_build *build = builds; build < builds + ARRAY_SIZE(builds);
	     build++)
		if (build->major == interpreter->version.major &&
		    build->minor == interpreter->version.minor &&
		    build->object_type == interpreter->implementation.cpython.layout.object_type)
			return build;
	return NULL;
}
