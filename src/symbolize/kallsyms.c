#include "symbolize/kallsyms.h"

#include <errno.h>
#include <string.h>

#include "base/log.h"
#include "symbolize/readable.h"

void kallsyms_clear(struct kallsyms *kallsyms)
{
	kernel_table_clear(&kallsyms->table);
	names_clear(&kallsyms->names);
}

static int read_proc(struct kallsyms *kallsyms, const struct loaded_code *code)
{
	FILE *file = fopen("/proc/kallsyms", "re");
	int r = file ? kernel_table_read(&kallsyms->table, file, code) : -errno;

	if (file)
		fclose(file);
	if (r == 0)
		kallsyms->fingerprint = code->fingerprint;
	if (r == 0 || TAKE(kallsyms->has_warned, true))
		return r;
	if (r == -EPERM)
		log_warning(
			"kernel frames have no names: /proc/kallsyms shows addresses only with CAP_SYSLOG and the sysctl kernel.kptr_restrict below 2");
	else
		log_warning("kernel frames have no names: /proc/kallsyms: %s", strerror(-r));
	return r;
}

static int refresh(struct kallsyms *kallsyms, const address_list *addresses)
{
	struct span core = kallsyms->table.core;
	struct loaded_code code;
	int r = 0;

	if (!addresses->count || (span_contains(core, addresses->items[0]) &&
				  span_contains(core, addresses->items[addresses->count - 1])))
		return 0;
	code = loaded_code_list();
	if (!core.end || code.fingerprint != kallsyms->fingerprint)
		r = read_proc(kallsyms, &code);
	array_free(&code.spans);
	return r;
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
		const char *symbol = kernel_table_find(&kallsyms->table, *address);

		if (symbol && (r == 0 || span_contains(kallsyms->table.core, *address)))
			add_name(&kallsyms->names, *address, symbol);
	}
	return r;
}

const struct name *kallsyms_find(const struct kallsyms *kallsyms, uint64_t address)
{
	const struct name *name;

	return names_find(&kallsyms->names, address, &name) ? name : NULL;
}
