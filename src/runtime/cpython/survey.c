#include "runtime/cpython/survey.h"

#include <string.h>
#include <sys/param.h>

#include "base/interner.h"
#include "base/text.h"
#include "base/units.h"
#include "runtime/code.h"
#include "runtime/cpython/dict.h"
#include "runtime/cpython/labels.h"

#define MAX_NESTING 12
#define MAX_READINGS 20
#define MAX_THREADS 4096
#define MAX_PATH_BYTES KIB(16)

#define FLAG_TUPLE (UINT64_C(1) << 26)
#define FLAG_TYPE (UINT64_C(1) << 31)

struct surveyor {
	struct target *target;
	const struct label_rules *rules;
	struct rule_survey *survey;
	struct interner seen;
};

static uint64_t flags_of(struct target *target, uint64_t object)
{
	return read_word(target, object_type(target, object) + target->objects->type_flags);
}

static bool is_of_type(struct target *target, uint64_t object, const char *name)
{
	uint64_t address =
		read_word(target, object_type(target, object) + target->layout->type_name);
	size_t same = 0;

	while (name[same] && read_byte(target, address + same) == (uint8_t)name[same])
		same++;
	return !name[same] && !read_byte(target, address + same);
}

static address_list tuple_items(struct target *target, uint64_t tuple)
{
	uint64_t count = MIN(read_word(target, tuple + target->objects->list_size), MAX_SLOTS);
	address_list items = {};

	for (uint64_t i = 0; i < count && !out_of_budget(target); i++)
		array_push(&items,
			   read_word(target, tuple + target->objects->tuple_items + i * WORD));
	return items;
}

static bool has_variable(struct target *target, uint64_t code, const struct rule_name *name)
{
	const struct object_layout *objects = target->objects;
	const uint16_t tuples[] = {objects->code_variables, objects->code_cell_variables,
				   objects->code_closure};
	autofree char *text = xstrndup(name->text, name->length);

	for (size_t i = 0; i < ARRAY_SIZE(tuples) && present(tuples[i]); i++) {
		autoarray address_list names =
			tuple_items(target, read_word(target, code + tuples[i]));

		array_each(each, &names)
			if (object_is_text(target, *each, text))
				return true;
	}
	return false;
}

static void note_code(struct surveyor *surveyor, uint64_t code)
{
	const struct label_rules *rules = surveyor->rules;
	int number = labels_site_of(surveyor->target, code);
	const struct rule_site *site;

	if (number <= NO_SITE)
		return;
	site = &rules->sites[number];
	surveyor->survey->has_function[number] = true;
	for (size_t rule = site->first_rule; rule < site->first_rule + site->rule_count; rule++) {
		const struct rule_step *first = &rules->steps[rules->rules[rule].first_step];

		surveyor->survey->has_variable[rule] |=
			first->kind != STEP_VARIABLE ||
			has_variable(surveyor->target, code, &first->name);
	}
}

static void add_values(struct target *target, uint64_t dict, address_list *values)
{
	struct dict_entries entries;

	if (!dict_open(target, dict, &entries))
		return;
	for (uint64_t i = 0; i < entries.count && !out_of_budget(target); i++)
		array_push(values, dict_entry(target, &entries, i).value);
}

/* Code lies in functions, and those in classes, in other code, and behind decorators. */
static address_list parts_of(struct target *target, uint64_t object)
{
	static const char *const wrappers[] = {"cell", "classmethod", "staticmethod", "property"};
	const struct object_layout *objects = target->objects;
	uint64_t flags = flags_of(target, object);
	address_list parts = {};

	if (flags & FLAG_TUPLE)
		return tuple_items(target, object);
	if (flags & FLAG_TYPE) {
		add_values(target, read_word(target, object + objects->type_dict), &parts);
	} else if (is_of_type(target, object, "code")) {
		array_push(&parts, read_word(target, object + objects->code_constants));
	} else if (is_of_type(target, object, "function")) {
		array_push(&parts, read_word(target, object + objects->function_code));
		array_push(&parts, read_word(target, object + objects->function_closure));
	} else {
		array_push(&parts, object_attribute(target, object, "__wrapped__"));
	}
	for (size_t i = 0; i < ARRAY_SIZE(wrappers); i++)
		if (is_of_type(target, object, wrappers[i]))
			array_push(&parts, read_word(target, object + objects->object_size));
	return parts;
}

static void visit(struct surveyor *surveyor, uint64_t object, int nesting)
{
	uint32_t count = interner_count(&surveyor->seen);
	autoarray address_list parts = {};

	if (!object || nesting == MAX_NESTING ||
	    interner_add(&surveyor->seen, &object, sizeof(object)) < count)
		return;
	if (is_of_type(surveyor->target, object, "code"))
		note_code(surveyor, object);
	parts = parts_of(surveyor->target, object);
	array_each(part, &parts)
		visit(surveyor, *part, nesting + 1);
}

/* With a slash in front, so that any name in it follows one. NULL if it has no file. */
static char *path_of(struct target *target, uint64_t module)
{
	uint8_t units[MAX_PATH_BYTES];
	autofree char *path = NULL;
	struct contents contents;

	if (!object_contents(target, object_attribute(target, module, "__file__"), &contents) ||
	    contents.size > sizeof(units) ||
	    !read_memory(target, units, contents.size, contents.address))
		return NULL;
	path = python_text(cursor_of(units, contents.size), contents.width);
	return xasprintf("%s%s", *path == '/' ? "" : "/", path);
}

static void visit_module(struct surveyor *surveyor, uint64_t module)
{
	struct target *target = surveyor->target;
	autofree char *path = path_of(target, module);
	autoarray address_list values = {};
	bool is_wanted = false;

	for (size_t i = NO_SITE + 1; path && i < surveyor->rules->site_count; i++) {
		const struct rule_name *file = &surveyor->rules->sites[i].file;
		autofree char *end = xasprintf("%s%.*s", *file->text == '/' ? "" : "/",
					       file->length, file->text);

		if (text_ends_with(path, end))
			is_wanted = surveyor->survey->has_file[i] = true;
	}
	if (is_wanted)
		add_values(target, read_word(target, module + target->objects->object_size),
			   &values);
	array_each(value, &values)
		visit(surveyor, *value, 0);
}

static void read_thread(struct target *target, uint64_t state, struct message *findings)
{
	autoarray struct message first = {};
	autoarray struct message again = {};

	for (int i = 0; i < MAX_READINGS; i++) {
		labels_of_thread(target, state, &first);
		memory_cache_refresh(&target->memory);
		labels_of_thread(target, state, &again);
		if (message_equals(&first, &again)) {
			message_add_array(findings, &first);
			return;
		}
	}
}

void survey_read(struct target *target, const struct label_rules *rules, struct rule_survey *survey,
		 struct message *findings)
{
	struct surveyor surveyor = {target, rules, .survey = survey};
	autoarray address_list interpreters = {};

	read_interpreters(target, &interpreters);
	array_each(interpreter, &interpreters) {
		autoarray address_list modules = {};
		autoarray address_list threads = {};

		add_values(target,
			   read_word(target, *interpreter + target->objects->interpreter_modules),
			   &modules);
		array_each(module, &modules)
			visit_module(&surveyor, *module);
		read_linked_list(
			target,
			read_word(target, *interpreter + target->layout->interpreter_threads),
			target->layout->thread_next, 0, MAX_THREADS, &threads);
		array_each(thread, &threads)
			read_thread(target, *thread, findings);
	}
	interner_clear(&surveyor.seen);
}
