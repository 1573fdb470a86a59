#include "native/symbols/resolve.h"

#include <sys/param.h>

#include "native/symbols/resolver.h"

enum detail resolve_addresses(struct elf_file *file, const struct debug_files *debug,
			      enum detail detail, const address_list *addresses,
			      struct names *names)
{
	cleanup(resolver_close) struct resolver resolver = {.names = names};
	cleanup(debuginfo_freep) struct debuginfo *info = NULL;
	uint64_t done = 0;
	bool by_address;

	detail = resolver_open(&resolver, file, debug, detail);
	if (resolver.described) {
		info = debuginfo_open(resolver.described, resolver.shared);
		if (!info || !debuginfo_look_up(info, addresses)) {
			debuginfo_free(TAKE_PTR(info));
			detail = DETAIL_SYMBOLS;
		}
	}

	/* Fixed for a file's life, or entries from before a failure would overlap later ones. */
	by_address = resolver.has_debug;
	for (size_t i = 0; i < addresses->count; i++) {
		uint64_t address = addresses->items[i];
		struct function function;
		struct name name;

		if (address < done)
			continue;
		function = resolver_find(&resolver, address);
		name = (struct name){
			.span = by_address ? (struct span){address, address + 1} : function.same,
			.function = function.start == NO_FUNCTION ? address : function.start,
		};

		/* In a damaged file, functions can overlap. */
		name.span.start = MAX(name.span.start, done);
		done = name.span.end;
		resolver_add_frames(&resolver, name, &function,
				    info ? debuginfo_locations(info, i) : NULL);
	}
	return detail;
}
