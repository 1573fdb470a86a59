/* Counting objects and finding holders, in a damaged copy of a real process. */
#include "base/text.h"
#include "base/units.h"
#include "fuzz/image.h"
#include "runtime/cpython/heap/holders.h"
#include "runtime/cpython/heap/objects.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#define OBJECT_READS 4000
#define HOLDER_READS 8000
#define POOLS_SIZE KIB(16)
#define SEGMENT_SIZE MIB(32)

/* It has one module, so that a copy is small. In place of an ident it gives an object's address. */
static const char script[] =
	"import _collections, _functools, posix, sys\n"
	"class Slots: __slots__ = 'slot',\n"
	"class Plain: pass\n"
	"def closure(cell): return lambda default=[1]: cell\n"
	"def generator(local): yield\n"
	"def main(write, read, end, variable):\n"
	"    write(0, id(slots).to_bytes(8, 'little'))\n"
	"    read(0, 1)\n"
	"    end(0)\n"
	"slots, plain = Slots(), Plain()\n"
	"slots.slot, plain.name = {(1, 2)}, {'key': [_collections.deque([[1]])]}\n"
	"kept = closure([1]), generator([1]), _functools.partial(closure, [1])\n"
	"calls = posix.write, posix.read, posix._exit\n"
	"itself, modules = sys.modules['__main__'], sys.modules\n"
	"modules.clear()\n"
	"modules['__main__'] = itself\n"
	"vars(posix).clear()\n"
	"del _collections, _functools, posix, sys, __builtins__, __loader__\n"
	"main(*calls, [1, 2, 3])\n";

/* Of the pools around that object, or of the start of its segment. */
static void count_objects(struct target *target, struct tally *tally)
{
	uint64_t size = target->process->build.version.free_threaded ? SEGMENT_SIZE : POOLS_SIZE;
	uint64_t start = damaged.image->ident / size * size;
	struct span span = {start, start + size};

	objects_count(target, &(span_list){&span, 1, 1}, tally);
}

static void assert_printable(const char *text)
{
	autofree char *printable = text_printable(text, strlen(text));

	assert(strcmp(printable, text) == 0);
}

/* Each process has a copy for each reader. */
static struct tally visit(size_t image_number)
{
	bool is_for_holders = image_number % 2;
	struct instance instance = damaged.image->instance;
	autofree struct target *target = target_new((void *)instance.state, damaged.image->pid,
						    is_for_holders ? HOLDER_READS : OBJECT_READS);
	struct tally tally = {};

	target->process->own_pid = damaged.image->pid;
	target->memory.read = read_image;
	(is_for_holders ? holders_measure : count_objects)(target, &tally);
	for (uint32_t row = 0; row < tally.rows.count; row++) {
		assert(tally.rows.items[row].count > 0);
		assert_printable(tally_key(&tally, row).path);
		assert_printable(tally_key(&tally, row).type);
	}
	return tally;
}

static uint64_t length_of(const struct tally *tally, const char *path, const char *type)
{
	return tally_find(tally, (struct tally_key){path, type}).size;
}

static void copy_process(const char *python)
{
	for (int i = 0; i < 2; i++) {
		struct image image = image_start(python, script, NULL);
		cleanup(tally_clear) struct tally tally = {};

		image_copy_anew(&image);
		tally = visit(images.count);
		assert(!tally.refusal && tally.rows.count);
		if (images.count % 2)
			assert(!tally.losses[HEAP_LOSS_REFERENCES] &&
			       length_of(&tally, "main().variable", "list") == 3 &&
			       length_of(&tally, "__main__.plain.name[*][*][*]", "list") == 1);
		image_keep(&image);
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const char *const beds[] = {"conda/3.8/bin/python", "conda/3.13/bin/python",
					   "conda/3.14t/bin/python"};
	cleanup(tally_clear) struct tally tally = {};

	if (!images.count)
		with_each_python(beds, ARRAY_SIZE(beds), copy_process);
	if (damage(data, size))
		tally = visit(damaged.image - images.items);
	return 0;
}
