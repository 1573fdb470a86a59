/* cruncher SECONDS: a busy process that has nothing to do with Python. */
#include <stdio.h>
#include <stdlib.h>

#include "spin.h"

int main(int argc, char **argv)
{
	if (argc != 2)
		return 2;
	printf("{\"crunched\": %f}\n", spin(strtod(argv[1], NULL)));
	return 0;
}
