#include "native/symbols/kernel_table.h"

#include <errno.h>
#include <string.h>
#include <sys/param.h>

#include "base/text.h"

#define MAX_NAME_SIZE 512	 /* the kernel's KSYM_NAME_LEN */
#define MAX_TRAMPOLINE_SIZE 4096 /* they are listed nowhere else */

void kernel_table_clear(struct kernel_table *table)
{
	array_free(&table->functions);
	array_free(&table->text);
	table->core = (struct span){};
}

static const char *name_of(const struct kernel_table *table, const struct kernel_function *function)
{
	return table->text.items + function->name;
}

static uint32_t add_text(struct kernel_table *table, const char *name)
{
	size_t length = strnlen(name, MAX_NAME_SIZE), start = table->text.count;

	array_reserve(&table->text, length + 1);
	*(char *)mempcpy(table->text.items + start, name, length) = '\0';
	table->text.count += length + 1;
	return (uint32_t)start;
}

/* What the linker script puts at the edges of sections, and the padding before functions. */
static bool is_landmark(const char *name)
{
	return text_ends_with(name, "_text_start") || text_ends_with(name, "_text_end") ||
	       text_after(name, "__pfx_") || strcmp(name, "_text") == 0 ||
	       strcmp(name, "_stext") == 0 || strcmp(name, "_etext") == 0;
}

/*
 * A line is `address type name`, and `\t[module]` outside the kernel proper. A symbol that is no
 * function is entered without a name, since it still ends the one before.
 */
static int scan(struct kernel_table *table, FILE *file)
{
	autofree char *line = NULL;
	size_t capacity;

	add_text(table, "");
	while (getline(&line, &capacity, file) > 0) {
		char *rest, *name;
		struct kernel_function symbol = {.start = strtoull(line, &rest, 16)};
		bool is_code;

		if (strnlen(rest, 4) < 4)
			continue;
		is_code = strchr("tTwW", rest[1]);
		if (is_code && !symbol.start)
			return -EPERM;
		name = rest + 3;
		name[strcspn(name, "\t\n")] = '\0';
		if (strcmp(name, "_stext") == 0)
			table->core.start = symbol.start;
		if (strcmp(name, "_etext") == 0)
			table->core.end = symbol.start;
		if (is_code && !is_landmark(name))
			symbol.name = add_text(table, name);
		array_push(&table->functions, symbol);
	}
	return 0;
}

static int compare_functions(const void *left, const void *right)
{
	const struct kernel_function *a = left, *b = right;

	return COMPARE(a->start, b->start) ?: COMPARE(a->name, b->name);
}

/* Between loaded things lies code without symbols, such as seccomp filters. */
static uint64_t end_of_module(const module_list *code, const char *name, uint64_t start)
{
	if (text_after(name, "bpf_trampoline_") || text_after(name, "ftrace_trampoline"))
		return start + MAX_TRAMPOLINE_SIZE;
	return kernel_module_at(code, start).span.end ?: start;
}

static bool is_better(const struct kernel_table *table, const struct kernel_function *a,
		      const struct kernel_function *b)
{
	return !b->name || symbol_is_better(&(struct symbol){.name = name_of(table, a)},
					    &(struct symbol){.name = name_of(table, b)});
}

/* Leaves of the sorted symbols one for each function, which reaches to the next symbol. */
static void measure(struct kernel_table *table, const module_list *code)
{
	struct kernel_function *all = table->functions.items;
	size_t count = TAKE(table->functions.count, 0);

	for (size_t next = 0; next < count;) {
		struct kernel_function best = all[next++];
		uint64_t end;

		for (; next < count && all[next].start == best.start; next++)
			if (is_better(table, &all[next], &best))
				best = all[next];
		if (!best.name)
			continue;
		end = next < count ? all[next].start : UINT64_MAX;
		if (!span_contains(table->core, best.start))
			end = MIN(end, end_of_module(code, name_of(table, &best), best.start));
		best.size = MIN(end - best.start, UINT32_MAX);
		all[table->functions.count++] = best;
	}
}

int kernel_table_read(struct kernel_table *table, FILE *file, const module_list *code)
{
	int r;

	kernel_table_clear(table);
	r = scan(table, file);
	if (r < 0) {
		kernel_table_clear(table);
		return r;
	}
	array_sort(&table->functions, compare_functions);
	measure(table, code);
	array_shrink(&table->functions);
	array_shrink(&table->text);
	return 0;
}

const char *kernel_table_find(const struct kernel_table *table, uint64_t address)
{
	size_t count = array_count_up_to(&table->functions, address);
	const struct kernel_function *last = count ? &table->functions.items[count - 1] : NULL;

	return last && address - last->start < last->size ? name_of(table, last) : NULL;
}
