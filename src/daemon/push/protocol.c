#include "daemon/push/protocol.h"

#include <strings.h>

#include "base/text_file.h"

static const struct protocol *const protocols[PROTOCOL_COUNT] = {&protocol_pyroscope,
								 &protocol_otlp};

const struct protocol *protocol_by_name(const char *name, size_t length)
{
	autofree char *copy = xstrndup(name, length);
	const char *word = text_file_trim(copy);

	for (size_t i = 0; i < PROTOCOL_COUNT; i++)
		if (strcasecmp(protocols[i]->name, word) == 0)
			return protocols[i];
	return NULL;
}
