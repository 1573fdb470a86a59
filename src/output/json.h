/* For the JSON that is streamed, where a library would first make an object of every number. */
#pragma once

/* A JSON string, which is also safe inside HTML. The text must be printable, as a profile's is. */
char *json_quote(const char *text);
