#include "native/symbols/kallsyms.h"

#include <errno.h>
#include <string.h>

#include "base/log.h"
#include "native/symbols/readable.h"

void kallsyms_clear(struct kallsyms *kallsyms)
{
	kernel_table_clear(&kallsyms->table);
	array_free(&kallsyms->modules);
	names_clear(&kallsyms->names);
}

static int read_proc(struct kallsyms *kallsyms, const module_list *code)
{
	cleanup(fclosep) FILE *file = fopen("/proc/kallsyms", "re");
	int r = file ? kernel_table_read(&kallsyms->table, file, code) : -errno;

	if (!file)
		kernel_table_clear(&kallsyms->table);
	if (r == 0 || TAKE(kallsyms->has_warned, true))
		return r;
	if (r == -EPERM)
		log_warning(
			"kernel frames have no names: /proc/kallsyms shows addresses only with CAP_SYSLOG and the sysctl kernel.kptr_restrict below 2");
	else
		log_warning("kernel frames have no names: /proc/kallsyms: %s", strerror(-r));
	return r;
}

static bool is_same_list(const module_list *a, const module_list *b)
{
	return a->count == b->count &&
	       (!a->count || memcmp(a->items, b->items, a->count * sizeof(*a->items)) == 0);
}

/* A name outside all that is listed is a trampoline's, and those come and go with programs. */
static bool is_outdated(const struct kallsyms *kallsyms, const module_list *now, uint64_t address)
{
	uint64_t identity = kernel_module_at(now, address).identity;
	char symbol[KERNEL_NAME_SIZE];

	return identity != kernel_module_at(&kallsyms->modules, address).identity ||
	       (!identity && kernel_table_find(&kallsyms->table, address, symbol) &&
		!is_same_list(now, &kallsyms->modules));
}

static int refresh(struct kallsyms *kallsyms, const address_list *addresses)
{
	autoarray module_list now = {};
	bool listed = false;

	array_each(address, addresses) {
		if (span_contains(kallsyms->table.core, *address))
			continue;
		if (!TAKE(listed, true))
			now = kernel_modules_read();
		if (!kallsyms->table.core.end || is_outdated(kallsyms, &now, *address)) {
			array_free(&kallsyms->modules);
			kallsyms->modules = TAKE(now, (module_list){});
			return read_proc(kallsyms, &kallsyms->modules);
		}
	}
	return 0;
}

static void add_name(struct names *names, uint64_t address, const char *symbol)
{
	struct readable_name readable = readable_name(symbol, &(symtab){});
	autofree char *text = readable.text;

	names_add(names, &(struct name){.span = {address, address + 1},
					.text = text,
					.stage = readable.stage});
}

int kallsyms_look_up(struct kallsyms *kallsyms, const address_list *addresses)
{
	int r = refresh(kallsyms, addresses);

	names_clear(&kallsyms->names);
	array_each(address, addresses) {
		char symbol[KERNEL_NAME_SIZE];

		if (kernel_table_find(&kallsyms->table, *address, symbol))
			add_name(&kallsyms->names, *address, symbol);
	}
	return r;
}

const struct name *kallsyms_find(const struct kallsyms *kallsyms, uint64_t address)
{
	const struct name *name;

	return names_find(&kallsyms->names, address, &name) ? name : NULL;
}
