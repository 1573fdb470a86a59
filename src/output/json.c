#include "output/json.h"

#include "base/shortage.h"

char *json_text(json_t *value, size_t flags)
{
	char *text = json_dumps(value, flags | JSON_COMPACT | JSON_ENCODE_ANY);

	if (!text)
		out_of_memory();
	json_decref(value);
	return text;
}
