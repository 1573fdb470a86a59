#include "output/heap.h"

#include <errno.h>
#include <inttypes.h>
#include <jansson.h>
#include <string.h>
#include <sys/param.h>

#include "base/text.h"
#include "base/units.h"
#include "output/format.h"
#include "profile/measure.h"

#define TEXT_HOLDERS 10
#define TEXT_TYPES 15
#define JSON_HOLDERS 100
#define WIDEST_COLUMN 60 /* a longer name pushes the rest of its line along */

struct cell {
	char text[sizeof("18,446,744,073,709,551,615")];
};

static struct cell with_commas(const char *digits)
{
	struct cell cell = {};
	char *end = cell.text;

	for (const char *c = digits; *c; c++) {
		if (c > digits && strchr(DIGITS, c[-1]) && strlen(c) % 3 == 0)
			*end++ = ',';
		*end++ = *c;
	}
	return cell;
}

static struct cell amount(uint64_t count)
{
	autofree char *digits = xasprintf("%" PRIu64, count);

	return with_commas(digits);
}

static struct cell change(int64_t growth)
{
	autofree char *digits = xasprintf("%+" PRId64, growth);

	return with_commas(digits);
}

static char *size_text(uint64_t bytes)
{
	return measure_amount(&measure_memory, bytes);
}

static void write_heading(const struct heap_process *process, FILE *out)
{
	autofree char *bytes = size_text(process->total.bytes),
		      *resident = size_text(process->resident);

	fprintf(out, "Process %d, %s: %s objects", process->pid, process->name,
		amount(process->total.count).text);
	if (process->types_have_growth)
		fprintf(out, " (%s in %.1f s)", change(process->total.growth).text,
			ns_to_seconds(process->watched_ns));
	fprintf(out, " take %s of its %s.\n", bytes, resident);
}

static size_t types_shown(const struct heap_process *process)
{
	size_t count = MIN(process->types.count, TEXT_TYPES);

	while (count && process->types_have_growth && process->types.items[count - 1].growth <= 0)
		count--;
	return count;
}

static int first_column(const struct heap_process *process)
{
	size_t width = strlen("HOLDER");

	for (size_t i = 0; i < MIN(process->holders.count, TEXT_HOLDERS); i++)
		width = MAX(width, strlen(process->holders.items[i].path));
	for (size_t i = 0; i < types_shown(process); i++)
		width = MAX(width, strlen(process->types.items[i].name));
	return (int)MIN(width, WIDEST_COLUMN);
}

struct table {
	FILE *out;
	int width; /* of the first column */
	bool has_growth;
};

static void write_row(struct table table, const char *name, struct cell growth, struct cell count,
		      const char *last)
{
	fprintf(table.out, "%-*s", table.width, name);
	if (table.has_growth)
		fprintf(table.out, " %11s", growth.text);
	fprintf(table.out, " %11s  %s\n", count.text, last);
}

static void write_holders(const struct heap_process *process, int width, FILE *out)
{
	struct table table = {out, width, process->watched_ns > 0};
	autofree char *unsteady = text_counted(process->unsteady, "container{s}");

	fputc('\n', out);
	if (process->holders.count)
		write_row(table, "HOLDER", (struct cell){"GROWTH"}, (struct cell){"LENGTH"},
			  "TYPE");
	else
		fprintf(out, "No container %s.\n", table.has_growth ? "kept growing" : "was found");
	for (size_t i = 0; i < MIN(process->holders.count, TEXT_HOLDERS); i++) {
		const struct heap_holder *holder = &process->holders.items[i];

		write_row(table, holder->path, change((int64_t)holder->growth),
			  amount(holder->length), holder->type);
	}
	if (process->unsteady)
		fprintf(out,
			"Left out: %s that ended longer, but wobbled or grew too little. A longer -d can tell.\n",
			unsteady);
}

static void write_types(const struct heap_process *process, int width, FILE *out)
{
	struct table table = {out, width, process->types_have_growth};

	fputc('\n', out);
	if (types_shown(process))
		write_row(table, "TYPE", (struct cell){"GROWTH"}, (struct cell){"OBJECTS"}, "SIZE");
	else
		fputs("No type has more objects than before.\n", out);
	for (size_t i = 0; i < types_shown(process); i++) {
		const struct heap_type *type = &process->types.items[i];
		autofree char *size = size_text(type->bytes);

		write_row(table, type->name, change(type->growth), amount(type->count), size);
	}
}

int heap_write_text(const heap_process_list *processes, FILE *out)
{
	array_each(process, processes) {
		int width = first_column(process);

		if (process != processes->items)
			fputc('\n', out);
		write_heading(process, out);
		write_holders(process, width, out);
		write_types(process, width, out);
	}
	return format_finish(out);
}

static json_t *number_if(bool is_known, int64_t number)
{
	return is_known ? json_integer(number) : json_null();
}

static json_t *process_json(const struct heap_process *process)
{
	json_t *types = json_array(), *holders = json_array(), *lost = json_object();

	array_each(type, &process->types)
		json_array_append_new(
			types,
			json_pack("{s:s, s:I, s:I, s:o}", "name", type->name, "count",
				  (json_int_t)type->count, "bytes", (json_int_t)type->bytes,
				  "growth", number_if(process->types_have_growth, type->growth)));
	for (size_t i = 0; i < MIN(process->holders.count, JSON_HOLDERS); i++) {
		const struct heap_holder *holder = &process->holders.items[i];

		json_array_append_new(
			holders,
			json_pack("{s:s, s:s, s:I, s:o}", "path", holder->path, "type",
				  holder->type, "length", (json_int_t)holder->length, "growth",
				  number_if(process->watched_ns, (int64_t)holder->growth)));
	}
	for (enum heap_loss loss = 0; loss < HEAP_LOSS_COUNT; loss++)
		if (process->losses[loss])
			json_object_set_new(lost, heap_losses[loss].name,
					    json_integer((json_int_t)process->losses[loss]));
	return json_pack("{s:i, s:s, s:I, s:o, s:o, s:o, s:o}", "pid", process->pid, "name",
			 process->name, "resident", (json_int_t)process->resident, "seconds",
			 process->watched_ns ? json_real(ns_to_seconds(process->watched_ns))
					     : json_null(),
			 "types", types, "holders", holders, "lost", lost);
}

int heap_write_json(const heap_process_list *processes, FILE *out)
{
	json_t *list = json_array();
	cleanup(json_decrefp) json_t *root = json_pack("{s:o}", "processes", list);

	array_each(process, processes)
		json_array_append_new(list, process_json(process));
	if (json_dumpf(root, out, JSON_INDENT(2) | JSON_REAL_PRECISION(6)) < 0 && !ferror(out))
		return -ENOMEM;
	fputc('\n', out);
	return format_finish(out);
}
