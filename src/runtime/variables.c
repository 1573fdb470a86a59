#include "runtime/variables.h"

#include <string.h>

#include "base/message.h"
#include "base/units.h"

#define MAX_TABLE_BYTES MIB(32)

void variable_list_clear(variable_list *variables)
{
	array_each(variable, variables) {
		free(variable->name);
		free(variable->text);
	}
	array_free(variables);
}

static struct variable *find(const variable_list *variables, const char *name)
{
	array_each(variable, variables)
		if (strcmp(variable->name, name) == 0)
			return variable;
	return NULL;
}

void variables_set(variable_list *variables, const char *name, const char *text)
{
	struct variable *known = find(variables, name);

	if (known)
		free(TAKE(known->text, xstrdup(text)));
	else if (variables->count < MAX_VARIABLES)
		array_push(variables, (struct variable){xstrdup(name), xstrdup(text)});
}

const char *variables_find(const variable_list *variables, const char *name)
{
	const struct variable *variable = find(variables, name);

	return variable ? variable->text : NULL;
}

bool variables_are_full(const struct interner *table)
{
	return table->bytes > MAX_TABLE_BYTES;
}

uint32_t variables_store(struct interner *table, const variable_list *variables)
{
	autoarray struct message texts = {};

	if (variables_are_full(table))
		return 0;
	array_reserve(&texts, 1);
	array_each(variable, variables) {
		message_add_bytes(&texts, variable->name, strlen(variable->name) + 1);
		message_add_bytes(&texts, variable->text, strlen(variable->text) + 1);
	}
	return interner_add(table, texts.items, texts.count) + 1;
}

variable_list variables_load(const struct interner *table, uint32_t id)
{
	variable_list variables = {};
	struct cursor texts = {};

	if (id)
		texts.next = interner_get(table, id - 1, &texts.left);
	for (const char *name, *text;
	     texts.left && (name = cursor_string(&texts)) && (text = cursor_string(&texts));)
		array_push(&variables, (struct variable){xstrdup(name), xstrdup(text)});
	return variables;
}

uint32_t variables_agreed(struct interner *table, uint32_t first, uint32_t second)
{
	cleanup(variable_list_clear) variable_list kept = variables_load(table, first);
	cleanup(variable_list_clear) variable_list other = variables_load(table, second);

	if (!first || !second)
		return 0;
	array_each(variable, &kept)
		if (strcmp(variable->text, variables_find(&other, variable->name) ?: "") != 0)
			free(TAKE(variable->text, xstrdup("<changing>")));
	return variables_store(table, &kept);
}
