#include "daemon/push/protocol.h"

#include <string.h>

static const struct protocol *const protocols[PROTOCOL_COUNT] = {&protocol_pyroscope,
								 &protocol_otlp};

const struct protocol *protocol_by_name(const char *name, size_t length)
{
	for (size_t i = 0; i < PROTOCOL_COUNT; i++)
		if (strlen(protocols[i]->name) == length &&
		    !memcmp(protocols[i]->name, name, length))
			return protocols[i];
	return NULL;
}
