#include "daemon/push/dictionary.h"

#include <string.h>

#include "base/interner.h"
#include "base/text.h"
#include "daemon/push/parts.h"
#include "runtime/runtime.h"

#define TRACE_ID_SIZE 16
#define SPAN_ID_SIZE 8

/* Messages of one kind, numbered like the keys that they were made for. */
struct table {
	const ProtobufCMessageDescriptor *kind;
	struct interner keys;
	ARRAY(void *) messages;
};

enum {
	MAPPINGS,
	LOCATIONS,
	FUNCTIONS,
	LINKS,
	ATTRIBUTES,
	STACKS,
	TABLE_COUNT
};

struct dictionary {
	const struct profile *profile;
	struct pool *pool;
	struct interner strings;
	struct table tables[TABLE_COUNT];
};

/* Sets the key's index. Returns a message to fill in if the key is new, or else NULL. */
static void *enter(struct dictionary *dictionary, int which, const void *key, size_t size,
		   int32_t *index)
{
	struct table *table = &dictionary->tables[which];

	*index = interner_add(&table->keys, key, size);
	if ((size_t)*index < table->messages.count)
		return NULL;
	array_push(&table->messages, pool_message(dictionary->pool, table->kind));
	return table->messages.items[*index];
}

struct dictionary *dictionary_new(const struct profile *profile, struct pool *pool)
{
	struct dictionary *dictionary = xnew(struct dictionary);
	int32_t zero;

	*dictionary = (struct dictionary){
		.profile = profile,
		.pool = pool,
		.tables[MAPPINGS].kind = &otlp__mapping__descriptor,
		.tables[LOCATIONS].kind = &otlp__location__descriptor,
		.tables[FUNCTIONS].kind = &otlp__function__descriptor,
		.tables[LINKS].kind = &otlp__link__descriptor,
		.tables[ATTRIBUTES].kind = &otlp__attribute__descriptor,
		.tables[STACKS].kind = &otlp__stack__descriptor,
	};

	/* Every table must start with an empty entry, so that index 0 means none. */
	dictionary_string(dictionary, "");
	for (int which = 0; which < TABLE_COUNT; which++)
		enter(dictionary, which, "", 0, &zero);
	return dictionary;
}

void dictionary_free(struct dictionary *dictionary)
{
	if (!dictionary)
		return;
	interner_clear(&dictionary->strings);
	for (int which = 0; which < TABLE_COUNT; which++) {
		interner_clear(&dictionary->tables[which].keys);
		array_free(&dictionary->tables[which].messages);
	}
	free(dictionary);
}

int32_t dictionary_string(struct dictionary *dictionary, const char *text)
{
	return interner_add(&dictionary->strings, text, strlen(text));
}

int32_t dictionary_attribute(struct dictionary *dictionary, const char *key, const char *value)
{
	autofree char *pair = xasprintf("%s=%s", key, value);
	int32_t index;
	Otlp__Attribute *message = enter(dictionary, ATTRIBUTES, pair, strlen(pair), &index);

	if (message) {
		message->key = dictionary_string(dictionary, key);
		message->value = pool_message(dictionary->pool, &otlp__value__descriptor);
		message->value->text = pool_keep(dictionary->pool, xstrdup(value));
	}
	return index;
}

static bool decode_id(const char *digits, uint8_t *bytes, size_t size)
{
	if (strlen(digits) != 2 * size || digits[strspn(digits, DIGITS "abcdef")])
		return false;
	for (size_t i = 0; i < size; i++)
		bytes[i] = strtoul((char[]){digits[2 * i], digits[2 * i + 1], '\0'}, NULL, 16);
	return true;
}

static void set_ids(Otlp__Link *link, uint8_t *ids)
{
	link->trace_id = (ProtobufCBinaryData){TRACE_ID_SIZE, ids};
	link->span_id = (ProtobufCBinaryData){SPAN_ID_SIZE, ids + TRACE_ID_SIZE};
}

int32_t dictionary_link(struct dictionary *dictionary, const char *trace_id, const char *span_id)
{
	uint8_t ids[TRACE_ID_SIZE + SPAN_ID_SIZE];
	Otlp__Link *message;
	int32_t index;

	if (!decode_id(trace_id, ids, TRACE_ID_SIZE) ||
	    !decode_id(span_id, ids + TRACE_ID_SIZE, SPAN_ID_SIZE))
		return 0;
	message = enter(dictionary, LINKS, ids, sizeof(ids), &index);
	if (message)
		set_ids(message, pool_keep(dictionary->pool, xmemdup(ids, sizeof(ids))));
	return index;
}

static int32_t enter_text(struct dictionary *dictionary, string_id id)
{
	return dictionary_string(dictionary, profile_string(dictionary->profile, id));
}

/* Python, kernel and marker frames have none. */
static int32_t enter_mapping(struct dictionary *dictionary, mapping_id id)
{
	const struct mapping *mapping = profile_mapping(dictionary->profile, id);
	string_id key[] = {mapping->path, mapping->build_id};
	const char *build_id = profile_string(dictionary->profile, mapping->build_id);
	Otlp__Mapping *message;
	int32_t index = 0;

	message = mapping->path ? enter(dictionary, MAPPINGS, key, sizeof(key), &index) : NULL;
	if (!message)
		return index;
	message->limit = UINT64_MAX; /* addresses are the file's own, as if it were loaded at 0 */
	message->file = enter_text(dictionary, mapping->path);
	if (*build_id)
		REPEATED_SET(dictionary->pool, message, attributes,
			     dictionary_attribute(dictionary, "process.executable.build_id.gnu",
						  build_id));
	return index;
}

static int32_t enter_function(struct dictionary *dictionary, frame_id id)
{
	const struct frame *frame = profile_frame(dictionary->profile, id);
	autofree char *name = part_function_name(dictionary->profile, id);
	int32_t index,
		key[] = {dictionary_string(dictionary, name), frame->file, frame->start_line};
	Otlp__Function *message = enter(dictionary, FUNCTIONS, key, sizeof(key), &index);

	if (message) {
		message->name = key[0];
		message->system_name = enter_text(dictionary, frame->name);
		message->file = enter_text(dictionary, frame->file);
		message->start_line = frame->start_line;
	}
	return index;
}

static int32_t enter_location(struct dictionary *dictionary, frame_id id)
{
	static const char *const types[FRAME_KIND_COUNT] = {
		[FRAME_PYTHON] = runtime_frame_type,
		[FRAME_NATIVE] = "native",
		[FRAME_INTERPRETER] = "native",
		[FRAME_KERNEL] = "kernel",
	};
	const struct frame *frame = profile_frame(dictionary->profile, id);
	const char *type = types[profile_frame_kind(dictionary->profile, id)];
	int32_t index;
	Otlp__Location *message = enter(dictionary, LOCATIONS, &id, sizeof(id), &index);
	Otlp__Line *line;

	if (!message)
		return index;
	line = pool_message(dictionary->pool, &otlp__line__descriptor);
	line->function = enter_function(dictionary, id);
	line->line = frame->line;
	message->mapping = enter_mapping(dictionary, frame->mapping);
	message->address = frame->address;
	REPEATED_SET(dictionary->pool, message, lines, line);
	if (type)
		REPEATED_SET(dictionary->pool, message, attributes,
			     dictionary_attribute(dictionary, "profile.frame.type", type));
	return index;
}

int32_t dictionary_stack(struct dictionary *dictionary, stack_id id)
{
	struct stack stack = profile_stack(dictionary->profile, id);
	Otlp__Stack *message;
	int32_t index = 0;

	message = stack.depth ? enter(dictionary, STACKS, &id, sizeof(id), &index) : NULL;
	if (!message)
		return index;
	REPEATED_RESERVE(dictionary->pool, message, locations, stack.depth);
	for (size_t i = stack.depth; i > 0; i--)
		REPEATED_ADD(message, locations, enter_location(dictionary, stack.frames[i - 1]));
	return index;
}

#define LEND_TABLE(message, field, table)               \
	((message)->n_##field = (table).messages.count, \
	 (message)->field = (void *)(table).messages.items)

Otlp__Dictionary *dictionary_message(struct dictionary *dictionary)
{
	static uint8_t zeros[TRACE_ID_SIZE + SPAN_ID_SIZE];
	Otlp__Dictionary *message = pool_message(dictionary->pool, &otlp__dictionary__descriptor);
	uint32_t string_count = interner_count(&dictionary->strings);

	set_ids(dictionary->tables[LINKS].messages.items[0], zeros);
	REPEATED_RESERVE(dictionary->pool, message, strings, string_count);
	for (uint32_t i = 0; i < string_count; i++)
		REPEATED_ADD(message, strings, (char *)interner_get(&dictionary->strings, i, NULL));
	LEND_TABLE(message, mappings, dictionary->tables[MAPPINGS]);
	LEND_TABLE(message, locations, dictionary->tables[LOCATIONS]);
	LEND_TABLE(message, functions, dictionary->tables[FUNCTIONS]);
	LEND_TABLE(message, links, dictionary->tables[LINKS]);
	LEND_TABLE(message, attributes, dictionary->tables[ATTRIBUTES]);
	LEND_TABLE(message, stacks, dictionary->tables[STACKS]);
	return message;
}
